//! Carrying one round out, with a thread for each source.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use shardroute::{ErrorKind, Result};

use super::{
    classic::{self, Link},
    keys::{Weight, Weights},
    nodes::Nodes,
    schedule::{Method, Round, Route},
    state::State,
    survey::{Seen, Survey},
};
use crate::migrate::{Observer, Progress, lock, throttle::Throttle};

/// What the threads of a round share.
pub(super) struct Crew<'a> {
    pub nodes: &'a Nodes,
    pub observer: &'a dyn Observer,
    pub throttle: &'a Throttle,
    pub weights: &'a Weights,
    pub window: usize,
    pub progress: &'a Mutex<Progress>,
    /// Whether a thread has failed.
    pub halted: AtomicBool,
    /// One for each master, by ID.
    pub turns: BTreeMap<&'a str, Mutex<()>>,
}

impl Crew<'_> {
    /// Gives the routes on which atomic migration did not work, and why. A `repair` is not left for Ctrl-C.
    pub fn carry_out(
        &self,
        round: &Round,
        survey: &Survey,
        state: &State,
        repair: bool,
    ) -> Result<Vec<(Route, String)>> {
        let end = |shard: usize| state.masters[shard].as_ref().and_then(|id| survey.members.get(id));
        let setbacks = Mutex::new(Vec::new());
        let work = |&(&route, slots): &(&Route, &Vec<u16>)| match (round.method, end(route.0), end(route.1)) {
            (Method::Close, source, Some(target)) => classic::close(self.nodes, source, target, slots),
            (Method::Classic, Some(source), Some(target)) => Link::new(self, source, target)?.move_slots(slots, repair),
            (Method::Atomic(dialect), Some(source), Some(target)) => {
                let problem = dialect.move_slots(self, source, target, slots)?;
                lock(&setbacks).extend(problem.map(|problem| (route, problem)));
                Ok(())
            }
            _ => Err(ErrorKind::Io.error("a master has left the cluster")),
        };
        let routes: Vec<_> = round.routes.iter().collect();
        thread::scope(|scope| {
            let halt = |_: &_| self.halted.store(true, Ordering::Relaxed);
            let sources = routes.chunk_by(|(a, _), (b, _)| a.0 == b.0);
            let threads: Vec<_> =
                sources.map(|routes| scope.spawn(move || routes.iter().try_for_each(work).inspect_err(halt))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("moving slots does not panic"))
        })?;
        Ok(std::mem::take(&mut lock(&setbacks)))
    }

    /// Whether to begin nothing more.
    pub fn should_stop(&self) -> bool {
        self.halted.load(Ordering::Relaxed) || self.observer.is_interrupted()
    }

    /// Keeps other sources from a target.
    pub fn turn_at(&self, target: &Seen) -> MutexGuard<'_, ()> {
        lock(&self.turns[target.me.id.as_str()])
    }

    pub fn require_room(&self, target: &Seen, slots: &[u16]) -> Result<()> {
        self.nodes.info(&target.addr, "memory")?.require_room(self.weights.of(slots.iter().copied()).bytes)
    }

    /// Adds to what has moved.
    pub fn count(&self, slots: usize, weight: Weight) {
        let mut progress = lock(self.progress);
        let (done, all) = progress.slots.unwrap_or_default();
        let done = (done + slots as u64).min(all);
        *progress = Progress {
            share: done as f64 / all.max(1) as f64,
            slots: Some((done, all)),
            keys: progress.keys + weight.keys,
            bytes: progress.bytes + weight.bytes,
        };
        self.observer.progress(&progress);
    }
}
