//! libketama's server file, as `read_server_definitions` reads it, mistakes included.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Node, Result, Router, Topology, limits};
use shardroute_core::text::quote;

use crate::text::{self, invalid};

/// The library reads this many bytes at a time, and takes each piece for a line.
const LINE_ROOM: usize = 126;
const ADDR_ROOM: usize = 23;

pub(crate) fn recognises(text: &str) -> bool {
    let lines = text::lines(text).map(|(_, line)| line).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let is_server = |line: &str| match line.split_whitespace().take(2).collect::<Vec<_>>()[..] {
        [addr, weight] => {
            !addr.ends_with([':', ',']) && addr != "-" && weight.starts_with(|c: char| c.is_ascii_digit())
        }
        _ => false,
    };
    let has_port_or_dots = |line: &str| line.split_whitespace().next().is_some_and(|addr| addr.contains([':', '.']));
    // Going by the first few lines lets a bad one get its own error, and keeps other files out.
    let first: Vec<_> = lines.take(8).collect();
    let servers = first.iter().filter(|line| is_server(line)).count();
    2 * servers >= first.len() && first.iter().any(|line| is_server(line) && has_port_or_dots(line))
}

/// Takes the file's own bytes, since a byte-order mark matters to the library.
pub(crate) fn read(bytes: &[u8]) -> Result<Router> {
    if bytes.starts_with("\u{FEFF}".as_bytes()) {
        return Err(invalid(
            1,
            "libketama would read the byte-order mark as part of an address; save the file without it",
        ));
    }
    let mut nodes = Vec::new();
    let mut lines = Vec::new();
    let mut warnings = Vec::new();
    for (number, line) in (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n')) {
        if line.trim_ascii_end().contains(&b'\r') {
            return Err(invalid(number, "got a line that ends in CR alone, expected LF or CRLF"));
        }
        for (piece, text) in line.chunks(LINE_ROOM).enumerate().filter(|(_, text)| text.len() >= 2 && text[0] != b'#') {
            let too_long =
                || format!("libketama reads what is past {LINE_ROOM} bytes as another server; shorten the line");
            let (node, misread) = server(&String::from_utf8_lossy(text))
                .map_err(|why| invalid(number, if piece > 0 { too_long() } else { why }))?;
            warnings.extend(
                misread.or_else(|| (piece > 0).then(too_long)).map(|warning| format!("line {number}: {warning}")),
            );
            limits::NODES.check(nodes.len() + 1).map_err(|error| error.at_line(number))?;
            nodes.push(node);
            lines.push(number);
        }
    }
    Ok(text::with_node_lines(Router::new(Topology::new("libketama", nodes)), &lines)?.with_warnings(warnings))
}

/// A line's node, and how the library misreads it, if it does.
fn server(line: &str) -> Result<(Node, Option<String>), String> {
    const EXPECTED: &str = "expected an address, spaces or tabs, and a weight of 1 or more";
    if line.trim().is_empty() {
        return Err("libketama fails on a blank line that holds a space, a tab or a CR (as in CRLF); remove it".into());
    }
    let mut words = line.split([' ', '\t']).filter(|word| !word.is_empty());
    let addr = words.next().unwrap_or_default();
    let field = words.next().unwrap_or_default();
    if addr.trim_end().len() > ADDR_ROOM {
        return Err(format!(
            "the address {} is over the {ADDR_ROOM} bytes that libketama takes",
            quote(addr.trim_end())
        ));
    }
    // The library drops the field's last character, taking it for the newline.
    let kept = field.strip_suffix(|_| true).unwrap_or_default();
    let digits = kept.strip_prefix('+').unwrap_or(kept).split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let lost_digit = field.ends_with(|c: char| c.is_ascii_digit()) && digits.len() + 1 == field.len();
    let cause = if lost_digit { ", since it drops the last digit unless a line end follows at once" } else { "" };
    let weight = digits
        .parse::<i64>()
        .ok()
        .filter(|&weight| weight > 0)
        .ok_or_else(|| format!("libketama finds no weight in {}{cause}; {EXPECTED}", quote(line.trim_end())))?;
    let misread = (field.trim_end() != digits)
        .then(|| format!("libketama reads the weight {} as {weight}{cause}; so do we", quote(field.trim_end())));
    Ok((Node::new(addr).weighing(weight as u64), misread))
}
