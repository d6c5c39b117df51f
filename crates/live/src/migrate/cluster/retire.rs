//! `cleanup`, for a cluster: taking out the servers that the plan has no more use for.

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result, plan::Plan, text};
use shardroute_report::words::counted;

use super::{
    goal::Goal,
    nodes::Nodes,
    state::{Stage, State},
    survey::Survey,
};
use crate::{
    Access,
    connection::says,
    migrate::{Job, Observer, Options, Report},
};

pub(in crate::migrate) struct Retiring {
    goal: Goal,
    nodes: Nodes,
    /// Their node IDs and addresses.
    leaving: Vec<(String, String)>,
}

/// What to tell the user about the servers that `cleanup` would take out, if there are any.
pub(super) fn advice(goal: &Goal, survey: &Survey) -> Option<String> {
    let servers: Vec<_> = leaving(goal, survey).into_iter().map(|(_, addr)| addr).collect();
    (!servers.is_empty()).then(|| {
        format!(
            "Once clients have followed, `shardroute cleanup` takes {} out of the cluster.",
            text::list(servers, "and")
        )
    })
}

/// The plan's dropped servers that any node still lists, and the replicas of those that are masters.
fn leaving(goal: &Goal, survey: &Survey) -> Vec<(String, String)> {
    let is_listed =
        |id: &&String| survey.members.values().any(|seen| seen.me.id != **id && seen.view.member(id).is_some());
    let id_of = |addr: &String| survey.listed_at(addr).map(|member| &member.id).or_else(|| survey.ids.get(addr));
    let mut ids: Vec<_> = goal.dropped.iter().filter_map(id_of).filter(is_listed).collect();
    let is_empty_master = |id: &&&String| survey.members.get(**id).is_some_and(|seen| seen.me.slots.is_empty());
    let followers = ids.iter().filter(is_empty_master).flat_map(|id| survey.replicas_of(id)).map(|replica| &replica.id);
    let followers: Vec<_> = followers.filter(|id| !ids.contains(id)).collect();
    ids.extend(followers);
    ids.into_iter().map(|id| (id.clone(), survey.addr_of(id))).collect()
}

impl Retiring {
    pub fn prepare(plan: &Plan, access: &Access, observer: &dyn Observer) -> Result<Self> {
        let goal = Goal::new(plan)?;
        let nodes = Nodes::new(&goal, access, &Options::default());
        nodes.lock(&goal)?;
        let mut job = Self { goal, nodes, leaving: Vec::new() };
        job.leaving = leaving(&job.goal, &job.check()?);
        observer.note("the plan has been carried out, and every master that stays agrees on each slot's owner");
        Ok(job)
    }

    fn check(&self) -> Result<Survey> {
        let (survey, state) = self.nodes.look(&self.goal)?;
        let left = state.stages.len() - state.count(Stage::Done);
        if left > 0 {
            let slots = counted(left as u64, "slot");
            return Err(
                ErrorKind::Unsafe.error(format!("the plan has {slots} left to move; run `shardroute migrate` first"))
            );
        }
        let leaving = leaving(&self.goal, &survey);
        let is_leaving = |id: &String| leaving.iter().any(|(other, _)| other == id);
        survey
            .masters()
            .filter(|seen| !is_leaving(&seen.me.id))
            .try_for_each(|seen| state.require_final(&self.goal, seen))?;
        // A node that is not told would bring the others back, by gossip.
        if let Some(member) = survey.absent().find(|member| member.is_reachable() && !is_leaving(&member.id)) {
            return Err(survey.silence(&survey.addr_of(&member.id)));
        }
        leaving.iter().try_for_each(|(id, addr)| self.require_unused(&survey, &state, id, addr, &is_leaving))?;
        Ok(survey)
    }

    fn require_unused(
        &self,
        survey: &Survey,
        state: &State,
        id: &str,
        addr: &str,
        is_leaving: &dyn Fn(&String) -> bool,
    ) -> Result<()> {
        let Some(seen) = survey.members.get(id) else { return Ok(()) };
        let shard =
            seen.me.master.as_ref().and_then(|master| state.masters.iter().position(|id| id.as_ref() == Some(master)));
        let lacks_replicas = shard.zip(seen.me.master.as_ref()).is_some_and(|(shard, master)| {
            let staying = survey.replicas_of(master).filter(|replica| !is_leaving(&replica.id));
            staying.count() < self.goal.shards[shard].replica_count
        });
        let problem = if !seen.me.slots.is_empty() {
            "it serves slots; run `shardroute migrate` first, or if it was promoted, fail it over again"
        } else if self.goal.shards.iter().any(|shard| shard.moved_replicas.iter().any(|moved| moved == addr)) {
            "the plan gives it to another master; run `shardroute migrate` first"
        } else if seen.me.is_master && !self.nodes.info(addr, "keyspace")?.databases().is_empty() {
            "it still holds keys; run `shardroute migrate` again, which deletes the copies that it left"
        } else if lacks_replicas {
            "without it, its master would have fewer replicas than the plan gives it; run `shardroute migrate` first"
        } else {
            return Ok(());
        };
        Err(ErrorKind::Unsafe.error(problem).at(addr))
    }
}

impl Job for Retiring {
    fn describe(&self) -> String {
        if self.leaving.is_empty() {
            return "The plan leaves no server to take out of the cluster.".into();
        }
        let servers = text::list(self.leaving.iter().map(|(_, addr)| addr), "and");
        format!("This will reset {servers}, and have every other node forget them. They are not shut down.")
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        report.next = Some("Run the same command again to resume.".into());
        let retired = report.retired.insert(Vec::new());
        // A failover may have come while the user was being asked.
        let survey = self.check()?;
        let is_leaving = |id: &String| self.leaving.iter().any(|(other, _)| other == id);
        let (mut leaving, staying): (Vec<_>, Vec<_>) =
            survey.members.values().partition(|seen| is_leaving(&seen.me.id));
        // A replica whose master had gone would look for another, and take a full copy of it.
        leaving.sort_by_key(|seen| seen.me.is_master);
        for seen in leaving {
            // A master that has keys refuses.
            self.nodes.with(&seen.addr, |server| server.query::<()>(cmd("CLUSTER").arg("RESET").arg("SOFT")))?;
        }
        for (id, addr) in &self.leaving {
            for seen in &staying {
                self.nodes.with(&seen.addr, |server| match server.call(cmd("CLUSTER").arg("FORGET").arg(id))? {
                    Value::ServerError(error) if !says(&error, "Unknown node") => {
                        Err(server.refusal("CLUSTER FORGET", &error))
                    }
                    _ => Ok(()),
                })?;
            }
            observer.note(&format!("{addr} has left the cluster"));
            retired.push(addr.clone());
        }
        report.next = (!self.leaving.is_empty()).then(|| "Those servers can now be shut down.".into());
        Ok(())
    }
}
