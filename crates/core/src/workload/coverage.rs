//! Whether a workload covers every node, or comes from only some of them.
//!
//! A hash spreads *units* (tags, and keys that have none) over the nodes by their shares, however unequal their loads
//! are. So a node with next to no units, where the others have many, was left out of the recording.

use alloc::{format, string::String, vec, vec::Vec};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::{
    Error, ErrorKind, Router,
    hash::Hash,
    placement::Placement,
    text::{list, quote},
    workload::{Covers, Entry, Measure},
};

/// How many hashes a node keeps. Up to this its count of units is exact, and past it within about an eighth.
const KEPT: usize = 64;
/// A node with less than this part of its share of units counts as having none: servers hold some stray keys.
const STRAYS: f64 = 0.05;
/// How seldom a whole workload may be taken for a part.
const SIGNIFICANCE: f64 = 0.001;
/// The same for a log of requests, which has to be recorded on each server and so often is a part.
const LOG_SIGNIFICANCE: f64 = 0.01;
/// A log this long that names the keys of just one node is that node's log, however few those keys are.
const LONG_LOG: u64 = 100;
/// A node with no request at all in a long log was not recorded, if its share of the log would be this many.
const MISSING_REQUESTS: f64 = 20.0;

/// The units in each *bin*: a node, or the nodes at one address.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    /// For each bin and measure, the lowest hashes of the units that have some of it. Ascending, with no repeats.
    lowest: Vec<[Vec<u32>; 3]>,
    /// The requests in rows that stand for no stored key, as those of a log do.
    logged: u64,
    /// What the user says that the workload covers.
    #[serde(skip)]
    pub declared: Covers,
}

impl Coverage {
    /// With nothing counted.
    pub fn new(bins: usize) -> Self {
        Self { lowest: vec![Default::default(); bins], logged: 0, declared: Covers::Unknown }
    }

    /// Counts a row. A bin past the end is for keys with no owner.
    #[inline]
    pub fn add(&mut self, router: &Router, bin: usize, entry: &Entry<'_>) {
        self.add_unit(bin, xxh64(unit(router, entry.key), 0), entry);
    }

    /// The same, given the xxHash64 of the row's tag or else its key, which usually saves hashing it again.
    #[inline]
    pub fn add_hashed(&mut self, router: &Router, bin: usize, hash: u64, entry: &Entry<'_>) {
        if clumps(router) { self.add(router, bin, entry) } else { self.add_unit(bin, hash, entry) }
    }

    #[inline(always)]
    fn add_unit(&mut self, bin: usize, hash: u64, entry: &Entry<'_>) {
        let Some(lowest) = self.lowest.get_mut(bin) else { return };
        let hash = hash as u32;
        for (lowest, amount) in lowest.iter_mut().zip([entry.keys, entry.bytes, entry.requests]) {
            if amount > 0 {
                keep_if_low(lowest, hash);
            }
        }
        if entry.keys == 0 {
            self.logged = self.logged.saturating_add(entry.requests);
        }
    }

    /// Adds what another has counted.
    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.lowest.iter_mut().flatten().zip(other.lowest.iter().flatten()) {
            theirs.iter().for_each(|&hash| keep_if_low(ours, hash));
        }
        self.logged = self.logged.saturating_add(other.logged);
    }

    /// The addresses that the workload leaves out in any of these measures. `bin_of` takes a node's index.
    pub fn uncovered(&self, router: &Router, bin_of: impl Fn(usize) -> usize, measures: &[Measure]) -> Vec<String> {
        match &self.declared {
            Covers::Unknown | Covers::EveryNodeFor(_) => {}
            Covers::EveryNode => return Vec::new(),
            Covers::AllBut(addrs) => return addrs.clone(),
        }
        let mut shares = vec![0.0; self.lowest.len()];
        for (node, share) in router.shares().into_iter().enumerate() {
            shares.get_mut(bin_of(node)).into_iter().for_each(|sum| *sum += share);
        }
        let mut left_out = vec![false; shares.len()];
        for &measure in measures.iter().filter(|&&measure| self.declared != Covers::EveryNodeFor(measure)) {
            let units: Vec<_> = self.lowest.iter().map(|lowest| count(&lowest[measure as usize])).collect();
            self.empty_bins(router, &units, &shares).into_iter().for_each(|bin| left_out[bin] = true);
        }
        let mut listed = hashbrown::HashSet::new();
        let nodes = router.nodes().iter().filter(|node| left_out.get(bin_of(node.index)) == Some(&true));
        nodes.filter(|node| listed.insert(&node.addr)).map(|node| node.addr.clone()).collect()
    }

    /// The bins with next to no units, unless chance explains them.
    fn empty_bins(&self, router: &Router, units: &[f64], shares: &[f64]) -> Vec<usize> {
        let total: f64 = units.iter().sum();
        let owned: f64 = shares.iter().sum();
        let bins = shares.iter().filter(|&&share| share > 0.0).count();
        let empty: Vec<_> = (0..units.len()).filter(|&bin| units[bin] < STRAYS * total * shares[bin] / owned).collect();
        if empty.is_empty() {
            return empty;
        }
        let is_long_log = self.logged >= LONG_LOG && total > 1.0;
        let is_one_log = is_long_log && empty.len() + 1 == bins;
        let found = empty.iter().map(|&bin| units[bin]).sum::<f64>() / total;
        let expected = empty.iter().map(|&bin| shares[bin]).sum::<f64>() / owned;
        // Chernoff's bound, for any set of bins of this size.
        let log_chance = log_choose(bins, empty.len()) - total * divergence(found, expected);
        let significance = if self.logged > 0 { LOG_SIGNIFICANCE } else { SIGNIFICANCE };
        // Where keys are placed by what they say, a node may well have none.
        let is_beyond_chance = !router.refers_to_nodes() && log_chance < libm::log(significance);
        if is_one_log || is_beyond_chance {
            return empty;
        }
        let is_unrecorded = |&bin: &usize| {
            is_long_log && units[bin] == 0.0 && self.logged as f64 * shares[bin] / owned >= MISSING_REQUESTS
        };
        empty.into_iter().filter(is_unrecorded).collect()
    }
}

/// What is wrong with a workload that leaves these addresses out, and what to do about it.
pub fn describe(uncovered: &[String]) -> String {
    format!(
        "the workload covers only some nodes, and leaves out {}. A dump, a MONITOR log or a sample comes from one server, so \
         give one for each server. If this is all the load there is, say so with `whole_load`",
        list(uncovered.iter().map(|addr| quote(addr)), "and")
    )
}

/// The error for an operation that cannot go on with such a workload.
pub fn error(uncovered: &[String]) -> Error {
    ErrorKind::InvalidWorkload.error(describe(uncovered)).mentioning(&["whole_load"])
}

/// The part of a key that decides its node, independently of other keys.
#[inline]
fn unit<'a>(router: &Router, key: &'a [u8]) -> &'a [u8] {
    let Some(hashed) = router.lookup().as_hashed() else { return key };
    let tag = hashed.locator.tag.find(key).unwrap_or(key);
    if clumps(router) { &tag[..tag.len().saturating_sub(2)] } else { tag }
}

/// FNV's last two bytes barely reach the top bits, so on a ring `user:100` to `user:199` can share one node.
#[inline]
fn clumps(router: &Router) -> bool {
    router.lookup().as_hashed().is_some_and(|hashed| {
        matches!(hashed.locator.hash, Hash::Fnv1_64 | Hash::Fnv1a64 | Hash::Fnv1_32 | Hash::Fnv1a32)
            && matches!(hashed.placement, Placement::Ring(_))
    })
}

#[inline]
fn keep_if_low(lowest: &mut Vec<u32>, hash: u32) {
    if lowest.get(KEPT - 1).is_none_or(|&highest| hash < highest)
        && let Err(at) = lowest.binary_search(&hash)
    {
        lowest.truncate(KEPT - 1);
        lowest.insert(at, hash);
    }
}

/// The more hashes there are, the lower the lowest few.
fn count(lowest: &[u32]) -> f64 {
    match lowest.get(KEPT - 1) {
        Some(&highest) => (KEPT - 1) as f64 * f64::from(u32::MAX) / f64::from(highest.max(1)),
        None => lowest.len() as f64,
    }
}

/// The Kullback-Leibler divergence between two coins.
fn divergence(found: f64, expected: f64) -> f64 {
    let term = |p: f64, q: f64| if p > 0.0 { p * libm::log(p / q) } else { 0.0 };
    term(found, expected) + term(1.0 - found, 1.0 - expected)
}

fn log_choose(all: usize, some: usize) -> f64 {
    (0..some).map(|taken| libm::log((all - taken) as f64 / (some - taken) as f64)).sum()
}
