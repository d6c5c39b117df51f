//! The reply to memcached's `lru_crawler metadump`: `key=user%3A1 exp=-1 la=1700000000 cas=2 fetch=no cls=1 size=66`.

use alloc::{format, string::String};

use percent_encoding::percent_decode;
use shardroute::{Result, workload::Measures};
use shardroute_core::text::quote_bytes;

use super::{Summary, invalid, lines, number, rows::Rows};

pub(super) const MEASURES: Measures = Measures { keys: true, bytes: true, requests: false };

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
        if line.is_empty() {
            return Ok(());
        }
        self.has_ended = line == b"END";
        if self.has_ended {
            return Ok(());
        }
        if line.contains(&b'\r') {
            return Err(invalid("got a CR inside the line, expected lines that end in LF or CRLF"));
        }
        let (Some(key), Some(size)) = (field(line, b"key="), field(line, b"size=")) else {
            let found = quote_bytes(line);
            return Err(invalid(format!("got {found}, expected an item with `key=` and `size=`, or END")));
        };
        let bytes = number::whole(size)?;
        self.rows.keys.extend(percent_decode(key));
        self.rows.close_row(1, bytes, 0);
        Ok(())
    }

    pub fn summary(self) -> Summary {
        let cut = (!self.has_ended).then(|| String::from("The dump does not close with END, so it may be cut short."));
        Summary { measures: MEASURES, notes: cut.into_iter().collect(), logs: Default::default() }
    }
}
