//! Reading keys a word at a time, without a loop over bytes and without straying outside them.

/// A 1 in every byte.
pub const ONES: u64 = u64::from_le_bytes([1; 8]);
pub const TOP_BITS: u64 = ONES << 7;

/// Up to eight bytes as a little-endian number.
#[inline(always)]
pub fn little_endian(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    debug_assert!(len <= 8);
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (len - 4))
    } else if len > 0 {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        placed(0) | placed(len / 2) | placed(len - 1)
    } else {
        0
    }
}

/// Whether the input has 8 to 48 bytes, and `marks` sets no byte's top bit in any of six words that cover it.
///
/// It rules out a rare byte with no branch on the length, where a wrong guess would stall the hash that follows.
#[inline(always)]
pub fn is_short_and_clear(bytes: &[u8], marks: impl Fn(u64) -> u64) -> bool {
    let word = |index: usize| u64::from_le_bytes(bytes[(8 * index).min(bytes.len() - 8)..].as_chunks().0[0]);
    (8..=48).contains(&bytes.len()) && (0..6).fold(0, |all, index| all | marks(word(index))) & TOP_BITS == 0
}

/// The input as text, if it has 8 to 48 bytes and all are from `!` to `~`.
#[inline(always)]
pub fn as_short_graphic_ascii(bytes: &[u8]) -> Option<&str> {
    let outside = |word: u64| word | word.wrapping_sub(ONES * u64::from(b'!')) | word.wrapping_add(ONES);
    // SAFETY: `outside` keeps each byte's own top bit, so every byte is ASCII.
    is_short_and_clear(bytes, outside).then(|| unsafe { core::str::from_utf8_unchecked(bytes) })
}

/// The `N` bytes before `end`, or zeros if they are not all there.
///
/// It does not branch: among keys of mixed lengths, a wrong guess costs more than hashing zeros.
#[cfg(feature = "tuned")]
#[inline(always)]
pub fn chunk_or_zeros<const N: usize>(bytes: &[u8], end: usize) -> [u8; N] {
    let inside = (N <= end) & (end <= bytes.len());
    let start = bytes.as_ptr().wrapping_add(end.wrapping_sub(N));
    let zeros: &[u8; N] = const { &[0; N] };
    // SAFETY: `start` is chosen only if the `N` bytes from it lie in `bytes`, and arrays of bytes need no alignment.
    unsafe { *core::hint::select_unpredictable(inside, start, zeros.as_ptr()).cast() }
}

/// The indexes of the bits that are set, lowest first.
#[cfg(feature = "tuned")]
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let index = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(index)
        },
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_byte_outside_graphic_ascii_is_noticed_anywhere() {
        for len in 8..=48 {
            for (at, byte) in (0..len).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
                for filler in [b'!', b'~'] {
                    let mut bytes = std::vec![filler; len];
                    bytes[at] = byte;
                    assert_eq!(super::as_short_graphic_ascii(&bytes).is_some(), byte.is_ascii_graphic(), "{bytes:?}");
                }
            }
        }
    }
}
