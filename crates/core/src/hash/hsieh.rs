//! Paul Hsieh's SuperFastHash.

use super::sign_extended;

/// twemproxy's variant, which starts from zero where the published function starts from the length.
pub fn twemproxy(bytes: &[u8]) -> u32 {
    let half = |low, high| u32::from(u16::from_le_bytes([low, high]));
    let stir = |hash: u32, left: u32, extra: u32, right: u32| {
        let hash = hash ^ (hash << left) ^ extra;
        hash.wrapping_add(hash >> right)
    };
    let (words, rest) = bytes.as_chunks();
    let hash =
        words.iter().fold(0u32, |hash, &[a, b, c, d]| stir(hash.wrapping_add(half(a, b)), 16, half(c, d) << 11, 11));
    let hash = match *rest {
        [a, b, c] => stir(hash.wrapping_add(half(a, b)), 16, sign_extended(c) << 18, 11),
        [a, b] => stir(hash.wrapping_add(half(a, b)), 11, 0, 17),
        [a] => stir(hash.wrapping_add(a.into()), 10, 0, 1),
        _ => hash,
    };
    [(3, 5), (4, 17), (25, 6)].into_iter().fold(hash, |hash, (left, right)| stir(hash, left, 0, right))
}
