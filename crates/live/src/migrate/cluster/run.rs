//! The loop: ask the cluster where things stand, do the next round, and ask again.

use std::{
    collections::BTreeSet,
    sync::Mutex,
    time::{Duration, Instant},
};

use shardroute::{Error, ErrorKind, Result};

use super::{
    Job,
    classic::set_slots,
    crew::Crew,
    join::Arrivals,
    keys::has_strays,
    nodes::{GOSSIP, MOMENT, interruptibly, patiently, pause},
    schedule::{self, Method, Round, Route, Terrain},
    state::{Stage, State, name, slot_set},
    survey::{Seen, Survey},
    watch::Watch,
};
use crate::migrate::{Observer, lock};

/// How many rounds in a row may fail on a cluster that then turns out to be well, as when a connection was dropped.
const RETRIES: usize = 2;
/// Slots are weighed again if their weights are older than this.
const FRESH: Duration = Duration::from_secs(10);
const DEFAULT_NODE_TIMEOUT: Duration = Duration::from_secs(15);

impl Job {
    pub(super) fn drive(&mut self, observer: &dyn Observer) -> Result<()> {
        let (survey, state) = self.settle(true, observer)?;
        observer.check_interrupt()?;
        self.bring_in(&survey, &state, observer)?;
        let (mut survey, mut state) = self.settle(false, observer)?;
        self.learn_terrain(&survey, &state)?;
        self.spare_strays(&survey, &state, observer)?;
        let (mut watch, mut failures) = (Watch::new(&survey, &state), 0);

        while let Some(round) = schedule::next(&self.goal, &state, self)? {
            observer.check_interrupt()?;
            let outcome = (self.weigh_again(&round, &survey, &state))
                .and_then(|()| watch.before(&round, self, &survey, &state))
                .and_then(|()| self.carry_out(&round, &survey, &state, false, observer));
            if outcome.is_ok() {
                watch.after(&round, self, &survey, &state, observer);
            }
            (survey, state) = self.settle(outcome.is_err(), observer)?;
            failures = if outcome.is_ok() { 0 } else { failures + 1 };
            match outcome {
                Err(error) if error.kind() == ErrorKind::Io && failures <= RETRIES => observer.warn(&error.to_string()),
                outcome => outcome?,
            }
        }
        self.verify(observer)
    }

    /// Returns once no slot is half moved. With `jobs`, atomic migrations that may still be running are waited for.
    ///
    /// On Redis, a promoted replica has lost its master's marks, and answers nil for the keys that have left. So where
    /// slots are open, this waits for a failover, and finishes them as soon as it can.
    fn settle(&mut self, jobs: bool, observer: &dyn Observer) -> Result<(Survey, State)> {
        let (started, mut fewest, mut failover) = (Instant::now(), usize::MAX, None);
        let mut deadline = started + MOMENT;
        loop {
            let mut survey = self.nodes.survey(&self.goal)?;
            if jobs && self.wait_for_jobs(&survey, observer) {
                survey = self.nodes.survey(&self.goal)?;
            }
            let outcome = match State::assess(&self.goal, &survey) {
                Ok(state) => {
                    self.record(&state);
                    let Some(round) = schedule::repairs(&self.goal, &state) else { return Ok((survey, state)) };
                    let outcome = (self.name_successors(&survey, &state))
                        .and_then(|()| self.carry_out(&round, &survey, &state, true, observer));
                    let unfinished = state.count(Stage::Open) + state.count(Stage::Closing);
                    if unfinished < fewest {
                        (fewest, deadline) = (unfinished, deadline.max(Instant::now() + MOMENT));
                    }
                    outcome
                }
                Err(error) => Err(error),
            };
            if survey.awaits_failover() && survey.has_open_slots() && !observer.is_interrupted() {
                let limit = *failover.get_or_insert_with(|| {
                    observer.warn("a master has stopped answering; waiting for its failover, to finish the open slots");
                    Instant::now() + self.node_timeout(&survey) * 3
                });
                deadline = limit.min(Instant::now()) + MOMENT * 4;
            }
            if Instant::now() > deadline {
                return Err(with_open_slots(outcome.err(), &survey));
            }
            pause(started.max(Instant::now() - Duration::from_millis(100)));
        }
    }

    /// A Redis target ignores gossip about the slots that it is importing. After their source has been failed over, it
    /// goes on giving them to the dead master, and so sees the cluster as down, until it is told. Its marks stay.
    /// The same goes for a source that gave slots up to a target as that died.
    fn name_successors(&self, survey: &Survey, state: &State) -> Result<()> {
        for (ends, slots) in schedule::misattributed(&self.goal, survey, state) {
            let [told, other] = [ends.0, ends.1].map(|shard| state.master(&self.goal, survey, shard));
            let (told, other) = (told?, other?);
            self.nodes.with(&told.addr, |told| set_slots(told, &slots, "NODE", &other.me.id))?;
        }
        Ok(())
    }

    /// Whether any master could have had one. A master that does not answer is the next survey's concern.
    fn wait_for_jobs(&self, survey: &Survey, observer: &dyn Observer) -> bool {
        let slots = slot_set(self.goal.moves.iter().map(|step| step.slot));
        let able: Vec<_> = survey.masters().filter_map(|seen| Some((seen, self.dialect(seen).ok()??))).collect();
        for (seen, dialect) in &able {
            _ = self.nodes.with(&seen.addr, |server| dialect.wait(server, &slots, observer));
        }
        !able.is_empty()
    }

    fn node_timeout(&self, survey: &Survey) -> Duration {
        let setting = survey.masters().find_map(|seen| self.nodes.setting(&seen.addr, "cluster-node-timeout").ok()?);
        setting.and_then(|ms| ms.parse().ok()).map_or(DEFAULT_NODE_TIMEOUT, Duration::from_millis)
    }

    /// Sets the count of slots to what the cluster says.
    fn record(&self, state: &State) {
        let left = (state.stages.len() - state.count(Stage::Done)) as u64;
        let mut progress = lock(&self.progress);
        progress.slots = progress.slots.map(|(_, all)| (all.saturating_sub(left), all));
    }

    fn weigh_again(&mut self, round: &Round, survey: &Survey, state: &State) -> Result<()> {
        for (&(from, _), slots) in round.routes.iter().filter(|_| self.prepared.elapsed() > FRESH) {
            let source = state.master(&self.goal, survey, from)?;
            self.nodes.with(&source.addr, |source| self.weights.weigh(source, slots, self.sample))?;
        }
        Ok(())
    }

    fn carry_out(
        &mut self,
        round: &Round,
        survey: &Survey,
        state: &State,
        repair: bool,
        observer: &dyn Observer,
    ) -> Result<()> {
        self.wait_for_calm(round, survey, state)?;
        let crew = Crew {
            nodes: &self.nodes,
            observer,
            throttle: &self.throttle,
            weights: &self.weights,
            window: self.options.window,
            progress: &self.progress,
            halted: false.into(),
            turns: survey.masters().map(|seen| (seen.me.id.as_str(), Mutex::new(()))).collect(),
        };
        for (route, problem) in crew.carry_out(round, survey, state, repair)? {
            self.fall_back(route, &problem, observer);
        }
        Ok(())
    }

    /// An atomic job first empties its slots on the target. But keys there may be the only copies: they had moved, and
    /// then both marks were lost, to failovers or to `SETSLOT STABLE`. The classic protocol keeps them.
    fn spare_strays(&mut self, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        let routes = schedule::at(&self.goal, state, Stage::Waiting).map(|step| (step.from, step.to));
        let routes: BTreeSet<_> = routes.filter(|&route| self.method(route) != Method::Classic).collect();
        for to in routes.iter().map(|&(_, to)| to).collect::<BTreeSet<_>>() {
            let target = &state.master(&self.goal, survey, to)?.addr;
            let problem = match self.nodes.with(target, |target| has_strays(target, &state.owned[to])) {
                Ok(false) => continue,
                Ok(true) => format!("{target} has keys outside its slots, which an earlier run may have moved"),
                Err(error) => error.to_string(),
            };
            routes.iter().filter(|route| route.1 == to).for_each(|&route| self.fall_back(route, &problem, observer));
        }
        Ok(())
    }

    fn fall_back(&mut self, route: Route, problem: &str, observer: &dyn Observer) {
        let [from, to] = [route.0, route.1].map(|shard| &self.goal.shards[shard].addr);
        observer.warn(&format!(
            "atomic migration from {from} to {to} will not do, so the classic protocol is used: {problem}"
        ));
        self.fallen_back.insert(route);
    }

    fn wait_for_calm(&self, round: &Round, survey: &Survey, state: &State) -> Result<()> {
        let ids = |&(from, to): &(usize, usize)| state.masters[from].as_ref().zip(state.masters[to].as_ref());
        let ends: BTreeSet<_> = round.routes.keys().filter_map(ids).collect();
        // The outer error is one that may pass. An end that has gone will not.
        let is_calm = |survey: &Survey| {
            for (source, target) in &ends {
                let [source, target] =
                    [source, target].map(|id| survey.members.get(*id).filter(|seen| seen.me.is_master));
                let Some((source, target)) = source.zip(target).filter(|_| survey.lost_masters().next().is_none())
                else {
                    return Ok(Err(ErrorKind::Io.error("a master has stopped answering, or has been failed over")));
                };
                survey.require_calm(source, target)?;
            }
            Ok(Ok(()))
        };
        let limit = if round.method == Method::Close { MOMENT } else { GOSSIP };
        is_calm(survey).or_else(|_: Error| patiently(limit, || is_calm(&self.nodes.survey(&self.goal)?)))?
    }

    /// Every master has to agree. Replicas get the same time, since clients ask them for the map too.
    fn verify(&self, observer: &dyn Observer) -> Result<()> {
        let agreement = |with_replicas: bool| {
            let survey = self.nodes.survey(&self.goal)?;
            let state = State::assess(&self.goal, &survey)?;
            let mut asked = survey.members.values().filter(|seen| with_replicas || seen.me.is_master);
            asked.try_for_each(|seen| state.require_final(&self.goal, seen))?;
            if Arrivals::find(&self.goal, &survey, &state)? != Arrivals::default() {
                return Err(ErrorKind::Unsafe.error("a server that the plan brings in has lost its place"));
            }
            if with_replicas {
                require_roles_known(&survey)?;
            }
            Ok(survey.masters().count())
        };
        let masters = interruptibly(GOSSIP, observer, || agreement(true)).or_else(|error| {
            agreement(false).inspect(|_| observer.warn(&format!("not every replica has caught up: {error}")))
        })?;
        observer.note(&format!("all {masters} masters agree with the plan on every slot's owner, and no slot is open"));
        Ok(())
    }
}

/// Until gossip has gone round, a new replica looks like an empty master, and the next plan would give it slots.
fn require_roles_known(survey: &Survey) -> Result<()> {
    for asked in survey.members.values() {
        let is_mistaken =
            |other: &&Seen| asked.view.member(&other.me.id).is_some_and(|line| line.is_master != other.me.is_master);
        if let Some(other) = survey.members.values().find(is_mistaken) {
            return Err(ErrorKind::Unsafe
                .error(format!("it has not heard of the new role of {}", other.addr))
                .at(&asked.addr));
        }
    }
    Ok(())
}

fn with_open_slots(error: Option<Error>, survey: &Survey) -> Error {
    let error = error.unwrap_or_else(|| ErrorKind::Unsafe.error("the nodes do not agree that a slot has moved"));
    let open = slot_set(survey.masters().flat_map(|seen| &seen.me.open_slots).map(|open| open.slot));
    if open.is_empty() {
        return error;
    }
    error.kind().error(format!("{error}; this leaves {} open (resume soon, and never use SETSLOT STABLE)", name(&open)))
}
