//! Any CRC by carry-less multiplication.
//!
//! A CRC is the remainder of a message, read as a polynomial. Each 8-byte word is multiplied by the remainder of the
//! power of x at which it stands, and the products are added: that *folds* the message into 128 bits with the same
//! remainder, which Barrett's method then finds. The divisor is scaled up to degree 64, so every width works alike.
//!
//! A `REFLECTED` CRC reads each byte from its low bit. Its registers are mirror images, high terms first.

use core::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::carryless::{Carryless, Vector};
use super::words::chunk_or_zeros;

/// The fewest bytes that can be folded.
pub const SHORTEST: usize = 8;
/// The most bytes of a short input, which is three words and takes half the multiplications.
const LONGEST_SHORT: usize = 24;
/// The most bytes that fit in [`Pieces`].
pub const LONGEST_IN_PIECES: usize = 48;

/// An input as three registers, which overlap unless it fills them. Loading and folding them takes no branch.
#[derive(Clone, Copy)]
pub struct Pieces {
    /// The first 8 bytes, then the 8 that end at byte 16 or at the input's end.
    head: Vector,
    /// Bytes 16 to 32, or zeros.
    middle: Vector,
    /// The last 16 bytes, or zeros.
    tail: Vector,
    len: usize,
}

impl Pieces {
    /// Whether an input of this length can be loaded.
    #[inline(always)]
    pub fn fit(len: usize) -> bool {
        (SHORTEST..=LONGEST_IN_PIECES).contains(&len)
    }

    /// Panics unless the input [fits](Self::fit).
    #[inline(always)]
    pub fn load(cpu: Carryless, bytes: &[u8]) -> Self {
        let len = bytes.len();
        assert!(Self::fit(len));
        let word = |end| u64::from_le_bytes(chunk_or_zeros(bytes, end));
        Self {
            head: cpu.words([word(8), word(Self::head_len(len))]),
            middle: cpu.bytes(chunk_or_zeros(bytes, 32)),
            tail: cpu.bytes(chunk_or_zeros(bytes, len)),
            len,
        }
    }

    /// Whether an input of this length is short.
    #[inline(always)]
    pub fn fit_short(len: usize) -> bool {
        (SHORTEST..=LONGEST_SHORT).contains(&len)
    }

    /// As [`load`](Self::load) for a short input, of whose last bytes only 8 are needed.
    #[inline(always)]
    pub fn load_short(cpu: Carryless, bytes: &[u8]) -> Self {
        let last = u64::from_le_bytes(chunk_or_zeros(bytes, bytes.len()));
        Self { middle: cpu.words([0; 2]), tail: cpu.words([0, last]), ..Self::load(cpu, bytes) }
    }

    #[inline(always)]
    fn head_len(len: usize) -> usize {
        select_unpredictable(len < 16, len, 16)
    }

    /// Whether the input holds `byte`, which is not zero.
    #[inline(always)]
    pub fn contains(self, byte: u8) -> bool {
        (self.head.simd_eq(byte) | self.middle.simd_eq(byte) | self.tail.simd_eq(byte)).any_true()
    }

    /// A bit for each offset where the input holds `byte`, which is not zero.
    #[inline(always)]
    pub fn offsets_of(self, byte: u8) -> u64 {
        let head = self.head.simd_eq(byte).to_bitmask();
        let middle = self.middle.simd_eq(byte).to_bitmask();
        let tail = self.tail.simd_eq(byte).to_bitmask();
        (head & 0xff) | (head >> 8) << (Self::head_len(self.len) - 8) | middle << 16 | tail << self.len >> 16
    }
}

/// How to fold the [`Pieces`] of one length. It fills one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Plan {
    /// Shuffles that put a piece's bytes in order and drop those that another piece has.
    head_order: [u8; 16],
    tail_order: [u8; 16],
    head_factors: [u64; 2],
    middle_factors: [u64; 2],
}

/// The constants for one CRC.
pub struct Folder<const REFLECTED: bool> {
    /// Indexed by length.
    plans: [Plan; LONGEST_IN_PIECES + 1],
    /// The factors that move a register 16 bytes along.
    stride_factors: [u64; 2],
    tail_factors: [u64; 2],
    /// The divisor, and x^128 over it. Both have 65 terms: the top one is implied, or if reflected the lowest dropped.
    pub divisor: u64,
    pub reciprocal: u64,
}

impl<const REFLECTED: bool> Folder<REFLECTED> {
    const WHOLE_ORDER: [u8; 16] = Self::order(16, 16, 0);

    /// For the CRC of `width` bits, under 64, whose polynomial is written without its top term.
    pub const fn new(polynomial: u64, width: u32) -> Self {
        let divisor = polynomial << (64 - width);
        let mut plans =
            [Plan { head_order: [0; 16], tail_order: [0; 16], head_factors: [0; 2], middle_factors: [0; 2] }; _];
        let mut len = SHORTEST;
        while len <= LONGEST_IN_PIECES {
            let after_head = len.saturating_sub(16);
            let in_tail = if len < 32 { after_head } else { len - 32 };
            plans[len] = Plan {
                head_order: Self::order(len - after_head, 8, 16 - (len - after_head)),
                tail_order: Self::order(in_tail, 0, 16 - in_tail),
                head_factors: Self::factors(divisor, 64 + 8 * after_head),
                middle_factors: Self::factors(divisor, 64 + 8 * in_tail),
            };
            len += 1;
        }
        Self {
            plans,
            stride_factors: Self::factors(divisor, 128),
            tail_factors: Self::factors(divisor, 64),
            divisor: Self::with_top_term(divisor),
            reciprocal: Self::with_top_term(divide_power(divisor, 128).0),
        }
    }

    /// The shuffle that makes a polynomial of `count` bytes, of which those from `gap_at` on lie `gap` further along.
    const fn order(count: usize, gap_at: usize, gap: usize) -> [u8; 16] {
        let mut order = [0x80; 16];
        let mut byte = 0;
        while byte < count {
            let offset = if REFLECTED { 16 - count + byte } else { count - 1 - byte };
            order[offset] = if byte < gap_at { byte } else { byte + gap } as u8;
            byte += 1;
        }
        order
    }

    /// What to multiply a register's two words by, to multiply it by x^`exponent`.
    pub const fn factors(divisor: u64, exponent: usize) -> [u64; 2] {
        if REFLECTED {
            // The product of two mirror images comes out one place too high.
            [
                divide_power(divisor, exponent + 63).1.reverse_bits(),
                divide_power(divisor, exponent - 1).1.reverse_bits(),
            ]
        } else {
            [divide_power(divisor, exponent).1, divide_power(divisor, exponent + 64).1]
        }
    }

    const fn with_top_term(lower_terms: u64) -> u64 {
        if REFLECTED { lower_terms.reverse_bits() << 1 | 1 } else { lower_terms }
    }

    /// Folds an input, after adding `initial` to its first 8 bytes.
    #[inline(always)]
    pub fn fold_pieces(&self, cpu: Carryless, initial: u32, pieces: Pieces) -> Vector {
        let plan = &self.plans[pieces.len];
        let middle = cpu.shuffle(pieces.middle, Self::WHOLE_ORDER);
        Self::scale_head(cpu, plan, initial, pieces) ^ self.fold_end(cpu, plan, middle, pieces.tail)
    }

    /// As [`fold_pieces`](Self::fold_pieces) for a short input.
    #[inline(always)]
    pub fn fold_short(&self, cpu: Carryless, initial: u32, pieces: Pieces) -> Vector {
        let plan = &self.plans[pieces.len];
        Self::scale_head(cpu, plan, initial, pieces) ^ Self::last_word(cpu.shuffle(pieces.tail, plan.tail_order))
    }

    #[inline(always)]
    fn scale_head(cpu: Carryless, plan: &Plan, initial: u32, pieces: Pieces) -> Vector {
        scale(cpu, cpu.shuffle(pieces.head ^ cpu.words([initial.into(), 0]), plan.head_order), plan.head_factors)
    }

    /// As [`fold_pieces`](Self::fold_pieces), with less work for an input that is known to be at most 16 bytes.
    #[inline(always)]
    pub fn fold_head(&self, cpu: Carryless, pieces: Pieces) -> Vector {
        self.fold_last(cpu, cpu.shuffle(pieces.head, self.plans[pieces.len].head_order))
    }

    /// Folds 16 bytes or more, after adding `initial` to the first 8. Gives up on meeting the byte `stop`.
    #[inline(always)]
    pub fn fold_long(&self, cpu: Carryless, initial: u32, bytes: &[u8], stop: Option<u8>) -> Option<Vector> {
        let (blocks, ragged) = bytes.as_chunks();
        let head = cpu.bytes(blocks[0]);
        let tail = cpu.bytes(chunk_or_zeros(bytes, bytes.len()));
        if holds(head, stop) || holds(tail, stop) {
            return None;
        }
        let mut sum = cpu.shuffle(head ^ cpu.words([initial.into(), 0]), Self::WHOLE_ORDER);
        for &block in &blocks[1..] {
            let block = cpu.bytes(block);
            if holds(block, stop) {
                return None;
            }
            sum = scale(cpu, sum, self.stride_factors) ^ cpu.shuffle(block, Self::WHOLE_ORDER);
        }
        Some(self.fold_end(cpu, &self.plans[32 + ragged.len()], sum, tail))
    }

    #[inline(always)]
    fn fold_end(&self, cpu: Carryless, plan: &Plan, middle: Vector, tail: Vector) -> Vector {
        scale(cpu, middle, plan.middle_factors) ^ self.fold_last(cpu, cpu.shuffle(tail, plan.tail_order))
    }

    #[inline(always)]
    fn fold_last(&self, cpu: Carryless, last: Vector) -> Vector {
        let factors = cpu.words(self.tail_factors);
        let earlier = if REFLECTED { cpu.multiply_first(last, factors) } else { cpu.multiply_second(last, factors) };
        earlier ^ Self::last_word(last)
    }

    /// The last word needs multiplying by x^64 only, which is a shift.
    #[inline(always)]
    fn last_word(last: Vector) -> Vector {
        if REFLECTED { last.shift_elements_left::<8>(0) } else { last.shift_elements_right::<8>(0) }
    }

    /// The remainder of a folded input: the CRC is its top bits, or if reflected its bottom bits.
    #[inline(always)]
    pub fn remainder(&self, cpu: Carryless, folded: Vector) -> u64 {
        let reciprocal = cpu.words([self.reciprocal; 2]);
        let divisor = cpu.words([self.divisor; 2]);
        if REFLECTED {
            let quotient = cpu.multiply_first(folded, reciprocal);
            cpu.to_words(cpu.multiply_first(quotient, divisor) ^ folded)[1]
        } else {
            let quotient = cpu.multiply_second(folded, reciprocal) ^ folded;
            cpu.to_words(cpu.multiply_second(quotient, divisor) ^ folded)[0]
        }
    }
}

/// Shortens a long input to one block with the same reflected CRC of 64 bits, for a table to finish.
pub struct Condenser {
    /// The factors that move a register one block along.
    stride_factors: [u64; 2],
}

impl Condenser {
    /// For a polynomial that is written without its top term.
    pub const fn new(polynomial: u64) -> Self {
        Self { stride_factors: Folder::<true>::factors(polynomial, 8 * 64) }
    }

    /// Adds `initial` to the first 8 bytes. A block is four registers, whose multiplications overlap.
    #[inline(always)]
    pub fn condense(&self, cpu: Carryless, initial: u64, first: &[u8; 64], later: &[[u8; 64]]) -> [u8; 64] {
        let mut sums = [cpu.words([initial, 0]), cpu.words([0; 2]), cpu.words([0; 2]), cpu.words([0; 2])];
        for (sum, &bytes) in sums.iter_mut().zip(first.as_chunks().0) {
            *sum ^= cpu.bytes(bytes);
        }
        for block in later {
            for (sum, &bytes) in sums.iter_mut().zip(block.as_chunks().0) {
                *sum = scale(cpu, *sum, self.stride_factors) ^ cpu.bytes(bytes);
            }
        }
        let mut condensed = [0; 64];
        for (bytes, sum) in condensed.as_chunks_mut::<16>().0.iter_mut().zip(sums) {
            *bytes = sum.to_array();
        }
        condensed
    }
}

#[inline(always)]
fn holds(vector: Vector, byte: Option<u8>) -> bool {
    matches!(byte, Some(byte) if vector.simd_eq(byte).any_true())
}

#[inline(always)]
fn scale(cpu: Carryless, vector: Vector, factors: [u64; 2]) -> Vector {
    let factors = cpu.words(factors);
    cpu.multiply_first(vector, factors) ^ cpu.multiply_second(vector, factors)
}

/// Divides x^`exponent` by x^64 + `divisor`, for the quotient's lowest 64 terms and the remainder.
const fn divide_power(divisor: u64, mut exponent: usize) -> (u64, u64) {
    let mut quotient = 0;
    let mut remainder = 1;
    while exponent > 0 {
        let carry = remainder >> 63;
        quotient = quotient << 1 | carry;
        remainder = (remainder << 1) ^ (carry * divisor);
        exponent -= 1;
    }
    (quotient, remainder)
}
