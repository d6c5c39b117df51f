//! The key file: one key a line.

use alloc::{format, vec, vec::Vec};

use shardroute::{Error, ErrorKind, Result, limits::Limit};
use shardroute_core::text::quote_bytes;

use super::{
    CHUNK,
    lines::{self, Lines},
    screen::Screen,
};
use crate::binary;

const NUL_AT_LINE_END: &str = "a NUL byte beside a line end, as in UTF-16 or a binary file";

/// Reads a key file as it arrives. Line ends, a byte-order mark and empty lines belong to no key; spaces do.
///
/// A file whose first lines show it to be a report, a log or a table is refused.
pub struct KeyList {
    lines: Lines,
    screen: Screen,
    keys: KeyLines,
}

impl KeyList {
    /// Starts at the beginning of a file, whose keys may be written as hex, and may be as long as the limit.
    pub fn new(hex: bool, limit: Limit) -> Self {
        Self { lines: Lines::new(limit), screen: Screen::new(hex), keys: KeyLines::new(hex, limit) }
    }

    /// Calls `each` on the keys that these bytes complete, up to the first bad line.
    pub fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(&[&[u8]]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.lines.push(bytes, |lines| self.keys.read_screened(&mut self.screen, lines, &mut each))
    }

    /// What the user should know about the lines so far, which have been read as keys.
    pub fn note(&self) -> Option<&'static str> {
        self.screen.note()
    }

    /// Hands over a last line that has no line end. A file with no keys is an error.
    pub fn finish<E: From<Error>>(mut self, mut each: impl FnMut(&[&[u8]]) -> Result<(), E>) -> Result<(), E> {
        self.keys.read_screened(&mut self.screen, self.lines.rest(), &mut each)?;
        self.screen.finish()?;
        if !self.keys.any_keys {
            return Err(ErrorKind::InvalidArgument.error("got no keys, expected one a line").into());
        }
        Ok(())
    }
}

pub(super) struct KeyLines {
    hex: bool,
    limit: Limit,
    /// The number of the line that comes next.
    line: usize,
    any_keys: bool,
}

impl KeyLines {
    pub fn new(hex: bool, limit: Limit) -> Self {
        Self { hex, limit, line: 1, any_keys: false }
    }

    /// Gives `each` the keys of some whole lines, up to the first bad one.
    pub fn read<E: From<Error>>(
        &mut self,
        lines: &[u8],
        each: &mut impl FnMut(&[&[u8]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut decoded = Vec::new();
        let (keys, outcome) = self.keys(lines, &mut decoded);
        if !keys.is_empty() {
            self.any_keys = true;
            each(&keys)?;
        }
        Ok(outcome.map_err(|error| error.at_line(self.line))?)
    }

    fn read_screened<E: From<Error>>(
        &mut self,
        screen: &mut Screen,
        lines: &[u8],
        each: &mut impl FnMut(&[&[u8]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (released, verdict) = screen.release(lines);
        self.read(&released, each)?;
        Ok(verdict?)
    }

    fn keys<'a>(&mut self, lines: &'a [u8], decoded: &'a mut Vec<u8>) -> (Vec<&'a [u8]>, Result<()>) {
        if !self.hex {
            let mut keys = Vec::with_capacity(lines.len().min(CHUNK) / 24);
            let outcome = self.split(lines, |key| {
                keys.push(key);
                Ok(())
            });
            return (keys, outcome);
        }
        let mut ends = vec![0];
        let outcome = self.split(lines, |line| {
            let digits = line.trim_ascii();
            if !digits.is_empty() {
                decode_hex(digits, decoded)?;
                ends.push(decoded.len());
            }
            Ok(())
        });
        (ends.array_windows().map(|&[start, end]| &decoded[start..end]).collect(), outcome)
    }

    /// Calls `found` on what each line holds, unless that is nothing. After an error, `self.line` is the bad line.
    fn split<'a>(&mut self, lines: &'a [u8], mut found: impl FnMut(&'a [u8]) -> Result<()>) -> Result<()> {
        if self.line == 1 {
            binary::describe(lines).map_or(Ok(()), |message| Err(super::invalid(message)))?;
            refuse_utf16_mark(lines)?;
        }
        // One search of the whole block spares each line its own.
        if memchr::memchr2(b'\r', 0, lines).is_none() && lines.len() <= self.limit.max {
            return self.each_line(lines, |line| if line.is_empty() { Ok(()) } else { found(line) });
        }
        let limit = self.limit;
        self.each_line(lines, |line| match strip_return(line)? {
            [] => Ok(()),
            // UTF-16 with no mark has one beside every line end.
            [0, ..] | [.., 0] => Err(utf16(NUL_AT_LINE_END)),
            line => {
                limit.check(line.len())?;
                found(line)
            }
        })
    }

    #[inline(always)]
    fn each_line<'a>(&mut self, lines: &'a [u8], mut each: impl FnMut(&'a [u8]) -> Result<()>) -> Result<()> {
        let mut done = 0;
        for line in lines::split(lines) {
            each(line).inspect_err(|_| self.line += done)?;
            done += 1;
        }
        self.line += done;
        Ok(())
    }
}

/// Appends the bytes that hex digits stand for.
pub fn decode_hex(digits: &[u8], bytes: &mut Vec<u8>) -> Result<()> {
    let start = bytes.len();
    bytes.resize(start + digits.len() / 2, 0);
    hex::decode_to_slice(digits, &mut bytes[start..]).map_err(|_| {
        let found = quote_bytes(digits);
        ErrorKind::InvalidArgument.error(format!("got {found}, expected pairs of hex digits, since keys are in hex"))
    })
}

fn strip_return(line: &[u8]) -> Result<&[u8]> {
    match memchr::memchr(b'\r', line).map(|at| line.split_at(at)) {
        None => Ok(line),
        Some((key, b"\r")) => Ok(key),
        Some((_, [_, 0, ..])) => Err(utf16(NUL_AT_LINE_END)),
        Some(_) => Err(ErrorKind::Syntax
            .error(
                "got a carriage return inside the line, expected lines that end in LF or CRLF; \
             for keys that hold one, use `hex`",
            )
            .mentioning(&["hex"])),
    }
}

fn refuse_utf16_mark(start: &[u8]) -> Result<()> {
    if matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) { Err(utf16("a UTF-16 byte-order mark")) } else { Ok(()) }
}

/// Refuses a line, from which the line end has been taken, that is in UTF-16.
pub(crate) fn refuse_utf16(line: &[u8]) -> Result<()> {
    refuse_utf16_mark(line)?;
    if matches!(line, [0, ..] | [.., 0]) { Err(utf16(NUL_AT_LINE_END)) } else { Ok(()) }
}

fn utf16(found: &str) -> Error {
    ErrorKind::Syntax
        .error(format!(
            "got {found}; save the file as UTF-8 (Windows PowerShell's `>` writes UTF-16), or use `hex` for binary keys"
        ))
        .mentioning(&["hex"])
}
