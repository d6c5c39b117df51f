//! `shardroute diff --list`

use std::io::{self, Write};

use shardroute::Node;

use crate::output::{Output, answers::KeyFormat, escape, json};

/// Writes a line for each key that moves, with both its owners.
pub fn write(out: &mut Output, format: KeyFormat, keys: &[&[u8]], owners: &[[Option<&Node>; 2]]) -> io::Result<()> {
    format.write_lines(out, keys, owners, |out, owners| {
        let [from, to] = owners.map(|node| node.map(|node| node.addr.as_str()));
        if matches!(format, KeyFormat::Json | KeyFormat::JsonHex) {
            out.write_all(b",\"from\":")?;
            json::value(out, &from)?;
            out.write_all(b",\"to\":")?;
            json::value(out, &to)?;
            out.write_all(b"}\n")
        } else {
            writeln!(out, "\t{}\t{}", escape::owner(from), escape::owner(to))
        }
    })
}
