//! mcrouter's consistent hash, `furc_hash`: a walk down a binary tree of buckets, steered by a stream of hash bits.

use alloc::{boxed::Box, vec::Vec};

use super::Owner;
use crate::{
    hash::{Hash, Joined, murmur, spooky::spooky},
    key::tag::TagRule,
};

const MAX_TRIES: u8 = 32;
/// How far apart in the stream are the bits that one walk reads.
const STRIDE: u32 = 23;

/// Bits without end. The first word is the key's position, and each later one is the hash of the one before.
struct Stream {
    first: u64,
    word: u64,
    index: u32,
}

impl Stream {
    /// Apart from those in the first word, bits have to be asked for in ascending order.
    #[inline(always)]
    fn bit(&mut self, offset: u32) -> usize {
        while self.index < offset / 64 {
            self.word = murmur::murmur64a(&self.word.to_le_bytes(), murmur::MCROUTER_SEED);
            self.index += 1;
        }
        (self.word >> (offset % 64)) as usize & 1
    }

    fn rewind(&mut self) {
        self.word = self.first;
        self.index = 0;
    }
}

/// The bucket of a position, below `buckets`.
pub(crate) fn furc(position: u64, buckets: usize) -> usize {
    let mut stream = Stream { first: position, word: position, index: 0 };
    let mut depth = buckets.next_power_of_two().ilog2();
    let mut offset = depth;
    for _ in 0..MAX_TRIES {
        if depth == 0 || stream.bit(offset) == 0 {
            // The next depth whose own bit is set, found without a loop. Bit 0 stands for running out of them.
            depth = (position & ((1 << depth) - 1) | 1).ilog2();
            if depth == 0 {
                break;
            }
            offset = depth;
            stream.rewind();
        }
        let bucket = (1..depth).fold(1, |bucket, step| 2 * bucket + stream.bit(offset + step * STRIDE));
        if bucket < buckets {
            return bucket;
        }
        offset += depth * STRIDE;
    }
    0
}

/// `WeightedCh3`: a node accepts only its weight's share of the keys that pick it, and the rest pick again.
#[derive(Clone, Debug)]
pub(crate) struct WeightedFurc {
    /// Each node's owner, and the draw below which it accepts a key. Not empty.
    pub nodes: Vec<(Owner, u32)>,
    pub salt: Box<[u8]>,
}

impl WeightedFurc {
    pub const TAG: TagRule = TagRule::Mcrouter;
    pub const HASH: Hash = Hash::McrouterMurmur64A;

    /// The bucket that a key ends in, and how many tries that takes. The last try stands even if it is not accepted.
    pub fn pick(&self, key: &[u8]) -> (usize, u8) {
        let hashed = Self::TAG.apply(key);
        let mut digits = [0; 2];
        let mut length = 0;
        let mut tries = 1;
        loop {
            let input = Joined([hashed, &self.salt, &digits[..length]]);
            let bucket = furc(murmur::murmur64a_joined(input, murmur::MCROUTER_SEED), self.nodes.len());
            if tries == MAX_TRIES || (spooky(input, 0xFACE_2014) as u32) < self.nodes[bucket].1 {
                return (bucket, tries);
            }
            // The digits are reversed on purpose. Pinned by the vector `WeightedCh3, small weights use up the tries`.
            let retry = tries - 1;
            digits = [b'0' + retry % 10, b'0' + retry / 10];
            length = if retry < 10 { 1 } else { 2 };
            tries += 1;
        }
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        self.nodes[self.pick(key).0].0
    }

    /// Shares the keys out as they are expected to fall.
    pub fn share_out(&self, add: &mut dyn FnMut(Owner, f64)) {
        let count = self.nodes.len() as f64;
        let accepted = |limit: u32| f64::from(limit) / (1u64 << 32) as f64 / count;
        let rejected = 1.0 - self.nodes.iter().map(|&(_, limit)| accepted(limit)).sum::<f64>();
        let mut still_picking = 1.0;
        let mut picks = 0.0;
        for _ in 1..MAX_TRIES {
            picks += still_picking;
            still_picking *= rejected;
        }
        self.nodes.iter().for_each(|&(owner, limit)| add(owner, picks * accepted(limit) + still_picking / count));
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    /// One bit at a time, as mcrouter reads them.
    fn plain(position: u64, buckets: usize) -> usize {
        let next = |word: &u64| Some(murmur::murmur64a(&word.to_le_bytes(), murmur::MCROUTER_SEED));
        let words: Vec<_> = core::iter::successors(Some(position), next).take(200).collect();
        let bit = |offset: u32| (words[offset as usize / 64] >> (offset % 64)) as usize & 1;
        let mut depth = buckets.next_power_of_two().ilog2();
        let mut offset = depth;
        for _ in 0..MAX_TRIES {
            while depth > 0 && bit(offset) == 0 {
                depth -= 1;
                offset = depth;
            }
            let bucket =
                (1..depth).fold(depth.min(1) as usize, |bucket, step| 2 * bucket + bit(offset + step * STRIDE));
            if bucket < buckets {
                return bucket;
            }
            offset += depth * STRIDE;
        }
        0
    }

    #[test]
    fn it_agrees_with_a_plain_walk_for_pools_of_any_size() {
        let mut rng = fastrand::Rng::with_seed(8);
        for buckets in (1..40).chain([129, 1025, 32_769, 65_536]) {
            for position in (0..8).chain((0..500).map(|_| rng.u64(..))) {
                assert_eq!(furc(position, buckets), plain(position, buckets), "{position} {buckets}");
            }
        }
    }
}
