//! The heaviest names in a stream: weighted Space-Saving, evicting half of the counters at a time.
//!
//! A name's true weight is from `seen` to `seen + error`, and one with no counter weighs at most `floor`. Raising the
//! floor by some amount takes that much off the lead of `KEPT` counters, so it never passes total / `KEPT`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::{MAX_TOP, partial::as_hex};

const KEPT: usize = 8192;
/// The bytes of a name that are held, so that long keys cannot fill memory. Names are told apart by their hashes.
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Heavy {
    /// In the order of their names.
    counters: Vec<Counter>,
    #[serde(with = "as_hex")]
    names: Vec<u8>,
    pub floor: u64,
    /// At least `MAX_TOP` counters have seen this much.
    #[serde(skip)]
    listed: u64,
    /// Places in `counters`, by hash. A summary that has been read back is only merged from, and needs none.
    #[serde(skip)]
    index: HashTable<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "[u64; 7]", into = "[u64; 7]")]
pub(super) struct Counter {
    pub hash: u64,
    /// The weight since the counter was made, and the rows that brought it.
    pub seen: u64,
    pub rows: u64,
    /// The most that can have come before.
    pub error: u64,
    pub bin: u32,
    /// The whole name's length, and where its first bytes are in `names`.
    length: u32,
    start: u32,
}

impl Counter {
    fn upper_bound(&self) -> u64 {
        self.seen.saturating_add(self.error)
    }

    fn name(&self) -> core::ops::Range<usize> {
        self.start as usize..(self.start as usize).saturating_add(LONGEST_NAME.min(self.length as usize))
    }

    pub fn is_cut(&self) -> bool {
        self.length as usize > LONGEST_NAME
    }
}

impl From<[u64; 7]> for Counter {
    fn from([hash, seen, rows, error, bin, length, start]: [u64; 7]) -> Self {
        Self { hash, seen, rows, error, bin: bin as u32, length: length as u32, start: start as u32 }
    }
}

impl From<Counter> for [u64; 7] {
    fn from(Counter { hash, seen, rows, error, bin, length, start }: Counter) -> Self {
        [hash, seen, rows, error, bin.into(), length.into(), start.into()]
    }
}

impl Heavy {
    #[inline]
    pub fn add(&mut self, hash: u64, name: &[u8], bin: u32, weight: u64) {
        if weight == 0 {
            return;
        }
        if let Some(counter) = self.find(hash) {
            counter.seen = counter.seen.saturating_add(weight);
            counter.rows = counter.rows.saturating_add(1);
            return;
        }
        if self.counters.len() >= 2 * KEPT {
            self.evict();
        }
        let length = name.len().try_into().unwrap_or(u32::MAX);
        self.insert(Counter { hash, seen: weight, rows: 1, error: self.floor, bin, length, start: 0 }, name);
    }

    /// Takes all the weight that a name will ever have, so a light one need not be counted at all.
    #[inline]
    pub fn add_whole(&mut self, hash: u64, name: &[u8], bin: u32, weight: u64) {
        if weight > self.listed {
            self.add(hash, name, bin, weight);
        }
    }

    #[inline]
    fn find(&mut self, hash: u64) -> Option<&mut Counter> {
        let &offset = self.index.find(hash, |&offset| self.counters[offset as usize].hash == hash)?;
        Some(&mut self.counters[offset as usize])
    }

    #[inline]
    fn insert(&mut self, counter: Counter, name: &[u8]) {
        let offset = self.counters.len() as u32;
        self.counters.push(Counter { start: self.names.len() as u32, ..counter });
        self.names.extend_from_slice(&name[..name.len().min(LONGEST_NAME)]);
        self.index.insert_unique(counter.hash, offset, |&offset| self.counters[offset as usize].hash);
    }

    /// Also spares the counters that have seen most. Where each key has one row, those are exactly the heaviest,
    /// however far below the floor they are.
    #[inline(never)]
    fn evict(&mut self) {
        let largest = |rank: usize, weight: fn(&Counter) -> u64| {
            let mut weights: Vec<_> = self.counters.iter().map(|counter| Reverse(weight(counter))).collect();
            let (above, &mut nth, _) = weights.select_nth_unstable(rank);
            (nth.0, above.iter().filter(|&&weight| weight == nth).count())
        };
        let (cut, _) = largest(KEPT, Counter::upper_bound);
        let (spared, mut ties) = largest(MAX_TOP, |counter| counter.seen);
        self.floor = self.floor.max(cut);
        self.listed = spared;
        let mut end = 0;
        self.counters.retain_mut(|counter| {
            let is_tie = counter.seen == spared && ties > 0;
            ties -= usize::from(is_tie);
            let stays = counter.upper_bound() > cut || counter.seen > spared || is_tie;
            if stays {
                self.names.copy_within(counter.name(), end);
                counter.start = end as u32;
                end = counter.name().end;
            }
            stays
        });
        self.names.truncate(end);
        self.index.clear();
        for (offset, counter) in (0..).zip(&self.counters) {
            self.index.insert_unique(counter.hash, offset, |&offset| self.counters[offset as usize].hash);
        }
    }

    /// A name that one side has no counter for may weigh as much as that side's floor there.
    pub fn merge(&mut self, other: &Self) {
        self.counters.iter_mut().for_each(|ours| ours.error = ours.error.saturating_add(other.floor));
        for theirs in &other.counters {
            match self.find(theirs.hash) {
                Some(ours) => {
                    ours.seen = ours.seen.saturating_add(theirs.seen);
                    ours.rows = ours.rows.saturating_add(theirs.rows);
                    ours.error = ours.error.saturating_sub(other.floor).saturating_add(theirs.error);
                }
                None => {
                    let error = theirs.error.saturating_add(self.floor);
                    self.insert(Counter { error, ..*theirs }, other.name(theirs));
                }
            }
        }
        self.floor = self.floor.saturating_add(other.floor);
        if self.counters.len() > 2 * KEPT {
            self.evict();
        }
    }

    pub fn name(&self, counter: &Counter) -> &[u8] {
        &self.names[counter.name()]
    }

    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// Heaviest first, and then by name.
    pub fn top(&self, count: usize) -> Vec<&Counter> {
        let mut top: Vec<_> = self.counters.iter().collect();
        let order = |counter: &&Counter| (Reverse(counter.seen), self.name(counter), counter.hash);
        if count < top.len() {
            top.select_nth_unstable_by_key(count, order);
            top.truncate(count);
        }
        top.sort_unstable_by_key(order);
        top
    }

    /// Whether a summary that has been read back points only at names and bins that exist.
    pub fn is_sound(&self, bins: usize) -> bool {
        self.counters.iter().all(|counter| counter.name().end <= self.names.len() && (counter.bin as usize) < bins)
    }
}
