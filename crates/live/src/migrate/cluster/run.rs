//! The loop: ask the cluster where things stand, do the next round, and ask again.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use shardroute::{Error, ErrorKind, Result, cluster::Direction};

use super::{
    Resharding,
    join::Arrivals,
    schedule::{self, Facts, Method, Round, Route},
    state::{Stage, State, name, slot_set},
    survey::{Seen, Survey},
    watch::Watch,
    workers::Workers,
};
use crate::migrate::{
    Observer, lock,
    server::slots::{count_strays, set_slots},
    waiting::{GOSSIP, MOMENT, interruptibly, patiently, pause},
};
use crate::transfers::Dialect;

/// How many rounds in a row may fail on a cluster that then turns out to be well, as when a connection was dropped.
const RETRIES: usize = 2;
/// Slots are weighed again if their weights are older than this.
const FRESH: Duration = Duration::from_secs(10);
const DEFAULT_NODE_TIMEOUT: Duration = Duration::from_secs(15);

impl Resharding {
    /// Returns the last view of the cluster.
    pub(super) fn drive(&mut self, observer: &dyn Observer) -> Result<Survey> {
        let (survey, state) = self.settle(true, observer)?;
        observer.check_interrupt()?;
        if self.has_unchecked_routes {
            self.nodes.wait_for_restarts(&self.goal);
            self.check(&self.nodes.survey(&self.goal)?, &state, observer)?;
        }
        self.bring_in(&survey, &state, observer)?;
        let (survey, state) = self.settle(false, observer)?;
        self.move_replicas(&survey, &state, false, observer)?;
        self.move_slots(observer)?;
        self.wait_for_agreement(observer)?;

        let (survey, state) = self.nodes.look(&self.goal)?;
        self.finish_leftovers(&survey, &state, observer)?;
        if self.move_replicas(&survey, &state, true, observer)? {
            self.wait_for_agreement(observer)?;
        }
        self.restore_settings(&survey, observer)?;
        self.drop_replicas(observer)?;
        self.dead_target_warnings(&survey, &state).iter().for_each(|warning| observer.warn(warning));
        let masters = survey.masters().count();
        observer.note(&format!("all {masters} masters agree with the plan on every slot's owner, and no slot is open"));
        Ok(survey)
    }

    fn move_slots(&mut self, observer: &dyn Observer) -> Result<()> {
        let (mut survey, mut state) = self.settle(false, observer)?;
        self.read_capabilities(&survey, &state)?;
        self.find_leftovers(&survey, &state)?;
        self.protect_stray_keys(&survey, &state, observer)?;
        self.change_settings(&survey, &state)?;
        let mut watch = Watch::new(&survey, &state);
        let mut failures = 0;

        while let Some(round) = schedule::next(&self.goal, &state, self)? {
            observer.check_interrupt()?;
            let outcome = (self.weigh_again(&round, &survey, &state))
                .and_then(|()| watch.before(&round, self, &survey, &state))
                .and_then(|()| self.purge(&survey, &state, observer))
                .and_then(|()| self.carry_out(&round, &survey, &state, observer));
            match outcome {
                Ok(()) => watch.after(&round, self, &survey, &state, observer),
                Err(_) => self.nodes.renew_lock(),
            }
            let settled = self.settle(outcome.is_err(), observer);
            failures = if outcome.is_ok() { 0 } else { failures + 1 };
            match outcome {
                Err(error) if error.kind() == ErrorKind::Io && failures <= RETRIES => observer.warn(&error.to_string()),
                outcome => outcome?,
            }
            (survey, state) = settled?;
        }
        Ok(())
    }

    /// Puts the settings back if the run has stopped at a safe point, and says what state the cluster is left in.
    pub(super) fn wind_up(&self, observer: &dyn Observer) -> String {
        const RESUME: &str = "Run the same command again to resume.";
        let Ok(survey) = self.nodes.survey(&self.goal) else { return RESUME.into() };
        let mut sentences = Vec::new();
        let marks: Vec<_> = survey.masters().flat_map(|seen| &seen.me.open_slots).collect();
        let migrating =
            slot_set(marks.iter().filter(|open| open.direction == Direction::Migrating).map(|open| open.slot));
        let claimed = survey.masters().fold(slot_set([]), |all, seen| &all | &seen.me.slot_set());
        let unclaimed = &slot_set(self.goal.moves.iter().map(|step| step.slot)) - &claimed;
        if !unclaimed.is_empty() {
            sentences.push(format!("No master that answers serves {}.", name(&unclaimed)));
        }
        if !migrating.is_empty() {
            sentences
                .push(format!("The classic protocol has {} open; never use SETSLOT STABLE on them.", name(&migrating)));
        } else if !marks.is_empty() {
            sentences.push("Some slots are marked as importing; do not use `redis-cli --cluster fix` on them.".into());
        }
        if let Ok(state) = State::assess(&self.goal, &survey) {
            _ = self.purge(&survey, &state, observer);
            sentences.extend(self.dead_target_warnings(&survey, &state));
        }
        if lock(&self.leftovers).has_handed_over() {
            sentences.push("The sources still have hidden copies of keys that have moved.".into());
        }
        // A job that may still be running needs its source's long pause.
        let is_idle =
            survey.absent().all(|member| !member.is_reachable()) && survey.masters().all(|seen| !self.has_job(seen));
        let is_restored = is_idle && unclaimed.is_empty() && self.restore_settings(&survey, observer).is_ok();
        if !is_restored && self.has_changed_settings(&survey) {
            sentences.push("The settings that were changed stay so until the next run.".into());
        }
        sentences.push(RESUME.into());
        sentences.join(" ")
    }

    fn has_job(&self, seen: &Seen) -> bool {
        let jobs = |dialect: Dialect| self.nodes.with(&seen.addr, |server| dialect.transfers(server));
        let jobs = self.dialect(seen).and_then(|dialect| dialect.map(jobs).transpose());
        jobs.map_or(true, |jobs| jobs.into_iter().flatten().any(|job| job.is_running()))
    }

    /// Returns once no slot is half moved. With `jobs`, atomic migrations that may still be running are waited for.
    ///
    /// If a master has stopped answering, this waits for its failover, since the slots of a switch may have no owner.
    fn settle(&mut self, jobs: bool, observer: &dyn Observer) -> Result<(Survey, State)> {
        let started = Instant::now();
        let mut fewest = usize::MAX;
        let mut failover = None;
        let mut long_rounds = 0;
        let mut deadline = started + MOMENT;
        loop {
            let mut survey = self.nodes.survey(&self.goal)?;
            if jobs && self.wait_for_jobs(&survey, observer) {
                survey = self.nodes.survey(&self.goal)?;
            }
            let outcome = match State::assess(&self.goal, &survey) {
                Ok(state) => {
                    lock(&self.tally).set_slots_left(self.unfinished(&state).count() as u64);
                    let Some(round) = schedule::repairs(&self.goal, &state) else { return Ok((survey, state)) };
                    if round.method == Method::Repair {
                        self.require_no_dead_importer(&survey, &state)?;
                    }
                    let began = Instant::now();
                    let outcome = (self.name_successors(&survey, &state))
                        .and_then(|()| self.carry_out(&round, &survey, &state, observer));
                    if outcome.is_err() {
                        self.nodes.renew_lock();
                    }
                    let unfinished = state.count(Stage::Open) + state.count(Stage::Closing);
                    // Slots that turn out to be half moved are no fewer, but take a long round to finish.
                    let was_long = outcome.is_ok() && began.elapsed() > MOMENT;
                    long_rounds += usize::from(was_long);
                    if unfinished < fewest || (was_long && long_rounds <= RETRIES) {
                        fewest = unfinished;
                        deadline = deadline.max(Instant::now() + MOMENT);
                    }
                    outcome
                }
                Err(error) => Err(error),
            };
            if survey.awaits_failover() && !observer.is_interrupted() {
                let limit = *failover.get_or_insert_with(|| {
                    observer.warn("a master has stopped answering; waiting for its failover");
                    Instant::now() + self.node_timeout(&survey) * 3
                });
                deadline = limit.min(Instant::now()) + MOMENT * 4;
            }
            if Instant::now() > deadline {
                outcome?;
                return Err(ErrorKind::Unsafe.error("the nodes do not agree that a slot has moved"));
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
            let told = told?;
            let other = other?;
            self.nodes.with(&told.addr, |told| set_slots(told, &slots, &["NODE", &other.me.id]))?;
        }
        Ok(())
    }

    /// Whether any master could have had one. A master that does not answer is the next survey's concern.
    fn wait_for_jobs(&self, survey: &Survey, observer: &dyn Observer) -> bool {
        let slots = slot_set(self.goal.moves.iter().map(|step| step.slot));
        let able: Vec<_> = survey.masters().filter_map(|seen| Some((seen, self.dialect(seen).ok()??))).collect();
        for (seen, dialect) in &able {
            _ = self.nodes.with(&seen.addr, |server| dialect.wait(server, &slots, (&self.nodes, survey), observer));
        }
        !able.is_empty()
    }

    fn node_timeout(&self, survey: &Survey) -> Duration {
        let setting = survey.masters().find_map(|seen| self.nodes.setting(&seen.addr, "cluster-node-timeout").ok()?);
        setting.and_then(|ms| ms.parse().ok()).map_or(DEFAULT_NODE_TIMEOUT, Duration::from_millis)
    }

    fn weigh_again(&mut self, round: &Round, survey: &Survey, state: &State) -> Result<()> {
        for (&(from, _), slots) in round.routes.iter().filter(|_| self.prepared.elapsed() > FRESH) {
            let source = state.master(&self.goal, survey, from)?;
            self.nodes.with(&source.addr, |source| self.weights.weigh(source, slots, self.sample))?;
        }
        Ok(())
    }

    fn carry_out(&mut self, round: &Round, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        self.wait_until_stable(round, survey, state)?;
        let setbacks = Workers::new(self, survey, observer).carry_out(round, state)?;
        for (route, problem) in &setbacks {
            self.fall_back(*route, problem, observer);
        }
        if setbacks.is_empty() { Ok(()) } else { self.change_settings(survey, state) }
    }

    /// An atomic job first empties its slots on the target. But keys there may be the only copies: they had moved, and
    /// then both marks were lost, to failovers or to `SETSLOT STABLE`. A hand-over keeps them.
    fn protect_stray_keys(&mut self, survey: &Survey, state: &State, observer: &dyn Observer) -> Result<()> {
        let routes = schedule::at(&self.goal, state, Stage::Waiting).map(|step| (step.from, step.to));
        let routes: BTreeSet<_> = routes.filter(|&route| self.method(route) != Method::HandOver).collect();
        for to in routes.iter().map(|&(_, to)| to).collect::<BTreeSet<_>>() {
            let target = &state.master(&self.goal, survey, to)?.addr;
            let problem = match self.nodes.with(target, count_strays) {
                Ok(0) => continue,
                Ok(_) => format!("{target} has keys outside its slots, which an earlier run may have moved"),
                Err(error) => error.to_string(),
            };
            routes.iter().filter(|route| route.1 == to).for_each(|&route| self.fall_back(route, &problem, observer));
        }
        Ok(())
    }

    fn fall_back(&mut self, route: Route, problem: &str, observer: &dyn Observer) {
        let [from, to] = [route.0, route.1].map(|shard| &self.goal.shards[shard].addr);
        observer.warn(&format!(
            "atomic migration from {from} to {to} will not do, so shardroute copies the keys itself: {problem}"
        ));
        self.fallen_back.insert(route);
    }

    fn wait_until_stable(&self, round: &Round, survey: &Survey, state: &State) -> Result<()> {
        let ids = |&(from, to): &(usize, usize)| state.masters[from].as_ref().zip(state.masters[to].as_ref());
        let ends: BTreeSet<_> = round.routes.keys().filter_map(ids).collect();
        // The outer error is one that may pass. An end that has gone will not.
        let is_stable = |survey: &Survey| {
            for (source, target) in &ends {
                let [source, target] =
                    [source, target].map(|id| survey.members.get(*id).filter(|seen| seen.me.is_master));
                let Some((source, target)) = source.zip(target).filter(|_| survey.lost_masters().next().is_none())
                else {
                    return Ok(Err(ErrorKind::Io.error("a master has stopped answering, or has been failed over")));
                };
                // A source that has given slots up, and has heard of no new owner, may see the cluster as down.
                let source = &Seen { is_up: source.is_up || round.method == Method::Close, ..source.clone() };
                survey.require_stable(source, target)?;
            }
            Ok(Ok(()))
        };
        let limit = if round.method == Method::Close { MOMENT } else { GOSSIP };
        is_stable(survey).or_else(|_: Error| patiently(limit, || is_stable(&self.nodes.survey(&self.goal)?)))?
    }

    /// Every master has to agree. Replicas get the same time, since clients ask them for the map too.
    fn wait_for_agreement(&self, observer: &dyn Observer) -> Result<()> {
        let agreement = |with_replicas: bool| {
            let survey = self.nodes.survey(&self.goal)?;
            let state = State::assess(&self.goal, &survey)?;
            if with_replicas {
                self.clear_stale_marks(&survey)?;
            }
            let mut asked = survey.members.values().filter(|seen| with_replicas || seen.me.is_master);
            asked.try_for_each(|seen| state.require_final(&self.goal, seen))?;
            if let Some(problem) = Arrivals::find(&self.goal, &survey, &state)?.first(&self.goal) {
                return Err(ErrorKind::Unsafe.error(problem));
            }
            if with_replicas {
                require_roles_known(&survey)?;
            }
            Ok(())
        };
        interruptibly(GOSSIP, observer, || agreement(true)).or_else(|error| {
            agreement(false).inspect(|()| observer.warn(&format!("not every replica has caught up: {error}")))
        })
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
