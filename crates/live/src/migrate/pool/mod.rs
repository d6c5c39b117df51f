//! Moving the keys of a client-sharded pool, to another pool or into a Redis Cluster.

mod checks;
mod compare;
mod decide;
mod servers;
mod transfer;
mod writers;

use std::{
    collections::BTreeMap,
    ops::Range,
    thread,
    time::{Duration, Instant},
};

use checks::Estimate;
use decide::{Need, ServerId};
pub use decide::{OnConflict, PoolMode};
use servers::{Server, Side};
use shardroute::{ErrorKind, Result, Router, units};
use shardroute_report::words::counted;
use writers::Writers;

use super::{
    KeyList, Observer, Options, Progress, Report,
    info::Info,
    throttle::{Throttle, portion},
};
use crate::Access;

/// `WATCH` takes time that grows with the square of this.
const BATCH_KEYS: usize = 256;
const BATCH_BYTES: u64 = 4 << 20;
/// How long the servers must go without a write before anything moves.
const QUIET: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// With no writer, the second pass finds nothing. Only one that is still on the old topology keeps them coming.
const MOST_PASSES: usize = 20;

/// How to move a pool's keys.
#[derive(Clone, Default)]
pub struct PoolOptions {
    /// What the clients are doing meanwhile.
    pub mode: PoolMode,
    /// Which value stays, of a key that differs between its servers. With none, both do.
    pub on_conflict: Option<OnConflict>,
    /// The pool's database, where its topology does not say.
    pub database: Option<u32>,
    /// For the servers that only the new topology has, if they need other credentials, or another database.
    pub target_access: Option<Access>,
}

impl PoolOptions {
    /// Ignoring `--copy` would delete what the user meant to keep.
    pub(super) fn refuse_for_cluster(&self) -> Result<()> {
        if self.mode == PoolMode::Move
            && self.on_conflict.is_none()
            && self.database.is_none()
            && self.target_access.is_none()
        {
            return Ok(());
        }
        let message =
            "this plan moves slots within a cluster; --cache, --copy, --on-conflict, --db and --target are for pools";
        Err(ErrorKind::InvalidArgument.error(message))
    }
}

pub(super) struct Job {
    servers: Vec<Server>,
    before: Side,
    after: Side,
    options: PoolOptions,
    throttle: Throttle,
    estimate: Estimate,
    /// `None` where clients are expected to write.
    writers: Option<Writers>,
    last_look: Instant,
}

impl Job {
    pub fn prepare(
        before: Router,
        after: Router,
        access: &Access,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (mut servers, [before, after]) = servers::connect([before, after], access, &options.pool, observer)?;
        let writers = (options.pool.mode != PoolMode::Cache).then(|| Writers::watch(&mut servers)).transpose()?;
        let (throttle, options) = (Throttle::new(options.bandwidth), options.pool.clone());
        let mut job = Self {
            servers,
            before,
            after,
            options,
            throttle,
            estimate: Estimate::default(),
            writers,
            last_look: Instant::now(),
        };
        job.check(observer)?;
        if job.writers.is_some() {
            thread::sleep(QUIET.saturating_sub(job.last_look.elapsed()));
            job.look_for_writers()?;
            observer.note("no client is writing");
        }
        Ok(job)
    }

    pub fn describe(&self) -> String {
        const WRITES_STOPPED: &str = "Nothing redirects these clients: keep writes stopped until it has finished, and \
                                      then switch them to the new topology.";
        let about = format!("about {} ({})", counted(self.estimate.keys, "key"), units::bytes(self.estimate.bytes));
        match self.options.mode {
            PoolMode::Move => format!("This moves {about}. {WRITES_STOPPED}"),
            PoolMode::Copy => format!("This copies {about}, and deletes none. {WRITES_STOPPED}"),
            PoolMode::Cache => format!(
                "This moves {about} behind clients that have switched. A key misses until it has moved, and one that \
                 they have deleted can come back."
            ),
        }
    }

    pub fn run(mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        for _ in 0..MOST_PASSES {
            self.look_for_writers()?;
            [report.conflicts, report.strays, report.unowned] = <[KeyList; 3]>::default();
            let mut changed = false;
            for source in self.sources() {
                changed |= self.drain(source, report, observer)?;
                Info::read(&mut self.servers[source].connection, "memory")?
                    .fragmentation()
                    .inspect(|warning| observer.warn(warning));
            }
            if !changed {
                self.look_for_writers()?;
                return unfinished_business(report);
            }
        }
        Err(ErrorKind::Unsafe
            .error("keys keep appearing on their old servers; a client may still have the old topology"))
    }

    fn sources(&self) -> Range<ServerId> {
        0..self.servers.partition_point(|server| server.is_source)
    }

    fn needs(&self, found_on: ServerId, keys: &[Vec<u8>]) -> Vec<Need> {
        self.before
            .owners(keys)
            .zip(self.after.owners(keys))
            .map(|(old, new)| decide::need(found_on, old, new))
            .collect()
    }

    fn look_for_writers(&mut self) -> Result<()> {
        self.last_look = Instant::now();
        self.writers.as_mut().map_or(Ok(()), |writers| writers.require_none(&mut self.servers))
    }

    /// Scans a source once, and says whether anything moved or has to be tried again.
    fn drain(&mut self, source: ServerId, report: &mut Report, observer: &dyn Observer) -> Result<bool> {
        let (mut cursor, mut changed) = (0, false);
        loop {
            observer.check_interrupt()?;
            let (next, keys) = self.servers[source].scan(cursor)?;
            let mut leaving: BTreeMap<ServerId, Vec<&[u8]>> = BTreeMap::new();
            for (key, need) in keys.iter().zip(self.needs(source, &keys)) {
                match need {
                    Need::Nothing => {}
                    Need::MoveTo(target) => leaving.entry(target).or_default().push(key),
                    Need::Stray => report.strays.push(key, &self.servers[source].info.addr),
                    Need::Unowned => report.unowned.push(key, &self.servers[source].info.addr),
                }
            }
            for (target, mut keys) in leaving {
                // SCAN may give a key twice.
                keys.sort_unstable();
                keys.dedup();
                changed |= self.send([source, target], &keys, report, observer)?;
            }
            cursor = next;
            if cursor == 0 {
                return Ok(changed);
            }
        }
    }

    fn send(
        &mut self,
        route: [ServerId; 2],
        keys: &[&[u8]],
        report: &mut Report,
        observer: &dyn Observer,
    ) -> Result<bool> {
        let sizes = self.servers[route[0]].connection.sizes(keys)?;
        let (mut first, mut changed) = (0, false);
        while first < keys.len() {
            observer.check_interrupt()?;
            if self.last_look.elapsed() > LOOK_EVERY {
                self.look_for_writers()?;
            }
            let sizes = portion(&sizes[first..], BATCH_KEYS, BATCH_BYTES.min(self.throttle.burst()), |&size| size);
            let batch = &keys[first..][..sizes.len()];
            first += batch.len();
            let [source, target] = self.servers.get_disjoint_mut(route).expect("a key moves to another server");
            Info::read(&mut target.connection, "memory")?.require_room(sizes.iter().sum())?;
            let done = transfer::transfer(source, target, batch, &self.options)?;

            done.conflicts.iter().for_each(|key| report.conflicts.push(key, &source.info.addr));
            changed |= done.keys > 0 || done.disturbed;
            report.keys += done.keys;
            report.bytes += if done.keys > 0 { done.bytes } else { 0 };
            let share = (report.keys as f64 / self.estimate.keys.max(1) as f64).min(0.99);
            observer.progress(&Progress { share, slots: None, keys: report.keys, bytes: report.bytes });
            self.throttle.pay(done.bytes, observer);
        }
        Ok(changed)
    }
}

fn unfinished_business(report: &Report) -> Result<()> {
    let problem = match (report.conflicts.count, report.unowned.count) {
        (0, 0) => return Ok(()),
        (0, unowned) => {
            format!("the new topology has no owner for {unowned} of the keys, so clients could not reach them")
        }
        (conflicts, _) => format!(
            "{conflicts} of the keys conflict, with different values on their old and new servers; both were kept. \
             Run again with --on-conflict source or --on-conflict target"
        ),
    };
    Err(ErrorKind::Unsafe.error(problem))
}
