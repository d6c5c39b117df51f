//! CRC-32 as zlib computes it.

/// zlib's CRC-32.
#[inline]
pub fn crc32(bytes: &[u8]) -> u32 {
    resume(0, bytes)
}

/// The CRC-32 of some earlier bytes, whose own was `crc`, followed by `bytes`.
#[inline]
pub fn resume(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}
