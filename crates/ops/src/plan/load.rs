//! Balancing by load: bring every node under a cap, and move as little data as that takes.
//!
//! A *unit* is a slot, or a stretch of a range table. The exact problem holds bin packing, so a greedy is run under
//! a few caps and strategies, and the cheapest result that meets the goal is kept.

use alloc::{vec, vec::Vec};

use super::{
    amounts::Amounts,
    packing::{Packing, Strategy},
};
use shardroute_core::workload::Measure;

/// How far above the best possible the busiest node may end.
pub(super) const TOLERANCE: f64 = 0.02;
/// Just inside the tolerance, so that rounding cannot carry a result over it.
const LOOSEST: f64 = 0.0195;

/// How many moves and swaps the last resort may weigh.
const TRADES: usize = 1 << 24;

pub(super) struct Problem<'a> {
    pub owners: &'a [usize],
    pub fair_shares: &'a [f64],
    /// Each unit's share of the load.
    pub loads: Vec<f64>,
    /// The price of moving each unit, where the average unit's data costs 1.
    pub costs: Vec<f64>,
    /// The price of one more range.
    pub range_cost: f64,
}

/// The lowest that the busiest node's load over its fair share can be, given the heaviest unit's share of the load.
pub(super) fn best_possible(heaviest: f64, fair_shares: &[f64]) -> f64 {
    (heaviest / fair_shares.iter().copied().fold(0.0, f64::max)).max(1.0)
}

impl<'a> Problem<'a> {
    pub fn new(owners: &'a [usize], fair_shares: &'a [f64], units: &[Amounts], by: Measure, range_cost: f64) -> Self {
        let total: Amounts = units.iter().copied().sum();
        let share = |unit: &Amounts, by| unit.of(by) as f64 / total.of(by) as f64;
        // Even an empty slot takes a few commands to move.
        let cost = |unit| total.size().map_or(1.0, |size| 0.02 + share(unit, size) * units.len() as f64);
        let (loads, costs) = units.iter().map(|unit| (share(unit, by), cost(unit))).unzip();
        Self { owners, fair_shares, loads, costs, range_cost }
    }

    /// The new owner of each unit. With `even`, evenness comes before saving the last of the tolerance in data.
    pub fn solve(&self, even: bool) -> Vec<usize> {
        let best = best_possible(self.loads.iter().copied().fold(0.0, f64::max), self.fair_shares);
        let mut holds = vec![false; self.fair_shares.len()];
        self.owners.iter().for_each(|&owner| holds[owner] = true);
        let newcomer = holds.iter().zip(self.fair_shares).any(|(&holds, &fair_share)| !holds && fair_share > 0.0);
        let draining = holds.iter().zip(self.fair_shares).any(|(&holds, &fair_share)| holds && fair_share == 0.0);
        let today = self.peak(self.owners);
        if !newcomer && !draining && today <= best * (1.0 + TOLERANCE) {
            return self.owners.into();
        }

        // Whatever the old nodes keep above their fair share, a newcomer goes without. So it needs a tight cap.
        let packing = Packing::new(self);
        let tightest = (LOOSEST / self.fair_shares.len() as f64).min(0.004);
        let mut results = [tightest, 0.005, 0.01, LOOSEST].into_iter().filter_map(|slack| {
            self.cheapest(
                Strategy::ALL.into_iter().filter_map(|strategy| packing.under(best * (1.0 + slack), strategy)),
            )
        });
        if let Some(owners) = if even || newcomer { results.next() } else { self.cheapest(results) } {
            return owners;
        }

        // The units are too coarse for the goal. Nothing is refused under an infinite cap; search down from there.
        let mut found = packing.under(f64::INFINITY, Strategy::ALL[0]).unwrap_or_else(|| self.owners.into());
        let mut low = best * (1.0 + LOOSEST);
        let mut high = self.peak(&found);
        for _ in 0..24 {
            if high <= low * 1.002 {
                break;
            }
            let cap = libm::sqrt(low * high);
            match self.cheapest(Strategy::ALL.into_iter().filter_map(|strategy| packing.under(cap, strategy))) {
                Some(owners) => (high, found) = (self.peak(&owners), owners),
                None => low = cap,
            }
        }
        self.trade(found, best * (1.0 + LOOSEST))
    }

    /// Relieves the busiest node by one move or swap at a time, until it is under `cap` or none helps.
    fn trade(&self, mut owners: Vec<usize>, cap: f64) -> Vec<usize> {
        let loaded: Vec<_> = (0..owners.len()).filter(|&unit| self.loads[unit] > 0.0).collect();
        let nodes: Vec<_> = (0..self.fair_shares.len()).filter(|&node| self.fair_shares[node] > 0.0).collect();
        let mut loads = self.node_loads(&owners);
        let mut effort = 0;
        while effort < TRADES {
            let over = |node: usize, more: f64| (loads[node] + more) / self.fair_shares[node];
            let busiest = nodes.iter().copied().max_by(|&a, &b| over(a, 0.0).total_cmp(&over(b, 0.0)));
            let Some(from) = busiest.filter(|&node| over(node, 0.0) > cap) else { break };
            let mut best = ((over(from, 0.0) * (1.0 - 1e-9), 0.0), None);
            for &unit in loaded.iter().filter(|&&unit| owners[unit] == from) {
                effort += loaded.len() + nodes.len();
                let swaps = loaded.iter().map(|&back| (owners[back], Some(back)));
                for (to, back) in nodes.iter().map(|&to| (to, None)).chain(swaps) {
                    let load = self.loads[unit] - back.map_or(0.0, |back| self.loads[back]);
                    let cost = self.costs[unit] + back.map_or(0.0, |back| self.costs[back]);
                    let outcome = (over(from, -load).max(over(to, load)).max(cap), cost);
                    if outcome < best.0 {
                        best = (outcome, Some((unit, to, back, load)));
                    }
                }
            }
            let Some((unit, to, back, load)) = best.1 else { break };
            owners[unit] = to;
            back.into_iter().for_each(|back| owners[back] = from);
            loads[from] -= load;
            loads[to] += load;
        }
        owners
    }

    /// The load on each node.
    pub fn node_loads(&self, owners: &[usize]) -> Vec<f64> {
        let mut loads = vec![0.0; self.fair_shares.len()];
        owners.iter().zip(&self.loads).for_each(|(&owner, load)| loads[owner] += load);
        loads
    }

    fn peak(&self, owners: &[usize]) -> f64 {
        let nodes =
            self.node_loads(owners).into_iter().zip(self.fair_shares).filter(|(_, fair_share)| **fair_share > 0.0);
        nodes.map(|(load, fair_share)| load / fair_share).fold(0.0, f64::max)
    }

    fn cheapest(&self, results: impl Iterator<Item = Vec<usize>>) -> Option<Vec<usize>> {
        let price = |owners: &[usize]| {
            let moved = (0..owners.len()).filter(|&unit| owners[unit] != self.owners[unit]);
            let ranges = owners.chunk_by(|a, b| a == b).count();
            moved.map(|unit| self.costs[unit]).sum::<f64>() + ranges as f64 * self.range_cost
        };
        results.map(|owners| (price(&owners), owners)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, owners)| owners)
    }
}
