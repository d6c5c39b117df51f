//! The position modulo the total weight, with each node taking as many remainders in a row as it weighs.

use alloc::vec::Vec;

use super::{NO_OWNER, Owner};

/// Up to this total weight, every remainder gets an entry of its own and a lookup needs no search.
const DIRECT: u64 = 1 << 16;

#[derive(Clone, Debug)]
pub(crate) struct Modulo {
    /// At least 1.
    modulus: u64,
    /// The last remainder of each node, ascending; the final one is `modulus - 1`.
    runs: Vec<(u64, Owner)>,
    /// The owner of each remainder, or empty if there are too many.
    direct: Vec<Owner>,
}

impl Modulo {
    /// Takes owners and their weights, whose sum must fit 64 bits.
    pub fn new(weighted: impl IntoIterator<Item = (Owner, u64)>) -> Self {
        let mut modulus = 0;
        let mut runs = Vec::new();
        for (owner, weight) in weighted.into_iter().filter(|&(_, weight)| weight > 0) {
            modulus += weight;
            runs.push((modulus - 1, owner));
        }
        if runs.is_empty() {
            return Self::new([(NO_OWNER, 1)]);
        }
        let mut direct = Vec::new();
        if modulus <= DIRECT {
            runs.iter().for_each(|&(last, owner)| direct.resize(last as usize + 1, owner));
        }
        Self { modulus, runs, direct }
    }

    pub fn modulus(&self) -> u64 {
        self.modulus
    }

    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        if self.direct.is_empty() {
            self.runs[self.run_at(position)].1
        } else {
            self.direct[(position % self.modulus) as usize]
        }
    }

    fn run_at(&self, position: u64) -> usize {
        let remainder = position % self.modulus;
        self.runs.partition_point(|&(last, _)| last < remainder)
    }

    /// Every owner, from this position's on.
    pub fn walk(&self, position: u64) -> impl Iterator<Item = Owner> {
        let (before, after) = self.runs.split_at(self.run_at(position));
        after.iter().chain(before).map(|&(_, owner)| owner)
    }

    pub fn runs(&self) -> impl Iterator<Item = (u64, Owner)> {
        self.runs.iter().copied()
    }
}
