//! One greedy pass that brings every node under a cap: nodes above it shed units, and the rest take them in.

use alloc::{collections::BTreeSet, vec, vec::Vec};
use core::cmp::Reverse;

use super::load::Problem;

/// What a node would rather shed.
#[derive(Clone, Copy)]
pub(super) struct Strategy {
    /// Neighbouring units, or else those with the most load for their size.
    neighbours: bool,
    /// Only units that some node has room for as it is.
    small: bool,
}

impl Strategy {
    pub const ALL: [Self; 4] = [
        Self { neighbours: true, small: true },
        Self { neighbours: false, small: true },
        Self { neighbours: true, small: false },
        Self { neighbours: false, small: false },
    ];
}

/// The orders that every pass needs.
pub(super) struct Packing<'a> {
    problem: &'a Problem<'a>,
    node_loads: Vec<f64>,
    heaviest_first: Vec<usize>,
    /// Each node's units that have load, most for their size first.
    densest_first: Vec<Vec<usize>>,
    /// Each node's units, run by run, starting from the ends that face a node with room.
    outermost_first: Vec<Vec<usize>>,
}

impl<'a> Packing<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let Problem { owners, fair_shares, loads, costs, .. } = problem;
        let node_loads = problem.node_loads(owners);
        let mut heaviest_first: Vec<_> = (0..owners.len()).collect();
        heaviest_first.sort_by(|&a, &b| loads[b].total_cmp(&loads[a]));

        let mut densest_first = vec![Vec::new(); fair_shares.len()];
        heaviest_first
            .iter()
            .filter(|&&unit| loads[unit] > 0.0)
            .for_each(|&unit| densest_first[owners[unit]].push(unit));
        for units in &mut densest_first {
            units.sort_by(|&a, &b| (loads[b] / costs[b]).total_cmp(&(loads[a] / costs[a])));
        }

        let room = |unit: usize| owners.get(unit).map_or(0.0, |&node| (fair_shares[node] - node_loads[node]).max(0.0));
        let mut runs = Vec::new();
        let mut start = 0usize;
        for run in owners.chunk_by(|a, b| a == b) {
            runs.push((start..start + run.len(), room(start.wrapping_sub(1)), room(start + run.len())));
            start += run.len();
        }
        runs.sort_by_key(|(units, left, right)| (left + right == 0.0, units.len()));
        let mut outermost_first = vec![Vec::new(); fair_shares.len()];
        for (units, left, right) in runs {
            let list = &mut outermost_first[owners[units.start]];
            if right > left { list.extend(units.rev()) } else { list.extend(units) }
        }
        Self { problem, node_loads, heaviest_first, densest_first, outermost_first }
    }

    /// Owners with which no node has more than `cap` times its fair share, if this pass finds any.
    pub fn under(&self, cap: f64, strategy: Strategy) -> Option<Vec<usize>> {
        let Problem { owners, fair_shares, loads, .. } = self.problem;
        let mut pass = Pass {
            packing: self,
            cap,
            strategy,
            owners: owners.iter().map(|&owner| (fair_shares[owner] > 0.0).then_some(owner)).collect(),
            loads: vec![0.0; fair_shares.len()],
            settled: vec![false; owners.len()],
            by_room: BTreeSet::new(),
        };
        let nodes = (0..fair_shares.len()).filter(|&node| fair_shares[node] > 0.0);
        nodes.clone().for_each(|node| pass.add_load(node, self.node_loads[node]));
        let largest_room = nodes.clone().map(|node| pass.room(node)).fold(0.0, f64::max);
        nodes.clone().for_each(|node| pass.shed(node, largest_room));

        // Some node is always at or under its fair share, so a unit within the slack can wait, and go with its
        // neighbours.
        let light = nodes.map(|node| fair_shares[node]).fold(1.0, f64::min) * (cap - 1.0).min(0.02);
        let mut settled_loads = vec![0.0; fair_shares.len()];
        for &unit in self.heaviest_first.iter().take_while(|&&unit| loads[unit] > light) {
            pass.settled[unit] = true;
            let node = match pass.owners[unit] {
                Some(node) => node,
                None => pass.assign_heavy(unit, &settled_loads)?,
            };
            settled_loads[node] += loads[unit];
        }
        for unit in 0..owners.len() {
            if pass.owners[unit].is_none() {
                let node = pass.willing_neighbour(unit).or_else(|| pass.roomiest().next())?;
                pass.assign(unit, node);
            }
        }
        pass.owners.into_iter().collect()
    }
}

struct Pass<'a> {
    packing: &'a Packing<'a>,
    cap: f64,
    strategy: Strategy,
    /// `None` for a unit that has been shed, and not yet placed.
    owners: Vec<Option<usize>>,
    loads: Vec<f64>,
    /// The units that will not be shed again.
    settled: Vec<bool>,
    /// The nodes that may take units, the furthest under its fair share first.
    by_room: BTreeSet<(Reverse<i64>, usize)>,
}

impl Pass<'_> {
    fn limit(&self, node: usize) -> f64 {
        self.packing.problem.fair_shares[node] * self.cap
    }

    fn room(&self, node: usize) -> f64 {
        self.limit(node) - self.loads[node]
    }

    fn roomiest(&self) -> impl Iterator<Item = usize> {
        self.by_room.iter().map(|&(_, node)| node)
    }

    fn add_load(&mut self, node: usize, load: f64) {
        let fair_share = self.packing.problem.fair_shares[node];
        let key = |load: f64| (Reverse(((fair_share - load) * 1e18) as i64), node);
        self.by_room.remove(&key(self.loads[node]));
        self.loads[node] += load;
        self.by_room.insert(key(self.loads[node]));
    }

    fn assign(&mut self, unit: usize, node: usize) {
        self.owners[unit] = Some(node);
        self.add_load(node, self.packing.problem.loads[unit]);
    }

    /// The unit's own node, or one beside it, if that has room and is not yet past its fair share.
    fn willing_neighbour(&self, unit: usize) -> Option<usize> {
        let Problem { owners, fair_shares, loads, .. } = self.packing.problem;
        let fits = |node: &usize| fair_shares[*node] > 0.0 && loads[unit] <= self.room(*node);
        let beside = [unit.wrapping_sub(1), unit + 1].into_iter().filter_map(|unit| *self.owners.get(unit)?);
        let mut wanting = beside.filter(|&node| self.loads[node] < fair_shares[node] || loads[unit] == 0.0);
        wanting.find(fits).or_else(|| Some(owners[unit]).filter(|_| loads[unit] > 0.0).filter(fits))
    }

    /// Where no node has room, one makes it by shedding lighter units, which are placed in their turn.
    fn assign_heavy(&mut self, unit: usize, settled_loads: &[f64]) -> Option<usize> {
        let load = self.packing.problem.loads[unit];
        let node = self
            .willing_neighbour(unit)
            .or_else(|| self.roomiest().find(|&node| settled_loads[node] + load <= self.limit(node)))?;
        self.assign(unit, node);
        self.shed(node, f64::INFINITY);
        Some(node)
    }

    /// Brings a node under its limit, by the cheapest set of units that it finds.
    fn shed(&mut self, node: usize, largest_room: f64) {
        if self.room(node) >= 0.0 {
            return;
        }
        let small = self.strategy.small.then(|| self.cover(node, largest_room)).flatten();
        for unit in small.or_else(|| self.cover(node, f64::INFINITY)).unwrap_or_default() {
            self.owners[unit] = None;
            self.add_load(node, -self.packing.problem.loads[unit]);
        }
    }

    /// Takes units in order while they fall short of the excess. Each that would cover the rest is a way to finish.
    fn cover(&self, node: usize, largest: f64) -> Option<Vec<usize>> {
        let Packing { problem, densest_first, outermost_first, .. } = self.packing;
        let (order, gap_cost) =
            if self.strategy.neighbours { (outermost_first, 2.0 * problem.range_cost) } else { (densest_first, 0.0) };
        let mut excess = -self.room(node);
        let mut spent = 0.0;
        let mut after_gap = false;
        let mut taken = Vec::new();
        let mut best = None;
        for &unit in order[node].iter().filter(|&&unit| self.owners[unit] == Some(node) && !self.settled[unit]) {
            let load = problem.loads[unit];
            let total = spent + problem.costs[unit] + if after_gap { gap_cost } else { 0.0 };
            let better = best.is_none_or(|(cost, least, _, _)| (total, load) < (cost, least));
            let skip = load >= excess || load > largest || (after_gap && load == 0.0);
            if !skip {
                taken.push(unit);
                excess -= load;
                spent = total;
            } else if load >= excess && load <= largest && better {
                best = Some((total, load, taken.len(), unit));
            }
            after_gap = skip;
        }
        let (_, _, count, last) = best?;
        taken.truncate(count);
        taken.push(last);
        Some(taken)
    }
}
