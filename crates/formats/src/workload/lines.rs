//! From chunks that end anywhere to blocks of whole lines.

use alloc::vec::Vec;

use shardroute::{Error, Result, limits::Limit};
use shardroute_core::text;

use super::CHUNK;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub(super) struct Lines {
    /// On the length of a line, less its byte-order mark and line end.
    limit: Limit,
    /// The start of an unfinished line.
    held: Vec<u8>,
    /// That line's number.
    line: usize,
}

impl Lines {
    pub fn new(limit: Limit) -> Self {
        Self { limit, held: Vec::new(), line: 1 }
    }

    /// Calls `each` on the lines that these bytes complete, so that no line waits for later ones.
    pub fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        for chunk in bytes.chunks(CHUNK) {
            let (whole, unfinished) = chunk.split_at(memchr::memrchr(b'\n', chunk).map_or(0, |last| last + 1));
            if !whole.is_empty() {
                // Only the line that began in an earlier chunk is copied.
                let ending = memchr::memchr(b'\n', whole).filter(|_| !self.held.is_empty()).map_or(0, |end| end + 1);
                self.hold(&whole[..ending]);
                [&self.held, &whole[ending..]].into_iter().filter(|lines| !lines.is_empty()).try_for_each(&mut each)?;
                self.held.clear();
                self.line += memchr::memchr_iter(b'\n', whole).count();
            }
            let length = (self.held.len() + unfinished.len()).saturating_sub(BYTE_ORDER_MARK.len() + b"\r".len());
            self.limit.check(length).map_err(|error| error.at_line(self.line))?;
            self.hold(unfinished);
        }
        Ok(())
    }

    /// The last line, if it has no line end. Windows's `copy` ends a file with a Ctrl-Z.
    pub fn rest(&self) -> &[u8] {
        self.held.strip_suffix(b"\x1a").unwrap_or(&self.held)
    }

    /// Grows by doubling, but not far past the limit.
    fn hold(&mut self, bytes: &[u8]) {
        if self.held.capacity() - self.held.len() < bytes.len() {
            let room = self.held.len().min((self.limit.max + CHUNK).saturating_sub(self.held.len()));
            self.held.reserve_exact(room.max(bytes.len()));
        }
        self.held.extend_from_slice(bytes);
    }
}

/// Each line of a block, less its byte-order mark and LF. Files joined with `cat` have a mark on later lines too.
#[inline]
pub(super) fn split(lines: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let mut ends = text::offsets_of(b'\n', lines);
    ends.extend(lines.last().is_some_and(|&last| last != b'\n').then_some(lines.len()));
    ends.into_iter().map(move |end| {
        let line = &lines[core::mem::replace(&mut start, end + 1)..end];
        line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
    })
}
