//! Taking the servers that a plan has no more use for out of the cluster.

use std::collections::BTreeMap;

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result, plan::Plan};
use shardroute_core::text;
use shardroute_report::words::counted;

use super::{
    goal::Goal,
    nodes::Nodes,
    state::{Stage, State},
    survey::{Seen, Survey},
};
use crate::{
    Access,
    connection::says,
    migrate::{Job, Observer, Options, Report},
};

/// Servers that are to leave the cluster: their addresses, by node ID.
pub(super) struct Departures(BTreeMap<String, String>);

impl Departures {
    /// Those of these servers that any node still lists, and the replicas of those that are drained masters.
    pub fn find<'a>(goal: &'a Goal, addrs: impl IntoIterator<Item = &'a String>, survey: &Survey) -> Self {
        let id_of = |addr| survey.listed_at(addr).map(|member| &member.id).or_else(|| survey.ids.get(addr));
        let is_listed =
            |id: &&String| survey.members.values().any(|seen| seen.me.id != **id && seen.view.member(id).is_some());
        // A plan between two saved topologies may drop a replica by its IP address, and add it by its hostname.
        let added = goal.shards.iter().flat_map(|shard| &shard.new_replicas);
        let added: Vec<_> = added.map(String::as_str).filter_map(id_of).collect();
        let ids = addrs.into_iter().map(String::as_str).filter_map(id_of);
        let ids: Vec<_> = ids.filter(is_listed).filter(|id| !added.contains(id)).collect();
        let is_drained = |id: &&&String| survey.members.get(**id).is_some_and(|seen| seen.me.slots.is_empty());
        let replicas = ids.iter().filter(is_drained).flat_map(|id| survey.replicas_of(id)).map(|replica| &replica.id);
        Self(ids.iter().copied().chain(replicas).map(|id| (id.clone(), survey.addr_of(id))).collect())
    }

    /// Their addresses as a phrase, unless there are none.
    pub fn names(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| text::list(self.0.values(), "and"))
    }

    fn has(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    /// Refuses unless the plan has been carried out, and the cluster has no more use for any of them.
    pub fn require_safe(&self, goal: &Goal, nodes: &Nodes, survey: &Survey, state: &State) -> Result<()> {
        let left = state.stages.len() - state.count(Stage::Done);
        if left > 0 {
            let message =
                format!("the plan has {} left to move; run `shardroute migrate` first", counted(left as u64, "slot"));
            return Err(ErrorKind::Unsafe.error(message));
        }
        for seen in survey.masters().filter(|seen| !self.has(&seen.me.id)) {
            state.require_final(goal, seen)?;
        }
        // A node that is not told would bring the others back, by gossip.
        if let Some(member) = survey.absent().find(|member| member.is_reachable() && !self.has(&member.id)) {
            return Err(survey.silence(&survey.addr_of(&member.id)));
        }
        for seen in survey.members.values().filter(|seen| self.has(&seen.me.id)) {
            let problem = if !seen.me.slots.is_empty() {
                "the plan takes it out, and it serves slots; it has not been replaced yet, or has been promoted since"
            } else if goal.shards.iter().any(|shard| shard.moved_replicas.contains(&seen.addr)) {
                "the plan gives it to another master; run `shardroute migrate` first"
            } else if seen.me.is_master && !nodes.info(&seen.addr, "keyspace")?.databases().is_empty() {
                "it still holds keys; run `shardroute migrate` again, which deletes the copies that it left"
            } else if self.is_needed_replica(seen, goal, survey, state) {
                "without it, its master would have fewer replicas than the plan gives it"
            } else {
                continue;
            };
            return Err(ErrorKind::Unsafe.error(problem).at(&seen.addr));
        }
        Ok(())
    }

    fn is_needed_replica(&self, seen: &Seen, goal: &Goal, survey: &Survey, state: &State) -> bool {
        let Some(master) = &seen.me.master else { return false };
        let staying = survey.replicas_of(master).filter(|replica| !self.has(&replica.id)).count();
        let mut shards = goal.shards.iter().zip(&state.masters);
        shards.any(|(shard, id)| id.as_ref() == Some(master) && staying < shard.replica_count)
    }

    /// Resets them, and has every other node forget them. Returns their addresses.
    pub fn carry_out(&self, nodes: &Nodes, survey: &Survey, observer: &dyn Observer) -> Result<Vec<String>> {
        let (mut leaving, staying): (Vec<_>, Vec<_>) = survey.members.values().partition(|seen| self.has(&seen.me.id));
        // A replica whose master had gone would look for another, and take a full copy of it.
        leaving.sort_by_key(|seen| seen.me.is_master);
        for seen in leaving {
            // A master that has keys refuses.
            nodes.with(&seen.addr, |server| server.query::<()>(cmd("CLUSTER").arg("RESET").arg("SOFT")))?;
        }
        for (id, addr) in &self.0 {
            for seen in &staying {
                nodes.with(&seen.addr, |server| match server.call(cmd("CLUSTER").arg("FORGET").arg(id))? {
                    Value::ServerError(error) if !says(&error, "Unknown node") => {
                        Err(server.refusal("CLUSTER FORGET", &error))
                    }
                    _ => Ok(()),
                })?;
            }
            observer.note(&format!("{addr} has left the cluster"));
        }
        Ok(self.0.values().cloned().collect())
    }
}

/// What to tell the user about the servers that `cleanup` would take out, if there are any.
pub(super) fn advice(goal: &Goal, survey: &Survey) -> Option<String> {
    let servers = Departures::find(goal, &goal.retired, survey).names()?;
    Some(format!("Once clients have followed, `shardroute cleanup` takes {servers} out of the cluster."))
}

/// `cleanup`, for a cluster.
pub(in crate::migrate) struct Retiring {
    goal: Goal,
    nodes: Nodes,
    departures: Departures,
}

impl Retiring {
    pub fn prepare(plan: &Plan, access: &Access, observer: &dyn Observer) -> Result<Self> {
        let goal = Goal::new(plan)?;
        let nodes = Nodes::new(&goal, access, &Options::default());
        nodes.lock(&goal)?;
        let (survey, state) = nodes.look(&goal)?;
        let departures = Departures::find(&goal, goal.retired.iter().chain(&goal.dropped_replicas), &survey);
        departures.require_safe(&goal, &nodes, &survey, &state)?;
        observer.note("the plan's slots have moved, and every master that stays agrees on each slot's owner");
        Ok(Self { goal, nodes, departures })
    }
}

impl Job for Retiring {
    fn describe(&self) -> String {
        match self.departures.names() {
            Some(names) => {
                format!("This will reset {names}, and have every other node forget them. They are not shut down.")
            }
            None => "The plan leaves no server to take out of the cluster.".into(),
        }
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        report.next = Some("Run the same command again to resume.".into());
        report.retired = Some(Vec::new());
        // A failover may have come while the user was being asked.
        let (survey, state) = self.nodes.look(&self.goal)?;
        self.departures.require_safe(&self.goal, &self.nodes, &survey, &state)?;
        report.retired = Some(self.departures.carry_out(&self.nodes, &survey, observer)?);
        report.next = self.departures.names().map(|_| "Those servers can now be shut down.".into());
        Ok(())
    }
}
