//! How far a plan has come, told from what the nodes say.

use std::collections::{BTreeMap, HashMap};

use shardroute::{
    Error, ErrorKind, Result,
    cluster::{Direction, Member, SlotSet},
};
use shardroute_core::text;

use super::{
    goal::{Goal, Shard, ShardId, SlotMove},
    survey::{Seen, Survey},
};

pub(super) use crate::migrate::engine::hand_over::slot_set;

/// How many differences a refusal spells out.
const SHOWN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// The source owns the slot, and neither end is marked.
    Waiting,
    /// The source owns it, and an end is marked, so it may have keys on both.
    Open,
    /// Both ends claim it, or neither does, or the target does and an end is still marked.
    Closing,
    Done,
}

#[derive(Clone, Debug)]
pub(super) struct State {
    /// The ID of each shard's master. There is none for a shard that has yet to join, or was drained and is gone.
    pub masters: Vec<Option<String>>,
    /// The slots that each of them claims.
    pub owned: Vec<SlotSet>,
    /// One for each of the goal's moves.
    pub stages: Vec<Stage>,
}

impl State {
    /// Refuses a cluster that the plan does not fit.
    pub fn assess(goal: &Goal, survey: &Survey) -> Result<Self> {
        if let Some(master) = survey.lost_masters().find(|master| !has_only_given_up_slots(goal, survey, master)) {
            return Err(survey.silence(&survey.addr_of(&master.id)));
        }
        let mut ids = goal.founders().filter_map(|shard| shard.id.as_ref()).peekable();
        if ids.peek().is_some() && ids.all(|id| survey.roster.member(id).is_none()) {
            return Err(stale("none of its node IDs is in the cluster that is at its addresses"));
        }
        let masters = find_masters(goal, survey)?;
        let owned: Vec<_> =
            masters.iter().map(|seen| seen.map(|seen| seen.me.slot_set()).unwrap_or_default()).collect();
        let moves: HashMap<_, _> = goal.moves.iter().map(|step| (step.slot, step)).collect();
        let marked = find_marks(survey, &masters, &moves)?;

        let stage = |&SlotMove { slot, from, to, .. }: &SlotMove| match (
            owned[from].contains(slot),
            owned[to].contains(slot),
            marked.contains(slot),
        ) {
            (true, false, false) => Stage::Waiting,
            (true, false, true) => Stage::Open,
            (false, true, false) => Stage::Done,
            _ => Stage::Closing,
        };
        let stages: Vec<_> = goal.moves.iter().map(stage).collect();
        let closing = goal.moves.iter().zip(&stages).filter(|(_, stage)| **stage == Stage::Closing);
        require_fit(goal, survey, &masters, &slot_set(closing.map(|(step, _)| step.slot)))?;
        let masters = masters.iter().map(|seen| seen.map(|seen| seen.me.id.clone())).collect();
        Ok(Self { masters, owned, stages })
    }

    pub fn count(&self, stage: Stage) -> usize {
        self.stages.iter().filter(|&&other| other == stage).count()
    }

    /// The answer of a shard's master, or of the server that will be that once it has joined.
    pub fn master<'a>(&self, goal: &Goal, survey: &'a Survey, shard: ShardId) -> Result<&'a Seen> {
        self.masters[shard].as_ref().map_or_else(|| survey.at(&goal.shards[shard].addr), |id| survey.member(id))
    }

    /// Refuses a node's view unless it has every slot where the plan leaves it, and none open.
    pub fn require_final(&self, goal: &Goal, seen: &Seen) -> Result<()> {
        let differs = |(shard, master): (&Shard, &Option<String>)| {
            let line = master.as_ref().and_then(|id| seen.view.member(id));
            let wrong = &line.map(|line| line.slot_set()).unwrap_or_default() ^ &shard.after;
            (!wrong.is_empty()).then(|| format!("it does not agree on whether {} owns {}", shard.addr, name(&wrong)))
        };
        let problem = (goal.shards.iter().zip(&self.masters).find_map(differs))
            .or_else(|| seen.me.open_slots.first().map(|open| format!("it has slot {} open", open.slot)))
            .or_else(|| (!seen.is_up).then(|| "it sees the cluster as down".into()));
        problem.map_or(Ok(()), |problem| Err(ErrorKind::Unsafe.error(problem).at(&seen.addr)))
    }
}

/// `slot 7`, or `slots 0-99 200`, cut short if there are many ranges.
pub(super) fn name(slots: &SlotSet) -> String {
    let ranges = slots.ranges();
    let shown: Vec<_> = ranges.iter().take(SHOWN).copied().map(text::slot_range).collect();
    let more = if ranges.len() > SHOWN { format!(" and others, {} in all", slots.len()) } else { String::new() };
    format!("slot{} {}{more}", if slots.len() == 1 { "" } else { "s" }, shown.join(" "))
}

/// Whether a dead target has a successor, which lacks only slots that a source gave up to the dead one.
fn has_only_given_up_slots(goal: &Goal, survey: &Survey, dead: &Member) -> bool {
    let addr = survey.addr_of(&dead.id);
    let Some(to) = goal.shards.iter().position(|shard| shard.lineage.contains(&addr)) else { return false };
    let arriving = slot_set(goal.moves.iter().filter(|step| step.to == to).map(|step| step.slot));
    let Some(heir) = find_masters(goal, survey).ok().and_then(|masters| masters[to]) else { return false };
    (&dead.slot_set() - &heir.me.slot_set()).is_subset(&arriving)
}

fn stale(difference: &str) -> Error {
    ErrorKind::Unsafe.error(format!("the plan is stale: {difference}; plan again from the cluster's URL"))
}

fn find_masters<'a>(goal: &Goal, survey: &'a Survey) -> Result<Vec<Option<&'a Seen>>> {
    let mut masters: Vec<Option<&Seen>> = Vec::new();
    let mut heads = HashMap::new();
    for (index, shard) in goal.shards.iter().enumerate() {
        let head = shard.id.as_ref().and_then(|id| survey.roster.member(id));
        let head = head.or_else(|| survey.listed_at(&shard.lineage[0]));
        if let Some(other) = head.and_then(|head| heads.insert(&head.id, &shard.addr)) {
            return Err(ErrorKind::Unsafe.error(format!("{other} and {} are the same server", shard.addr)));
        }
        // A dead master may have been forgotten, and is then no more listed than one that has yet to join.
        let has_joined = head.is_some() || !shard.before.is_empty();
        let successor = || {
            let others = shard.lineage[1..].iter().filter_map(|addr| survey.listed_at(addr));
            let mut masters =
                others.filter(|other| has_joined || other.is_master).filter_map(|other| survey.master_over(&other.id));
            masters.find(|master| !master.me.slots.is_empty() || !master.me.open_slots.is_empty())
        };
        // A master that restarts after a failover follows whoever has the last of its slots, which may be another shard.
        let kept = &shard.before & &shard.after;
        let is_of_shard = |master: &&Seen| {
            head.is_some_and(|head| head.id == master.me.id)
                || kept.is_empty()
                || !master.me.slot_set().is_disjoint(&kept)
        };
        let master = head.and_then(|head| survey.master_over(&head.id)).filter(is_of_shard).or_else(successor);
        let master = master.or_else(|| {
            unnamed_successor(goal, survey, shard).filter(|_| head.is_some() || !shard.after.is_disjoint(&shard.before))
        });
        if let Some(head) = head.filter(|_| master.is_none() && !shard.after.is_empty()) {
            return Err(survey.silence(&survey.addr_of(head.master.as_ref().unwrap_or(&head.id))));
        }
        masters.push(master);

        // A drained master replicates the one that took its last slot, and that is no failover.
        let is_same = |other: &Option<&Seen>| other.zip(master).is_some_and(|(a, b)| a.me.id == b.me.id);
        if let Some(other) = masters[..index].iter().position(is_same) {
            let is_own = master.zip(head).is_some_and(|(master, head)| master.me.id == head.id);
            match (goal.shards[other].after.is_empty(), shard.after.is_empty()) {
                (true, true) if is_own => masters[other] = None,
                (_, true) => masters[index] = None,
                (true, false) => masters[other] = None,
                (false, false) => {
                    let other = &goal.shards[other].addr;
                    return Err(stale(&format!("it has {other} and {} as masters, and one is a replica", shard.addr)));
                }
            }
        }
    }
    Ok(masters)
}

/// A replica that the plan does not list is known, once its master has died, by having that shard's slots and no others.
fn unnamed_successor<'a>(goal: &Goal, survey: &'a Survey, shard: &Shard) -> Option<&'a Seen> {
    let ever = &shard.before | &shard.after;
    let always = &shard.before & &shard.after;
    let is_named =
        |id: &String| goal.shards.iter().flat_map(|other| &other.lineage).any(|addr| survey.ids.get(addr) == Some(id));
    survey.masters().find(|seen| {
        let slots = seen.me.slot_set();
        !slots.is_empty() && slots.is_subset(&ever) && slots.is_superset(&always) && !is_named(&seen.me.id)
    })
}

/// The slots that are open as the plan would open them. Any other open slot is refused.
fn find_marks(survey: &Survey, masters: &[Option<&Seen>], moves: &HashMap<u16, &SlotMove>) -> Result<SlotSet> {
    let is = |shard: ShardId, id: &str| masters[shard].is_some_and(|master| master.me.id == id);
    let mut marked = Vec::new();
    for (seen, open) in survey.masters().flat_map(|seen| seen.me.open_slots.iter().map(move |open| (seen, open))) {
        let is_leaving = open.direction == Direction::Migrating;
        let is_planned = moves.get(&open.slot).is_some_and(|step| {
            let (here, there) = if is_leaving { (step.from, step.to) } else { (step.to, step.from) };
            // On Redis, a mark goes on naming a master that has since been failed over.
            let was_master = || !survey.masters().any(|master| master.me.id == open.peer);
            // A source imports a slot that it has given up, so as to reach its copies and delete them.
            let is_purging = !is_leaving && is(step.from, &seen.me.id) && (is(step.to, &open.peer) || was_master());
            is_purging || (is(here, &seen.me.id) && (is(there, &open.peer) || was_master()))
        });
        if !is_planned {
            let way = if is_leaving { "leaving for" } else { "arriving from" };
            let message = format!(
                "slot {} is open, {way} {}, in a migration that is not this plan's; finish that first",
                open.slot,
                survey.addr_of(&open.peer)
            );
            return Err(ErrorKind::Unsafe.error(message).at(&seen.addr));
        }
        marked.push(open.slot);
    }
    Ok(slot_set(marked))
}

/// Every slot has to be with the shard that has it before or after, unless it is `closing` and so with neither.
fn require_fit(goal: &Goal, survey: &Survey, masters: &[Option<&Seen>], closing: &SlotSet) -> Result<()> {
    let mut misplaced = Vec::new();
    let mut unclaimed = &goal.shards.iter().fold(SlotSet::new(), |all, shard| &all | &shard.before) - closing;
    for seen in survey.masters() {
        let shard = masters.iter().position(|master| master.is_some_and(|master| master.me.id == seen.me.id));
        let allowed = shard.map(|shard| &goal.shards[shard].before | &goal.shards[shard].after).unwrap_or_default();
        let claimed = seen.me.slot_set();
        misplaced.extend((&claimed - &allowed).iter().map(|slot| (slot, seen.addr.as_str())));
        unclaimed = &unclaimed - &claimed;
    }
    misplaced.extend(unclaimed.iter().map(|slot| (slot, "no node")));

    let mut groups: BTreeMap<_, Vec<u16>> = BTreeMap::new();
    for (slot, found) in misplaced {
        let planned = goal.shards.iter().filter(|shard| shard.before.contains(slot) || shard.after.contains(slot));
        groups.entry((found, planned.map(|shard| shard.addr.as_str()).collect::<Vec<_>>())).or_default().push(slot);
    }
    let describe = |((found, planned), slots): (&(&str, Vec<&str>), &Vec<u16>)| {
        let planned = if planned.is_empty() { "no node".into() } else { text::list(planned, "or") };
        format!("{found} owns {}, expected {planned}", name(&slot_set(slots.iter().copied())))
    };
    let mut differences: Vec<_> = groups.iter().take(SHOWN).map(describe).collect();
    differences.extend((groups.len() > SHOWN).then(|| format!("and {} more", groups.len() - SHOWN)));
    if differences.is_empty() { Ok(()) } else { Err(stale(&differences.join("; "))) }
}
