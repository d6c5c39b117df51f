//! The MurmurHash family.

use super::little_endian;

/// The seed that twemproxy and libmemcached derive from the input.
#[inline]
pub fn length_seed(bytes: &[u8]) -> u32 {
    0xDEAD_BEEFu32.wrapping_mul(bytes.len() as u32)
}

/// 32-bit MurmurHash2.
pub fn murmur2(bytes: &[u8], seed: u32) -> u32 {
    const M: u32 = 0x5BD1_E995;
    let (words, rest) = bytes.as_chunks();
    let mut hash = words.iter().fold(seed ^ bytes.len() as u32, |hash, word| {
        let word = u32::from_le_bytes(*word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ (word >> 24)).wrapping_mul(M)
    });
    if !rest.is_empty() {
        hash = (hash ^ little_endian(rest) as u32).wrapping_mul(M);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(M);
    hash ^ (hash >> 15)
}

/// MurmurHash64A, the 64-bit MurmurHash2.
pub fn murmur64a(bytes: &[u8], seed: u64) -> u64 {
    const M: u64 = 0xC6A4_A793_5BD1_E995;
    let fold = |value: u64| value ^ (value >> 47);
    let (words, rest) = bytes.as_chunks();
    let mut hash = words.iter().fold(seed ^ (bytes.len() as u64).wrapping_mul(M), |hash, word| {
        (hash ^ fold(u64::from_le_bytes(*word).wrapping_mul(M)).wrapping_mul(M)).wrapping_mul(M)
    });
    if !rest.is_empty() {
        hash = (hash ^ little_endian(rest)).wrapping_mul(M);
    }
    fold(fold(hash).wrapping_mul(M))
}

/// MurmurHash3_x86_32.
pub fn murmur3(bytes: &[u8], seed: u32) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let hash = words.iter().fold(seed, |hash, word| murmur3_step(hash, murmur3_scramble(u32::from_le_bytes(*word))));
    murmur3_finish(hash ^ murmur3_scramble(little_endian(rest) as u32) ^ bytes.len() as u32)
}

#[inline]
pub(crate) fn murmur3_scramble(word: u32) -> u32 {
    word.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593)
}

#[inline]
pub(crate) fn murmur3_step(hash: u32, scrambled: u32) -> u32 {
    (hash ^ scrambled).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
}

#[inline]
pub(crate) fn murmur3_finish(hash: u32) -> u32 {
    let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
    let hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
    hash ^ (hash >> 16)
}
