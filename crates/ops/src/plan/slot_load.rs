//! A workload added up by slot, and what the order of its rows says about it.

use alloc::{vec, vec::Vec};

use hashbrown::HashSet;
use xxhash_rust::xxh64::xxh64;

use super::amounts::Amounts;
use shardroute_core::{
    Router,
    workload::{Entry, Measure},
};

/// How many of a list's first keys are searched for repeats.
const SEARCHED: usize = 1 << 16;
/// Longer runs of one slot are more likely a sorted file than a burst.
const MAX_BURST: f64 = 8.0;

#[derive(Clone, Debug)]
pub(super) struct SlotLoad {
    pub slots: Vec<Amounts>,
    /// In a log, how many runs of consecutive requests each slot has.
    runs: Vec<u64>,
    last_slot: Option<usize>,
    /// Hashes of a plain list's first keys.
    listed: HashSet<u64>,
    repeats: usize,
}

impl SlotLoad {
    pub fn new(router: &Router) -> Self {
        let count = router.slot_count().unwrap_or(0);
        let slots = vec![Amounts::default(); count];
        Self { slots, runs: vec![0; count], last_slot: None, listed: HashSet::new(), repeats: 0 }
    }

    pub fn add(&mut self, router: &Router, entries: &[Entry<'_>]) {
        for entry in entries {
            let Some(slot) = router.slot(entry.key).map(usize::from) else { continue };
            self.slots[slot] += entry.into();
            let is_plain = (entry.keys, entry.bytes, entry.requests) == (1, 0, 0);
            if is_plain && self.listed.len() + self.repeats < SEARCHED {
                self.repeats += usize::from(!self.listed.insert(xxh64(entry.key, 0)));
            }
            let is_line = is_plain || (entry.keys, entry.requests) == (0, 1);
            let continues = is_line && self.last_slot.replace(slot) == Some(slot);
            let runs = if is_line { u64::from(!continues) } else { entry.requests };
            self.runs[slot] = self.runs[slot].saturating_add(runs);
        }
    }

    /// Counts each line of a key list as a request, if its keys repeat. By default they must do so more than `SCAN`'s.
    pub fn read_as_trace(&mut self, by: Option<Measure>) {
        let total: Amounts = self.slots.iter().copied().sum();
        let is_trace = match by {
            None => self.repeats * 10 > self.listed.len(),
            Some(by) => by == Measure::Requests && self.repeats > 0,
        };
        if is_trace && total.bytes == 0 && total.requests == 0 {
            self.slots.iter_mut().for_each(|slot| *slot = Amounts { requests: slot.keys, ..Amounts::default() });
        }
    }

    /// How many requests come together, as in a transaction or a script. Together they are one piece of evidence.
    pub fn burst(&self) -> f64 {
        let all_runs: f64 = self.runs.iter().map(|&runs| runs as f64).sum();
        let mut requests = 0.0;
        let mut bursts = 0.0;
        for (slot, &runs) in self.slots.iter().zip(&self.runs) {
            // A hot slot follows itself by chance.
            if runs as f64 <= (all_runs / 100.0).max(2.0) {
                requests += (slot.requests as f64).min(MAX_BURST * runs as f64);
                bursts += runs as f64;
            }
        }
        Some(requests / bursts).filter(|&burst| burst > 1.05).unwrap_or(1.0)
    }
}
