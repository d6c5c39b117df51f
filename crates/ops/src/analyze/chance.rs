//! Whether skew is more than chance.
//!
//! Chance here is a perfect hash: each unit (a tag, or a key that has none) lands on a node with the probability that
//! is the node's fair share, and takes all its load along. A node's load then has a variance in proportion to the sum
//! of the units' squared loads. A chi-squared test would treat one tag's keys, or one key's requests, as independent,
//! and cry wolf. Bennett's inequality holds however unequal the units are.

use alloc::{vec, vec::Vec};

use serde::{Deserialize, Serialize};

const BUCKETS: usize = 4096;
/// Five standard errors of the sketch, each `sqrt(2 / BUCKETS)`.
const SKETCH_ALLOWANCE: f64 = 1.11;

/// Enough of a unit's hash to pick a bucket and a sign.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit(pub u16);

impl Unit {
    #[inline]
    pub fn new(hash: u64) -> Self {
        Self(hash as u16)
    }
}

/// How lumpy a load is: a count sketch of the units, whose squares add up to about what theirs do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lumps(Vec<i64>);

impl Default for Lumps {
    fn default() -> Self {
        Self(vec![0; BUCKETS])
    }
}

impl Lumps {
    #[inline]
    pub fn add(&mut self, unit: Unit, load: u64) {
        let bucket = &mut self.0[usize::from(unit.0) % BUCKETS];
        *bucket = bucket.wrapping_add(load as i64 * (1 - 2 * i64::from(unit.0 >> 15)));
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = ours.wrapping_add(*theirs));
    }

    /// A bound on the probability that chance leaves any node as far from its fair share as one of these is.
    pub fn chance_of(&self, loads: &[u64], fair_shares: &[f64]) -> f64 {
        let total: f64 = loads[..fair_shares.len()].iter().map(|&load| load as f64).sum();
        let sizes = self.0.iter().map(|bucket| bucket.unsigned_abs() as f64);
        let squares = SKETCH_ALLOWANCE * sizes.clone().map(|size| size * size).sum::<f64>();
        if squares == 0.0 {
            return 1.0;
        }
        // The others in its bucket may hide some of the largest unit.
        let largest = sizes.fold(0.0, f64::max) + 3.0 * libm::sqrt(squares / BUCKETS as f64);
        let nodes = loads.iter().zip(fair_shares).filter(|&(_, &fair_share)| fair_share > 0.0 && fair_share < 1.0);
        let tails = nodes.clone().map(|(&load, &fair_share)| {
            let excess = load as f64 - fair_share * total;
            // The most that one unit can add to the gap, by landing here or by not doing so.
            let step = largest * if excess > 0.0 { 1.0 - fair_share } else { fair_share };
            let variance = fair_share * (1.0 - fair_share) * squares;
            let u = step * excess.abs() / variance;
            libm::exp(-variance / (step * step) * ((1.0 + u) * libm::log1p(u) - u))
        });
        // Any node could have been the odd one, in either direction.
        (tails.fold(1.0, f64::min) * 2.0 * nodes.count().max(1) as f64).min(1.0)
    }
}
