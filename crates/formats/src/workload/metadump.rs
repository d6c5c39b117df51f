//! The reply to memcached's `lru_crawler metadump`: `key=user%3A1 exp=-1 la=1700000000 cas=2 fetch=no cls=1 size=66`.

use alloc::{borrow::Cow, format, string::String};

use percent_encoding::percent_decode;
use shardroute::{Result, workload::Measures};
use shardroute_core::text::quote_bytes;

use super::{Summary, invalid, lines, number, rows::Rows};

#[derive(Default)]
pub(super) struct Metadump {
    /// The number of the line last read.
    line: usize,
    has_ended: bool,
    rows: Rows,
}

pub(super) fn is_item(line: &[u8]) -> bool {
    line.starts_with(b"key=") && field(line, b"exp=").is_some()
}

fn field<'a>(line: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    line.split(|&byte| byte == b' ').find_map(|word| word.strip_prefix(name))
}

/// One line of memcached's metadump.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadumpItem<'a> {
    /// Its key, decoded.
    pub key: Cow<'a, [u8]>,
    /// Its size, with the key and the server's overhead.
    pub bytes: u64,
    /// When it expires, in Unix seconds.
    pub expiry: Option<u64>,
}

impl<'a> MetadumpItem<'a> {
    /// `None` for an empty line, the `END`, and the `OK` that opens a dump from 1.6.43 on.
    pub fn read(line: &'a [u8]) -> Result<Option<Self>> {
        let line = line.trim_ascii();
        if matches!(line, b"" | b"OK" | b"END") {
            return Ok(None);
        }
        if line.contains(&b'\r') {
            return Err(invalid("got a CR inside the line, expected lines that end in LF or CRLF"));
        }
        let (Some(key), Some(size)) = (field(line, b"key="), field(line, b"size=")) else {
            let found = quote_bytes(line);
            return Err(invalid(format!("got {found}, expected an item with `key=` and `size=`, or END")));
        };
        let expiry = field(line, b"exp=").and_then(|time| str::from_utf8(time).ok()?.parse().ok());
        Ok(Some(Self { key: percent_decode(key).into(), bytes: number::whole(size)?, expiry }))
    }
}

impl Metadump {
    /// A row for each item on these lines.
    pub fn read(&mut self, lines: &[u8]) -> Result<&Rows> {
        self.rows.clear();
        for line in lines::split(lines) {
            self.line += 1;
            self.take_line(line.trim_ascii()).map_err(|error| error.at_line(self.line))?;
        }
        Ok(&self.rows)
    }

    fn take_line(&mut self, line: &[u8]) -> Result<()> {
        self.has_ended = line == b"END" || (self.has_ended && line.is_empty());
        if let Some(item) = MetadumpItem::read(line)? {
            self.rows.keys.extend_from_slice(&item.key);
            self.rows.close_row(1, item.bytes, 0);
        }
        Ok(())
    }

    pub fn summary(self) -> Summary {
        let cut = (!self.has_ended).then(|| String::from("The dump does not close with END, so it may be cut short."));
        Summary { measures: Measures::SIZES, notes: cut.into_iter().collect(), ..Summary::default() }
    }
}
