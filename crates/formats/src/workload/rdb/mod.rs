//! An RDB file, as Redis 5 to 8.8 and Valkey up to 9.1 write it: a header, records, and a checksum.
//!
//! Values are passed over and never held, so memory does not grow with the file or with any value in it.

mod input;
mod layout;
mod lzf;
mod memory;
pub mod payload;
mod records;
mod value;

use alloc::{format, string::String, vec::Vec};
use core::ops::RangeInclusive;

use shardroute::{Error, ErrorKind, Result, workload::Measures};
use shardroute_core::{hash::crc64::Crc64, text::quote_bytes};

use self::{
    input::{Input, Stop},
    layout::Dialect,
    records::Records,
};
use super::{Rows, Summary, invalid};

/// How many of a file's first bytes tell whether it is a dump.
pub(super) const START: usize = 21;
/// Each dialect's magic, and the versions that we read. Redis's have a checksum from 5 on.
const DIALECTS: [(&str, Dialect, RangeInclusive<u32>); 2] =
    [("REDIS", Dialect::Redis, 5..=14), ("VALKEY", Dialect::Valkey, 80..=80)];
const HEADER: usize = 9;
/// `redis-cli --rdb -` leaves the mark that ends a transfer.
const END_MARK: u64 = 40;
const READABLE: &str = "a dump of Redis 5 to 8.8, or of Valkey up to 9.1";

/// Whether a file starts as a dump does, or as one that is cut or damaged there. `REDIS0001` alone could be a key.
pub(crate) fn is_dump(start: &[u8]) -> bool {
    let (header, rest) = start.split_at(HEADER.min(start.len()));
    let is_cut_or_goes_on = matches!(rest, [] | [0xF0..=0xFF, ..]);
    let names_server =
        rest.get(2..).is_some_and(|name| name.starts_with(b"redis-ver") || name.starts_with(b"valkey-ver"));
    match split_header(header) {
        Some(_) => is_cut_or_goes_on || names_server,
        None => rest.first() == Some(&250) && names_server,
    }
}

/// The dialect, the versions of it that we read, and this file's.
fn split_header(header: &[u8]) -> Option<(Dialect, RangeInclusive<u32>, u32)> {
    DIALECTS.into_iter().find_map(|(magic, dialect, versions)| {
        let digits = header.strip_prefix(magic.as_bytes()).filter(|digits| digits.iter().all(u8::is_ascii_digit))?;
        Some((dialect, versions, str::from_utf8(digits).ok()?.parse().ok()?))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Header,
    Records,
    Checksum,
    /// So many bytes have followed the checksum.
    Ended(u64),
}

pub(super) struct Dump {
    stage: Stage,
    records: Records,
    /// The start of something whose end has yet to arrive.
    held: Vec<u8>,
    /// How many bytes have been read, not counting those.
    offset: u64,
    checksum: Crc64,
    is_unchecked: bool,
}

impl Dump {
    pub fn new() -> Self {
        Self {
            stage: Stage::Header,
            records: Records::new(),
            held: Vec::new(),
            offset: 0,
            checksum: Crc64::default(),
            is_unchecked: false,
        }
    }

    /// A row for each key that these bytes complete.
    pub fn read(&mut self, bytes: &[u8]) -> Result<&Rows> {
        self.records.rows.clear();
        let mut held = core::mem::take(&mut self.held);
        if held.is_empty() {
            let read = self.advance(bytes)?;
            held.extend_from_slice(&bytes[read..]);
        } else {
            held.extend_from_slice(bytes);
            let read = self.advance(&held)?;
            held.drain(..read);
        }
        self.held = held;
        Ok(&self.records.rows)
    }

    /// Reads as many of the bytes as it can, and says how many that is.
    fn advance(&mut self, bytes: &[u8]) -> Result<usize> {
        let mut input = Input(bytes);
        loop {
            let stage = self.stage;
            let before = input.0;
            let outcome = self.read_stage(&mut input)?;
            let read = &before[..before.len() - input.0.len()];
            self.offset += read.len() as u64;
            if matches!(stage, Stage::Header | Stage::Records) {
                self.checksum.update(read);
            }
            match outcome {
                Ok(next) => self.stage = next,
                Err(Stop::Incomplete) => return Ok(bytes.len() - input.0.len()),
                Err(Stop::Damaged(found)) => return Err(self.at_offset(damaged(found))),
                Err(Stop::UnknownRecord(byte)) => {
                    let found = format!("got a record of type {byte}, expected {READABLE}");
                    return Err(self.at_offset(invalid(format!("{found}; it is damaged, or from another server"))));
                }
            }
        }
    }

    /// Gives the next stage, or why this one stopped.
    fn read_stage(&mut self, input: &mut Input<'_>) -> Result<Result<Stage, Stop>> {
        Ok(match self.stage {
            Stage::Header => match input.bytes::<HEADER>() {
                Ok(header) => Ok(self.check_header(&header).map(|()| Stage::Records)?),
                Err(stop) => Err(stop),
            },
            Stage::Records => self.records.read(input).map(|()| Stage::Checksum),
            Stage::Checksum => match input.bytes().map(u64::from_le_bytes) {
                Ok(written) if written != 0 && written != self.checksum.value() => {
                    return Err(damaged("a checksum that does not match its contents"));
                }
                written => written.map(|written| {
                    self.is_unchecked = written == 0;
                    Stage::Ended(0)
                }),
            },
            Stage::Ended(_) if input.0.is_empty() => Err(Stop::Incomplete),
            Stage::Ended(trailing) => Ok(Stage::Ended(trailing + core::mem::take(&mut input.0).len() as u64)),
        })
    }

    fn check_header(&mut self, header: &[u8]) -> Result<()> {
        let found = quote_bytes(header);
        let (dialect, versions, version) = split_header(header)
            .ok_or_else(|| invalid(format!("got the header {found}, expected an RDB file's, such as \"REDIS0011\"")))?;
        if !versions.contains(&version) {
            let age = if version < *versions.start() { "older" } else { "newer" };
            return Err(ErrorKind::Unsupported.error(format!(
                "got an RDB file with the header {found}, which is {age} than we can read; expected {READABLE}. \
                 A running server can be scanned instead"
            )));
        }
        self.records.set_dialect(dialect);
        Ok(())
    }

    fn at_offset(&self, error: Error) -> Error {
        error.at(format!("byte {}", self.offset))
    }

    pub fn summary(self) -> Result<Summary> {
        let Stage::Ended(trailing) = self.stage else {
            let length = self.offset + self.held.len() as u64;
            return Err(invalid(format!(
                "got an RDB file that stops after {length} bytes, before its end, so it is cut short or damaged; \
                 copy it again, or wait until it is written"
            )));
        };
        if ![0, END_MARK].contains(&trailing) && !self.records.starts_append_only_file {
            return Err(invalid(format!(
                "got {trailing} bytes after the end of an RDB file, expected none; give each dump as a file of its own"
            )));
        }
        let mut notes = self.records.notes();
        notes.extend(self.is_unchecked.then(|| String::from("The dump has no checksum, so damage may go unseen.")));
        Ok(Summary { measures: Measures::SIZES, notes, logs: Vec::new(), backup: Some(self.records.backup) })
    }
}

fn damaged(found: &str) -> Error {
    invalid(format!("got an RDB file with {found}, so it is damaged; copy it again, or take a new dump"))
}
