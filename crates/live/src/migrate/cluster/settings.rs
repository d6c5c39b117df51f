//! The settings that are changed for a run, and put back after it.
//!
//! Their old values are kept in a key of the cluster, so that a run which resumes can put them back too.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use redis::cmd;
use shardroute::{ErrorKind, Result, slot};

use super::{
    Resharding,
    schedule::{Facts, Method},
    state::State,
    survey::{Seen, Survey},
};
use crate::{
    migrate::{Observer, engine::Store, lock},
    transfers::Dialect,
};

pub(super) const REPLICA_MIGRATION: &str = "cluster-allow-replica-migration";
const FULL_COVERAGE: &str = "cluster-require-full-coverage";
const KEY: &str = "shardroute:settings";
/// The source of an atomic job holds its writes until the target has taken the slots, or for this many milliseconds.
const ATOMIC_PAUSE: &str = "600000";

/// By node ID and then by name, each setting's old value and the value that we gave it.
pub(super) type Changed = BTreeMap<String, BTreeMap<String, [String; 2]>>;

pub(super) struct Change<'a> {
    node: &'a Seen,
    name: &'static str,
    from: String,
    to: &'static str,
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} is changed from {} to {}", self.name, self.node.addr, self.from, self.to)
    }
}

impl Resharding {
    /// A server that will not show a setting goes without the change.
    pub(super) fn needed_settings<'a>(&self, survey: &'a Survey, state: &State) -> Result<Vec<Change<'a>>> {
        let mut wanted = BTreeSet::new();
        for (from, to) in self.unfinished(state).map(|step| (step.from, step.to)).collect::<BTreeSet<_>>() {
            let Some(source) = &state.masters[from] else { continue };
            wanted.extend(match self.method((from, to)) {
                Method::Atomic(Dialect::Redis) => {
                    Some((source, "cluster-slot-migration-write-pause-timeout", ATOMIC_PAUSE))
                }
                Method::Atomic(Dialect::Valkey) => Some((source, "cluster-manual-failover-timeout", ATOMIC_PAUSE)),
                // It would otherwise refuse every command in the moment of each switch.
                _ => self.capabilities[from].replicates_slot_marks.then_some((source, FULL_COVERAGE, "no")),
            });
            // A Redis target ignores gossip about slots that it is importing. If their source is failed over while we
            // are not running, it has no owner for them, and would refuse every command.
            let can_lose_source = self.method((from, to)) == Method::HandOver
                && !self.capabilities[to].replicates_slot_marks
                && survey.replicas_of(source).next().is_some();
            let target = state.master(&self.goal, survey, to).ok().filter(|_| can_lose_source);
            wanted.extend(target.map(|target| (&target.me.id, FULL_COVERAGE, "no")));
            // They would otherwise each take a full copy of the master that gets their last slot.
            if self.goal.shards[from].is_drained() {
                let shard = survey.replicas_of(source).map(|replica| &replica.id).chain([source]);
                wanted.extend(shard.map(|id| (id, REPLICA_MIGRATION, "no")));
            }
        }
        let mut changes = Vec::new();
        for (id, name, to) in wanted {
            let Some(node) = survey.members.get(id).or_else(|| survey.outsiders.get(id)) else { continue };
            let from = self.nodes.setting(&node.addr, name)?.filter(|from| from != to);
            changes.extend(from.map(|from| Change { node, name, from, to }));
        }
        Ok(changes)
    }

    pub(super) fn change_settings(&self, survey: &Survey, state: &State) -> Result<()> {
        let changes = self.needed_settings(survey, state)?;
        if changes.is_empty() {
            return Ok(());
        }
        let mut changed = self.read_changed(survey)?;
        for Change { node, name, from, to } in &changes {
            changed.entry(node.me.id.clone()).or_default().insert((*name).into(), [from.clone(), (*to).into()]);
        }
        lock(&self.changed_settings).clone_from(&changed);
        let mut keeper = self.nodes.session(keeper(survey)?)?;
        keeper.set_own(&[KEY], &[&serde_json::to_string(&changed).expect("it holds only text")])?;
        keeper.wait_for_replicas()?;
        changes.iter().try_for_each(|change| self.set(change.node, change.name, change.to))
    }

    /// A setting that has been changed again, by someone else or by a restart, is left as it is.
    pub(super) fn restore_settings(&self, survey: &Survey, observer: &dyn Observer) -> Result<()> {
        let changed = self.read_changed(survey)?;
        for (id, settings) in &changed {
            for (name, [old, ours]) in settings {
                match survey.member(id) {
                    Ok(node) if self.nodes.setting(&node.addr, name)?.as_ref() == Some(ours) => {
                        self.set(node, name, old)?
                    }
                    Ok(_) => {}
                    Err(error) => observer.warn(&format!("{error}; unless it restarts, set its {name} back to {old}")),
                }
            }
        }
        lock(&self.changed_settings).clear();
        if changed.is_empty() {
            return Ok(());
        }
        self.nodes.session(keeper(survey)?)?.unlink(&[KEY.into()])
    }

    /// Whether any may have been.
    pub(super) fn has_changed_settings(&self, survey: &Survey) -> bool {
        self.read_changed(survey).is_ok_and(|changed| !changed.is_empty())
    }

    fn read_changed(&self, survey: &Survey) -> Result<Changed> {
        let text: Option<Vec<u8>> =
            self.nodes.with(&keeper(survey)?.addr, |keeper| keeper.query(cmd("GET").arg(KEY)))?;
        // A flush takes the key along.
        text.map_or_else(|| Ok(lock(&self.changed_settings).clone()), |text| serde_json::from_slice(&text))
            .map_err(|_| ErrorKind::Unsafe.error(format!("the key {KEY} is not one that this release can read")))
    }

    fn set(&self, node: &Seen, name: &str, value: &str) -> Result<()> {
        self.nodes.with(&node.addr, |server| server.query(cmd("CONFIG").arg("SET").arg(name).arg(value)))
    }
}

/// The master that has our key.
fn keeper(survey: &Survey) -> Result<&Seen> {
    let slot = slot(KEY).get();
    let owner = survey.masters().find(|seen| seen.me.slot_set().contains(slot));
    owner.ok_or_else(|| ErrorKind::Unsafe.error(format!("no master that answers serves slot {slot}")))
}
