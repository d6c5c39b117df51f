//! Which slots to move next.

use std::collections::{BTreeMap, BTreeSet};

use shardroute::{ErrorKind, Result};

use super::{
    goal::{Goal, ShardId, SlotMove},
    state::{Stage, State, slot_set},
    survey::Survey,
};
use crate::transfers::Dialect;

/// From a source to a target.
pub(super) type Route = (ShardId, ShardId);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// For slots that one end has given up or taken, and the other has not.
    Close,
    /// For slots that are marked: a hand-over is undone, and the classic protocol is finished.
    Repair,
    HandOver,
    Atomic(Dialect),
}

/// Moves that can be made at once.
///
/// No shard both gives and takes. So no target is paused while it is being written to, and no source raises its epoch
/// while others may still think that it has a slot which it has given. All have one method, since a server refuses to mix them.
#[derive(Debug, PartialEq)]
pub(super) struct Round {
    pub method: Method,
    /// The last batch that it draws on.
    pub batch: usize,
    pub routes: BTreeMap<Route, Vec<u16>>,
}

/// What the schedule needs to know of the servers and their data.
pub(super) trait Facts {
    fn method(&self, route: Route) -> Method;

    /// Whether the shard's master would stay one without slots.
    fn stays_master(&self, shard: ShardId) -> bool;

    fn bytes(&self, slot: u16) -> u64;

    /// A round of atomic migration, whose jobs are slow to start, takes in further batches until it is this large.
    fn least_atomic_bytes(&self) -> u64;
}

#[derive(Default)]
struct Builder {
    round: Option<Round>,
    givers: BTreeSet<ShardId>,
    takers: BTreeSet<ShardId>,
}

impl Builder {
    fn add(&mut self, &SlotMove { slot, batch, from, to }: &SlotMove, method: Method) -> bool {
        let round = self.round.get_or_insert_with(|| Round { method, batch, routes: BTreeMap::new() });
        let fits = round.method == method && !self.takers.contains(&from) && !self.givers.contains(&to);
        if fits {
            round.batch = batch;
            round.routes.entry((from, to)).or_default().push(slot);
            self.givers.insert(from);
            self.takers.insert(to);
        }
        fits
    }
}

pub(super) fn at<'a>(goal: &'a Goal, state: &'a State, stage: Stage) -> impl Iterator<Item = &'a SlotMove> {
    goal.moves.iter().zip(&state.stages).filter(move |(_, other)| **other == stage).map(|(step, _)| step)
}

/// The slots that were left half moved, which come before all else.
pub(super) fn repairs(goal: &Goal, state: &State) -> Option<Round> {
    let mut builder = Builder::default();
    at(goal, state, Stage::Closing).for_each(|step| _ = builder.add(step, Method::Close));
    at(goal, state, Stage::Open).for_each(|step| _ = builder.add(step, Method::Repair));
    builder.round
}

/// The half-moved slots that one end gives to neither end's master: by that end, and then the other.
pub(super) fn misattributed(goal: &Goal, survey: &Survey, state: &State) -> BTreeMap<Route, Vec<u16>> {
    let mut routes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for step in at(goal, state, Stage::Open).chain(at(goal, state, Stage::Closing)) {
        let (Some(source), Some(target)) = (&state.masters[step.from], &state.masters[step.to]) else { continue };
        for (asked, ends) in [(target, (step.to, step.from)), (source, (step.from, step.to))] {
            let owner = survey.members.get(asked).and_then(|seen| seen.view.owner(step.slot));
            // Only a source is meant to have no owner for a slot, and only once it has given that up.
            if owner.map_or(asked == target, |owner| ![source, target].contains(&&owner.id)) {
                routes.entry(ends).or_default().push(step.slot);
            }
        }
    }
    routes
}

/// The next of the slots that are waiting, unless none is.
pub(super) fn next(goal: &Goal, state: &State, facts: &impl Facts) -> Result<Option<Round>> {
    let mut left: Vec<_> = state.owned.iter().map(|slots| slots.len()).collect();
    let expecting: BTreeSet<_> = at(goal, state, Stage::Waiting).map(|step| step.to).collect();
    let mut builder = Builder::default();
    let mut bytes = 0;
    let mut held_back = None;
    let mut is_whole = true;
    for step in at(goal, state, Stage::Waiting) {
        if let Some(round) = builder.round.as_ref().filter(|round| round.batch != step.batch) {
            let is_small = matches!(round.method, Method::Atomic(_)) && bytes < facts.least_atomic_bytes();
            if !(is_small && is_whole) {
                break;
            }
        }
        // Without its last slot it would turn into a replica, and could take no more.
        if left[step.from] == 1 && expecting.contains(&step.from) && !facts.stays_master(step.from) {
            held_back = Some(step.from);
            continue;
        }
        let method = facts.method((step.from, step.to));
        if !builder.add(step, method) {
            is_whole = false;
            continue;
        }
        left[step.from] -= 1;
        bytes += facts.bytes(step.slot);
    }
    match held_back.filter(|_| builder.round.is_none()) {
        None => Ok(builder.round),
        Some(shard) => Err(ErrorKind::Unsafe
            .error(
                "it has to give up its last slot before it gets another, which would make it a replica; \
                 set cluster-allow-replica-migration to no on it",
            )
            .at(&goal.shards[shard].addr)),
    }
}

/// The most that each shard's data grows on the way, found by going through the rounds that are left.
pub(super) fn peak_growth(goal: &Goal, state: &State, facts: &impl Facts) -> Result<Vec<u64>> {
    let mut state = state.clone();
    let mut growth = vec![0; goal.shards.len()];
    let mut peaks = vec![0; goal.shards.len()];
    let indexes: BTreeMap<_, _> = goal.moves.iter().enumerate().map(|(index, step)| (step.slot, index)).collect();
    while let Some(round) = repairs(goal, &state).map_or_else(|| next(goal, &state, facts), |r| Ok(Some(r)))? {
        for ((from, to), slots) in round.routes {
            let bytes = slots.iter().map(|&slot| facts.bytes(slot)).sum::<u64>() as i64;
            growth[from] -= bytes;
            growth[to] += bytes;
            peaks[to] = peaks[to].max(growth[to].max(0) as u64);
            slots.iter().for_each(|slot| state.stages[indexes[slot]] = Stage::Done);
            let slots = slot_set(slots);
            (state.owned[from], state.owned[to]) = (&state.owned[from] - &slots, &state.owned[to] | &slots);
        }
    }
    Ok(peaks)
}
