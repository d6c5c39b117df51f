//! Many nodes' draws at once. The vectors are spelt out: left to itself, the compiler runs them across the blocks.

use alloc::vec::Vec;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::{Word, draw, ranked};

const LANES: usize = 16;

/// The low and the high halves of some seeds. The last block is filled up with copies of the last seed.
#[derive(Clone, Debug)]
pub struct Seeds(Vec<[[u32; LANES]; 2]>);

impl Seeds {
    pub fn new(seeds: &[u64]) -> Self {
        let halves = |block: &[u64]| {
            [0, 32].map(|shift| core::array::from_fn(|lane| (block[lane.min(block.len() - 1)] >> shift) as u32))
        };
        Self(seeds.chunks(LANES).map(halves).collect())
    }

    /// The greatest of the [`ranked`] draws.
    #[inline]
    pub fn highest(&self, level: Level, position: u64) -> u64 {
        dispatch!(level, simd => self.highest_on(simd, position))
    }

    #[inline(always)]
    fn highest_on<S: Simd>(&self, simd: S, position: u64) -> u64 {
        let mut indexes = u32x16::from_fn(simd, |lane| lane as u32);
        let mut highest = u32x16::splat(simd, 0);
        let mut firsts = indexes;
        for [low, high] in &self.0 {
            let low = u32x16::load_array(simd, *low);
            let high = u32x16::load_array(simd, *high);
            let draws = draw(low ^ position as u32, high ^ (position >> 32) as u32);
            let higher = highest.max(draws);
            firsts = higher.simd_eq(highest).select(firsts, indexes);
            highest = higher;
            indexes += LANES as u32;
        }
        let top = highest.reduce_max();
        ranked(top, highest.simd_eq(top).select(firsts, u32x16::splat(simd, u32::MAX)).reduce_min())
    }
}

impl<S: Simd> Word for u32x16<S> {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn times(self, factor: u32) -> Self {
        self * factor
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cpu::simd, placement::rendezvous::draw_of};

    #[test]
    fn every_level_finds_the_first_node_with_the_highest_draw() {
        let mut rng = fastrand::Rng::with_seed(7);
        for (count, distinct) in (1..100).zip([5, u64::MAX].into_iter().cycle()) {
            let seeds = (0..count).map(|_| rng.u64(..distinct)).collect::<Vec<_>>();
            let position = rng.u64(..);
            let expected = seeds.iter().zip(0..).map(|(&seed, index)| ranked(draw_of(position, seed), index)).max();
            for level in simd::available() {
                assert_eq!(Some(Seeds::new(&seeds).highest(level, position)), expected, "{level:?}");
            }
        }
    }
}
