//! Which slots change hands, once it is known how many: those that leave the fewest ranges.
//!
//! The exact problem holds bin packing, so this is a greedy that always makes the cheapest cut, run several times
//! with ties broken differently.

use alloc::{
    collections::{BTreeSet, BinaryHeap},
    vec::Vec,
};
use core::{cmp::Reverse, ops::Range};

/// The runs that all tries together may look at, which keeps a large cluster to one try.
const EFFORT: usize = 2048;
const MAX_TRIES: usize = 64;

/// The new owner of each slot, after each node has given its surplus, or taken it if negative.
pub(super) fn reassign(owners: &[usize], surpluses: &[i32]) -> Vec<usize> {
    let mut runs = Vec::new();
    for run in owners.chunk_by(|a, b| a == b) {
        let start = runs.last().map_or(0, |last: &Range<usize>| last.end);
        runs.push(start..start + run.len());
    }
    let takers = surpluses.iter().enumerate().filter(|(_, surplus)| **surplus < 0);
    let takers = takers.map(|(node, &surplus)| (surplus, node)).collect();
    let tries = (EFFORT / (runs.len() + surpluses.len())).clamp(1, MAX_TRIES);
    let start = Attempt { owners: owners.into(), surpluses: surpluses.into(), runs, takers, seed: 0 };
    let results = (0..tries as u64).map(|seed| Attempt { seed, ..start.clone() }.finish());
    // Of two results with as many ranges, the less even has more short ones, which a later plan can give whole.
    let score = |owners: &Vec<usize>| {
        let lengths = owners.chunk_by(|a, b| a == b).map(<[usize]>::len);
        lengths.fold((0, Reverse(0)), |(ranges, Reverse(squares)), n| (ranges + 1, Reverse(squares + n * n)))
    };
    results.min_by_key(score).unwrap_or_default()
}

/// The ways to give slots from a run, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    /// All of it, to the taker on both its sides: two ranges fewer.
    Bridge,
    /// All of it, to the taker beside it: one fewer.
    Absorb,
    /// All of it, to any taker, on the tries that put this before `Extend`: no more ranges.
    EarlyTransfer,
    /// One end, to the taker beside it: no more.
    Extend,
    /// All of it, to any taker: no more.
    Transfer,
    /// The end that faces another giver, who can then extend the new range: one more for the two.
    Shared,
    /// One end: one more.
    Alone,
}

#[derive(Clone, Copy)]
struct Gift {
    cut: Cut,
    to: usize,
    from_start: bool,
}

#[derive(Clone)]
struct Attempt {
    owners: Vec<usize>,
    surpluses: Vec<i32>,
    /// What is left to its first owner of each run. Slots leave only by the ends.
    runs: Vec<Range<usize>>,
    /// The nodes that are still short, the shortest first.
    takers: BTreeSet<(i32, usize)>,
    seed: u64,
}

impl Attempt {
    fn finish(mut self) -> Vec<usize> {
        let mut queue: BinaryHeap<_> = (0..self.runs.len()).filter_map(|run| self.entry(run)).collect();
        while let Some(Reverse((cut, _, run))) = queue.pop() {
            // The entry may date from before other gifts.
            if let Some(gift) = self.best_gift(run).filter(|gift| gift.cut <= cut) {
                self.give(run, gift);
                queue.extend([run.wrapping_sub(1), run + 1].into_iter().filter_map(|run| self.entry(run)));
            }
            queue.extend(self.entry(run));
        }
        self.owners
    }

    fn entry(&self, run: usize) -> Option<Reverse<(Cut, u64, usize)>> {
        let cut = self.best_gift(run)?.cut;
        let length = self.runs[run].len() as u64;
        let order = match cut {
            Cut::Bridge | Cut::Absorb => length,
            Cut::EarlyTransfer | Cut::Transfer => length * (16 + self.noise(run) % 64),
            _ => self.noise(run),
        };
        Some(Reverse((cut, order, run)))
    }

    /// Fixed for a run and a try, and 0 on the first, which so goes from left to right.
    fn noise(&self, run: usize) -> u64 {
        if self.seed == 0 { 0 } else { xxhash_rust::xxh64::xxh64(&(run as u64).to_le_bytes(), self.seed) }
    }

    fn best_gift(&self, run: usize) -> Option<Gift> {
        let slots = self.runs.get(run).filter(|slots| !slots.is_empty())?;
        let giver = self.owners[slots.start];
        let length = slots.len() as i32;
        let &(_, neediest) = self.takers.first().filter(|_| self.surpluses[giver] > 0)?;
        let fits = |taker: usize| length <= self.surpluses[giver].min(-self.surpluses[taker]);
        let sides = [slots.start.wrapping_sub(1), slots.end].map(|slot| self.owners.get(slot).copied());
        let gift = |from_start: bool| {
            let (cut, to) = match sides[usize::from(!from_start)] {
                Some(next) if fits(next) => (if sides[0] == sides[1] { Cut::Bridge } else { Cut::Absorb }, next),
                Some(next) if self.surpluses[next] < 0 => (Cut::Extend, next),
                _ if fits(neediest) => (if self.seed % 2 == 1 { Cut::EarlyTransfer } else { Cut::Transfer }, neediest),
                Some(next) if self.surpluses[next] > 0 => (Cut::Shared, neediest),
                _ => (Cut::Alone, neediest),
            };
            Gift { cut, to, from_start }
        };
        let start_first = self.noise(run) & 1 << 32 != 0;
        [gift(start_first), gift(!start_first)].into_iter().min_by_key(|gift| gift.cut)
    }

    fn give(&mut self, run: usize, Gift { to, from_start, .. }: Gift) {
        let Range { start, end } = self.runs[run];
        let giver = self.owners[start];
        let count = self.surpluses[giver].min(-self.surpluses[to]).min((end - start) as i32);
        let cut = if from_start { start + count as usize } else { end - count as usize };
        let (given, kept) = if from_start { (start..cut, cut..end) } else { (cut..end, start..cut) };
        self.owners[given].fill(to);
        self.runs[run] = kept;
        self.takers.remove(&(self.surpluses[to], to));
        self.surpluses[giver] -= count;
        self.surpluses[to] += count;
        if self.surpluses[to] < 0 {
            self.takers.insert((self.surpluses[to], to));
        }
    }
}
