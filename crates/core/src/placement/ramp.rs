//! Part of the way from one topology to another.

use alloc::vec::Vec;

use super::{NO_OWNER, Nested, Owner};
use crate::{Router, hash::BATCH};

/// "ramp" in ASCII. No scheme hashes keys with this seed, so the order of the change says nothing of their owners.
const SEED: u64 = 0x7261_6D70;

#[derive(Clone, Debug)]
pub(crate) struct Ramp {
    /// Before and after.
    pub sides: [Nested; 2],
    /// At most `steps`.
    pub step: u64,
    /// At least 1.
    pub steps: u64,
    pub seed: u64,
    /// Each node's fair share, which goes from one side's to the other's as the steps do.
    pub fair_shares: Vec<f64>,
}

impl Ramp {
    pub fn new(sides: [Nested; 2], step: u64, steps: u64, nodes: usize) -> Self {
        let seed = seed(sides.each_ref().map(|side| &side.router));
        let mut ramp = Self { sides, step, steps, seed, fair_shares: alloc::vec![0.0; nodes] };
        for (side, part) in ramp.sides.iter().zip(ramp.parts()) {
            for (&owner, share) in side.owners.iter().zip(side.router.fair_shares()).filter(|(o, _)| **o != NO_OWNER) {
                ramp.fair_shares[owner as usize] += part * share;
            }
        }
        ramp
    }

    /// 1 if neither side is a ramp.
    pub fn depth(&self) -> u64 {
        self.seed - SEED + 1
    }

    /// The share of all keys that each side places.
    pub fn parts(&self) -> [f64; 2] {
        [self.steps - self.step, self.step].map(|steps| steps as f64 / self.steps as f64)
    }

    /// The side that places every key, at the first step and the last.
    pub fn only_side(&self) -> Option<&Nested> {
        [0, self.steps].iter().position(|&end| end == self.step).map(|side| &self.sides[side])
    }

    pub fn ends(&self) -> [&Router; 2] {
        self.sides.each_ref().map(|side| &side.router)
    }

    pub fn tag<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        tag(self.ends(), key)
    }

    /// The step at which a key changes over, from 1 to `steps`.
    #[inline]
    pub fn step_of(&self, key: &[u8]) -> u64 {
        ramp_step(position(self.ends(), self.seed, key), self.steps)
    }

    #[inline]
    pub fn side_of(&self, key: &[u8]) -> &Nested {
        &self.sides[usize::from(self.step_of(key) <= self.step)]
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        self.side_of(key).owner(key)
    }

    /// The owners of up to [`BATCH`] keys. Each side gets its own in one batch.
    pub fn owners(&self, keys: &[&[u8]], owners: &mut [Owner]) {
        let mut parted: [[&[u8]; BATCH]; 2] = [[&[]; BATCH]; 2];
        let mut offsets = [[0; BATCH]; 2];
        let mut counts = [0; 2];
        for (offset, key) in keys.iter().enumerate() {
            let side = usize::from(self.step_of(key) <= self.step);
            parted[side][counts[side]] = key;
            offsets[side][counts[side]] = offset;
            counts[side] += 1;
        }
        for (index, side) in self.sides.iter().enumerate() {
            let found = &mut [NO_OWNER; BATCH][..counts[index]];
            side.router.route_into(&parted[index][..counts[index]], found);
            offsets[index].iter().zip(found).for_each(|(&offset, inner)| owners[offset] = side.outer(*inner));
        }
    }
}

/// Where a key changes over on any ramp between these two.
pub fn ramp_position(ends: [&Router; 2], key: &[u8]) -> u64 {
    position(ends, seed(ends), key)
}

/// The step that holds a position, from 1 to `steps`.
#[inline]
pub fn ramp_step(position: u64, steps: u64) -> u64 {
    ((u128::from(position) * u128::from(steps)) >> 64) as u64 + 1
}

#[inline]
fn position(ends: [&Router; 2], seed: u64, key: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(tag(ends, key).unwrap_or(key), seed)
}

/// What keeps a key together with others before the change, or else after it.
#[inline]
fn tag<'a>(ends: [&Router; 2], key: &'a [u8]) -> Option<&'a [u8]> {
    ends.iter().find_map(|end| end.lookup().tag(key))
}

/// Another for each level of ramps within ramps, so that each one's steps are equal parts of its own change.
fn seed(ends: [&Router; 2]) -> u64 {
    ends.iter().filter_map(|end| end.lookup().as_ramp().map(|ramp| ramp.seed + 1)).max().unwrap_or(SEED)
}
