//! `migrate --live`: copying and following while clients write, until it is time to switch them.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use shardroute::{Error, ErrorKind, Result, Router, plan::Plan, units};
use shardroute_core::text::quote_bytes;
use shardroute_report::words::counted;

use super::{
    checks,
    servers::{self, Purpose},
    switching::{Attempt, Switch, Switching},
};
use crate::{
    Access,
    migrate::{
        Clients, Job, Lag, Observer, Options, Progress, Report,
        engine::{
            Weight,
            pool::{Census, Commands, Follower, LargeKeys, Pool, cannot_catch_up},
        },
        meter::Meter,
        server::Session,
        waiting::interruptibly,
    },
};

/// A pass that takes no longer than this is a small enough lag to hold writes for.
const QUICK_PASS: Duration = Duration::from_millis(20);
/// If passes have stopped getting shorter, one that takes this long will do.
const SLOW_PASS: Duration = Duration::from_secs(1);
/// Passes have stopped getting shorter after this many in a row that are no shorter than the best by a tenth.
const STALLED_PASSES: usize = 3;
/// The rest between passes, while nobody has asked for the switch.
const REST: Duration = Duration::from_millis(100);
/// How long a server may be out of reach, and how often.
const RECONNECT_TIME: Duration = Duration::from_secs(10);
const MAX_RECONNECTIONS: usize = 10;
const NOT_SWITCHED: &str = "This run switched no client, and deleted nothing from the old servers.";

pub(in crate::migrate) struct Live {
    routers: [Router; 2],
    access: Access,
    options: Options,
    switch: Arc<dyn Switch>,
    pool: Pool<Session>,
    census: Census,
}

impl Live {
    pub fn prepare(
        plan: &Plan,
        access: &Access,
        options: &Options,
        switch: Arc<dyn Switch>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let routers: [Router; 2] = plan.routers()?.into();
        let mut pool = servers::connect(routers.clone(), access, options, Purpose::Follow, observer)?;
        let census = check(&mut pool, options, observer)?;
        Ok(Self { routers, access: access.clone(), options: options.clone(), switch, pool, census })
    }

    /// What happened while we could not see is unknown, so this starts again as a new run would.
    fn reconnect(&mut self, observer: &dyn Observer) -> Result<()> {
        self.pool.servers.clear();
        // The user agreed to lose the changes that were there at the start, and no others.
        self.options.pool.discard_changes = false;
        let quiet = Quiet(observer);
        let connect = || servers::connect(self.routers.clone(), &self.access, &self.options, Purpose::Follow, &quiet);
        self.pool = interruptibly(RECONNECT_TIME, observer, connect)?;
        self.census = check(&mut self.pool, &self.options, &quiet)?;
        Ok(())
    }

    fn follow_and_switch(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        // Until now, the old copies' changes were of no use, and could have piled up for as long as the checks took.
        self.pool.require_no_new_clients()?;
        servers::track(&mut self.pool, [true, true])?;
        let mut follower = self.pool.start_following(&self.census, self.options.allow_eviction)?;
        let outcome = self.follow(&mut follower, report, observer);
        if outcome.is_err() {
            // A server that cannot be reached keeps the record that it has.
            _ = self.pool.stop_following(&follower);
        }
        report.keys += follower.written.keys;
        report.bytes += follower.written.bytes;
        report.deleted += follower.deleted;
        outcome
    }

    fn follow(&mut self, follower: &mut Follower, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        let mut is_first_copy = true;
        loop {
            if follower.needs_full_copy() {
                if !std::mem::take(&mut is_first_copy) {
                    observer
                        .warn("a server has been flushed, or its databases swapped, so both sides are compared again");
                }
                let copying =
                    Meter::new("copying", self.census.moving(), observer).with_bandwidth(self.options.bandwidth);
                self.pool.copy_everything(follower, &copying)?;
            }
            if !self.wait_for_switch(follower, observer)? {
                continue;
            }
            let switching = Switching { pool: &mut self.pool, follower, options: &self.options.pool, report, observer };
            match switching.attempt(&*self.switch)? {
                Attempt::Switched => return Ok(()),
                Attempt::Flushed => {}
                Attempt::Failed(error) if self.switch.can_try_again() => {
                    observer.warn(&format!("{error}; following goes on"))
                }
                Attempt::Failed(error) => return Err(error),
            }
        }
    }

    /// Follows until the switch is wanted and the lag is small. Returns `false` if a full copy is needed first.
    fn wait_for_switch(&mut self, follower: &mut Follower, observer: &dyn Observer) -> Result<bool> {
        let pace = Meter::silent(observer).with_bandwidth(self.options.bandwidth);
        let Some(lag) = self.catch_up(follower, &pace, observer)? else { return Ok(false) };
        observer.note(&format!("caught up: {lag}"));
        if let Some((size, key)) = follower.largest_waiting() {
            observer.note(&format!(
                "large keys that change are copied again only for the switch. The largest is {} ({}), and if it goes \
                 on changing, writes are held while it is copied",
                quote_bytes(key),
                units::bytes(size)
            ));
        }
        while !self.switch.is_wanted(observer) {
            thread::sleep(REST);
            if self.catch_up(follower, &pace, observer)?.is_none() {
                return Ok(false);
            }
        }
        checks::require_cluster_as_planned(&mut self.pool, &Quiet(observer))?;
        self.pool.prepare_switch(follower, &pace)?;
        Ok(self.catch_up(follower, &pace, observer)?.is_some())
    }

    /// Makes passes until the lag is small. Returns `None` if a full copy is needed.
    fn catch_up(&mut self, follower: &mut Follower, pace: &Meter, observer: &dyn Observer) -> Result<Option<Lag>> {
        let mut best = Duration::MAX;
        let mut stalled = 0;
        loop {
            observer.check_interrupt()?;
            self.pool.look_for_changes(follower)?;
            let keys = follower.lag();
            let started = Instant::now();
            self.pool.catch_up(follower, LargeKeys::Wait, pace)?;
            if follower.needs_full_copy() {
                return Ok(None);
            }
            let time = started.elapsed();
            let lag = Lag { keys, time };
            observer.progress(&Progress { activity: "following", lag: Some(lag), ..Progress::default() });
            stalled = if time < best - best / 10 { 0 } else { stalled + 1 };
            best = best.min(time);
            match stalled >= STALLED_PASSES {
                _ if time <= QUICK_PASS => return Ok(Some(lag)),
                true if time <= SLOW_PASS => return Ok(Some(lag)),
                true => return Err(cannot_catch_up(follower.lag().max(keys))),
                false => {}
            }
        }
    }
}

fn check(pool: &mut Pool<Session>, options: &Options, observer: &dyn Observer) -> Result<Census> {
    let tracked_since = Instant::now();
    let census = checks::check_copy(pool, options, None, observer)?;
    let checking = Meter::new("checking", census.copied(), observer);
    pool.require_followable(&census, options.pool.discard_changes, &checking)?;
    checks::wait_for_writers(tracked_since);
    pool.require_no_new_clients()?;
    observer.note("no client wrote by the new topology during these checks");
    Ok(census)
}

impl Job for Live {
    fn describe(&self) -> String {
        let Weight { keys, bytes } = self.census.moving();
        format!(
            "This copies {} ({} in memory) while clients write, and follows their changes. {} Writes are held for at \
             most {}.",
            counted(keys, "key"),
            units::bytes(bytes),
            self.switch.describe(),
            units::duration(self.options.pool.max_pause.as_secs_f64()),
        )
    }

    fn keep_alive(&mut self) {
        // The run itself will find a connection that has failed.
        _ = self.pool.keep_alive();
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        report.strays = self.census.strays.clone();
        report.clients = Some(Clients::NotSwitched);
        let commands = self.pool.commands();
        let mut outcome = self.follow_and_switch(report, observer);
        for _ in 0..MAX_RECONNECTIONS {
            let is_resumable = |error: &&Error| error.fault().is_some() && report.clients == Some(Clients::NotSwitched);
            let Some(error) = outcome.as_ref().err().filter(is_resumable) else { break };
            observer.warn(&format!("{error}; connecting again, to compare both sides"));
            if let Err(error) = self.reconnect(observer) {
                outcome = Err(error);
                break;
            }
            outcome = self.follow_and_switch(report, observer);
        }
        // A refusal says itself what would work.
        let is_refusal =
            outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsafe) && !observer.is_interrupted();
        report.next = Some(match report.clients {
            Some(Clients::NotSwitched) if is_refusal => NOT_SWITCHED.into(),
            _ => next_step(report, outcome.is_ok(), commands),
        });
        outcome?;
        match report.stragglers.example() {
            Some(example) => Err(ErrorKind::Unsafe.error(format!(
                "since the switch, clients have written {} by the topology that they were to leave, such as {example}",
                counted(report.stragglers.count, "key")
            ))),
            None => Ok(()),
        }
    }
}

fn next_step(report: &Report, is_finished: bool, Commands { migrate, cleanup, reverse }: Commands) -> String {
    match report.clients {
        Some(Clients::Switched) if report.stragglers.count > 0 => format!(
            "Those writes are only on the old servers. If no client has really switched, mend the switch and run \
             `{migrate} --live` again, which copies them; it refuses if any has written to the new servers. Otherwise \
             stop the late clients, copy what you need by hand, and run `{cleanup} --discard-changes`."
        ),
        Some(Clients::Switched) if is_finished => {
            format!("`{cleanup}` deletes the old copies, and `{reverse} --live` reverses the switch.")
        }
        Some(Clients::Switched) => format!(
            "The switch succeeded, but the watch that follows it was cut short. `{cleanup}` checks that no client has \
             written to the old copies."
        ),
        Some(Clients::Unknown) => format!(
            "Nothing was deleted from the old servers, and they take writes again. Clients may be on either topology. If \
             none has switched, run `{migrate} --live` again; it refuses if any has written to the new servers. If all \
             have, run `{cleanup}`; it refuses if any has written to the old."
        ),
        _ => format!("{NOT_SWITCHED} Run the same command again to resume."),
    }
}

/// For checks that have been reported once already.
struct Quiet<'a>(&'a dyn Observer);

impl Observer for Quiet<'_> {
    fn note(&self, _: &str) {}

    fn warn(&self, _: &str) {}

    fn progress(&self, progress: &Progress) {
        self.0.progress(progress);
    }

    fn is_interrupted(&self) -> bool {
        self.0.is_interrupted()
    }
}
