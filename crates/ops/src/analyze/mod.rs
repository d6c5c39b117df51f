//! How a workload falls on a topology: load by node, skew, and the prefixes, keys, tags and slots behind it.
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
mod pattern;
mod prefixes;
mod report;
mod request;
mod result;
mod tenants;

use alloc::{format, string::String, vec, vec::Vec};

pub use partial::PartialAnalysis;
pub use request::AnalyzeRequest;
pub use result::{
    Analysis, BigKey, Culprit, Finding, HeavyTag, HotKey, LocalCache, NodeLoad, PrefixLoad, Skew, SlotLoad, TopErrors,
    TtlLoad, TypeLoad, UnownedLoad,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use self::{
    chance::{Lumps, Unit},
    distinct::Distinct,
    heavy::Heavy,
    prefixes::{Load, Prefixes},
};
use crate::workload::{Backup, LoadSummary, Mix, Recording};
use shardroute_core::{
    ErrorKind, NO_OWNER, Result, Router, slots_into,
    workload::{Covers, Detail, Entry, Measures, Ttl, ValueType, coverage::Coverage},
};

/// How long the lists of keys, tags and slots are, unless the user says.
pub const DEFAULT_TOP: usize = 10;
/// The longest that those lists can be.
pub const MAX_TOP: usize = 1000;
/// How many rows are counted at once. With more, their scratch space is paged in anew for every batch (benches/rdb).
const BATCH: usize = 256;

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
    mix: Mix,
    rows: u64,
    by_bin: Vec<Sums>,
    by_slot: Vec<Sums>,
    /// Of keys, bytes and requests.
    lumps: [Lumps; 3],
    distinct: Distinct,
    coverage: Coverage,
    hot_keys: Heavy,
    big_keys: Heavy,
    /// By requests, by keys and by bytes.
    hot_tags: Heavy,
    crowded_tags: Heavy,
    big_tags: Heavy,
    prefixes: Prefixes,
    /// Keys up to an ID inside them, as in `tenant:42:`. By requests; and by bytes, or keys where there are none.
    hot_heads: Heavy,
    big_heads: Heavy,
    /// The keys and bytes of each `ValueType`, and of each `Ttl`.
    by_type: [[u64; 2]; ValueType::ALL.len()],
    by_ttl: [[u64; 2]; Ttl::ALL.len()],
    notes: Vec<String>,
    /// They can be compared only once every part is in.
    logs: Vec<Recording>,
    backups: Vec<Backup>,
}

/// The rows whose keys may repeat; the stored keys that all rows stand for; bytes; and requests.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sums([u64; 4]);

impl Sums {
    #[inline]
    fn of(row: &Entry<'_>, measures: Measures) -> Self {
        let may_repeat = row.detail == Detail::Unknown;
        let keys = if measures.keys { row.keys.max(may_repeat.into()) } else { 0 };
        // Whether a list is a trace of requests shows only once a key repeats, so it is counted as one throughout.
        let requests = if measures == Measures::KEYS { 1 } else { row.requests };
        Self([may_repeat.into(), keys, row.bytes, requests])
    }

    #[inline]
    fn add(&mut self, other: Self) {
        self.0 = core::array::from_fn(|at| self.0[at].saturating_add(other.0[at]));
    }

    /// For a row that `require_room` has passed.
    #[inline]
    fn add_row(&mut self, row: Self) {
        self.0 = core::array::from_fn(|at| self.0[at].wrapping_add(row.0[at]));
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
            mix: Mix::default(),
            rows: 0,
            by_bin: vec![Sums::default(); addrs.len() + 1],
            by_slot: vec![Sums::default(); router.slot_count().unwrap_or(0)],
            coverage: Coverage::new(addrs.len()),
            addrs,
            lumps: Default::default(),
            distinct: Distinct::default(),
            hot_keys: Heavy::default(),
            big_keys: Heavy::default(),
            hot_tags: Heavy::default(),
            crowded_tags: Heavy::default(),
            big_tags: Heavy::default(),
            prefixes: Prefixes::default(),
            hot_heads: Heavy::default(),
            big_heads: Heavy::default(),
            by_type: Default::default(),
            by_ttl: Default::default(),
            notes: Vec::new(),
            logs: Vec::new(),
            backups: Vec::new(),
        };
        Self { router: router.clone(), bins, state }
    }

    /// Counts some more rows. Every batch must have the same measures, but a log of requests can go with sizes.
    pub fn add(&mut self, entries: &[Entry<'_>], measures: Measures) -> Result<()> {
        let mut mix = self.state.mix;
        mix.admit(measures)?;
        self.require_room(Sums::total(entries.iter().map(|row| Sums::of(row, measures))))?;
        self.state.mix = mix;
        self.state.rows += entries.len() as u64;
        entries.chunks(BATCH).for_each(|batch| self.count(batch, measures));
        Ok(())
    }

    fn count(&mut self, entries: &[Entry<'_>], measures: Measures) {
        let sums = |row| Sums::of(row, measures);
        let (owners, slots) = self.locate(entries);
        let state = &mut self.state;
        // Slots and patterns have loops of their own, in which the waits for memory overlap (benches/rdb).
        for (entry, slot) in entries.iter().zip(slots) {
            slot.into_iter().for_each(|slot| state.by_slot[usize::from(slot)].add_row(sums(entry)));
        }
        let mut patterns = Vec::with_capacity(16 * entries.len());
        let mut loads = Vec::with_capacity(entries.len());
        for (entry, owner) in entries.iter().zip(owners) {
            let sums = sums(entry);
            let bin = self.bins.get(owner as usize).map_or(state.addrs.len() as u32, |&bin| bin);
            state.by_bin[bin as usize].add_row(sums);
            let hash = xxh64(entry.key, 0);
            let tag = self.router.tag_of(entry.key).map(|tag| (tag, xxh64(tag, 0)));
            let unit_hash = tag.map_or(hash, |(_, hash)| hash);
            state.coverage.add_hashed(&self.router, bin as usize, unit_hash, entry);
            let unit = Unit::new(unit_hash);
            if owner != NO_OWNER {
                let loaded = state.lumps.iter_mut().zip(&sums.0[1..]).filter(|(_, load)| **load > 0);
                loaded.for_each(|(lumps, &load)| lumps.add(unit, load));
            }
            if entry.detail != Detail::Slot {
                let row = Row { entry, sums, measures, bin, hash, unit };
                state.add_key(&row);
                tag.into_iter().for_each(|(tag, hash)| state.add_tag(&row, tag, hash));
                let start = patterns.len();
                pattern::fold(entry.key, &mut patterns).into_iter().for_each(|head| state.add_head(&row, head));
                loads.push((start..patterns.len(), bin, row.load()));
            }
        }
        for (pattern, bin, load) in loads {
            state.prefixes.add(&patterns[pattern], bin, load);
            state.prefixes.trim(state.by_bin.len());
        }
    }

    /// Each row's owner and, in a slot scheme, its slot.
    fn locate(&self, entries: &[Entry<'_>]) -> (Vec<i32>, Vec<Option<u16>>) {
        let Some(owners) = self.router.slot_owners() else { return (self.router.route_indexes(entries), Vec::new()) };
        let slots: Vec<_> = if self.router.is_cluster() {
            let mut slots = vec![0; entries.len()];
            slots_into(entries, &mut slots);
            slots.into_iter().map(Some).collect()
        } else {
            entries.iter().map(|entry| self.router.slot(entry.key)).collect()
        };
        (slots.iter().map(|slot| slot.map_or(NO_OWNER, |slot| owners[usize::from(slot)])).collect(), slots)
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

    /// Keeps the notes, logs and dumps of one piece of the workload, for [`AnalyzeRequest::finish`].
    pub fn add_summary(&mut self, summary: LoadSummary) {
        self.note(summary.notes);
        self.state.logs.extend(summary.logs);
        self.state.backups.extend(summary.backups);
    }

    /// Checks that rows with these sums can be counted with those so far.
    fn require_room(&self, more: Sums) -> Result<()> {
        Sums::total(self.state.by_bin.iter().copied().chain([more])).check()
    }
}

/// A row that names a key, once it has been routed and hashed.
struct Row<'a> {
    entry: &'a Entry<'a>,
    sums: Sums,
    measures: Measures,
    bin: u32,
    hash: u64,
    unit: Unit,
}

impl Row<'_> {
    #[inline]
    fn load(&self) -> Load {
        let Sums([_, keys, bytes, requests]) = self.sums;
        let lasting = if matches!(self.entry.detail, Detail::Stored(_, Ttl::Never)) { bytes } else { 0 };
        Load([keys, bytes, requests, 1, lasting])
    }
}

impl State {
    #[inline]
    fn add_key(&mut self, &Row { entry, sums: Sums([_, keys, bytes, requests]), bin, hash, unit, .. }: &Row<'_>) {
        self.hot_keys.add(hash, entry.key, bin, requests);
        if let Detail::Stored(value_type, ttl) = entry.detail {
            self.big_keys.add_whole(hash, entry.key, bin, bytes);
            for sums in [&mut self.by_type[value_type as usize], &mut self.by_ttl[ttl as usize]] {
                *sums = [sums[0] + keys, sums[1] + bytes];
            }
        } else {
            self.big_keys.add(hash, entry.key, bin, if keys > 1 { bytes / keys } else { bytes });
            self.distinct.add(hash, bin, unit);
        }
    }

    fn add_tag(&mut self, row: &Row<'_>, tag: &[u8], hash: u64) {
        let Sums([_, keys, bytes, requests]) = row.sums;
        match row.measures.requests {
            true => self.hot_tags.add(hash, tag, row.bin, requests),
            false => self.crowded_tags.add(hash, tag, row.bin, keys),
        }
        self.big_tags.add(hash, tag, row.bin, bytes);
    }

    fn add_head(&mut self, row: &Row<'_>, head: &[u8]) {
        let Sums([_, keys, bytes, _]) = row.sums;
        let hash = xxh64(head, 0);
        self.hot_heads.add(hash, head, row.bin, row.entry.requests);
        self.big_heads.add(hash, head, row.bin, if row.measures.bytes { bytes } else { keys });
    }
}
