//! How a workload falls on a topology: load by node, skew, and the keys, tags and slots behind it.
//!
//! ```
//! use shardroute::{Router, analyze::Analyzer, workload::{Entry, Measures}};
//!
//! let router = Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1", "b:1"]}"#)?;
//! let mut analyzer = Analyzer::new(&router);
//! let rows = [Entry { requests: 2, ..Entry::key(b"cold") }, Entry { requests: 90, ..Entry::key(b"hot") }];
//! analyzer.add(&rows, Measures { requests: true, ..Measures::KEYS })?;
//! let analysis = analyzer.finish(10)?;
//! assert_eq!((analysis.requests, analysis.hot_keys[0].key.as_deref()), (92, Some("hot")));
//! # Ok::<(), shardroute::Error>(())
//! ```

mod advice;
mod chance;
mod distinct;
mod heavy;
mod partial;
mod report;
mod request;
mod result;

use alloc::{format, string::String, vec, vec::Vec};

pub use partial::PartialAnalysis;
pub use request::AnalyzeRequest;
pub use result::{Analysis, BigKey, HeavyTag, HotKey, LocalCache, NodeLoad, Skew, SlotLoad, TopErrors, UnownedLoad};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use self::{
    chance::{Lumps, Unit},
    distinct::Distinct,
    heavy::Heavy,
};
use crate::workload::{LoadSummary, Recording};
use shardroute_core::{
    ErrorKind, NO_OWNER, Result, Router,
    workload::{Covers, Entry, Measures, coverage::Coverage},
};

/// How long the lists of keys, tags and slots are, unless the user says.
pub const DEFAULT_TOP: usize = 10;
/// The longest that those lists can be.
pub const MAX_TOP: usize = 1000;

fn check_top(top: usize) -> Result<()> {
    if (1..=MAX_TOP).contains(&top) {
        return Ok(());
    }
    Err(ErrorKind::InvalidArgument.error(format!("got {top}, expected 1 to {MAX_TOP}")).at_option("top"))
}

/// Takes a workload as it streams past, in memory that does not grow with it.
#[derive(Clone, Debug)]
pub struct Analyzer {
    router: Router,
    /// For each node, the index of its address in `state.addrs`.
    bins: Vec<u32>,
    state: State,
}

/// All that has been counted. It does not depend on the order of the topology's nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    /// Ascending, with no repeats. A bin is an index here, or one past the end for no owner.
    addrs: Vec<String>,
    /// Set by the first batch.
    measures: Option<Measures>,
    by_bin: Vec<Sums>,
    by_slot: Vec<Sums>,
    /// Of keys, bytes and requests.
    lumps: [Lumps; 3],
    distinct: Distinct,
    coverage: Coverage,
    hot_keys: Heavy,
    big_keys: Heavy,
    /// By requests, or by keys where there are none.
    hot_tags: Heavy,
    big_tags: Heavy,
    notes: Vec<String>,
    /// They can be compared only once every part is in.
    #[serde(default)]
    logs: Vec<Recording>,
}

/// Rows; the keys that they stand for, counting at least one each; bytes; and requests.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sums([u64; 4]);

impl Sums {
    #[inline]
    fn add(&mut self, other: Self) {
        self.0 = core::array::from_fn(|at| self.0[at].saturating_add(other.0[at]));
    }

    fn total(all: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::default();
        all.into_iter().for_each(|sums| total.add(sums));
        total
    }

    /// Below this limit no counter overflows, signed or not.
    fn check(self) -> Result<()> {
        if self.0.iter().all(|&sum| sum < 1 << 62) {
            return Ok(());
        }
        Err(ErrorKind::Limit.error("the workload's figures add up to more than the limit of 2^62"))
    }
}

impl Analyzer {
    /// Starts with no rows.
    pub fn new(router: &Router) -> Self {
        let configured = router.nodes().iter().filter(|node| node.is_configured());
        let mut addrs: Vec<String> = configured.map(|node| node.addr.clone()).collect();
        addrs.sort_unstable();
        addrs.dedup();
        let bins = router.nodes().iter().map(|node| addrs.binary_search(&node.addr).unwrap_or(addrs.len()) as u32);
        let bins = bins.collect();
        let state = State {
            measures: None,
            by_bin: vec![Sums::default(); addrs.len() + 1],
            by_slot: vec![Sums::default(); router.slot_count().unwrap_or(0)],
            coverage: Coverage::new(addrs.len()),
            addrs,
            lumps: Default::default(),
            distinct: Distinct::default(),
            hot_keys: Heavy::default(),
            big_keys: Heavy::default(),
            hot_tags: Heavy::default(),
            big_tags: Heavy::default(),
            notes: Vec::new(),
            logs: Vec::new(),
        };
        Self { router: router.clone(), bins, state }
    }

    /// Counts some more rows. Every batch must have the same measures.
    pub fn add(&mut self, entries: &[Entry<'_>], measures: Measures) -> Result<()> {
        // Whether a list is a trace of requests shows only once a key repeats, so it is counted as one throughout.
        let is_list = measures == Measures::KEYS;
        let sums = |row: &Entry<'_>| Sums([1, row.keys.max(1), row.bytes, if is_list { 1 } else { row.requests }]);
        self.admit(measures, Sums::total(entries.iter().map(sums)))?;
        let state = &mut self.state;
        for (entry, owner) in entries.iter().zip(self.router.route_indexes(entries)) {
            let key = entry.key;
            let sums @ Sums([_, keys, bytes, requests]) = sums(entry);
            let bin = self.bins.get(owner as usize).map_or(state.addrs.len() as u32, |&bin| bin);
            state.by_bin[bin as usize].add(sums);
            state.coverage.add(&self.router, bin as usize, entry);
            if let Some(slot) = self.router.slot(key) {
                state.by_slot[usize::from(slot)].add(sums);
            }
            let hash = xxh64(key, 0);
            state.hot_keys.add(hash, key, bin, requests);
            state.big_keys.add(hash, key, bin, if keys > 1 { bytes / keys } else { bytes });
            let unit = Unit::new(self.router.tag_of(key).map_or(hash, |tag| {
                let hash = xxh64(tag, 0);
                state.hot_tags.add(hash, tag, bin, if measures.requests { requests } else { keys });
                state.big_tags.add(hash, tag, bin, bytes);
                hash
            }));
            state.distinct.add(hash, bin, unit);
            if owner != NO_OWNER {
                state.lumps.iter_mut().zip([keys, bytes, requests]).for_each(|(lumps, load)| lumps.add(unit, load));
            }
        }
        Ok(())
    }

    /// Says which nodes the whole workload was taken from. A part does not carry this.
    pub fn covers(&mut self, covers: Covers) {
        self.state.coverage.declared = covers;
    }

    /// Adds what the workload's reader had to say, for the result to repeat.
    pub fn note(&mut self, notes: impl IntoIterator<Item = String>) {
        for note in notes {
            if !self.state.notes.contains(&note) {
                self.state.notes.push(note);
            }
        }
    }

    /// Keeps the notes and logs of one piece of the workload, for [`AnalyzeRequest::finish`].
    pub fn add_summary(&mut self, summary: LoadSummary) {
        self.note(summary.notes);
        self.state.logs.extend(summary.logs);
    }

    /// Checks that more rows, with these measures and sums, can be counted with those so far.
    fn admit(&mut self, measures: Measures, more: Sums) -> Result<()> {
        Sums::total(self.state.by_bin.iter().copied().chain([more])).check()?;
        if *self.state.measures.get_or_insert(measures) != measures {
            let message =
                "got parts with different figures, expected each to have the same of keys, bytes and requests";
            return Err(ErrorKind::InvalidWorkload.error(message));
        }
        Ok(())
    }
}
