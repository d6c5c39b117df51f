//! Carrying one round out, with a thread for each source.

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use shardroute::{ErrorKind, Result, cluster::Direction, slot};

use super::{
    Resharding, classic,
    schedule::{Method, Round, Route},
    state::{State, slot_set},
    survey::{Seen, Survey},
};
use crate::{
    cluster::read_own_view,
    migrate::{
        Observer, Progress, Report,
        engine::{
            Pace, Store, Weight,
            hand_over::{Ends, without},
            portion,
        },
        lock, meter,
        server::{Session, slots::set_slots},
        waiting::patiently,
    },
};

/// A window has fewer slots where they are large, so that little changes while it is copied.
const WINDOW_BYTES: u64 = 32 << 20;
/// Under a bandwidth, a window takes about this many bursts, or half a second.
pub(super) const WINDOW_BURSTS: u64 = 5;
/// How long a source has to hear of a switch from the target, before we tell it.
const ANNOUNCEMENT: Duration = Duration::from_millis(50);

/// What this run has moved.
#[derive(Default)]
pub(super) struct Tally {
    slots: u64,
    moved: Weight,
    /// What has been copied for windows that have not been switched yet.
    in_flight: Weight,
    all_slots: u64,
    estimate: Weight,
}

impl Tally {
    pub fn new(all_slots: u64, estimate: Weight) -> Self {
        Self { all_slots, estimate, ..Self::default() }
    }

    /// Sets the count of slots to what the cluster says, between rounds.
    pub fn set_slots_left(&mut self, left: u64) {
        self.slots = self.all_slots.saturating_sub(left);
        self.in_flight = Weight::default();
    }

    pub fn fill(&self, report: &mut Report) {
        report.slots = Some(self.slots);
        report.keys = self.moved.keys;
        report.bytes = self.moved.bytes;
    }

    fn progress(&self) -> Progress {
        let Weight { keys, bytes } = [self.moved, self.in_flight].into_iter().sum();
        let counts = [(self.slots, self.all_slots), (keys, self.estimate.keys), (bytes, self.estimate.bytes)];
        Progress {
            lag: None,
            activity: "moving",
            share: meter::share(&counts),
            slots: Some((self.slots, self.all_slots)),
            keys,
            bytes,
        }
    }
}

/// What the threads of a round share.
pub(super) struct Workers<'a> {
    pub job: &'a Resharding,
    pub survey: &'a Survey,
    pub observer: &'a dyn Observer,
    /// Whether a thread has failed.
    halted: AtomicBool,
    /// One for each master, by ID.
    turns: BTreeMap<&'a str, Mutex<()>>,
}

impl<'a> Workers<'a> {
    pub fn new(job: &'a Resharding, survey: &'a Survey, observer: &'a dyn Observer) -> Self {
        let turns = survey.masters().map(|seen| (seen.me.id.as_str(), Mutex::new(()))).collect();
        Self { job, survey, observer, halted: false.into(), turns }
    }

    /// Returns the routes on which atomic migration did not work, and why.
    pub fn carry_out(&self, round: &Round, state: &State) -> Result<Vec<(Route, String)>> {
        let end = |shard: usize| state.masters[shard].as_ref().and_then(|id| self.survey.members.get(id));
        let setbacks = Mutex::new(Vec::new());
        let work = |route: Route, slots: &[u16]| match (round.method, end(route.0), end(route.1)) {
            (Method::Close, source, Some(target)) => self.close(source, target, slots),
            (Method::Repair, Some(source), Some(target)) => self.repair(source, target, slots),
            (Method::HandOver, Some(source), Some(target)) => self.hand_over(source, target, slots),
            (Method::Atomic(dialect), Some(source), Some(target)) => {
                let problem = dialect.move_slots(self, source, target, slots)?;
                lock(&setbacks).extend(problem.map(|problem| (route, problem)));
                Ok(())
            }
            _ => Err(ErrorKind::Io.error("a master has left the cluster")),
        };
        let halt = |_: &_| self.halted.store(true, Ordering::Relaxed);
        on_each_source(&round.routes, |route, slots| work(route, slots).inspect_err(halt))?;
        Ok(std::mem::take(&mut lock(&setbacks)))
    }

    fn hand_over(&self, source: &Seen, target: &Seen, mut slots: &[u16]) -> Result<()> {
        let (mut from, mut to) = self.sessions(source, target)?;
        to.replicas = self.job.require_linked_replicas(self.survey, target, self.observer)?;
        let moving = slot_set(slots.iter().copied());
        from.start_tracking(Box::new(move |key| moving.contains(slot(key).get())))?;
        let max_bytes = self.job.throttle.burst().saturating_mul(WINDOW_BURSTS).min(WINDOW_BYTES);
        // Each source sizes its batches to all of the target's headroom.
        let _turn = to.memory()?.max.map(|_| self.turn_at(target));
        while !slots.is_empty() && !self.should_stop() {
            let window = portion(slots, self.job.options.window, max_bytes, |&slot| self.job.weights.of([slot]).bytes);
            slots = &slots[window.len()..];
            to.memory()?.require_room(self.job.weights.of(window.iter().copied()).bytes)?;

            let mut ends = Ends { source: &mut from, target: &mut to };
            // Those that the classic protocol has begun stay marked, and so are repaired after this round.
            let window = without(window, &ends.prepare(window)?);
            if window.is_empty() {
                continue;
            }
            let pace = WindowPace { workers: self, copied: Cell::default() };
            ends.hand_over(&window, &pace)?;
            lock(&self.job.leftovers).add_handed_over(&window);
            self.count_window(window.len(), pace.copied.get());
            tell_source(&mut from, &window, &target.me.id)?;
        }
        Ok(())
    }

    fn repair(&self, source: &Seen, target: &Seen, slots: &[u16]) -> Result<()> {
        let (mut from, mut to) = self.sessions(source, target)?;
        let marks = source.me.open_slots.iter().filter(|open| open.direction == Direction::Migrating);
        let migrating = slot_set(marks.map(|open| open.slot));
        let (mut classic, others): (Vec<_>, Vec<_>) = slots.iter().partition(|&&slot| migrating.contains(slot));
        classic.extend(Ends { source: &mut from, target: &mut to }.roll_back(&others)?);
        classic::finish(self, [source, target], Ends { source: &mut from, target: &mut to }, &classic)
    }

    fn close(&self, source: Option<&Seen>, target: &Seen, slots: &[u16]) -> Result<()> {
        let owned = target.me.slot_set();
        let (taken, unclaimed): (Vec<_>, Vec<_>) = slots.iter().partition(|&&slot| owned.contains(slot));
        let nodes = &self.job.nodes;
        nodes.with(&target.addr, |target| set_slots(target, &taken, &["STABLE"]))?;
        let Some(source) = source else {
            // The source was drained by the classic protocol, and has become a replica.
            nodes.with(&target.addr, |server| set_slots(server, &unclaimed, &["NODE", &target.me.id]))?;
            return nodes.with(&target.addr, |server| server.query(redis::cmd("CLUSTER").arg("BUMPEPOCH")));
        };
        nodes.with(&source.addr, |source| {
            set_slots(source, &taken, &["NODE", &target.me.id])?;
            set_slots(source, &taken, &["STABLE"])
        })?;
        if unclaimed.is_empty() {
            return Ok(());
        }
        let (mut from, mut to) = self.sessions(source, target)?;
        Ends { source: &mut from, target: &mut to }.recover(&unclaimed)
    }

    fn sessions(&self, source: &Seen, target: &Seen) -> Result<(Session, Session)> {
        Ok((self.job.nodes.session(source)?, self.job.nodes.session(target)?.importing()))
    }

    /// Whether to begin nothing more.
    pub fn should_stop(&self) -> bool {
        self.halted.load(Ordering::Relaxed) || self.observer.is_interrupted()
    }

    /// Keeps other sources from a target.
    pub fn turn_at(&self, target: &Seen) -> MutexGuard<'_, ()> {
        lock(&self.turns[target.me.id.as_str()])
    }

    /// Adds to what has moved.
    pub fn count(&self, slots: usize, weight: Weight) {
        let mut tally = lock(&self.job.tally);
        tally.slots = (tally.slots + slots as u64).min(tally.all_slots);
        tally.moved += weight;
        self.observer.progress(&tally.progress());
    }

    fn count_window(&self, slots: usize, copied: Weight) {
        let mut tally = lock(&self.job.tally);
        tally.in_flight.keys -= copied.keys;
        tally.in_flight.bytes -= copied.bytes;
        drop(tally);
        self.count(slots, copied);
    }
}

/// Works on every route, with a thread for each source. A thread stops at its first error.
pub(super) fn on_each_source(
    routes: &BTreeMap<Route, Vec<u16>>,
    work: impl Fn(Route, &[u16]) -> Result<()> + Sync,
) -> Result<()> {
    let routes: Vec<_> = routes.iter().collect();
    let work = |routes: &[(&Route, &Vec<u16>)]| routes.iter().try_for_each(|&(&route, slots)| work(route, slots));
    let errors: Vec<_> = thread::scope(|scope| {
        let sources = routes.chunk_by(|(a, _), (b, _)| a.0 == b.0);
        let threads: Vec<_> = sources.map(|routes| scope.spawn(|| work(routes))).collect();
        threads.into_iter().filter_map(|thread| thread.join().expect("moving slots does not panic").err()).collect()
    });
    // A failed connection is tried again, so it must not hide an error that ends the run.
    errors.into_iter().min_by_key(|error| error.kind() == ErrorKind::Io).map_or(Ok(()), Err)
}

/// A Valkey source has no owner for the slots until it hears of one, and a target that took them by itself is slow to say.
fn tell_source(source: &mut Session, slots: &[u16], target: &str) -> Result<()> {
    if !source.info.replicates_slot_marks() {
        return Ok(());
    }
    let has_heard = patiently(ANNOUNCEMENT, || {
        let unowned = read_own_view(&mut source.connection)?.0.unowned();
        match slots.iter().find(|&&slot| unowned.contains(slot)) {
            Some(slot) => Err(ErrorKind::Io.error(format!("it knows of no owner for slot {slot}"))),
            None => Ok(()),
        }
    });
    has_heard.or_else(|_| source.assign(slots, target))
}

struct WindowPace<'a> {
    workers: &'a Workers<'a>,
    copied: Cell<Weight>,
}

impl Pace for WindowPace<'_> {
    fn burst(&self) -> u64 {
        self.workers.job.throttle.burst()
    }

    fn advance(&self, done: Weight) -> Result<()> {
        let Workers { job, observer, .. } = self.workers;
        self.copied.set([self.copied.get(), done].into_iter().sum());
        let mut tally = lock(&job.tally);
        tally.in_flight += done;
        observer.progress(&tally.progress());
        drop(tally);
        job.throttle.pay(done.bytes, *observer);
        observer.check_interrupt()
    }

    fn charge(&self, bytes: u64) {
        self.workers.job.throttle.charge(bytes);
    }
}
