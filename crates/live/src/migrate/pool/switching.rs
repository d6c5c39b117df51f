//! One attempt at a live migration's switch, against the clock, and the watch that follows it.

use std::{
    thread,
    time::{Duration, Instant},
};

use shardroute::{Error, ErrorKind, Result, units};
use shardroute_core::text::quote_bytes;

use super::PoolOptions;
use crate::migrate::{
    Clients, Observer, Report,
    engine::{
        Pace, Weight,
        pool::{Follower, Pool, Writes},
    },
    server::Session,
};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long to look for which side clients are on, after a switch has failed.
const WATCH_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// A watch ends early once it has found as many keys as a report lists.
const ENOUGH_STRAGGLERS: u64 = 10_000;

/// Moves the clients to the new topology, for a live migration.
pub trait Switch: Send + Sync {
    /// When and how it will do so, in a sentence.
    fn describe(&self) -> String;

    /// Whether to hold writes and switch now. It is asked several times a second while the lag is small.
    fn is_wanted(&self, observer: &dyn Observer) -> bool;

    /// Switches the clients while writes are held. It must return within the limit, with an error unless all switched.
    fn run(&self, limit: Duration, observer: &dyn Observer) -> Result<()>;

    /// Whether someone is there to put a failure right, so that following should go on.
    fn can_try_again(&self) -> bool;
}

pub(super) enum Attempt {
    Switched,
    /// A server was flushed, so the switch was not begun.
    Flushed,
    /// Writes have been released, and no client was seen on the new topology.
    Failed(Error),
}

pub(super) struct Switching<'a> {
    pub pool: &'a mut Pool<Session>,
    pub follower: &'a mut Follower,
    pub options: &'a PoolOptions,
    pub report: &'a mut Report,
    pub observer: &'a dyn Observer,
}

impl Switching<'_> {
    pub fn attempt(mut self, switch: &dyn Switch) -> Result<Attempt> {
        let largest = self.follower.largest_waiting().map(|(size, key)| (size, key.clone()));
        let started = Instant::now();
        let drained = self.hold_and_drain(started);
        let drain_time = started.elapsed();
        let switched = match drained {
            Ok(true) => {
                self.report.clients = Some(Clients::Unknown);
                Some(switch.run(self.options.max_pause.saturating_sub(drain_time), self.observer))
            }
            _ => None,
        };
        let switch_time = started.elapsed() - drain_time;
        let released = self.pool.release_writes(matches!(switched, Some(Ok(()))));
        self.note_hold(started.elapsed(), switched.is_some().then_some(switch_time));

        match (drained, switched) {
            (_, Some(Ok(()))) => {
                self.report.clients = Some(Clients::Switched);
                let unreleased = |error: Error| {
                    ErrorKind::Io.error(format!("{error}, so the writes that it held may have run on the old copies"))
                };
                released.map_err(unreleased)?;
                let confirmed = self.pool.confirm_switch();
                self.watch_for_stragglers().and(confirmed).map(|()| Attempt::Switched)
            }
            (_, Some(Err(error))) => self.find_side_after(error),
            (Err(error), None) if error.kind() == ErrorKind::Limit && drain_time >= self.drain_limit() => {
                released?;
                let cause = largest
                    .map(|(size, key)| format!(", of which {} alone has {}", quote_bytes(&key), units::bytes(size)));
                let message = format!("{}{}; raise --max-pause", error.message(), cause.unwrap_or_default());
                Ok(Attempt::Failed(ErrorKind::Limit.error(message)))
            }
            (drained, None) => drained.and(released).map(|()| Attempt::Flushed),
        }
    }

    /// The other half is kept for the switch, since one that is cut short leaves clients on either side.
    fn drain_limit(&self) -> Duration {
        self.options.max_pause / 2
    }

    fn hold_and_drain(&mut self, started: Instant) -> Result<bool> {
        self.pool.hold_writes(self.options.max_pause)?;
        let deadline = Deadline { started, limit: self.drain_limit(), observer: self.observer };
        self.pool.drain(self.follower, &deadline)
    }

    fn note_hold(&mut self, held: Duration, switch_time: Option<Duration>) {
        self.report.held_seconds = Some(held.as_secs_f64());
        self.report.switch_seconds = switch_time.map(|time| time.as_secs_f64());
        let of_which = switch_time.map(|time| format!(", of which the switch took {} ms", time.as_millis()));
        self.observer.note(&format!("writes were held for {} ms{}", held.as_millis(), of_which.unwrap_or_default()));
    }

    fn watch_for_stragglers(&mut self) -> Result<()> {
        let mut writes = Writes::default();
        let watched = self.watch(self.options.watch, &mut writes);
        for &id in &writes.old_servers {
            let [before, after] = [&self.pool.before, &self.pool.after];
            let has_moved = |key: &[u8]| before.owner(key) == Some(id) && after.owner(key) != Some(id);
            // A server may refuse MONITOR, and the keys are reported all the same.
            self.report.old_clients.extend(self.pool.servers[id].find_clients(has_moved).unwrap_or_default());
        }
        self.report.stragglers = writes.by_old_topology;
        watched?;
        if self.report.stragglers.count == 0 {
            let time = units::duration(self.options.watch.as_secs_f64());
            self.observer.note(&format!("in the {time} after the switch, no client was seen to write to an old copy"));
        }
        Ok(())
    }

    /// A switch that has failed may have moved none, some or all of the clients.
    fn find_side_after(&mut self, failure: Error) -> Result<Attempt> {
        let mut writes = Writes::default();
        let watched = self.watch(WATCH_AFTER_FAILURE, &mut writes);
        let seen = match (writes.by_old_topology.count > 0, writes.by_new_topology) {
            (true, true) => "clients have written by both topologies, so each side lacks some writes",
            (false, true) => "clients have written by the new topology, and none was seen to use the old",
            _ if watched.is_err() => "the servers could not be watched",
            (true, false) => "clients have written by the old topology, and none was seen to use the new",
            (false, false) => "no client was seen to write to a moving key by either topology",
        };
        let error = ErrorKind::Unsafe.error(format!("{failure}. Since it began, {seen}"));
        if writes.by_new_topology || watched.is_err() {
            return Err(error);
        }
        self.pool.follow_again(self.follower, writes);
        Ok(Attempt::Failed(error))
    }

    fn watch(&mut self, time: Duration, writes: &mut Writes) -> Result<()> {
        let started = Instant::now();
        loop {
            self.pool.look_for_writes(writes)?;
            if started.elapsed() >= time || writes.by_old_topology.count >= ENOUGH_STRAGGLERS {
                return self.pool.conclude_watch(self.follower, writes);
            }
            self.observer.check_interrupt()?;
            thread::sleep(LOOK_EVERY);
        }
    }
}

/// The pace of a drain, which no bandwidth limits, since clients are waiting.
struct Deadline<'a> {
    started: Instant,
    limit: Duration,
    observer: &'a dyn Observer,
}

impl Pace for Deadline<'_> {
    fn burst(&self) -> u64 {
        u64::MAX
    }

    fn advance(&self, _: Weight) -> Result<()> {
        if self.started.elapsed() >= self.limit {
            let limit = self.limit.as_millis();
            return Err(ErrorKind::Limit.error(format!("{limit} ms was not enough to copy the last changes")));
        }
        self.observer.check_interrupt()
    }

    fn charge(&self, _: u64) {}
}
