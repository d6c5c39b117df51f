//! Enough of a workload to try many changes on, in bounded memory.

use alloc::{boxed::Box, format, vec::Vec};

use shardroute_core::{
    CountedDiff, Diff, Router,
    workload::{Covers, Entry, Measures},
};
use xxhash_rust::xxh64::xxh64;

/// Up to this many rows are kept exactly. With half as many, a step that moves 2% is known to within 0.1 points.
const MAX_ROWS: usize = 1 << 17;
const MAX_BYTES: usize = 64 << 20;

/// Keys with how often they are read: by their requests if the workload has any, and else all alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    rows: Vec<(Box<[u8]>, u64)>,
    bytes: usize,
    has_requests: bool,
    /// A lighter row is kept by a chance of its weight over this, and then weighs this. So every hot key is kept.
    threshold: u64,
    draws: u64,
}

impl Sample {
    /// For two sides that cannot be compared exactly, where there is no workload.
    pub fn generated() -> Self {
        let key = |number: u64| format!("{:016x}", xxh64(&number.to_le_bytes(), 0)).into_bytes().into();
        Self { rows: (0..MAX_ROWS as u64 / 2).map(|number| (key(number), 1)).collect(), ..Self::default() }
    }

    pub fn add(&mut self, entries: &[Entry<'_>]) {
        for entry in entries {
            if entry.requests > 0 && !self.has_requests {
                *self = Self { has_requests: true, ..Self::default() };
            }
            if let Some(weight) = self.admit(if self.has_requests { entry.requests } else { entry.keys }) {
                self.bytes += entry.key.len();
                self.rows.push((entry.key.into(), weight));
            }
            while self.rows.len() > MAX_ROWS || (self.bytes > MAX_BYTES && self.threshold < u64::MAX) {
                self.thin_out();
            }
        }
    }

    fn admit(&mut self, weight: u64) -> Option<u64> {
        self.draws += 1;
        let is_kept =
            weight > 0 && (weight >= self.threshold || xxh64(&self.draws.to_le_bytes(), 0) % self.threshold < weight);
        is_kept.then(|| weight.max(self.threshold))
    }

    fn thin_out(&mut self) {
        self.threshold = self.threshold.saturating_mul(2).max(2);
        let mut rows = core::mem::take(&mut self.rows);
        rows.retain_mut(|(_, weight)| self.admit(*weight).map(|kept| *weight = kept).is_some());
        rows.truncate(if self.threshold == u64::MAX { MAX_ROWS / 2 } else { usize::MAX });
        self.bytes = rows.iter().map(|(key, _)| key.len()).sum();
        self.rows = rows;
    }

    pub fn entries(&self) -> Vec<Entry<'_>> {
        self.rows.iter().map(|(key, weight)| Entry { key, requests: *weight, ..Entry::default() }).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// What a change does to these keys, or if there are none, to all possible ones.
    pub fn diff(&self, before: &Router, after: &Router) -> Diff {
        let mut counted = CountedDiff::new(before, after);
        counted.covers(Covers::EveryNode);
        counted.add_load(&self.entries(), |_, _| {});
        let requests = Measures { requests: true, ..Measures::default() };
        counted.finish_load(requests).unwrap_or_else(|_| shardroute_core::diff(before, after))
    }
}
