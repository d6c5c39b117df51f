//! Deleting the copies that a hand-over leaves on its source, and the labels that a stopped one leaves on an owner.

use std::collections::{BTreeMap, BTreeSet};

use shardroute::{ErrorKind, Result, cluster::SlotSet};

use super::{
    Resharding,
    schedule::{self, Route},
    state::{Stage, State, name, slot_set},
    survey::Survey,
    workers::on_each_source,
};
use crate::migrate::{
    Observer,
    engine::{
        Store,
        hand_over::{Master, purge},
    },
    lock,
    server::slots::count_strays,
};

/// How many slots a source has marked at once, while their copies are deleted.
const SLOTS_AT_ONCE: usize = 512;

#[derive(Clone, Default)]
pub(super) struct Leftovers {
    /// The slots whose sources may have copies, once they have moved.
    slots: SlotSet,
    /// Those that this run has handed over, and so knows to hold nothing but copies.
    handed_over: SlotSet,
}

impl Leftovers {
    pub fn add_handed_over(&mut self, slots: &[u16]) {
        self.handed_over = &self.handed_over | &slot_set(slots.iter().copied());
    }

    /// Whether any slot that this run has handed over still has its copies.
    pub fn has_handed_over(&self) -> bool {
        !self.slots.is_disjoint(&self.handed_over)
    }

    /// Notes that their sources have no copies left. The source of an atomic job deletes them by itself.
    pub fn remove(&mut self, slots: &SlotSet) {
        self.slots = &self.slots - slots;
    }
}

impl Resharding {
    /// An earlier run may have left copies on any source that has keys outside its slots.
    pub(super) fn find_leftovers(&self, survey: &Survey, state: &State) -> Result<()> {
        let mut clean = BTreeSet::new();
        for from in schedule::at(&self.goal, state, Stage::Done).map(|step| step.from).collect::<BTreeSet<_>>() {
            let source = state.masters[from].as_ref().map(|id| survey.member(id)).transpose()?;
            if source.map_or(Ok(0), |source| self.nodes.with(&source.addr, count_strays))? == 0 {
                clean.insert(from);
            }
        }
        let moves = self.goal.moves.iter().zip(&state.stages);
        let suspect = moves.filter(|(step, stage)| **stage != Stage::Done || !clean.contains(&step.from));
        lock(&self.leftovers).slots = slot_set(suspect.map(|(step, _)| step.slot));
        Ok(())
    }

    /// Deletes the copies of those slots whose new owner every node knows. Until then, a failover could undo a switch.
    pub(super) fn purge(&self, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        let Leftovers { slots: pending, handed_over } = lock(&self.leftovers).clone();
        let mut routes: BTreeMap<Route, Vec<u16>> = BTreeMap::new();
        for step in schedule::at(&self.goal, state, Stage::Done).filter(|step| pending.contains(step.slot)) {
            routes.entry((step.from, step.to)).or_default().push(step.slot);
        }
        on_each_source(&routes, |(from, to), slots| {
            let target = &state.master(&self.goal, survey, to)?.me.id;
            let agreed = survey.agreed_slots(target);
            let slots: Vec<_> = slots.iter().copied().filter(|&slot| agreed.contains(slot)).collect();
            // A drained master that has become a replica has dropped its keys.
            if let Some(source) = &state.masters[from] {
                let source = survey.member(source)?;
                let mut session = self.nodes.session(source)?.importing();
                for slots in slots.chunks(SLOTS_AT_ONCE) {
                    if slots.iter().all(|&slot| handed_over.contains(slot)) && session.flush_slots(slots)? {
                        continue;
                    }
                    let kept = slot_set(purge(&mut session, slots, target)?);
                    if !kept.is_empty() {
                        let slots = name(&kept);
                        observer
                            .warn(&format!("{} has keys in {slots} that are not our copies; they stay", source.addr));
                    }
                }
                // A replica that is promoted without the deletions keeps the copies. That loses no data.
                match session.wait_for_replicas() {
                    Err(error) if error.kind() == ErrorKind::Unsafe => observer.warn(&format!(
                        "a replica of {} has not confirmed that it deleted the old copies; if it is promoted before it \
                         catches up, run `migrate` again to delete them",
                        source.addr
                    )),
                    confirmed => confirmed?,
                }
            }
            lock(&self.leftovers).remove(&slot_set(slots));
            Ok(())
        })
    }

    pub(super) fn finish_leftovers(&self, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        self.purge(survey, state, observer)?;
        let left = lock(&self.leftovers).slots.clone();
        if !left.is_empty() {
            let message =
                format!("not every node knows the new owner of {}, so their old copies are kept", name(&left));
            return Err(ErrorKind::Unsafe.error(message));
        }
        let mut arrived: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.goal.moves.iter().for_each(|step| arrived.entry(step.to).or_default().push(step.slot));
        for (to, slots) in arrived {
            self.nodes.session(state.master(&self.goal, survey, to)?)?.unlabel(&slots)?;
        }
        Ok(())
    }
}
