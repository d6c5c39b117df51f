//! What is checked before anything changes. Nothing here writes to a server.

use std::collections::{BTreeMap, BTreeSet};

use redis::{Cmd, Value, cmd};
use shardroute::{ErrorKind, Result, Router, units};
use shardroute_report::words::counted;

use super::{
    Job,
    join::Arrivals,
    schedule::{self, Route},
    state::{Stage, State, name},
    survey::{Seen, Survey},
};
use crate::{
    Connection,
    connection::says,
    migrate::{Observer, probe},
};

/// Valkey numbers its own formats from here, and of Redis's reads only those from before they parted.
const FIRST_VALKEY_FORMAT: u16 = 80;
const LAST_SHARED_FORMAT: u16 = 11;

impl Job {
    /// `router` is any cluster's, and serves to find hash tags.
    pub(super) fn check(
        &mut self,
        survey: &Survey,
        state: &State,
        router: &Router,
        observer: &dyn Observer,
    ) -> Result<()> {
        let arrivals = Arrivals::find(&self.goal, survey, state)?;
        let (done, all) = (state.count(Stage::Done), state.stages.len());
        observer
            .note(&format!("the plan fits the cluster: {done} of its {} moved so far", counted(all as u64, "slot")));
        self.note_failovers(survey, state, observer);
        self.check_health(survey, state, &arrivals, observer)?;
        self.check_jobs(survey, state)?;
        observer.note("no other migration is open");
        self.check_arrivals(survey, state, &arrivals, observer)?;

        let mut routes: BTreeMap<Route, Vec<u16>> = BTreeMap::new();
        for (step, stage) in self.goal.moves.iter().zip(&state.stages) {
            if matches!(stage, Stage::Waiting | Stage::Open) {
                routes.entry((step.from, step.to)).or_default().push(step.slot);
            }
        }
        let targets: BTreeSet<_> = routes.keys().map(|&(_, to)| to).collect();
        let memory = |to| Ok((to, self.nodes.info(&state.master(&self.goal, survey, to)?.addr, "memory")?));
        let memories: Vec<_> = targets.into_iter().map(memory).collect::<Result<_>>()?;
        // With neither a bandwidth nor a maxmemory, little depends on sizes.
        if self.throttle.burst() == u64::MAX && memories.iter().all(|(_, info)| info.number("maxmemory") == 0) {
            self.sample = 1;
        }
        for (&(from, to), slots) in &routes {
            let (source, target) = (state.master(&self.goal, survey, from)?, state.master(&self.goal, survey, to)?);
            let databases = self.nodes.with(&source.addr, |source| self.weights.weigh(source, slots, self.sample))?;
            self.check_databases(source, target, &databases)?;
            self.check_permissions(source, target)?;
            self.check_payloads(source, target, router)?;
        }
        self.learn_terrain(survey, state)?;
        let peaks = schedule::peak_growth(&self.goal, state, self)?;
        memories.iter().try_for_each(|(to, info)| info.require_room(peaks[*to]))?;
        if !routes.is_empty() {
            let bytes = units::bytes(self.weights.of(routes.values().flatten().copied()).bytes);
            observer.note("each target can read its sources' payloads, and has their databases");
            observer.note(&format!("each target has the memory for its part of about {bytes}"));
        }
        self.description = self.summarise(state, &arrivals);
        Ok(())
    }

    fn note_failovers(&self, survey: &Survey, state: &State, observer: &dyn Observer) {
        for (shard, master) in self.goal.shards.iter().zip(&state.masters) {
            let is_named =
                |id: &&String| [&shard.addr, &shard.lineage[0]].iter().any(|a| survey.ids.get(*a) == Some(id));
            if let Some(id) = master.as_ref().filter(|id| !is_named(id)) {
                observer.note(&format!("{} is now the master in place of {}", survey.addr_of(id), shard.addr));
            }
        }
    }

    /// A dead replica is no reason to leave a migration half done, but it is one not to begin.
    fn check_health(&self, survey: &Survey, state: &State, arrivals: &Arrivals, observer: &dyn Observer) -> Result<()> {
        let is_unbegun = state.count(Stage::Waiting) == state.stages.len()
            && (!state.stages.is_empty() || *arrivals != Arrivals::default());
        for member in survey.absent() {
            let error = survey.silence(&survey.addr_of(&member.id));
            if is_unbegun && !member.is_master && !error.message().contains("LOADING") {
                return Err(ErrorKind::Unsafe.error(format!("{error}; bring this replica back, or CLUSTER FORGET it")));
            }
            observer.warn(&format!("{error}; it owns no slots, so it is passed over"));
        }
        let count = survey.members.len() + arrivals.joining.len();
        let which = if survey.absent().next().is_some() { "the other" } else { "all" };
        observer.note(&format!("{which} {count} nodes are reachable and healthy, and accept our credentials"));
        Ok(())
    }

    /// An atomic migration marks no slot, so it has to be asked about.
    fn check_jobs(&self, survey: &Survey, state: &State) -> Result<()> {
        let targets: BTreeMap<_, _> = self.goal.moves.iter().map(|step| (step.slot, &state.masters[step.to])).collect();
        for seen in survey.masters() {
            let Some(dialect) = self.dialect(seen)? else { continue };
            for job in
                self.nodes.with(&seen.addr, |server| dialect.transfers(server))?.iter().filter(|job| job.is_running())
            {
                if !job.slots.iter().all(|slot| targets.get(&slot).is_some_and(|id| id.as_ref() == Some(&job.target))) {
                    let message = format!(
                        "an atomic migration of {} to {} is running, and is not this plan's; wait for it",
                        name(&job.slots),
                        survey.addr_of(&job.target)
                    );
                    return Err(ErrorKind::Unsafe.error(message).at(&seen.addr));
                }
            }
        }
        Ok(())
    }

    fn check_arrivals(
        &self,
        survey: &Survey,
        state: &State,
        arrivals: &Arrivals,
        observer: &dyn Observer,
    ) -> Result<()> {
        for addr in &arrivals.joining {
            self.require_no_data(addr)?;
            observer.note(&format!("{addr} is empty, and in no other cluster"));
        }
        for (addr, shard) in &arrivals.attaching {
            let master = &state.master(&self.goal, survey, *shard)?.addr;
            self.require_no_data(addr)?;
            self.check_formats(master, addr)?;
            self.nodes
                .info(addr, "memory")?
                .require_room(self.nodes.info(master, "memory")?.number("used_memory_dataset"))?;
            let needs_password = self.nodes.setting(master, "requirepass")?.is_some_and(|value| !value.is_empty());
            if needs_password && self.nodes.setting(addr, "masterauth")?.is_some_and(|value| value.is_empty()) {
                let message = format!("it has no masterauth, so it could not replicate {master}; set that");
                return Err(ErrorKind::Unsafe.error(message).at(addr));
            }
        }
        Ok(())
    }

    /// `MIGRATE` to a database that the target lacks would write the keys to another.
    fn check_databases(&self, source: &Seen, target: &Seen, databases: &BTreeSet<u32>) -> Result<()> {
        let Some(&highest) = databases.last().filter(|&&highest| highest != 0) else { return Ok(()) };
        self.nodes.with(&target.addr, |server| match server.call(cmd("SELECT").arg(highest))? {
            Value::Okay => server.query(cmd("SELECT").arg(0)),
            _ => Err(ErrorKind::Unsafe
                .error(format!(
                    "it lacks database {highest}, in which {} has keys; check its cluster-databases",
                    source.addr
                ))
                .at(&target.addr)),
        })
    }

    /// Finding out half way would leave slots open.
    fn check_permissions(&self, source: &Seen, target: &Seen) -> Result<()> {
        let set_slot = ("CLUSTER SETSLOT", "0 NODE none");
        let at_target = [set_slot, ("RESTORE-ASKING", "key 0 none"), ("SELECT", "0")];
        self.nodes.with(&source.addr, |server| require_allowed(server, &[set_slot, ("MIGRATE", "none 0 key 0 0")]))?;
        self.nodes.with(&target.addr, |server| require_allowed(server, &at_target))
    }

    /// A target can be tried with a real payload only in a slot of its own, and a new one has none.
    fn check_payloads(&self, source: &Seen, target: &Seen, router: &Router) -> Result<()> {
        let is_leaving = |slot| self.goal.moves.iter().any(|step| step.slot == slot);
        let own_slot = target.me.slots.iter().flatten().copied().find(|&slot| target.is_up && !is_leaving(slot));
        let Some(slot) = own_slot else { return self.check_formats(&source.addr, &target.addr) };
        let Some(payload) = self.nodes.with(&source.addr, probe::payload)? else {
            return self.check_formats(&source.addr, &target.addr);
        };
        let tag = router.tag_for_slot(slot)?.delimited;
        self.nodes.with(&target.addr, |server| probe::require_readable(server, &tag, &payload, &source.addr))
    }

    /// Compares the versions of two servers' formats, or of the servers themselves where they will not say.
    fn check_formats(&self, source: &str, target: &str) -> Result<()> {
        let format = |addr| {
            self.nodes.with(addr, |server| match server.call(cmd("FUNCTION").arg("DUMP"))? {
                Value::BulkString(payload) => {
                    Ok(payload.last_chunk::<10>().map(|end| u16::from_le_bytes([end[0], end[1]])))
                }
                _ => Ok(None),
            })
        };
        let version = |addr| {
            let info = self.nodes.info(addr, "server")?;
            Ok::<Vec<u32>, shardroute::Error>(
                info.text("redis_version").split('.').take(2).flat_map(str::parse).collect(),
            )
        };
        let is_readable = match (format(source)?, format(target)?) {
            (Some(written), Some(own)) => reads(own, written),
            _ => version(source)? <= version(target)?,
        };
        if is_readable { Ok(()) } else { Err(probe::unreadable(source, target)) }
    }
}

pub(super) fn reads(own: u16, written: u16) -> bool {
    written <= own
        && (written <= LAST_SHARED_FORMAT || (written >= FIRST_VALKEY_FORMAT) == (own >= FIRST_VALKEY_FORMAT))
}

/// A server checks a command's permissions as it queues it in a transaction, which is then discarded.
fn require_allowed(server: &mut Connection, commands: &[(&str, &str)]) -> Result<()> {
    if server.call(&cmd("MULTI"))? != Value::Okay {
        return Ok(());
    }
    for (name, arguments) in commands {
        let words: Vec<_> = name.split(' ').chain(arguments.split(' ')).collect();
        if let Value::ServerError(error) = server.call(Cmd::new().arg(words))?
            && (error.code() == "NOPERM" || says(&error, "unknown command"))
        {
            return Err(server.refusal(name, &error));
        }
    }
    server.query(&cmd("DISCARD"))
}
