//! The CRC-16 of many hash tags, on AVX-512: a key to a register, and no branch on its length or its tag.
//!
//! It is for batches only. A masked load waits for earlier stores, so it loses on a key that was just written.

use core::arch::x86_64::*;
use core::hint::select_unpredictable;

use fearless_simd::{Avx512, kernel, prelude::*, u8x64, u64x8};

use super::folded::FOLDER;
use crate::cpu::fold::Folder;
use crate::key::tag::hash_tag;

/// The bytes in a register.
const BLOCK: usize = 64;
/// How many keys are finished together, one in each 128-bit lane.
const LANES: usize = 4;

/// The factors that fold each lane of an input's last block, as [`Folder`] does with one register.
const LAST_FACTORS: [[u64; 2]; LANES] = [factors(64), factors(192), factors(320), factors(448)];
/// The factors that move every lane one block along.
const STRIDE_FACTORS: [[u64; 2]; LANES] = [factors(8 * BLOCK); LANES];

const fn factors(exponent: usize) -> [u64; 2] {
    Folder::<false>::factors(FOLDER.divisor, exponent)
}

kernel!(
    pub fn of_hash_tags(cpu: Avx512, keys: &[[impl AsRef<[u8]>; LANES]], crcs: &mut [[u16; LANES]]) {
        for ([a, b, c, d], crcs) in keys.iter().zip(crcs) {
            let ab = add_lanes_in_pairs(cpu, fold_key(cpu, a.as_ref()), fold_key(cpu, b.as_ref()));
            let cd = add_lanes_in_pairs(cpu, fold_key(cpu, c.as_ref()), fold_key(cpu, d.as_ref()));
            *crcs = remainders(cpu, add_lanes_in_pairs(cpu, ab, cd));
        }
    }
);

/// Four lanes whose sum has the same remainder as the part of the key that is hashed.
#[inline(always)]
fn fold_key(cpu: Avx512, key: &[u8]) -> u64x8<Avx512> {
    let last = if key.len() <= BLOCK { tag_of_short(cpu, key) } else { condense_long(cpu, key) };
    scale(cpu, last, &LAST_FACTORS)
}

#[inline(always)]
fn tag_of_short(cpu: Avx512, key: &[u8]) -> u64x8<Avx512> {
    let bytes = load_up_to_block(cpu, key);
    let open = bytes.simd_eq(b'{').to_bitmask();
    // The offsets after the first `{`, or none.
    let after_open = open ^ open.wrapping_neg();
    let close = bytes.simd_eq(b'}').to_bitmask() & after_open;
    let tag_end = close.trailing_zeros() as usize;
    let tag_len = tag_end.wrapping_sub(open.trailing_zeros() as usize + 1);
    let is_tagged = (close != 0) & (tag_len != 0);
    let end = select_unpredictable(is_tagged, tag_end, key.len());
    let len = select_unpredictable(is_tagged, tag_len, key.len());
    polynomial(cpu, bytes, end, len)
}

#[inline(always)]
fn condense_long(cpu: Avx512, key: &[u8]) -> u64x8<Avx512> {
    let (whole, has_brace) = condense(cpu, key);
    if has_brace { condense(cpu, hash_tag(key)).0 } else { whole }
}

/// One block with the same remainder as `bytes`, and whether they hold a `{`.
///
/// Leading zeros do not change this CRC, so the ragged part goes first and needs no factors of its own.
#[inline(always)]
fn condense(cpu: Avx512, bytes: &[u8]) -> (u64x8<Avx512>, bool) {
    let (ragged, blocks) = bytes.as_rchunks();
    let first = load_up_to_block(cpu, ragged);
    let mut braces = first.simd_eq(b'{');
    let mut sum = polynomial(cpu, first, ragged.len(), ragged.len());
    for &block in blocks {
        let block = u8x64::load_array(cpu, block);
        braces |= block.simd_eq(b'{');
        sum = scale(cpu, sum, &STRIDE_FACTORS) ^ polynomial(cpu, block, BLOCK, BLOCK);
    }
    (sum, braces.any_true())
}

kernel!(
    /// As many of the bytes as fit, and then zeros.
    #[inline(always)]
    fn load_up_to_block(cpu: Avx512, bytes: &[u8]) -> u8x64<Avx512> {
        let present = _bzhi_u64(u64::MAX, bytes.len().min(BLOCK) as u32);
        #[allow(unsafe_code)]
        // SAFETY: the mask picks only bytes of the slice, and the others are not read.
        unsafe { _mm512_maskz_loadu_epi8(present, bytes.as_ptr().cast()) }.simd_into(cpu)
    }
);

kernel!(
    /// The `len` bytes before `end`, last first, and then zeros.
    #[inline(always)]
    fn polynomial(cpu: Avx512, bytes: u8x64<Avx512>, end: usize, len: usize) -> u64x8<Avx512> {
        let order = u8x64::splat(cpu, end as u8) - u8x64::from_fn(cpu, |index| index as u8 + 1);
        _mm512_maskz_permutexvar_epi8(_bzhi_u64(u64::MAX, len as u32), order.into(), bytes.into()).simd_into(cpu)
    }
);

kernel!(
    #[inline(always)]
    fn scale(cpu: Avx512, words: u64x8<Avx512>, factors: &[[u64; 2]; LANES]) -> u64x8<Avx512> {
        let factors = u64x8::from_slice(cpu, factors.as_flattened()).into();
        let first = _mm512_clmulepi64_epi128::<0x00>(words.into(), factors);
        let second = _mm512_clmulepi64_epi128::<0x11>(words.into(), factors);
        _mm512_xor_si512(first, second).simd_into(cpu)
    }
);

kernel!(
    /// The sums of neighbouring lanes: two from `a`, then two from `b`.
    #[inline(always)]
    fn add_lanes_in_pairs(cpu: Avx512, a: u64x8<Avx512>, b: u64x8<Avx512>) -> u64x8<Avx512> {
        let even = _mm512_shuffle_i64x2::<0b10_00_10_00>(a.into(), b.into());
        let odd = _mm512_shuffle_i64x2::<0b11_01_11_01>(a.into(), b.into());
        _mm512_xor_si512(even, odd).simd_into(cpu)
    }
);

kernel!(
    /// [`Folder::remainder`] in each lane.
    #[inline(always)]
    fn remainders(cpu: Avx512, folded: u64x8<Avx512>) -> [u16; LANES] {
        let add_product = |a, factor| {
            _mm512_xor_si512(_mm512_clmulepi64_epi128::<0x11>(a, u64x8::splat(cpu, factor).into()), folded.into())
        };
        let quotients = add_product(folded.into(), FOLDER.reciprocal);
        let words: u64x8<_> = add_product(quotients, FOLDER.divisor).simd_into(cpu);
        core::array::from_fn(|lane| (words[2 * lane] >> 48) as u16)
    }
);
