//! Moving slots within a Redis Cluster.
//!
//! [`goal`], [`survey`], [`state`] and [`schedule`] decide what to do, and touch no socket. [`run`] is the loop that
//! does it. Slots move by [`atomic`] migration, or by the engine's [hand-over](super::engine::hand_over).

mod atomic;
mod checks;
mod classic;
mod dead_targets;
mod goal;
mod join;
mod keys;
mod leftovers;
mod nodes;
mod replicas;
mod retire;
mod run;
mod schedule;
mod settings;
mod state;
mod survey;
#[cfg(test)]
mod tests;
mod watch;
mod workers;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
    time::{Duration, Instant},
};

use shardroute::{ErrorKind, Result, plan::Plan, units};
use shardroute_core::{address, text};
use shardroute_report::words::counted;

pub(super) use self::retire::Retiring;
use self::{
    goal::{Goal, ShardId},
    join::Arrivals,
    keys::Weights,
    leftovers::Leftovers,
    nodes::Nodes,
    retire::Departures,
    schedule::{Facts, Method, Route},
    state::{Stage, State},
    survey::{Seen, Survey},
    workers::Tally,
};
use super::{Job, Observer, Options, Report, Verification, lock, throttle::Throttle};
use crate::{Access, transfers::Dialect};

/// How many of a slot's keys are weighed to estimate the rest.
const SAMPLE: usize = 8;
/// Small batches are migrated atomically together, up to this size or what the bandwidth allows in a window.
const LEAST_ATOMIC_BYTES: u64 = 64 << 20;

/// How to move slots.
#[derive(Clone, Debug)]
pub struct ClusterOptions {
    /// Whether to hand slots over even where both ends have atomic migration.
    pub classic: bool,
    /// The most slots that a source hands over at once.
    pub window: usize,
    /// The longest that a source's writes are paused for a hand-over.
    pub max_pause: Duration,
}

impl ClusterOptions {
    /// The default window. `benches/migrate/run . --window N` shows what another does to a client's p99.
    pub const WINDOW: usize = 128;
}

impl Default for ClusterOptions {
    fn default() -> Self {
        Self { classic: false, window: Self::WINDOW, max_pause: Duration::from_secs(3) }
    }
}

/// What a shard's master can do.
#[derive(Clone, Copy, Default)]
struct Capabilities {
    dialect: Option<Dialect>,
    stays_master: bool,
    /// Whether it is Valkey 8 or later, which knows no owner for a slot between giving it up and hearing from the target.
    replicates_slot_marks: bool,
}

pub(super) struct Resharding {
    goal: Goal,
    nodes: Nodes,
    options: ClusterOptions,
    throttle: Throttle,
    weights: Weights,
    sample: usize,
    prepared: Instant,
    /// One for each shard.
    capabilities: Vec<Capabilities>,
    /// By node ID.
    dialects: Mutex<HashMap<String, Option<Dialect>>>,
    /// The routes on which atomic migration did not work, or would lose keys.
    fallen_back: BTreeSet<Route>,
    /// Whether the checks had to pass over masters that saw the cluster as down.
    has_unchecked_routes: bool,
    leftovers: Mutex<Leftovers>,
    changed_settings: Mutex<settings::Changed>,
    tally: Mutex<Tally>,
    description: String,
}

impl Resharding {
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        if options.cluster.window == 0 {
            return Err(ErrorKind::InvalidArgument.error("got a window of 0, expected 1 or more"));
        }
        let goal = Goal::new(plan)?;
        let mut job = Self {
            nodes: Nodes::new(&goal, access, options),
            goal,
            options: options.cluster.clone(),
            throttle: Throttle::new(options.bandwidth),
            weights: Weights::new(),
            // With no bandwidth to keep to, little depends on sizes. A target with a limit has every key weighed.
            sample: if options.bandwidth.is_some() { SAMPLE } else { 1 },
            prepared: Instant::now(),
            capabilities: Vec::new(),
            dialects: Mutex::default(),
            fallen_back: BTreeSet::new(),
            has_unchecked_routes: false,
            leftovers: Mutex::default(),
            changed_settings: Mutex::default(),
            tally: Mutex::default(),
            description: String::new(),
        };
        job.nodes.lock(&job.goal)?;
        job.nodes.wait_for_restarts(&job.goal);
        let (survey, state) = job.nodes.look(&job.goal)?;
        job.check(&survey, &state, observer)?;
        let left: Vec<_> = job.unfinished(&state).map(|step| step.slot).collect();
        *lock(&job.tally) = Tally::new(left.len() as u64, job.weights.of(left));
        Ok(job)
    }

    fn unfinished<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a goal::SlotMove> {
        self.goal.moves.iter().zip(&state.stages).filter(|(_, stage)| **stage != Stage::Done).map(|(step, _)| step)
    }

    fn dialect(&self, seen: &Seen) -> Result<Option<Dialect>> {
        let mut dialects = lock(&self.dialects);
        if !dialects.contains_key(&seen.me.id) {
            dialects.insert(seen.me.id.clone(), self.nodes.with(&seen.addr, Dialect::of)?);
        }
        Ok(dialects[&seen.me.id])
    }

    fn read_capabilities(&mut self, survey: &Survey, state: &State) -> Result<()> {
        let read = |shard| {
            let Ok(seen) = state.master(&self.goal, survey, shard) else { return Ok(Capabilities::default()) };
            let setting = self.nodes.setting(&seen.addr, settings::REPLICA_MIGRATION)?;
            Ok(Capabilities {
                // A job is safe only if its source's pause can be made longer, and that needs CONFIG.
                dialect: self.dialect(seen)?.filter(|_| setting.is_some()),
                stays_master: setting.is_some_and(|value| value == "no"),
                replicates_slot_marks: self.nodes.info(&seen.addr, "server")?.replicates_slot_marks(),
            })
        };
        self.capabilities = (0..self.goal.shards.len()).map(read).collect::<Result<_>>()?;
        Ok(())
    }

    fn summarise(&self, survey: &Survey, state: &State, arrivals: &Arrivals) -> String {
        let mut steps = Vec::new();
        steps.extend((!arrivals.joining.is_empty()).then(|| format!("join {}", text::list(&arrivals.joining, "and"))));
        let replicas = arrivals.attaching.iter().filter(|(addr, shard)| *addr != self.goal.shards[*shard].addr).count();
        steps.extend((replicas > 0).then(|| format!("attach {}", counted(replicas as u64, "replica"))));
        let replaced = arrivals.replacing.iter().map(|&shard| &self.goal.shards[shard]);
        steps.extend(replaced.map(|shard| format!("fail {} over to {}", shard.lineage[0], shard.addr)));
        for (addr, shard) in replicas::misplaced_replicas(&self.goal, survey, state) {
            if !arrivals.attaching.iter().any(|(other, _)| other == addr) {
                steps.push(format!("make {addr} a replica of {}", self.goal.shards[shard].addr));
            }
        }

        let left: Vec<_> = self.unfinished(state).collect();
        let atomic = left.iter().filter(|step| self.method((step.from, step.to)) != Method::HandOver).count();
        let how = match atomic {
            0 => "copying their keys, and pausing each source's writes for a moment to switch",
            all if all == left.len() => "atomic migration",
            _ => "atomic migration where both ends have it",
        };
        let weight = self.weights.of(left.iter().map(|step| step.slot));
        let slots = counted(left.len() as u64, "slot");
        let keys = counted(weight.keys, "key");
        let bytes = units::bytes(weight.bytes);
        steps.extend((!left.is_empty()).then(|| format!("move {slots} ({keys}, about {bytes} in memory) by {how}")));
        let dropped = Departures::find(&self.goal, &self.goal.dropped_replicas, survey).names();
        steps.extend(dropped.map(|replicas| format!("empty {replicas}, and take that out of the cluster")));
        if !steps.is_empty() {
            return format!("This will {}. Clients can carry on meanwhile.", steps.join(", then "));
        }
        "The cluster is already as the plan leaves it.".into()
    }
}

impl Job for Resharding {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        let outcome = self.drive(observer);
        lock(&self.tally).fill(report);
        match &outcome {
            Ok(survey) => report.next = retire::advice(&self.goal, survey),
            Err(_) => report.next = Some(self.wind_up(observer)),
        }
        outcome.map(drop)
    }
}

impl Facts for Resharding {
    fn method(&self, route: Route) -> Method {
        let [source, target] = [route.0, route.1].map(|shard| self.capabilities[shard].dialect);
        let is_usable = source == target && !self.options.classic && !self.fallen_back.contains(&route);
        source.filter(|_| is_usable).map_or(Method::HandOver, Method::Atomic)
    }

    fn stays_master(&self, shard: ShardId) -> bool {
        self.capabilities[shard].stays_master
    }

    fn bytes(&self, slot: u16) -> u64 {
        self.weights.of([slot]).bytes
    }

    fn least_atomic_bytes(&self) -> u64 {
        self.throttle.burst().saturating_mul(workers::WINDOW_BURSTS).min(LEAST_ATOMIC_BYTES)
    }
}

/// The first thing that the plan has left to do, if there is any.
fn find_unfinished(goal: &Goal, survey: &Survey, state: &State) -> Result<Option<String>> {
    let left = state.stages.len() - state.count(Stage::Done);
    if left > 0 {
        return Ok(Some(format!("it has {} left to move", counted(left as u64, "slot"))));
    }
    let mut serving = survey.masters().filter(|seen| !seen.me.slots.is_empty());
    let disagreement = serving.find_map(|seen| state.require_final(goal, seen).err()).map(|error| error.to_string());
    let misplaced = replicas::misplaced_replicas(goal, survey, state).first().copied();
    let dropped = Departures::find(goal, &goal.dropped_replicas, survey).names();
    Ok(disagreement
        .or(Arrivals::find(goal, survey, state)?.first(goal))
        .or(misplaced.map(|(addr, shard)| format!("{addr} is not a replica of {}", goal.shards[shard].addr)))
        .or(dropped.map(|replicas| format!("the cluster still has {replicas}"))))
}

/// Checks that every master has the plan's slots, and then that none has keys outside its own.
pub(super) fn verify_plan(plan: &Plan, access: &Access, observer: &dyn Observer) -> Result<Verification> {
    let goal = Goal::new(plan)?;
    let options = Options::default();
    let (survey, state) = Nodes::new(&goal, access, &options).look(&goal)?;
    let unfinished = find_unfinished(&goal, &survey, &state)?;
    // After a failover the plan's addresses are no longer those of the masters.
    let witness = survey
        .masters()
        .find(|seen| !seen.me.slots.is_empty())
        .ok_or_else(|| ErrorKind::Unsafe.error("no master has any slots"))?;
    let router = witness.view.router(Some(address::host(&witness.addr)))?;
    let found = super::verify_topology(&router, access, &options, observer)?;
    Ok(Verification { unfinished, ..found }.concluded())
}
