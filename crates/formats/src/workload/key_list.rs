//! The key file: one key a line.

use alloc::{borrow::Cow, format, vec, vec::Vec};

use shardroute::{
    Error, ErrorKind, Result,
    limits::{self, Limit},
    text::quote_bytes,
};

use super::{
    CHUNK,
    detect::HEAD_LINES,
    lines::{self, Lines},
    other_output::{self, QUOTED},
};
use crate::binary;

const NUL_AT_LINE_END: &str = "a NUL byte beside a line end, as in UTF-16 or a binary file";
const IF_KEYS: &str = "write them as hex and give --hex";

/// Reads a key file as it arrives. Line ends, a byte-order mark and empty lines belong to no key; spaces do.
///
/// A file whose first lines show it to be a report, a log or a table is refused.
pub struct KeyList {
    lines: Lines,
    start: QuotedStart,
    keys: KeyLines,
}

impl KeyList {
    /// Starts at the beginning of a file, whose keys may be written as hex, and may be as long as the limit.
    pub fn new(hex: bool, limit: Limit) -> Self {
        let keys = KeyLines { unscreened: if hex { 0 } else { HEAD_LINES }, ..KeyLines::new(hex, limit) };
        Self { lines: Lines::new(limit), start: QuotedStart::default(), keys }
    }

    /// Calls `each` on the keys that these bytes complete, up to the first bad line.
    pub fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(&[&[u8]]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.lines.push(bytes, |lines| self.keys.read(&self.start.release(lines)?, &mut each))
    }

    /// Hands over a last line that has no line end. A file with no keys is an error.
    pub fn finish<E: From<Error>>(mut self, mut each: impl FnMut(&[&[u8]]) -> Result<(), E>) -> Result<(), E> {
        self.keys.read(&self.start.release(self.lines.rest())?, &mut each)?;
        if !self.start.held.is_empty() {
            return Err(QUOTED.error(IF_KEYS).into());
        }
        if !self.keys.any_keys {
            return Err(ErrorKind::InvalidArgument.error("got no keys, expected one a line").into());
        }
        Ok(())
    }
}

/// Holds back the first lines for as long as every one is in quotes. One such key among others is just a key.
#[derive(Default)]
struct QuotedStart {
    held: Vec<u8>,
    quoted: usize,
    is_over: bool,
}

impl QuotedStart {
    /// The lines that can be read now.
    fn release<'a>(&mut self, lines: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        if self.is_over {
            return Ok(lines.into());
        }
        for line in lines::split(lines).filter(|line| !matches!(line, [] | [b'\r'])) {
            if !other_output::is_quoted(line) {
                self.is_over = true;
                let held = core::mem::take(&mut self.held);
                return Ok(if held.is_empty() { lines.into() } else { [&held, lines].concat().into() });
            }
            self.quoted += 1;
            if self.quoted == HEAD_LINES {
                return Err(QUOTED.error(IF_KEYS));
            }
        }
        if self.quoted == 0 {
            return Ok(lines.into());
        }
        limits::KEY.check(self.held.len() + lines.len())?;
        self.held.extend(lines);
        Ok(Cow::default())
    }
}

pub(super) struct KeyLines {
    hex: bool,
    limit: Limit,
    /// The number of the line that comes next.
    line: usize,
    any_keys: bool,
    /// How many more lines are to be checked for being other output.
    unscreened: usize,
}

impl KeyLines {
    pub fn new(hex: bool, limit: Limit) -> Self {
        Self { hex, limit, line: 1, any_keys: false, unscreened: 0 }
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
        if self.unscreened == 0 && memchr::memchr2(b'\r', 0, lines).is_none() && lines.len() <= self.limit.max {
            return self.each_line(lines, |line| if line.is_empty() { Ok(()) } else { found(line) });
        }
        let limit = self.limit;
        let mut unscreened = self.unscreened;
        let outcome = self.each_line(lines, |line| match strip_return(line)? {
            [] => Ok(()),
            // UTF-16 with no mark has one beside every line end.
            [0, ..] | [.., 0] => Err(utf16(NUL_AT_LINE_END)),
            line => {
                limit.check(line.len())?;
                screen(line, &mut unscreened)?;
                found(line)
            }
        });
        self.unscreened = unscreened;
        outcome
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

fn screen(line: &[u8], unscreened: &mut usize) -> Result<()> {
    if *unscreened == 0 {
        return Ok(());
    }
    let is_first = *unscreened == HEAD_LINES;
    *unscreened -= 1;
    other_output::by_line(line, is_first).map_or(Ok(()), |found| Err(found.error(IF_KEYS)))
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
        Some(_) => Err(ErrorKind::Syntax.error(
            "got a carriage return inside the line, expected lines that end in LF or CRLF; \
             for keys that hold one, use --hex",
        )),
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
    ErrorKind::Syntax.error(format!(
        "got {found}; save the file as UTF-8 (Windows PowerShell's `>` writes UTF-16), or use --hex for binary keys"
    ))
}
