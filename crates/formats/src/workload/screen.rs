//! Checking the first lines of a key file as they arrive, so that a key on a pipe is answered at once.

use alloc::{borrow::Cow, vec::Vec};

use shardroute::{Result, limits};

use super::{BYTE_ORDER_MARK, CHUNK, detect::HEAD_LINES, other_output, shapes};

const IF_KEYS: &str = "write them as hex and give `hex`";

/// Holds lines back for as long as they have the shape of other output. One key in quotes among others is just a key.
#[derive(Default)]
pub(super) struct Screen {
    /// The lines so far that are not empty.
    head: Vec<Vec<u8>>,
    /// The number of the line last read.
    line: usize,
    held: Vec<u8>,
    is_over: bool,
}

impl Screen {
    /// Keys that are written as hex need no screening.
    pub fn new(hex: bool) -> Self {
        Self { is_over: hex, ..Self::default() }
    }

    /// The lines that can be read now, and whether the ones after them are refused.
    pub fn release<'a>(&mut self, lines: &'a [u8]) -> (Cow<'a, [u8]>, Result<()>) {
        if self.is_over {
            return (lines.into(), Ok(()));
        }
        let mut released = Vec::new();
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            match self.admits(line) {
                Ok(true) => {
                    released.append(&mut self.held);
                    released.extend(line);
                }
                Ok(false) => self.held.extend(line),
                Err(error) => return (released.into(), Err(error)),
            }
        }
        (released.into(), Ok(()))
    }

    /// Refuses lines that have the shape of other output, once no more are to be looked at.
    pub fn finish(&self) -> Result<()> {
        let found = shapes::sure(&self.head()).filter(|_| !self.is_over);
        found.map_or(Ok(()), |found| Err(found.error(IF_KEYS)))
    }

    pub fn note(&self) -> Option<&'static str> {
        shapes::note(&self.head())
    }

    fn admits(&mut self, line: &[u8]) -> Result<bool> {
        // No report has lines this long.
        self.is_over |= line.len() > CHUNK;
        if self.is_over {
            return Ok(true);
        }
        self.line += 1;
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        if text.is_empty() {
            limits::KEY.check(self.held.len())?;
            return Ok(self.held.is_empty());
        }
        if let Some(found) = other_output::by_line(text, self.head.is_empty()) {
            return Err(found.error(IF_KEYS).at_line(self.line));
        }
        self.head.push(text.into());
        if self.head.len() == HEAD_LINES {
            self.finish()?;
            self.is_over = true;
        }
        Ok(shapes::sure(&self.head()).is_none())
    }

    fn head(&self) -> Vec<&[u8]> {
        self.head.iter().map(Vec::as_slice).collect()
    }
}
