//! Every offset of a byte that is too common to search for one at a time.

use alloc::vec::Vec;

/// Where every `byte` is, ascending. On lines as short as keys it is several times faster than `memchr_iter`.
pub fn offsets_of(byte: u8, bytes: &[u8]) -> Vec<usize> {
    #[cfg(feature = "tuned")]
    return fearless_simd::dispatch!(super::simd::best(), simd => in_blocks(simd, byte, bytes));
    #[cfg(not(feature = "tuned"))]
    memchr::memchr_iter(byte, bytes).collect()
}

#[cfg(feature = "tuned")]
#[inline(always)]
fn in_blocks(simd: impl fearless_simd::Simd, byte: u8, bytes: &[u8]) -> Vec<usize> {
    use fearless_simd::{prelude::*, u8x64};

    let (blocks, rest) = bytes.as_chunks();
    let mut last = [!byte; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut offsets = Vec::with_capacity(bytes.len().min(1 << 16) / 16);
    for (index, &block) in blocks.iter().chain([&last]).enumerate() {
        let mut bits = u8x64::load_array(simd, block).simd_eq(byte).to_bitmask();
        let end = offsets.len() + bits.count_ones() as usize;
        // Six at a time, whether or not they are there, since a branch would guess their number wrong.
        while {
            let mut six = [0; 6];
            for offset in &mut six {
                *offset = 64 * index + bits.trailing_zeros() as usize;
                bits = bits & bits.wrapping_sub(1);
            }
            offsets.extend_from_slice(&six);
            bits != 0
        } {}
        offsets.truncate(end);
    }
    offsets
}

#[cfg(all(test, feature = "tuned"))]
mod tests {
    use crate::cpu::{simd, testing::for_every_length_and_alignment};

    #[test]
    fn every_level_finds_every_offset_however_dense() {
        for_every_length_and_alignment(|random| {
            let thinned: std::vec::Vec<_> = random.iter().map(|byte| byte >> (random[0] % 8)).collect();
            for (level, bytes) in simd::available().flat_map(|level| [(level, random), (level, &thinned)]) {
                let found = fearless_simd::dispatch!(level, simd => super::in_blocks(simd, 0, bytes));
                assert!(found.into_iter().eq(memchr::memchr_iter(0, bytes)), "{bytes:?}");
            }
        });
    }
}
