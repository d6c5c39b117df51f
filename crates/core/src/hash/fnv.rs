//! FNV-1 and FNV-1a as twemproxy and libmemcached compute them: 32 bits wide, on signed bytes.

use super::bytewise::Bytewise;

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
pub fn fnv1(constants: Constants, bytes: &[u8]) -> u32 {
    Fnv1(constants).of(bytes)
}

/// FNV-1a.
#[inline]
pub fn fnv1a(constants: Constants, bytes: &[u8]) -> u32 {
    Fnv1a(constants).of(bytes)
}

/// The 32-bit FNV-1a of some earlier bytes, whose own was `hash`, followed by `bytes`.
pub(crate) fn resume_fnv1a_32(hash: u32, bytes: &[u8]) -> u32 {
    fnv1a(Constants { start: hash, ..BITS_32 }, bytes)
}

#[derive(Clone, Copy)]
pub(super) struct Fnv1(pub Constants);

impl Bytewise for Fnv1 {
    #[inline(always)]
    fn start(self) -> u32 {
        self.0.start
    }

    #[inline(always)]
    fn step(self, state: u32, byte: u32) -> u32 {
        state.wrapping_mul(self.0.prime) ^ byte
    }
}

#[derive(Clone, Copy)]
pub(super) struct Fnv1a(pub Constants);

impl Bytewise for Fnv1a {
    #[inline(always)]
    fn start(self) -> u32 {
        self.0.start
    }

    #[inline(always)]
    fn step(self, state: u32, byte: u32) -> u32 {
        (state ^ byte).wrapping_mul(self.0.prime)
    }
}
