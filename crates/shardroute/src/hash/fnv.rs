//! FNV-1 and FNV-1a as twemproxy and libmemcached compute them: 32 bits wide, on signed bytes.

use super::sign_extended;

/// The constants of one width of FNV.
#[derive(Clone, Copy, Debug)]
pub struct Constants {
    start: u32,
    prime: u32,
}

/// The 32-bit constants.
pub const BITS_32: Constants = Constants { start: 0x811C_9DC5, prime: 0x0100_0193 };
/// The low halves of the 64-bit constants. The originals keep only the low half of the result.
pub const BITS_64: Constants = Constants { start: 0x8422_2325, prime: 0x1B3 };

/// FNV-1.
#[inline]
pub fn fnv1(Constants { start, prime }: Constants, bytes: &[u8]) -> u32 {
    bytes.iter().fold(start, |hash, &byte| hash.wrapping_mul(prime) ^ sign_extended(byte))
}

/// FNV-1a.
#[inline]
pub fn fnv1a(Constants { start, prime }: Constants, bytes: &[u8]) -> u32 {
    bytes.iter().fold(start, |hash, &byte| (hash ^ sign_extended(byte)).wrapping_mul(prime))
}
