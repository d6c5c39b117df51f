//! The key file: one key a line, streamed in blocks.

use std::io::{self, Read};

use shardroute::{Error, ErrorKind, Result, limits::Limit};

use super::{keys::decode_hex, source::unreadable};
use crate::status::Outcome;

/// A pipe's capacity. A block, its keys and their answers all stay in the processor's cache.
const BLOCK: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub struct KeyFile {
    hex: bool,
    /// On the length of a line, less its byte-order mark and line end.
    limit: Limit,
    /// The number of the line that comes next.
    line: usize,
    any_keys: bool,
}

impl KeyFile {
    pub fn new(hex: bool, limit: Limit) -> Self {
        Self { hex, limit, line: 1, any_keys: false }
    }

    /// Calls `each` after every read that completes a line, so that no key waits for later ones.
    pub fn read(mut self, mut reader: impl Read, mut each: impl FnMut(&[&[u8]]) -> Outcome<()>) -> Outcome<()> {
        let longest_line = BYTE_ORDER_MARK.len() + self.limit.max + b"\r\n".len();
        let mut buffer = vec![0; BLOCK.min(longest_line)];
        // The buffer starts with this much of an unfinished line.
        let mut held = 0;
        loop {
            if held == buffer.len() {
                let larger = (held * 2).min(longest_line);
                if larger == held {
                    self.limit.check(held).map_err(|error| error.at_line(self.line))?;
                }
                buffer.reserve_exact(larger - held);
                buffer.resize(larger, 0);
            }
            let room = (held + BLOCK).min(buffer.len());
            let filled = match reader.read(&mut buffer[held..room]) {
                Ok(0) => break,
                Ok(count) => held + count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(unreadable(error).into()),
            };
            held = match memchr::memrchr(b'\n', &buffer[held..filled]).map(|last| held + last + 1) {
                Some(end) => {
                    self.hand_over(&buffer[..end], &mut each)?;
                    buffer.copy_within(end..filled, 0);
                    filled - end
                }
                None => filled,
            };
        }
        self.hand_over(&buffer[..held], &mut each)?;
        if !self.any_keys {
            return Err(ErrorKind::InvalidArgument.error("got no keys, expected one a line").into());
        }
        Ok(())
    }

    /// Gives `each` the keys of some whole lines, up to the first bad one.
    fn hand_over(&mut self, lines: &[u8], each: &mut impl FnMut(&[&[u8]]) -> Outcome<()>) -> Outcome<()> {
        let mut keys = Vec::with_capacity(lines.len().min(BLOCK) / 8);
        let (mut decoded, mut ends) = (Vec::new(), vec![0]);
        let split = if self.hex {
            let split = self.split(lines, |line| {
                let digits = line.trim_ascii();
                if !digits.is_empty() {
                    decode_hex(digits, &mut decoded)?;
                    ends.push(decoded.len());
                }
                Ok(())
            });
            keys.extend(ends.array_windows().map(|&[start, end]| &decoded[start..end]));
            split
        } else {
            self.split(lines, |key| {
                keys.push(key);
                Ok(())
            })
        };
        if !keys.is_empty() {
            self.any_keys = true;
            each(&keys)?;
        }
        Ok(split.map_err(|error| error.at_line(self.line))?)
    }

    /// Calls `found` on what each line holds, unless that is nothing. After an error, `self.line` is the bad line.
    fn split<'a>(&mut self, lines: &'a [u8], mut found: impl FnMut(&'a [u8]) -> Result<()>) -> Result<()> {
        if self.line == 1 && matches!(lines, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            return Err(utf16("a UTF-16 byte-order mark"));
        }
        let any_returns = memchr::memchr(b'\r', lines).is_some();
        let unfinished = (!lines.ends_with(b"\n")).then_some(lines.len());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', lines).chain(unfinished) {
            let line = &lines[start..end];
            // Files joined with `cat` have a mark on later lines too.
            let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
            match if any_returns { strip_return(line)? } else { line } {
                [] => {}
                // UTF-16 with no mark has one beside every line end.
                [0, ..] | [.., 0] => return Err(utf16("a NUL byte beside a line end, as in UTF-16")),
                line if line.len() > self.limit.max => _ = self.limit.check(line.len())?,
                line => found(line)?,
            }
            start = end + 1;
            self.line += 1;
        }
        Ok(())
    }
}

fn strip_return(line: &[u8]) -> Result<&[u8]> {
    match memchr::memchr(b'\r', line).map(|at| line.split_at(at)) {
        None => Ok(line),
        Some((key, b"\r")) => Ok(key),
        Some((_, [_, 0, ..])) => Err(utf16("a NUL byte beside a line end, as in UTF-16")),
        Some(_) => Err(ErrorKind::Syntax.error(
            "got a carriage return inside the line, expected lines that end in LF or CRLF; \
             for keys that hold one, use --hex",
        )),
    }
}

fn utf16(found: &str) -> Error {
    ErrorKind::Syntax.error(format!(
        "got {found}; save the file as UTF-8 (Windows PowerShell's `>` writes UTF-16), or use --hex for binary keys"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::Failure;

    /// Gives at most so many bytes at a time.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let count = buffer.len().min(self.1);
            self.0.read(&mut buffer[..count])
        }
    }

    fn read(reader: impl Read, max: usize) -> Result<Vec<Vec<u8>>, String> {
        let (mut keys, mut limit) = (Vec::new(), shardroute::limits::KEY);
        limit.max = max;
        let outcome = KeyFile::new(false, limit).read(reader, |batch| {
            keys.extend(batch.iter().map(|key| key.to_vec()));
            Ok(())
        });
        match outcome {
            Ok(()) => Ok(keys),
            Err(Failure::Input(error)) => Err(error.to_string()),
            Err(other) => panic!("{other:?}"),
        }
    }

    #[test]
    fn keys_are_the_same_wherever_reads_end() {
        let text = "\u{FEFF}a\r\n\r\n b \n\n\u{FEFF}c\0d\r\nlast".as_bytes();
        for step in 1..=text.len() {
            assert_eq!(read(Trickle(text, step), 100).unwrap(), ["a", " b ", "c\0d", "last"].map(Vec::from));
        }
    }

    #[test]
    fn a_key_may_be_as_long_as_the_limit_and_no_longer() {
        for max in [10, BLOCK - 5, BLOCK, 3 * BLOCK] {
            let key = "k".repeat(max);
            for (mark, end) in [("", ""), ("", "\n"), ("\u{FEFF}", "\r\n")] {
                assert_eq!(read(format!("a\n{mark}{key}{end}").as_bytes(), max).unwrap()[1], key.as_bytes());
                let error = read(format!("a\n{mark}{key}k{end}").as_bytes(), max).unwrap_err();
                assert!(error.starts_with("line 2: more than the limit"), "{error}");
            }
        }
    }

    #[test]
    fn an_endless_line_is_refused_once_it_passes_the_limit() {
        let (max, mut endless) = (3 * BLOCK, io::repeat(b'k').take(u64::MAX));
        assert!(read(&mut endless, max).unwrap_err().starts_with("line 1: more than the limit"));
        assert!(u64::MAX - endless.limit() <= max as u64 + 5);
    }
}
