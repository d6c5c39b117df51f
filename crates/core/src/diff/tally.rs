//! From positions or keys, added up by their owners before and after, to the figures of a diff.

use alloc::{vec, vec::Vec};

use super::{
    Diff, Flow, Method, NodeShare,
    matching::{Change, Matching, ServerIndex},
    sums::{Sums, Totals},
};
use crate::{Router, hash::BATCH, placement::Owner, workload::Measure};

#[derive(Clone, Debug)]
pub(super) struct Tally<'a> {
    pub routers: [&'a Router; 2],
    pub matching: Matching,
    pub sums: Sums,
}

impl<'a> Tally<'a> {
    pub fn new(before: &'a Router, after: &'a Router) -> Self {
        Self::with_matching([before, after], Matching::new(before, after))
    }

    pub fn with_matching(routers: [&'a Router; 2], matching: Matching) -> Self {
        Self { routers, sums: Sums::new(&matching), matching }
    }

    #[inline]
    pub fn add(&mut self, from: Owner, to: Owner, amount: u128) {
        self.sums.add(self.matching.servers(from, to), amount);
    }

    pub fn add_keys<K: AsRef<[u8]>>(&mut self, keys: &[K]) {
        route_twice(self.routers, keys, |_, from, to| self.add(from, to, 1));
    }

    pub fn finish(&self, method: Method) -> Diff {
        self.finish_with(method, |_, _| {})
    }

    /// The same, with a chance to add to each flow.
    pub fn finish_with(&self, method: Method, extend: impl Fn(&mut Flow, (ServerIndex, ServerIndex))) -> Diff {
        let totals = self.sums.totals(&self.matching);
        let addrs = &self.matching.addrs;
        let share = |amount| totals.share(amount);
        let count = |amount: u128| (method != Method::Exact).then_some(amount as u64);
        let weights = [0, 1].map(|side| self.matching.weights(side, self.routers[side]));
        let unchanged = |server: ServerIndex| {
            weights[0][server as usize] > 0.0 && weights[0][server as usize] == weights[1][server as usize]
        };

        let mut leaving: Vec<_> = self.sums.leaving.iter().map(|(&servers, &amount)| (!amount, servers)).collect();
        leaving.sort_unstable();
        let mut flows = Vec::with_capacity(leaving.len());
        let mut readdresses = vec![];
        let mut failovers = vec![];
        let mut between_unchanged = 0;
        for (inverted, servers @ (from, to)) in leaving {
            let list = match self.matching.change(from, to) {
                Change::Readdressed => &mut readdresses,
                Change::FailsOver => &mut failovers,
                Change::Moves | Change::Stays => &mut flows,
            };
            between_unchanged += if unchanged(from) && unchanged(to) { !inverted } else { 0 };
            let from = addrs[from as usize].clone();
            let to = addrs[to as usize].clone();
            let mut flow = Flow { from, to, share: share(!inverted), keys: None, bytes: None, requests: None };
            extend(&mut flow, servers);
            list.push(flow);
        }
        let nodes = addrs.iter().enumerate().filter_map(|(server, addr)| {
            let [before, after] = [0, 1].map(|side| share(totals.held[side][server]));
            Some(NodeShare { addr: addr.clone()?, before, after, load_before: None, load_after: None })
        });
        Diff {
            method,
            moved: share(totals.moved),
            readdressed: share(totals.readdressed),
            failed_over: share(totals.failed_over),
            orphaned: share(totals.orphaned),
            least: self.least(&totals),
            ideal: self.ideal(&weights),
            between_unchanged: share(between_unchanged),
            cold: totals.cold(),
            stays_cold: share(totals.orphaned),
            cold_if_emptied: share(totals.readdressed),
            outage: None,
            measure: Measure::Keys,
            needs_keys: false,
            uncovered: Vec::new(),
            margin: None,
            keys: count(totals.all),
            moved_keys: count(totals.moved),
            bytes: None,
            moved_bytes: None,
            requests: None,
            moved_requests: None,
            untagged_keys: None,
            database: None,
            within_limit: None,
            stops_cluster: false,
            ramp_obstacle: None,
            flows,
            readdresses,
            failovers,
            nodes: nodes.collect(),
            slots: Vec::new(),
            arcs: Vec::new(),
            arcs_left_out: 0,
            spans: Vec::new(),
            classes: Vec::new(),
            notes: Vec::new(),
            list: None,
        }
    }

    /// A node that ends with less has to give up the difference, and nothing else has to move.
    fn least(&self, totals: &Totals) -> f64 {
        let [before, after] = totals.held.each_ref().map(|held| self.by_node(held));
        totals.share(before.iter().zip(after).map(|(before, after)| before.saturating_sub(after)).sum())
    }

    /// The same, between shares that follow the weights exactly.
    fn ideal(&self, weights: &[Vec<f64>; 2]) -> Option<f64> {
        let by_weight = !self.routers.iter().any(|router| router.refers_to_nodes());
        let [before, after] = weights.each_ref().map(|weights| self.by_node(weights));
        let [old, new] = [&before, &after].map(|weights| weights.iter().sum::<f64>());
        let given_up = before.iter().zip(&after).map(|(before, after)| (before * new - after * old).max(0.0));
        (by_weight && old * new > 0.0).then(|| given_up.sum::<f64>() / (old * new))
    }

    /// Joins the amounts of servers that are one node at two addresses.
    fn by_node<T: Copy + Default + core::ops::AddAssign>(&self, amounts: &[T]) -> Vec<T> {
        let mut joined = vec![T::default(); amounts.len()];
        self.matching.identities().into_iter().zip(amounts).for_each(|(node, &amount)| joined[node] += amount);
        joined
    }
}

/// Calls `visit` with each key and its owners before and after.
pub(super) fn route_twice<'k, K: AsRef<[u8]>>(
    routers: [&Router; 2],
    keys: &'k [K],
    mut visit: impl FnMut(&'k K, Owner, Owner),
) {
    let mut owners = [[0; BATCH]; 2];
    for keys in keys.chunks(BATCH) {
        routers.iter().zip(&mut owners).for_each(|(router, owners)| router.route_into(keys, &mut owners[..keys.len()]));
        keys.iter().enumerate().for_each(|(at, key)| visit(key, owners[0][at], owners[1][at]));
    }
}
