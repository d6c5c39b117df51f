//! Workload files: a key list, a CSV or TSV table, a saved `MONITOR` log, or memcached's metadump.
//!
//! The readers are pushed chunks of any size, and hold no more than a chunk and a line.
//!
//! ```
//! use shardroute_formats::workload::{Options, read};
//!
//! let mut requests = 0;
//! let measures = read(b"Requests;Key\r\n7;a\r\n5;b\r\n", Options::default(), |entries, _| {
//!     requests += entries.iter().map(|entry| entry.requests).sum::<u64>();
//!     Ok::<(), shardroute::Error>(())
//! })?.measures;
//! assert_eq!((requests, measures.bytes), (12, false));
//! # Ok::<(), shardroute::Error>(())
//! ```

mod detect;
mod key_list;
mod lines;
mod metadump;
mod monitor;
mod number;
mod other_output;
pub(crate) mod records;
mod rows;
mod screen;
mod shapes;
mod table;

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::str::FromStr;

pub(crate) use key_list::refuse_utf16;
pub use key_list::{KeyList, decode_hex};
pub(crate) use lines::BYTE_ORDER_MARK;
use shardroute::{
    Error, ErrorKind, Result, limits,
    workload::{Entry, LoadSummary, Measures, Recording},
};
use shardroute_core::text::{self, quote};

use self::{key_list::KeyLines, lines::Lines, metadump::Metadump, monitor::Monitor, table::Table};

/// The size of chunk to push: a pipe's capacity. A chunk, its keys and their answers all stay in the processor's cache.
pub const CHUNK: usize = 64 << 10;

/// A kind of workload file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One key a line.
    Keys,
    /// A table with a header, and commas, semicolons or tabs.
    Csv,
    /// What `MONITOR` prints.
    Monitor,
    /// The reply to memcached's `lru_crawler metadump`.
    Metadump,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let formats = [
            ("keys", Self::Keys),
            ("csv", Self::Csv),
            ("tsv", Self::Csv),
            ("monitor", Self::Monitor),
            ("metadump", Self::Metadump),
        ];
        formats.iter().find(|format| format.0 == name).map(|format| format.1).ok_or_else(|| {
            let expected = text::expected(name, formats.map(|format| format.0));
            ErrorKind::InvalidArgument.error(format!("got {}; {expected}", quote(name)))
        })
    }
}

/// How to read a workload file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Its format, if the user has said. Otherwise that is recognised from the first lines.
    pub format: Option<Format>,
    /// Whether the keys of a list or table are written as hex.
    pub hex: bool,
    /// Whether the file's name says that it is a table, which settles that a first line of `key` alone is a header.
    pub named_as_table: bool,
}

/// What is known once a whole workload has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Which figures it has.
    pub measures: Measures,
    /// What was left out or estimated, for the user to see.
    pub notes: Vec<String>,
    /// For a `MONITOR` log, each recording in it.
    pub logs: Vec<Recording>,
}

impl From<Summary> for LoadSummary {
    fn from(summary: Summary) -> Self {
        Self { notes: summary.notes, logs: summary.logs, ..Self::default() }
    }
}

/// Reads a workload that is all in memory.
pub fn read<E: From<Error>>(
    bytes: &[u8],
    options: Options,
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
) -> Result<Summary, E> {
    let mut reader = Reader::new(options);
    reader.push(bytes, &mut each)?;
    reader.finish(each)
}

/// Reads a workload file as it arrives.
pub struct Reader {
    lines: Lines,
    parser: Parser,
}

impl Reader {
    /// Starts at the beginning of a file.
    pub fn new(options: Options) -> Self {
        let parser = Parser { options, head: Vec::new(), body: None, any_rows: false, padded: None, list_note: None };
        Self { lines: Lines::new(limits::KEY), parser }
    }

    /// Takes the next bytes, and calls `each` on batches of the rows that they complete. An error ends the reading.
    pub fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        self.lines.push(bytes, |lines| self.parser.take(lines, false, &mut each))
    }

    /// Hands over the last rows. A file with none at all is an error, unless it is an idle server's log.
    pub fn finish<E: From<Error>>(
        mut self,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<Summary, E> {
        self.parser.take(self.lines.rest(), true, &mut each)?;
        let mut summary = match self.parser.body {
            Some(Body::Table(table)) => table.summary(),
            Some(Body::Monitor(log)) => log.summary(),
            Some(Body::Metadump(dump)) => dump.summary(),
            _ => Summary {
                measures: Measures::KEYS,
                notes: Vec::from_iter(self.parser.list_note.map(String::from)),
                logs: Vec::new(),
            },
        };
        if !self.parser.any_rows && summary.logs.is_empty() {
            let why: String = summary.notes.iter().map(|note| format!(". {}", note.trim_end_matches('.'))).collect();
            let expected = "a key list, a table with a header and rows, or a MONITOR log of commands with keys";
            return Err(invalid(format!("got no keys, expected {expected}{why}")).into());
        }
        summary.notes.extend(self.parser.padded);
        Ok(summary)
    }
}

struct Parser {
    options: Options,
    /// The first lines, until there are enough to tell the format.
    head: Vec<u8>,
    body: Option<Body>,
    any_rows: bool,
    /// A note on the first key with a blank at either end, which an editor may have put there.
    padded: Option<String>,
    /// A note on the first lines, in case they are a key list.
    list_note: Option<&'static str>,
}

enum Body {
    Keys(KeyLines),
    Table(Box<Table>),
    Monitor(Box<Monitor>),
    Metadump(Metadump),
}

impl Parser {
    fn take<E: From<Error>>(
        &mut self,
        lines: &[u8],
        last: bool,
        each: &mut impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(body) = &mut self.body else {
            self.head.extend(lines);
            if !last && !detect::is_enough(&self.head) {
                return Ok(());
            }
            let head = core::mem::take(&mut self.head);
            let (body, start) = detect::choose(&head, self.options)?;
            self.body = Some(body);
            self.list_note = detect::note(&head).filter(|_| self.options.format.is_none() && !self.options.hex);
            return self.take(&head[start..], last, each);
        };
        let mut hand_over = |entries: &[Entry<'_>], measures| {
            self.any_rows |= !entries.is_empty();
            if self.padded.is_none() && !self.options.hex {
                let padded = entries.iter().find(|entry| matches!(entry.key, [b' ' | b'\t', ..] | [.., b' ' | b'\t']));
                self.padded = padded
                    .map(|entry| format!("Blanks count as part of a key, as in {}.", text::quote_bytes(entry.key)));
            }
            if entries.is_empty() { Ok(()) } else { each(entries, measures) }
        };
        match body {
            Body::Keys(list) => list.read(lines, &mut |keys| {
                hand_over(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS)
            }),
            Body::Table(table) => {
                let measures = table.measures();
                hand_over(&table.read(lines, last)?.entries(), measures)
            }
            Body::Monitor(log) => hand_over(&log.read(lines)?.entries(), monitor::MEASURES),
            Body::Metadump(dump) => hand_over(&dump.read(lines)?.entries(), metadump::MEASURES),
        }
    }
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidWorkload.error(message).mentioning(&["load", "load_format", "hex"])
}
