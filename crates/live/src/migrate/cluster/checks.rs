//! What is checked before anything changes. Nothing here writes to a server.

use std::collections::{BTreeMap, BTreeSet};

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result, cluster::Direction, units};
use shardroute_core::ServerFault;
use shardroute_report::words::{counted, grouped};

use super::{
    Resharding,
    join::Arrivals,
    schedule::{self, Facts, Method, Route},
    state::{Stage, State, name},
    survey::{Seen, Survey},
};
use crate::migrate::{
    Observer,
    engine::Store,
    server::{Intake, Need, RECORD, probe, require_allowed, slots::key_in_slot},
};

const AT_BOTH_ENDS: &[Need] = &[
    ("MULTI", ""),
    ("CLUSTER SETSLOT", "0 STABLE"),
    ("CLUSTER GETKEYSINSLOT", "0 0"),
    ("CLUSTER DELSLOTS", "0"),
    ("CLUSTER ADDSLOTS", "0"),
    ("CLUSTER BUMPEPOCH", ""),
    ("CLIENT LIST", ""),
    ("CLIENT SETNAME", "name"),
    ("ASKING", ""),
    ("SET", "shardroute:copy: 0"),
    ("UNLINK", "shardroute:copy:"),
    ("WAIT", "0 0"),
];
const AT_SOURCE: &[Need] = &[
    ("HELLO", "3"),
    ("CLIENT TRACKING", "ON"),
    ("CLIENT PAUSE", "0 WRITE"),
    ("CLIENT UNPAUSE", ""),
    ("MEMORY USAGE", "key"),
    ("DUMP", "key"),
];
const AT_TARGET: &[Need] = &[("RESTORE-ASKING", "key 0 none"), ("SETNX", "shardroute:copy: 0")];
/// Only a slot that the classic protocol has left open needs this.
const TO_FINISH_CLASSIC: &[Need] = &[("MIGRATE", "none 0 key 0 0")];

/// Valkey numbers its own formats from here, and of Redis's reads only those from before they parted.
const FIRST_VALKEY_FORMAT: u16 = 80;
const LAST_SHARED_FORMAT: u16 = 11;

impl Resharding {
    pub(super) fn check(&mut self, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        let arrivals = Arrivals::find(&self.goal, survey, state)?;
        let done = grouped(state.count(Stage::Done) as u64);
        observer.note(&match state.stages.len() as u64 {
            0 => "the plan fits the cluster, and moves no slot".into(),
            all => format!("the plan fits the cluster: {done} of its {} moved so far", counted(all, "slot")),
        });
        self.note_failovers(survey, state, observer);
        self.check_health(survey, state, &arrivals, observer)?;
        self.check_jobs(survey, state)?;
        self.check_pool_records(survey, state)?;
        observer.note("no other migration is open");
        self.check_arrivals(survey, state, &arrivals, observer)?;
        for addr in &self.goal.dropped_replicas {
            if survey.listed_at(addr).is_some_and(|member| !member.slots.is_empty()) {
                let message =
                    "the plan drops it as a replica, and it now serves slots; plan again from the cluster's URL";
                return Err(ErrorKind::Unsafe.error(message).at(addr));
            }
        }

        let mut routes: BTreeMap<Route, Vec<u16>> = BTreeMap::new();
        for (step, stage) in self.goal.moves.iter().zip(&state.stages) {
            if matches!(stage, Stage::Waiting | Stage::Open) {
                routes.entry((step.from, step.to)).or_default().push(step.slot);
            }
        }
        let targets: BTreeSet<_> = routes.keys().map(|&(_, to)| to).collect();
        self.read_capabilities(survey, state)?;
        self.has_unchecked_routes = false;
        // Slots that nobody serves are mended first, and the run stops after that.
        if state.count(Stage::Closing) == 0 {
            self.require_no_dead_importer(survey, state)?;
        }
        for (&(from, to), slots) in &routes {
            let source = state.master(&self.goal, survey, from)?;
            let target = state.master(&self.goal, survey, to)?;
            for end in [source, target] {
                self.nodes.info(&end.addr, "memory")?.memory(self.nodes.may_evict()).require_working_room()?;
            }
            self.check_permissions(source, target)?;
            // A half-finished switch can bring a master down. It is mended first, and then we check again.
            if !(source.is_up && target.is_up) && state.count(Stage::Closing) > 0 {
                self.has_unchecked_routes = true;
                continue;
            }
            let databases = self.nodes.with(&source.addr, |source| self.weights.weigh(source, slots, self.sample))?;
            self.check_databases(source, target, &databases)?;
            self.check_payloads(source, target)?;
            self.check_keys(source, target, slots, self.method((from, to)))?;
        }
        let peaks = schedule::peak_growth(&self.goal, state, self)?;
        for &to in &targets {
            let target = state.master(&self.goal, survey, to)?;
            self.nodes.require_room(&target.addr, peaks[to])?;
            self.check_replica_links(survey, target)?;
        }
        if !routes.is_empty() && !self.has_unchecked_routes {
            let bytes = units::bytes(self.weights.of(routes.values().flatten().copied()).bytes);
            observer.note("each target can read its sources' payloads, and has their databases");
            if !self.nodes.may_evict() {
                observer.note(&format!("each target has the memory for its part of about {bytes}"));
            }
        }
        for change in self.needed_settings(survey, state)? {
            observer.note(&format!("{change} during the run, and then put back"));
        }
        self.description = self.summarise(survey, state, &arrivals);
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
            if is_unbegun && !member.is_master && error.fault() != Some(ServerFault::Loading) {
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

    /// A pool that has been copied into this cluster could no longer be cleaned up, once the masters had changed.
    fn check_pool_records(&self, survey: &Survey, state: &State) -> Result<()> {
        if state.count(Stage::Waiting) < state.stages.len() {
            return Ok(());
        }
        for seen in survey.masters() {
            let Some(key) = seen.me.slots.first().map(|&[first, _]| key_in_slot(RECORD, first)) else { continue };
            if self.nodes.with(&seen.addr, |server| server.call(cmd("EXISTS").arg(&key)))? == Value::Int(1) {
                let message = format!(
                    "a pool has been copied into this cluster, and that plan is not finished. Run `shardroute cleanup` \
                     on it. If the pool is gone, delete the key {key}, and its like on the other masters"
                );
                return Err(ErrorKind::Unsafe.error(message).at(&seen.addr));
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
            self.nodes.require_room(addr, self.nodes.info(master, "memory")?.number("used_memory_dataset"))?;
            let needs_password = self.nodes.setting(master, "requirepass")?.is_some_and(|value| !value.is_empty());
            if needs_password && self.nodes.setting(addr, "masterauth")?.is_some_and(|value| value.is_empty()) {
                let message = format!("it has no masterauth, so it could not replicate {master}; set that");
                return Err(ErrorKind::Unsafe.error(message).at(addr));
            }
        }
        Ok(())
    }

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

    /// An atomic job needs less than a hand-over does, but one that fails is followed by a hand-over.
    fn check_permissions(&self, source: &Seen, target: &Seen) -> Result<()> {
        let is_migrating = source.me.open_slots.iter().any(|open| open.direction == Direction::Migrating);
        let at_source = [AT_BOTH_ENDS, AT_SOURCE, if is_migrating { TO_FINISH_CLASSIC } else { &[] }].concat();
        self.nodes.with(&source.addr, |server| require_allowed(server, &at_source))?;
        self.nodes.with(&target.addr, |server| require_allowed(server, &[AT_BOTH_ENDS, AT_TARGET].concat()))
    }

    /// Looks at every key, if any could be too large for either end, or of a type that the target lacks.
    fn check_keys(&mut self, source: &Seen, target: &Seen, slots: &[u16], method: Method) -> Result<()> {
        let mut source = self.nodes.session(source)?;
        let mut intake = self.nodes.with(&target.addr, |target| Intake::between(&mut source.connection, target))?;
        let source_memory = source.memory()?;
        let target_memory = self.nodes.session(target)?.memory()?;
        // The servers' own protocol has no limit on a key, and its buffers do not count against maxmemory.
        let is_hand_over = method == Method::HandOver;
        if !is_hand_over {
            intake.lift_size_limit();
        }
        let could_evict = is_hand_over && source_memory.evicts && source_memory.max.is_some();
        if !(could_evict || target_memory.max.is_some() || intake.could_refuse(source_memory.used)) {
            return Ok(());
        }
        self.weights.weigh_every_key(&mut source, slots, |source, keys, sizes| {
            if let Some((&size, key)) = sizes.iter().zip(keys).max().filter(|_| is_hand_over) {
                source_memory.require_readable(key, size)?;
                target_memory.require_writable(key, size)?;
            }
            intake.check(source, keys, sizes)
        })
    }

    /// A target can be tried with a real payload only in a slot of its own, and a new one has none.
    fn check_payloads(&self, source: &Seen, target: &Seen) -> Result<()> {
        let is_leaving = |slot| self.goal.moves.iter().any(|step| step.slot == slot);
        let own_slot = target.me.slots.iter().flatten().copied().find(|&slot| target.is_up && !is_leaving(slot));
        let Some(slot) = own_slot else { return self.check_formats(&source.addr, &target.addr) };
        let Some(payload) = self.nodes.with(&source.addr, probe::payload)? else {
            return self.check_formats(&source.addr, &target.addr);
        };
        let tag = key_in_slot("", slot);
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
