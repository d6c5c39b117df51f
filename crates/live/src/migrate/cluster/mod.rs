//! Moving slots within a Redis Cluster.
//!
//! [`goal`], [`survey`], [`state`] and [`schedule`] decide what to do, and touch no socket. The rest does it.

mod atomic;
mod checks;
mod classic;
mod crew;
mod goal;
mod join;
mod keys;
mod nodes;
mod run;
mod schedule;
mod state;
mod survey;
#[cfg(test)]
mod tests;
mod watch;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
    time::Instant,
};

use shardroute::{ErrorKind, Result, cluster::Direction, plan::Plan, text, units};
use shardroute_report::words::counted;

use self::{
    goal::{Goal, ShardId},
    join::Arrivals,
    keys::Weights,
    nodes::{MOMENT, Nodes, patiently},
    schedule::{Method, Route, Terrain},
    state::{Stage, State},
    survey::{Seen, Survey},
};
use super::{Observer, Options, Progress, Report, lock, throttle::Throttle};
use crate::{Access, transfers::Dialect};

/// How many of a slot's keys are weighed to estimate the rest.
const SAMPLE: usize = 8;
/// With no bandwidth to keep to, small batches are migrated atomically together, up to this size.
const LEAST_ATOMIC_BYTES: u64 = 64 << 20;

/// How to move slots.
#[derive(Clone, Debug)]
pub struct ClusterOptions {
    /// Whether to use the classic protocol even where both ends have atomic migration.
    pub classic: bool,
    /// How many slots a source may have open at once, under the classic protocol.
    pub window: usize,
}

impl ClusterOptions {
    /// The default window. `benches/migrate/run . --window N` shows what another does to a client's p99.
    pub const WINDOW: usize = 32;
}

impl Default for ClusterOptions {
    fn default() -> Self {
        Self { classic: false, window: Self::WINDOW }
    }
}

/// What a shard's master can do.
#[derive(Clone, Copy, Default)]
struct Abilities {
    dialect: Option<Dialect>,
    stays_master: bool,
}

pub(super) struct Job {
    goal: Goal,
    nodes: Nodes,
    options: ClusterOptions,
    throttle: Throttle,
    weights: Weights,
    sample: usize,
    prepared: Instant,
    /// One for each shard.
    abilities: Vec<Abilities>,
    /// By node ID.
    dialects: Mutex<HashMap<String, Option<Dialect>>>,
    /// The routes on which atomic migration did not work, or would lose keys.
    fallen_back: BTreeSet<Route>,
    progress: Mutex<Progress>,
    description: String,
}

impl Job {
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        if options.cluster.window == 0 {
            return Err(ErrorKind::InvalidArgument.error("got a window of 0, expected 1 or more"));
        }
        let goal = Goal::new(plan)?;
        let mut job = Self {
            nodes: Nodes::new(&goal, access),
            goal,
            options: options.cluster.clone(),
            throttle: Throttle::new(options.bandwidth),
            weights: Weights::new(),
            sample: SAMPLE,
            prepared: Instant::now(),
            abilities: Vec::new(),
            dialects: Mutex::default(),
            fallen_back: BTreeSet::new(),
            progress: Mutex::default(),
            description: String::new(),
        };
        let (survey, state) = job.look()?;
        job.check(&survey, &state, &plan.routers()?.0, observer)?;
        lock(&job.progress).slots = Some((0, (state.stages.len() - state.count(Stage::Done)) as u64));
        Ok(job)
    }

    pub fn describe(&self) -> String {
        self.description.clone()
    }

    pub fn run(mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        let outcome = self.drive(observer);
        let progress = lock(&self.progress);
        (report.slots, report.keys, report.bytes) =
            (progress.slots.map(|(done, _)| done), progress.keys, progress.bytes);
        outcome
    }

    /// The state of a cluster that is up, and that the plan fits.
    fn look(&self) -> Result<(Survey, State)> {
        patiently(MOMENT, || {
            let survey = match self.nodes.survey(&self.goal) {
                Ok(survey) => survey,
                Err(error) => return Ok(Err(error)),
            };
            let state = State::assess(&self.goal, &survey)?;
            // A target may see it as down only for want of what `Job::name_successors` will tell it.
            let imports = |seen: &Seen| seen.me.open_slots.iter().any(|open| open.direction == Direction::Importing);
            let is_witness = |seen: &&Seen| !seen.me.slots.is_empty() && !imports(seen);
            if let Some(seen) = survey.masters().filter(is_witness).find(|seen| !seen.is_up) {
                return Err(ErrorKind::Unsafe
                    .error("it sees the cluster as down; see `shardroute check`")
                    .at(&seen.addr));
            }
            Ok(Ok((survey, state)))
        })?
    }

    fn dialect(&self, seen: &Seen) -> Result<Option<Dialect>> {
        let mut dialects = lock(&self.dialects);
        if !dialects.contains_key(&seen.me.id) {
            dialects.insert(seen.me.id.clone(), self.nodes.with(&seen.addr, Dialect::of)?);
        }
        Ok(dialects[&seen.me.id])
    }

    fn learn_terrain(&mut self, survey: &Survey, state: &State) -> Result<()> {
        let learn = |shard| {
            let Ok(seen) = state.master(&self.goal, survey, shard) else { return Ok(Abilities::default()) };
            let setting = self.nodes.setting(&seen.addr, "cluster-allow-replica-migration")?;
            Ok(Abilities { dialect: self.dialect(seen)?, stays_master: setting.is_some_and(|value| value == "no") })
        };
        self.abilities = (0..self.goal.shards.len()).map(learn).collect::<Result<_>>()?;
        Ok(())
    }

    fn summarise(&self, state: &State, arrivals: &Arrivals) -> String {
        let mut steps = Vec::new();
        steps.extend((!arrivals.joining.is_empty()).then(|| format!("join {}", text::list(&arrivals.joining, "and"))));
        let replicas = arrivals.attaching.iter().filter(|(addr, shard)| *addr != self.goal.shards[*shard].addr).count();
        steps.extend((replicas > 0).then(|| format!("attach {}", counted(replicas as u64, "replica"))));
        let replaced = arrivals.replacing.iter().map(|&shard| &self.goal.shards[shard]);
        steps.extend(replaced.map(|shard| format!("fail {} over to {}", shard.lineage[0], shard.addr)));

        let left = self.goal.moves.iter().zip(&state.stages).filter(|(_, stage)| **stage != Stage::Done);
        let left: Vec<_> = left.map(|(step, _)| step).collect();
        let atomic = left.iter().filter(|step| self.method((step.from, step.to)) != Method::Classic).count();
        let how = match atomic {
            0 => "the classic protocol",
            all if all == left.len() => "atomic migration",
            _ => "atomic migration where both ends have it",
        };
        let weight = self.weights.of(left.iter().map(|step| step.slot));
        let (slots, keys, bytes) =
            (counted(left.len() as u64, "slot"), counted(weight.keys, "key"), units::bytes(weight.bytes));
        steps.extend((!left.is_empty()).then(|| format!("move {slots} ({keys}, about {bytes}) by {how}")));
        if steps.is_empty() {
            return "The cluster is already as the plan leaves it.".into();
        }
        format!("This will {}. Clients can carry on meanwhile.", steps.join(", then "))
    }
}

impl Terrain for Job {
    fn method(&self, route: Route) -> Method {
        let [source, target] = [route.0, route.1].map(|shard| self.abilities[shard].dialect);
        let is_usable = source == target && !self.options.classic && !self.fallen_back.contains(&route);
        source.filter(|_| is_usable).map_or(Method::Classic, Method::Atomic)
    }

    fn stays_master(&self, shard: ShardId) -> bool {
        self.abilities[shard].stays_master
    }

    fn bytes(&self, slot: u16) -> u64 {
        self.weights.of([slot]).bytes
    }

    fn least_atomic_bytes(&self) -> u64 {
        if self.throttle.burst() == u64::MAX { LEAST_ATOMIC_BYTES } else { 0 }
    }
}
