//! Workload files: a key list, a CSV or TSV table, a saved `MONITOR` log, memcached's metadump, or an RDB file.
//! Any of them may be gzipped.
//!
//! The readers are pushed chunks of any size, and hold no more than a chunk and a line or a key.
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
mod gzip;
mod key_list;
mod lines;
mod metadump;
mod monitor;
mod number;
mod other_output;
pub(crate) mod rdb;
pub(crate) mod records;
mod rows;
mod screen;
mod shapes;
mod start;
mod table;
mod text;

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::str::FromStr;

pub(crate) use key_list::refuse_utf16;
pub use key_list::{KeyList, decode_hex};
pub(crate) use lines::BYTE_ORDER_MARK;
pub use metadump::MetadumpItem;
pub use monitor::MonitorLine;
pub use rows::Rows;
use shardroute::{
    Error, ErrorKind, Result,
    workload::{Backup, Entry, LoadSummary, Measures, Recording},
};
use shardroute_core::text::{expected, quote};

use self::{gzip::Gunzip, rdb::Dump, start::Start, text::Text};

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
    /// A dump of Redis or Valkey.
    Rdb,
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
            ("rdb", Self::Rdb),
        ];
        formats.iter().find(|format| format.0 == name).map(|format| format.1).ok_or_else(|| {
            let expected = expected(name, formats.map(|format| format.0));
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
    /// For an RDB file, what tells it from other dumps.
    pub backup: Option<Backup>,
}

impl From<Summary> for LoadSummary {
    fn from(summary: Summary) -> Self {
        Self { notes: summary.notes, logs: summary.logs, backups: Vec::from_iter(summary.backup), ..Self::default() }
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
///
/// Some errors, such as a wrong checksum, show only at the end. After any error, discard the rows so far.
pub struct Reader {
    /// `None` is chosen for a file that is not gzipped.
    packing: Start<Option<Gunzip>>,
    content: Content,
}

impl Reader {
    /// Starts at the beginning of a file.
    pub fn new(options: Options) -> Self {
        Self { packing: Start::new(gzip::MAGIC.len()), content: Content { options, kind: Start::new(rdb::START) } }
    }

    /// Takes the next bytes, and calls `each` on batches of the rows that they complete. An error ends the reading.
    pub fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        bytes.chunks(CHUNK).try_for_each(|chunk| self.unpack(chunk, false, &mut each))
    }

    /// Whether the bytes so far show it to be an RDB file.
    pub fn is_rdb(&self) -> bool {
        matches!(self.content.kind.chosen, Some(Kind::Dump(_)))
    }

    /// Hands over the last rows. A file with none at all is an error, unless it is a server's dump or log.
    pub fn finish<E: From<Error>>(
        mut self,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<Summary, E> {
        self.unpack(&[], true, &mut each)?;
        self.packing.chosen.flatten().as_ref().map(Gunzip::finish).transpose()?;
        self.content.push(&[], true, &mut each)?;
        match self.content.kind.chosen.expect("the end forces a choice") {
            Kind::Text(text) => text.finish(each),
            Kind::Dump(dump) => Ok(dump.summary()?),
        }
    }

    fn unpack<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        is_last: bool,
        each: &mut impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.packing.push(bytes, is_last, |start| (start == gzip::MAGIC).then(Gunzip::new)) {
            Some((Some(gunzip), packed)) => gunzip.push(&packed, |plain| self.content.push(plain, false, each)),
            Some((None, plain)) => self.content.push(&plain, false, each),
            None => Ok(()),
        }
    }
}

/// What a file holds once it is unpacked.
struct Content {
    options: Options,
    kind: Start<Kind>,
}

enum Kind {
    Text(Box<Text>),
    Dump(Box<Dump>),
}

impl Content {
    fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        is_last: bool,
        each: &mut impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        let options = self.options;
        let choose = |start: &[u8]| match options.format.map_or(rdb::is_dump(start), |format| format == Format::Rdb) {
            true => Kind::Dump(Box::new(Dump::new())),
            false => Kind::Text(Box::new(Text::new(options))),
        };
        match self.kind.push(bytes, is_last, choose) {
            Some((Kind::Text(text), bytes)) => text.push(&bytes, each),
            Some((Kind::Dump(dump), bytes)) => match &dump.read(&bytes)?.entries()[..] {
                [] => Ok(()),
                entries => each(entries, Measures::SIZES),
            },
            None => Ok(()),
        }
    }
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorKind::InvalidWorkload.error(message).mentioning(&["load", "load_format", "hex"])
}
