//! Keeping each node's data within a bound while some other load is balanced.
//!
//! The plan is first made without the bound. Nodes that end above it then give up the stretches of slots that have
//! most data for their load, and the load is evened out again by moves and swaps that respect the bound.

use alloc::{format, vec, vec::Vec};
use core::{ops::Range, str::FromStr};

use shardroute_core::{Error, ErrorKind, Result, text::quote};

use super::{amounts::Amounts, load::TOLERANCE, refuse};
use crate::units;

/// A stretch has at most about this part of an average node's data or load.
const STRETCH: f64 = 1.0 / 64.0;
/// How many other nodes are considered in one step.
const PARTNERS: usize = 6;
/// A smaller gain in evenness is not worth two more ranges.
const MIN_GAIN: f64 = 0.002;
/// How many moves and swaps may be weighed.
const EFFORT: usize = 1 << 28;

/// The most data that a master may end with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxMemory {
    /// So many bytes.
    Bytes(u64),
    /// So many times its fair share of all data.
    TimesFairShare(f64),
}

impl FromStr for MaxMemory {
    type Err = Error;

    /// From a size such as `12GB`, or a share of 100% or more.
    fn from_str(text: &str) -> Result<Self> {
        let bound = match text.trim().strip_suffix('%') {
            Some(percent) => units::parse_number(percent).ok().map(|percent| Self::TimesFairShare(percent / 100.0)),
            None => units::parse_bytes(text).ok().map(Self::Bytes),
        };
        bound.filter(|bound| !matches!(bound, Self::TimesFairShare(..1.0))).ok_or_else(|| {
            let expected = "a size such as 12GB, or 100% or more of a master's fair share, such as 120%";
            ErrorKind::InvalidArgument.error(format!("got {}, expected {expected}", quote(text)))
        })
    }
}

impl MaxMemory {
    /// The bytes that each node may hold. It is an error if they cannot hold all the data between them.
    pub(super) fn limits(self, fair_shares: &[f64], slots: &[Amounts]) -> Result<Vec<f64>> {
        let total = slots.iter().copied().sum::<Amounts>().bytes;
        if total == 0 {
            return Err(too_low("this needs the sizes of the keys, and the workload has none; add a dump or a scan"));
        }
        let limit = |&fair_share: &f64| match self {
            Self::Bytes(bytes) if fair_share > 0.0 => bytes as f64,
            Self::Bytes(_) => 0.0,
            Self::TimesFairShare(times) => times * fair_share * total as f64,
        };
        let limits: Vec<_> = fair_shares.iter().map(limit).collect();
        let (slot, biggest) =
            slots.iter().map(|slot| slot.bytes).enumerate().max_by_key(|slot| slot.1).unwrap_or_default();
        let room = limits.iter().sum::<f64>();
        if room * (1.0 + 1e-9) < total as f64 {
            let [room, total] = [room as u64, total].map(units::bytes);
            let found = format!("this gives the masters {room} in all, and there are {total} of data");
            return Err(too_low(&format!("{found}; expected a larger size, or a share such as 120%")));
        }
        let highest = limits.iter().copied().fold(0.0, f64::max);
        if highest < biggest as f64 {
            let [highest, biggest] = [highest as u64, biggest].map(units::bytes);
            return Err(too_low(&format!(
                "this allows a master at most {highest}, and slot {slot} alone holds {biggest}; \
                 allow more, or spread that slot's keys"
            )));
        }
        Ok(limits)
    }
}

pub(super) fn too_low(message: &str) -> Error {
    refuse(message).at_option("max_memory")
}

pub(super) struct Bounded<'a> {
    pub today: &'a [usize],
    pub fair_shares: &'a [f64],
    /// Each slot's share of the load.
    pub loads: &'a [f64],
    pub slots: &'a [Amounts],
    /// The bytes that each node may hold.
    pub limits: &'a [f64],
}

impl Bounded<'_> {
    /// Owners that keep within the limits, with the load as close as may be to how even `planned` has it.
    pub fn fit(&self, planned: Vec<usize>) -> Result<Vec<usize>> {
        let unbounded = Layout::new(self, &planned);
        if unbounded.fullest().is_none() {
            return Ok(planned);
        }
        let goal = unbounded.busiest().map_or(1.0, |node| unbounded.ratio(node, 0.0)).max(1.0 + TOLERANCE * 0.9);
        // Starting from today's owners often moves less, unless some node is to be drained.
        let drains = self.today.iter().any(|&owner| self.fair_shares[owner] == 0.0);
        let starts = [unbounded].into_iter().chain((!drains).then(|| Layout::new(self, self.today)));
        let fitted = starts.filter_map(|mut layout| layout.relieve_memory().then(|| layout.even_out(goal)));
        let best = fitted.reduce(|best, next| if next.price(goal) < best.price(goal) { next } else { best });
        let best = best.ok_or_else(|| too_low("found no way to fit the slots within this; allow more"))?;
        Ok(best.stretches.iter().flat_map(|stretch| stretch.slots.clone().map(|_| stretch.owner)).collect())
    }
}

/// Consecutive slots that change hands together.
struct Stretch {
    slots: Range<usize>,
    owner: usize,
    /// Its owner today.
    home: usize,
    load: f64,
    bytes: f64,
}

/// A stretch that goes to another node, which may give one back.
#[derive(Clone, Copy)]
struct Trade {
    given: usize,
    to: usize,
    taken: Option<usize>,
    /// What the other node gains.
    load: f64,
    bytes: f64,
}

struct Layout<'a> {
    problem: &'a Bounded<'a>,
    stretches: Vec<Stretch>,
    /// Each node's stretches, load and bytes.
    held: Vec<Vec<usize>>,
    loads: Vec<f64>,
    bytes: Vec<f64>,
    effort: usize,
}

impl<'a> Layout<'a> {
    fn new(problem: &'a Bounded<'a>, owners: &[usize]) -> Self {
        let nodes = problem.fair_shares.len();
        let max_load = STRETCH / problem.fair_shares.iter().filter(|&&share| share > 0.0).count() as f64;
        let max_bytes = max_load * problem.slots.iter().map(|slot| slot.bytes as f64).sum::<f64>();
        let mut stretches: Vec<Stretch> = Vec::new();
        for (slot, (&owner, &home)) in owners.iter().zip(problem.today).enumerate() {
            let load = problem.loads[slot];
            let bytes = problem.slots[slot].bytes as f64;
            let has_room = |last: &Stretch| last.load + load <= max_load && last.bytes + bytes <= max_bytes;
            match stretches.last_mut().filter(|last| (last.owner, last.home) == (owner, home) && has_room(last)) {
                Some(last) => {
                    last.slots.end += 1;
                    last.load += load;
                    last.bytes += bytes;
                }
                None => stretches.push(Stretch { slots: slot..slot + 1, owner, home, load, bytes }),
            }
        }
        let mut held = vec![Vec::new(); nodes];
        let mut loads = vec![0.0; nodes];
        let mut bytes = vec![0.0; nodes];
        for (index, stretch) in stretches.iter().enumerate() {
            held[stretch.owner].push(index);
            loads[stretch.owner] += stretch.load;
            bytes[stretch.owner] += stretch.bytes;
        }
        Self { problem, stretches, held, loads, bytes, effort: EFFORT }
    }

    fn serving(&self) -> impl Iterator<Item = usize> {
        (0..self.loads.len()).filter(|&node| self.problem.fair_shares[node] > 0.0)
    }

    fn ratio(&self, node: usize, more: f64) -> f64 {
        (self.loads[node] + more) / self.problem.fair_shares[node]
    }

    fn room(&self, node: usize) -> f64 {
        self.problem.limits[node] - self.bytes[node]
    }

    fn busiest(&self) -> Option<usize> {
        self.serving().max_by(|&a, &b| self.ratio(a, 0.0).total_cmp(&self.ratio(b, 0.0)))
    }

    /// The node that is furthest over its limit, if any is.
    fn fullest(&self) -> Option<usize> {
        self.serving().filter(|&node| self.room(node) < 0.0).min_by(|&a, &b| self.room(a).total_cmp(&self.room(b)))
    }

    /// How far it is from the goal, in steps of the tolerance; and then the data that it moves.
    fn price(&self, goal: f64) -> (f64, f64) {
        let peak = self.busiest().map_or(goal, |node| self.ratio(node, 0.0));
        let moved = self.stretches.iter().filter(|stretch| stretch.owner != stretch.home);
        (libm::ceil((peak - goal).max(0.0) / (TOLERANCE / 2.0)), moved.map(|stretch| stretch.bytes).sum())
    }

    /// Says whether every node is now within its limit.
    fn relieve_memory(&mut self) -> bool {
        while let Some(from) = self.fullest() {
            let excess = -self.room(from);
            let cost = |layout: &Self, trade: Trade| {
                let is_return = layout.stretches[trade.given].home == trade.to;
                let harm = (trade.load.abs() + 1e-9) / trade.bytes.min(excess);
                (trade.bytes > 0.0).then(|| harm * if is_return { 0.5 } else { 1.0 } * layout.scatter(trade))
            };
            let partners = self.partners(from, |layout, node| -layout.room(node));
            let trade =
                self.cheapest(from, &partners, false, cost).or_else(|| self.cheapest(from, &partners, true, cost));
            let Some(trade) = trade else { return false };
            self.make(from, trade);
        }
        true
    }

    fn even_out(mut self, goal: f64) -> Self {
        while let Some(from) = self.busiest().filter(|&node| self.ratio(node, 0.0) > goal) {
            let peak = self.ratio(from, 0.0);
            let cost = |layout: &Self, trade: Trade| {
                let after = layout.ratio(from, -trade.load).max(layout.ratio(trade.to, trade.load));
                let gain = peak - after.max(goal);
                (gain >= MIN_GAIN.min(peak - goal)).then(|| layout.scatter(trade) / gain)
            };
            let partners = self.partners(from, |layout, node| layout.ratio(node, 0.0));
            let trade =
                self.cheapest(from, &partners, false, cost).or_else(|| self.cheapest(from, &partners, true, cost));
            let Some(trade) = trade else { break };
            self.make(from, trade);
        }
        self
    }

    /// A factor against a stretch that would be away from its new owner's others.
    fn scatter(&self, trade: Trade) -> f64 {
        let beside = [trade.given.wrapping_sub(1), trade.given + 1].map(|index| self.stretches.get(index));
        if beside.into_iter().flatten().any(|stretch| stretch.owner == trade.to) { 1.0 } else { 2.0 }
    }

    /// The other nodes that rank lowest.
    fn partners(&self, from: usize, rank: impl Fn(&Self, usize) -> f64) -> Vec<usize> {
        let mut nodes: Vec<_> = self.serving().filter(|&node| node != from).collect();
        nodes.sort_by(|&a, &b| rank(self, a).total_cmp(&rank(self, b)));
        nodes.truncate(PARTNERS);
        nodes
    }

    /// Among the moves, or the swaps, that put no node over its limit and that have a cost.
    fn cheapest(
        &mut self,
        from: usize,
        partners: &[usize],
        swaps: bool,
        cost: impl Fn(&Self, Trade) -> Option<f64>,
    ) -> Option<Trade> {
        let mut best: Option<(f64, Trade)> = None;
        for &to in partners {
            let returns: Vec<_> = if swaps { self.held[to].iter().copied().map(Some).collect() } else { vec![None] };
            self.effort = self.effort.checked_sub(returns.len() * self.held[from].len() + self.loads.len())?;
            for (&given, &taken) in
                self.held[from].iter().flat_map(|given| returns.iter().map(move |taken| (given, taken)))
            {
                let back = taken.map(|taken| &self.stretches[taken]);
                let load = self.stretches[given].load - back.map_or(0.0, |back| back.load);
                let bytes = self.stretches[given].bytes - back.map_or(0.0, |back| back.bytes);
                let trade = Trade { given, to, taken, load, bytes };
                let fits = bytes <= self.room(to) && -bytes <= self.room(from).max(0.0);
                let cost = fits.then(|| cost(self, trade)).flatten();
                if let Some(cost) = cost.filter(|&cost| best.is_none_or(|(lowest, _)| cost < lowest)) {
                    best = Some((cost, trade));
                }
            }
        }
        best.map(|(_, trade)| trade)
    }

    fn make(&mut self, from: usize, trade: Trade) {
        self.hand_over(trade.given, trade.to);
        trade.taken.into_iter().for_each(|taken| self.hand_over(taken, from));
    }

    fn hand_over(&mut self, index: usize, to: usize) {
        let stretch = &mut self.stretches[index];
        let from = core::mem::replace(&mut stretch.owner, to);
        self.held[from].retain(|&held| held != index);
        self.held[to].push(index);
        self.loads[from] -= stretch.load;
        self.loads[to] += stretch.load;
        self.bytes[from] -= stretch.bytes;
        self.bytes[to] += stretch.bytes;
    }
}
