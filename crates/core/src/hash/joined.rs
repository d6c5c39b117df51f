//! An input that comes in pieces, for the hashes that read it eight bytes at a time.

use super::little_endian;

/// Pieces laid end to end, without being copied together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joined<'a>(pub [&'a [u8]; 3]);

impl Joined<'_> {
    pub fn len(&self) -> usize {
        self.0.iter().map(|piece| piece.len()).sum()
    }

    /// The little-endian word at an offset, with zeros for what lies past the end.
    #[inline]
    pub fn word(&self, offset: usize) -> u64 {
        if let Some(word) = self.0[0].get(offset..).and_then(<[u8]>::first_chunk) {
            return u64::from_le_bytes(*word);
        }
        let mut word = 0;
        let mut start = 0;
        for piece in self.0 {
            let first = offset.max(start);
            let end = (offset + 8).min(start + piece.len());
            if first < end {
                word |= little_endian(&piece[first - start..end - start]) << (8 * (first - offset));
            }
            start += piece.len();
        }
        word
    }
}
