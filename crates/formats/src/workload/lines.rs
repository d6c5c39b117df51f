//! From chunks that end anywhere to blocks of whole lines.

use alloc::vec::Vec;

use shardroute::{Error, Result, limits::Limit};

use super::CHUNK;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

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
                self.hold(whole);
                each(&self.held)?;
                self.held.clear();
                self.line += memchr::memchr_iter(b'\n', whole).count();
            }
            let length = (self.held.len() + unfinished.len()).saturating_sub(BYTE_ORDER_MARK.len() + b"\r".len());
            self.limit.check(length).map_err(|error| error.at_line(self.line))?;
            self.hold(unfinished);
        }
        Ok(())
    }

    /// The last line, if it has no line end.
    pub fn rest(&self) -> &[u8] {
        &self.held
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
    let unfinished = lines.last().is_some_and(|&last| last != b'\n').then_some(lines.len());
    let mut start = 0;
    line_feeds(lines).into_iter().chain(unfinished).map(move |end| {
        let line = &lines[core::mem::replace(&mut start, end + 1)..end];
        line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
    })
}

/// Where every LF is. Lines as short as keys are found twice as fast so as by a search from each to the next.
fn line_feeds(bytes: &[u8]) -> Vec<usize> {
    let (blocks, rest) = bytes.as_chunks();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut places = Vec::with_capacity(bytes.len().min(CHUNK) / 8);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let mut bits = line_feed_bits(block);
        // Four at a time, whether or not they are there, since a branch would guess their number wrong.
        loop {
            let mut found = places.len();
            places.extend_from_slice(&core::array::from_fn::<_, 4, _>(|_| {
                let place = 64 * index + bits.trailing_zeros() as usize;
                (found, bits) = (found + usize::from(bits != 0), bits & bits.wrapping_sub(1));
                place
            }));
            places.truncate(found);
            if bits == 0 {
                break;
            }
        }
    }
    places
}

/// A bit for each LF. The comparisons become vectors, and a product gathers eight flags in its top byte.
#[inline]
fn line_feed_bits(block: &[u8; 64]) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(block).for_each(|(flag, &byte)| *flag = u8::from(byte == b'\n'));
    let gather = |flags| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, &flags| bits << 8 | gather(flags))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_line_feed_is_found_however_dense() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (len, rarity) in (0..600).zip([1, 2, 20, 200, 255].into_iter().cycle()) {
            let bytes: alloc::vec::Vec<_> = (0..len).map(|_| b'\n' ^ rng.u8(..rarity)).collect();
            assert!(super::line_feeds(&bytes).into_iter().eq(memchr::memchr_iter(b'\n', &bytes)));
        }
    }
}
