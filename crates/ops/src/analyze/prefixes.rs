//! The load of each key pattern on each node, in bounded memory.
//!
//! When the table is full, its lightest patterns are widened: `user:alice:*` joins `user:**`. No load is lost, so a
//! prefix falls short only by what has been widened out of it, and that is at most `errors`.

use alloc::{vec, vec::Vec};
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use serde::{Deserialize, Serialize};

use super::{
    partial::as_hex,
    pattern::{self, REST},
};

/// The table holds this many patterns for each node, within these bounds.
const PATTERNS: usize = 256;
const MIN_COUNTERS: usize = 1 << 15;
const MAX_COUNTERS: usize = 1 << 19;

/// Keys, bytes and requests, in the order of `Measure`; and then rows, and the bytes that never expire.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Load(pub [u64; 5]);

impl Load {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.0 = core::array::from_fn(|at| self.0[at].wrapping_add(other.0[at]));
    }

    pub fn rows(self) -> u64 {
        self.0[3]
    }

    pub fn lasting_bytes(self) -> u64 {
        self.0[4]
    }

    /// Its largest share of the keys, bytes or requests.
    pub fn weight(self, total: Self) -> f64 {
        (0..3).map(|at| self.0[at] as f64 / total.0[at].max(1) as f64).fold(0.0, f64::max)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Prefixes {
    counters: Vec<Counter>,
    #[serde(with = "as_hex")]
    patterns: Vec<u8>,
    /// The most keys, bytes and requests that any prefix has lost to a wider one.
    pub errors: [u64; 3],
    /// Places in `counters`. A table that has been read back is only merged from, and needs none.
    #[serde(skip)]
    index: HashTable<u32>,
    #[serde(skip)]
    hasher: DefaultHashBuilder,
}

/// Where its pattern starts and ends in `patterns`, its bin, and the load there.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Counter(u32, u32, u32, Load);

impl Prefixes {
    #[inline(always)]
    pub fn add(&mut self, pattern: &[u8], bin: u32, load: Load) {
        let hash = self.hasher.hash_one((bin, pattern));
        match self.index.find(hash, |&at| self.name(at) == (bin, pattern)) {
            Some(&at) => self.counters[at as usize].3.add(load),
            None => self.insert(hash, pattern, bin, load),
        }
    }

    #[inline]
    fn name(&self, at: u32) -> (u32, &[u8]) {
        let Counter(start, end, bin, _) = self.counters[at as usize];
        (bin, &self.patterns[start as usize..end as usize])
    }

    #[cold]
    fn insert(&mut self, hash: u64, pattern: &[u8], bin: u32, load: Load) {
        let at = self.counters.len() as u32;
        let start = self.patterns.len() as u32;
        self.patterns.extend_from_slice(pattern);
        self.counters.push(Counter(start, self.patterns.len() as u32, bin, load));
        let mut index = core::mem::take(&mut self.index);
        index.insert_unique(hash, at, |&at| self.hasher.hash_one(self.name(at)));
        self.index = index;
    }

    /// Each pattern's load in each bin where it has any.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u32, Load)> {
        (0..).zip(&self.counters).map(|(at, &Counter(_, _, bin, load))| (self.name(at).1, bin, load))
    }

    /// Whether any requests are known by key. A cluster's statistics have them only by slot.
    pub fn has_requests(&self) -> bool {
        self.iter().any(|(.., Load([_, _, requests, ..]))| requests > 0)
    }

    /// Brings a table that has outgrown its bound down to half of it.
    #[inline]
    pub fn trim(&mut self, bins: usize) {
        let max = (PATTERNS * bins).clamp(MIN_COUNTERS, MAX_COUNTERS);
        if self.counters.len() > max {
            while self.counters.len() > max / 2 {
                self.widen_lightest(self.counters.len() - max / 4);
            }
        }
    }

    fn widen_lightest(&mut self, counters: usize) {
        let (groups, total) = self.by_pattern();
        let mut weights: Vec<_> = self.iter().map(|(pattern, ..)| groups[pattern].weight(total)).collect();
        let cut = *weights.select_nth_unstable_by(counters - 1, f64::total_cmp).1;
        drop(groups);
        let lost = self.widen(|load, total| load.weight(total) <= cut);
        self.errors = core::array::from_fn(|at| self.errors[at].saturating_add(lost.0[at]));
    }

    fn by_pattern(&self) -> (HashMap<&[u8], Load>, Load) {
        let mut groups = HashMap::<_, Load>::with_capacity(self.counters.len());
        let mut total = Load::default();
        for (pattern, _, load) in self.iter() {
            groups.entry(pattern).or_default().add(load);
            total.add(load);
        }
        (groups, total)
    }

    /// Widens by one level each pattern that is light, given its load and the total. Gives the most that any had.
    pub fn widen(&mut self, is_light: impl Fn(Load, Load) -> bool) -> Load {
        let (groups, total) = self.by_pattern();
        let mut widened = Self { errors: self.errors, ..Self::default() };
        widened.index = HashTable::with_capacity(self.counters.len());
        let mut most = Load::default();
        for (pattern, bin, load) in self.iter() {
            let whole = groups[pattern];
            if pattern != REST && is_light(whole, total) {
                most = Load(core::array::from_fn(|at| most.0[at].max(whole.0[at])));
                widened.add(&pattern::widen(pattern), bin, load);
            } else {
                widened.add(pattern, bin, load);
            }
        }
        drop(groups);
        *self = widened;
        most
    }

    pub fn merge(&mut self, other: &Self, bins: usize) {
        other.iter().for_each(|(pattern, bin, load)| self.add(pattern, bin, load));
        self.errors = core::array::from_fn(|at| self.errors[at].saturating_add(other.errors[at]));
        self.trim(bins);
    }

    /// Whether a table that has been read back points only at patterns and bins that exist.
    pub fn is_sound(&self, bins: usize) -> bool {
        let is_sound = |&Counter(start, end, bin, _): &Counter| {
            start <= end && end as usize <= self.patterns.len() && (bin as usize) < bins
        };
        self.counters.iter().all(is_sound)
    }

    /// The patterns, heaviest first by the figure at this index. Where there are many, the rare ones are gathered.
    pub fn patterns(&self, by: usize) -> Vec<Group> {
        const MANY: usize = 100;
        let is_rare = |load: Load, total| load.rows() < 10 && load.weight(total) < 0.01;
        let mut table = self.clone();
        if self.by_pattern().0.len() > MANY {
            while table.widen(is_rare).rows() > 0 {}
        }
        table.group(by, |pattern| pattern.into())
    }

    /// The patterns gathered by their first level, or by the first after those that nearly all keys share.
    pub fn namespaces(&self, by: usize) -> Vec<Group> {
        let mut shared = Vec::new();
        loop {
            let namespace = |pattern: &[u8]| {
                let mut ends = pattern::level_ends(pattern);
                let end = ends.find(|&end| !shared.starts_with(&pattern[..end]));
                end.map_or_else(|| pattern.into(), |end| [&pattern[..end], b"*"].concat())
            };
            let groups = self.group(by, namespace);
            let total: u64 = groups.iter().map(|group| group.total.0[by]).sum();
            let nearly_all = groups.first().filter(|first| first.total.0[by] as f64 >= 0.99 * total as f64);
            let level = nearly_all.and_then(|first| Some(&first.name[..pattern::level_ends(&first.name).next_back()?]));
            match level.filter(|level| level.len() > shared.len()) {
                Some(level) => shared = level.into(),
                None => return groups,
            }
        }
    }

    fn group(&self, by: usize, name: impl Fn(&[u8]) -> Vec<u8>) -> Vec<Group> {
        let mut groups = HashMap::<_, (Load, Vec<_>)>::new();
        for (pattern, bin, load) in self.iter() {
            let (total, bins) = groups.entry(name(pattern)).or_default();
            total.add(load);
            bins.push((bin, load));
        }
        let mut groups: Vec<_> = groups.into_iter().map(|(name, (total, bins))| Group { name, total, bins }).collect();
        groups.sort_unstable_by(|a, b| b.total.0[by].cmp(&a.total.0[by]).then_with(|| a.name.cmp(&b.name)));
        groups
    }
}

/// The load of one pattern or namespace.
pub(super) struct Group {
    pub name: Vec<u8>,
    pub total: Load,
    /// A bin may come more than once.
    bins: Vec<(u32, Load)>,
}

impl Group {
    /// The figure at the index `by`, in each bin.
    pub fn by_bin(&self, by: usize, bins: usize) -> Vec<u64> {
        let mut amounts = vec![0; bins];
        self.bins.iter().for_each(|&(bin, load)| amounts[bin as usize] += load.0[by]);
        amounts
    }
}
