//! Evening out a load by handing over a few long stretches of neighbouring units.
//!
//! A long stretch averages out a sample's noise. Picking units one by one would pick the noise.

use alloc::{vec, vec::Vec};
use core::ops::Range;

/// What one more range costs, as a part of the load that a move sets out to shift.
const RANGE_PRICE: f64 = 0.15;
/// What the data in a stretch costs in the same terms, if it is as dense as the rest of its node.
const DATA_PRICE: f64 = 0.1;

/// What a node is to end with. All are shares of the whole load.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// It gives what it has above this.
    pub max: f64,
    /// It takes up to this.
    pub fill: f64,
    /// A difference under this is not worth a move.
    pub slack: f64,
    /// Whether it is to be filled even where no other node has much to spare.
    pub is_new: bool,
    pub drains: bool,
}

pub(super) struct Stretches<'a> {
    owners: Vec<usize>,
    loads: &'a [f64],
    sizes: &'a [f64],
    targets: &'a [Target],
    node_loads: Vec<f64>,
    /// Each node's units that may move, ascending.
    movable: Vec<Vec<usize>>,
}

impl<'a> Stretches<'a> {
    pub fn new(owners: Vec<usize>, pinned: &[bool], loads: &'a [f64], sizes: &'a [f64], targets: &'a [Target]) -> Self {
        let mut node_loads = vec![0.0; targets.len()];
        let mut movable = vec![Vec::new(); targets.len()];
        for (unit, &owner) in owners.iter().enumerate() {
            node_loads[owner] += loads[unit];
            movable[owner].extend((!pinned[unit]).then_some(unit));
        }
        Self { owners, loads, sizes, targets, node_loads, movable }
    }

    /// The new owner of each unit.
    pub fn balance(mut self) -> Vec<usize> {
        let nodes = 0..self.targets.len();
        let mut givers: Vec<_> = nodes.clone().filter(|&node| self.excess(node) > 0.0).collect();
        while let Some(giver) = givers.iter().copied().max_by(|&a, &b| self.excess(a).total_cmp(&self.excess(b))) {
            let taker = self.neediest();
            let stretch = self.amount(giver, taker).and_then(|amount| self.best_stretch(giver, taker, amount));
            let is_stuck = stretch.is_none();
            if let Some(stretch) = stretch {
                self.hand_over(giver, taker, stretch);
            }
            // A node that has room never gives again, so no unit moves twice.
            if is_stuck || self.excess(giver) <= 0.0 {
                givers.retain(|&node| node != giver);
            }
        }
        nodes
            .filter(|&node| self.targets[node].drains)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|node| self.empty(node));
        self.owners
    }

    fn excess(&self, node: usize) -> f64 {
        self.node_loads[node] - self.targets[node].max
    }

    fn room(&self, node: usize) -> f64 {
        self.targets[node].fill - self.node_loads[node]
    }

    fn neediest(&self) -> usize {
        let takers = (0..self.targets.len()).filter(|&node| !self.targets[node].drains);
        takers.max_by(|&a, &b| self.room(a).total_cmp(&self.room(b))).expect("some node has a weight")
    }

    /// How much load to move between two nodes, if any is worth it.
    fn amount(&self, giver: usize, taker: usize) -> Option<f64> {
        let excess = self.excess(giver);
        let room = self.room(taker);
        let Target { slack, is_new, .. } = self.targets[taker];
        let is_needed = excess > self.targets[giver].slack || (is_new && room > slack);
        // A remainder within the slack goes along, where it would otherwise need a move of its own.
        (is_needed && excess > 0.0 && room > 0.0).then_some(if excess < room + slack { excess } else { room })
    }

    /// The best run of the giver's movable units, as indexes into their list.
    fn best_stretch(&self, giver: usize, taker: usize, amount: f64) -> Option<Range<usize>> {
        let units = &self.movable[giver];
        let total = |of: &[f64]| units.iter().map(|&unit| of[unit]).sum::<f64>();
        let usual_size = amount * total(self.sizes) / total(self.loads);
        let worth_a_range = self.targets[taker].slack.min(amount) / 2.0;
        let mut best = (f64::NEG_INFINITY, None);
        let mut end = 0;
        let mut load = 0.0;
        let mut size = 0.0;
        for start in 0..units.len() {
            while let Some(&next) = units.get(end)
                && (end == start || (next == units[end - 1] + 1 && load + self.loads[next] / 2.0 < amount))
            {
                load += self.loads[next];
                size += self.sizes[next];
                end += 1;
            }
            let gain = amount - (amount - load).abs();
            let ranges = self.new_ranges(units[start]..units[end - 1] + 1, giver, taker);
            let score = gain / amount - RANGE_PRICE * ranges - DATA_PRICE * (size / usual_size);
            if score > best.0 && gain > if ranges > 0.0 { worth_a_range } else { 0.0 } {
                best = (score, Some(start..end));
            }
            load -= self.loads[units[start]];
            size -= self.sizes[units[start]];
        }
        best.1
    }

    /// How many more ranges there are once these units change hands: from -2 to 2.
    fn new_ranges(&self, units: Range<usize>, giver: usize, taker: usize) -> f64 {
        let beside = [units.start.wrapping_sub(1), units.end].into_iter().filter_map(|unit| self.owners.get(unit));
        beside.map(|&owner| f64::from(u8::from(owner == giver)) - f64::from(u8::from(owner == taker))).sum()
    }

    fn hand_over(&mut self, giver: usize, taker: usize, stretch: Range<usize>) {
        let units: Vec<_> = self.movable[giver].drain(stretch).collect();
        let load: f64 = units.iter().map(|&unit| self.loads[unit]).sum();
        units.iter().for_each(|&unit| self.owners[unit] = taker);
        self.node_loads[giver] -= load;
        self.node_loads[taker] += load;
        let at = self.movable[taker].partition_point(|&unit| unit < units[0]);
        self.movable[taker].splice(at..at, units);
    }

    /// Gives away what a draining node has left: each run to a node beside it that has room, or else to the neediest.
    fn empty(&mut self, node: usize) {
        while let Some(run) = self.movable[node].chunk_by(|a, b| a + 1 == *b).next() {
            let load: f64 = run.iter().map(|&unit| self.loads[unit]).sum();
            let beside = [run[0].wrapping_sub(1), run[run.len() - 1] + 1].into_iter();
            let fits =
                |&owner: &usize| !self.targets[owner].drains && load <= self.room(owner) + self.targets[owner].slack;
            let taker = beside.filter_map(|unit| self.owners.get(unit).copied()).find(fits);
            self.hand_over(node, taker.unwrap_or_else(|| self.neediest()), 0..run.len());
        }
    }
}
