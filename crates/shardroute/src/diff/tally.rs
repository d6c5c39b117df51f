//! Adding up positions or keys by their owners before and after.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use super::{
    Diff, Flow, Method, NodeShare,
    matching::{Change, Matching, Place},
};
use crate::{Router, hash::BATCH, place::Owner};

#[derive(Clone, Debug)]
pub(super) struct Tally<'a> {
    routers: [&'a Router; 2],
    pub matching: Matching,
    /// What stays at each place. Most does, so it is kept out of the hash map.
    staying: Vec<u128>,
    leaving: HashMap<(Place, Place), u128>,
}

impl<'a> Tally<'a> {
    pub fn new(before: &'a Router, after: &'a Router) -> Self {
        let matching = Matching::new(before, after);
        Self { routers: [before, after], staying: vec![0; matching.addrs.len()], leaving: HashMap::new(), matching }
    }

    #[inline]
    pub fn add(&mut self, from: Owner, to: Owner, amount: u128) {
        match self.matching.places(from, to) {
            (from, to) if from == to => self.staying[from as usize] += amount,
            places => *self.leaving.entry(places).or_default() += amount,
        }
    }

    pub fn add_keys<K: AsRef<[u8]>>(&mut self, keys: &[K]) {
        let mut owners = [[0; BATCH]; 2];
        for keys in keys.chunks(BATCH) {
            self.routers
                .iter()
                .zip(&mut owners)
                .for_each(|(router, owners)| router.route_into(keys, &mut owners[..keys.len()]));
            (0..keys.len()).for_each(|key| self.add(owners[0][key], owners[1][key], 1));
        }
    }

    pub fn total(&self) -> u128 {
        self.staying.iter().chain(self.leaving.values()).sum()
    }

    pub fn finish(self, method: Method) -> Diff {
        let total = self.total();
        let share = |amount: u128| amount as f64 / total.max(1) as f64;
        let count = |amount: u128| (method != Method::Exact).then_some(amount as u64);
        let addrs = &self.matching.addrs;

        let mut leaving: Vec<_> = self.leaving.into_iter().collect();
        leaving.sort_unstable_by_key(|&(places, amount)| (core::cmp::Reverse(amount), places));
        let (mut before, mut after) = (self.staying.clone(), self.staying);
        let [mut moves, mut readdresses, mut failovers] = [const { (0, Vec::new()) }; 3];
        for ((from, to), amount) in leaving {
            before[from as usize] += amount;
            after[to as usize] += amount;
            let (sum, flows) = match self.matching.change(from, to) {
                Change::Readdressed => &mut readdresses,
                Change::FailsOver => &mut failovers,
                Change::Moves | Change::Stays => &mut moves,
            };
            *sum += amount;
            let (from, to) = (addrs[from as usize].clone(), addrs[to as usize].clone());
            flows.push(Flow {
                from,
                to,
                share: share(amount),
                keys: count(amount).filter(|_| method == Method::Counted),
            });
        }
        let nodes = addrs.iter().zip(before).zip(after).filter_map(|((addr, before), after)| {
            Some(NodeShare { addr: addr.clone()?, before: share(before), after: share(after) })
        });
        Diff {
            method,
            moved: share(moves.0),
            readdressed: share(readdresses.0),
            failed_over: share(failovers.0),
            margin: None,
            keys: count(total),
            moved_keys: count(moves.0),
            flows: moves.1,
            readdresses: readdresses.1,
            failovers: failovers.1,
            nodes: nodes.collect(),
            spans: Vec::new(),
            classes: Vec::new(),
            notes: Vec::new(),
        }
    }
}
