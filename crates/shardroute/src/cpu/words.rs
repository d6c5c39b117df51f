//! Reading keys a word at a time, without a loop over bytes and without straying outside them.

use core::hint::select_unpredictable;

/// Up to seven bytes as a little-endian number.
#[inline(always)]
pub fn short_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    debug_assert!(len < 8);
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (len - 4))
    } else if len > 0 {
        let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
        placed(0) | placed(len / 2) | placed(len - 1)
    } else {
        0
    }
}

/// The `N` bytes before `end`, or zeros if they are not all there.
///
/// It does not branch: among keys of mixed lengths, a wrong guess costs more than hashing zeros.
#[inline(always)]
pub fn chunk_or_zeros<const N: usize>(bytes: &[u8], end: usize) -> [u8; N] {
    let inside = (N <= end) & (end <= bytes.len());
    let start = bytes.as_ptr().wrapping_add(end.wrapping_sub(N));
    let zeros: &[u8; N] = const { &[0; N] };
    // SAFETY: `start` is chosen only if the `N` bytes from it lie in `bytes`, and arrays of bytes need no alignment.
    unsafe { *select_unpredictable(inside, start, zeros.as_ptr()).cast() }
}

/// The indexes of the bits that are set, lowest first.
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
