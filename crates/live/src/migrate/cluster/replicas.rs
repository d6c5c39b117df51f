//! The replicas that a target needs, their slot marks, and those that the plan gives to another master or drops.

use redis::cmd;
use shardroute::{ErrorKind, Result};

use super::{
    Resharding,
    goal::{Goal, ShardId},
    retire::Departures,
    state::{State, slot_set},
    survey::{Seen, Survey},
};
use crate::migrate::{
    Observer,
    server::slots::set_slots,
    waiting::{MOMENT, patiently},
};

impl Resharding {
    /// Refuses a target with a replica that could be promoted without the keys that we move.
    ///
    /// Returns the addresses of those that are still making their first copy.
    pub(super) fn check_replica_links(&self, survey: &Survey, target: &Seen) -> Result<Vec<String>> {
        let mut syncing = Vec::new();
        for replica in survey.replicas_of(&target.me.id) {
            let addr = survey.addr_of(&replica.id);
            let is_linked = patiently(MOMENT, || {
                let info = self.nodes.info(&addr, "replication")?;
                let is_linked = info.text("master_link_status") == "up";
                if is_linked || info.number("master_sync_in_progress") == 1 {
                    return Ok(is_linked);
                }
                let message = format!(
                    "it has no link to its master {}, so a failover would lose the keys that move there; see its log, \
                     and check its masterauth",
                    target.addr
                );
                Err(ErrorKind::Unsafe.error(message).at(&addr))
            })?;
            syncing.extend((!is_linked).then_some(addr));
        }
        Ok(syncing)
    }

    /// Clears the marks that a replica has on the plan's slots, and its master has not. Valkey passes `STABLE` on.
    ///
    /// A Valkey replica gets its master's marks by replication, but is not told when gossip clears one. So it can keep a
    /// mark after either of them restarts. Once promoted, it would claim that slot, even from a third shard.
    pub(super) fn clear_stale_marks(&self, survey: &Survey) -> Result<()> {
        let marks = |seen: &Seen| slot_set(seen.me.open_slots.iter().map(|open| open.slot));
        let planned = slot_set(self.goal.moves.iter().map(|step| step.slot));
        for replica in survey.members.values().filter(|seen| !seen.me.is_master) {
            let Some(master) = survey.master_over(&replica.me.id) else { continue };
            let stale: Vec<_> = (&(&marks(replica) & &planned) - &marks(master)).iter().collect();
            if !stale.is_empty() {
                self.nodes.with(&master.addr, |master| set_slots(master, &stale, &["STABLE"]))?;
            }
        }
        Ok(())
    }

    /// Waits until all of a target's replicas are linked, and returns how many it has.
    pub(super) fn require_linked_replicas(
        &self,
        survey: &Survey,
        target: &Seen,
        observer: &dyn Observer,
    ) -> Result<usize> {
        self.check_replica_links(survey, target)?.iter().try_for_each(|addr| self.wait_for_copy(addr, observer))?;
        Ok(survey.replicas_of(&target.me.id).count())
    }

    /// Moves the misplaced replicas, and says whether there were any.
    ///
    /// A shard that is being drained keeps its servers until the slots have moved, which `is_finished` says.
    pub(super) fn move_replicas(
        &self,
        survey: &Survey,
        state: &State,
        is_finished: bool,
        observer: &dyn Observer,
    ) -> Result<bool> {
        let is_draining =
            |addr| self.goal.shards.iter().any(|shard| shard.is_drained() && shard.lineage.contains(addr));
        let mut misplaced = misplaced_replicas(&self.goal, survey, state);
        misplaced.retain(|&(addr, _)| is_finished || !is_draining(addr));
        for &(addr, shard) in &misplaced {
            let master = state.master(&self.goal, survey, shard)?;
            // A server that has slots or keys of its own refuses.
            self.nodes.with(addr, |replica| replica.query::<()>(cmd("CLUSTER").arg("REPLICATE").arg(&master.me.id)))?;
            observer.note(&format!("{addr} is now a replica of {}", master.addr));
            self.wait_for_copy(addr, observer)?;
        }
        let moved = self.goal.shards.iter().flat_map(|shard| &shard.moved_replicas);
        moved.filter(|_| is_finished).try_for_each(|addr| survey.at(addr).map(drop))?;
        Ok(!misplaced.is_empty())
    }

    /// This comes last, once the replicas that take their place are there.
    pub(super) fn drop_replicas(&self, observer: &dyn Observer) -> Result<()> {
        if self.goal.dropped_replicas.is_empty() {
            return Ok(());
        }
        let (survey, state) = self.nodes.look(&self.goal)?;
        let departures = Departures::find(&self.goal, &self.goal.dropped_replicas, &survey);
        departures.require_safe(&self.goal, &self.nodes, &survey, &state)?;
        departures.carry_out(&self.nodes, &survey, observer).map(drop)
    }
}

/// The members of the cluster that the plan gives to a shard as replicas, and that do not replicate its master.
pub(super) fn misplaced_replicas<'a>(goal: &'a Goal, survey: &Survey, state: &State) -> Vec<(&'a String, ShardId)> {
    let mut misplaced = Vec::new();
    for (index, shard) in goal.shards.iter().enumerate() {
        let master = state.masters[index].as_ref();
        for addr in shard.moved_replicas.iter().chain(&shard.new_replicas) {
            let Some(seen) = survey.at(addr).ok().filter(|seen| survey.members.contains_key(&seen.me.id)) else {
                continue;
            };
            let is_in_shard = master.is_some_and(|id| *id == seen.me.id || seen.me.master.as_ref() == Some(id));
            misplaced.extend((!is_in_shard).then_some((addr, index)));
        }
    }
    misplaced
}
