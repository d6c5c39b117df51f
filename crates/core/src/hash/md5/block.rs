//! MD5's padding and its 64 steps (RFC 1321), written once for single words and for vectors of them.

use core::hint::black_box;
use core::ops::{Add, BitAnd, BitOr, BitXor, Not};

use crate::cpu::words::{chunk_or_zeros, little_endian};

pub const INITIAL_STATE: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
pub const BLOCK_LEN: usize = 64;
/// A block's last 8 bytes are for the length, and the end mark takes one more.
pub const LONGEST_IN_ONE_BLOCK: usize = BLOCK_LEN - 9;

/// The whole part of 2^32 |sin(step + 1)|.
#[rustfmt::skip]
static SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

/// Reads the block at `start` of the padded input, and says whether it is the last.
///
/// `put` gets the index and value of each pair of words, and may get a pair again with a newer value.
#[inline(always)]
pub fn read_block(bytes: &[u8], start: usize, mut put: impl FnMut(usize, u64)) -> bool {
    let rest = bytes.get(start..).unwrap_or_default();
    macro_rules! copy_pairs {
        ($($pair:literal)*) => { $(put($pair, u64::from_le_bytes(chunk_or_zeros(rest, 8 * $pair + 8)));)* };
    }
    if rest.len() >= BLOCK_LEN {
        copy_pairs!(0 1 2 3 4 5 6 7);
        return false;
    }
    copy_pairs!(0 1 2 3 4 5 6);
    let is_last = rest.len() <= LONGEST_IN_ONE_BLOCK;
    put(7, (bytes.len() as u64) << 3);
    if start <= bytes.len() {
        put(rest.len() / 8, ragged_end(bytes));
    }
    is_last
}

/// The bytes after the last whole pair of words, followed by the end mark.
#[inline(always)]
fn ragged_end(bytes: &[u8]) -> u64 {
    match bytes.last_chunk() {
        Some(last) => (u64::from_le_bytes(*last) >> 8 | 0x80 << 56) >> (56 - 8 * (bytes.len() % 8)),
        None => little_endian(bytes) | 0x80 << (8 * bytes.len()),
    }
}

/// A 32-bit word, or a vector of them, whose addition wraps. `Kind` only keeps the implementations apart.
pub trait Word<Kind>:
    Copy + Add<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    fn plus(self, constant: u32) -> Self;

    fn rotated_left(self, bits: u32) -> Self;

    /// The same value, which the compiler must finish before it adds more to it.
    #[inline(always)]
    fn settled(self) -> Self {
        self
    }
}

/// The state after one more block.
///
/// Each step waits for `b`, the result of the one before, so all that does not need `b` is summed first.
#[inline(always)]
pub fn compress<Kind, W: Word<Kind>>(state: [W; 4], words: &[W; 16]) -> [W; 4] {
    // The compiler adds a constant that it can see last of all, which lengthens that wait.
    let sines = black_box(&SINES);
    let [mut a, mut b, mut c, mut d] = state;
    // Macros, since a build for size unrolls no loop.
    macro_rules! step {
        ($step:expr, $bits:expr) => {{
            const STEP: usize = $step;
            const WORD: usize = [STEP, 5 * STEP + 1, 3 * STEP + 5, 7 * STEP][STEP / 16] % 16;
            let early = words[WORD].plus(sines[STEP]) + a;
            let sum = match STEP / 16 {
                0 => early.settled() + (d ^ (b & (c ^ d))),
                1 => (early + (c & !d)).settled() + (b & d),
                2 => early.settled() + (b ^ (c ^ d).settled()),
                _ => early.settled() + (c ^ (b | !d)),
            };
            (a, b, c, d) = (d, b + sum.rotated_left($bits), b, c);
        }};
    }
    macro_rules! round {
        ($($first:literal)*: $bits:expr) => {$(
            step!($first, $bits.0);
            step!($first + 1, $bits.1);
            step!($first + 2, $bits.2);
            step!($first + 3, $bits.3);
        )*};
    }
    round!(0 4 8 12: (7, 12, 17, 22));
    round!(16 20 24 28: (5, 9, 14, 20));
    round!(32 36 40 44: (4, 11, 16, 23));
    round!(48 52 56 60: (6, 10, 15, 21));
    [state[0] + a, state[1] + b, state[2] + c, state[3] + d]
}
