//! Carrying a plan out on running servers, checking the result, and cleaning up after it.
//!
//! [`Migration::prepare`] checks everything and changes nothing. [`Migration::run`] then moves the data. What is left to
//! do is read from the servers, so running it again resumes, from any machine.

mod cluster;
mod engine;
mod meter;
mod pool;
mod report;
mod server;
mod throttle;
mod waiting;

use std::{
    sync::{Mutex, MutexGuard},
    time::Instant,
};

pub use cluster::ClusterOptions;
pub use engine::pool::OnConflict;
pub use pool::{PoolMode, PoolOptions, Switch};
pub use report::{Clients, KeyList, Lag, ListedKey, Observer, Progress, Report, Verification};
use shardroute::{ErrorKind, Result, Router, plan::Plan};
use shardroute_core::scheme;

use crate::Access;

/// How to carry a plan out.
#[derive(Clone, Default)]
pub struct Options {
    /// The most bytes to move in a second.
    pub bandwidth: Option<u64>,
    /// Whether servers may be made to evict keys, as a cache can bear.
    pub allow_eviction: bool,
    /// For slots of a Redis Cluster.
    pub cluster: ClusterOptions,
    /// For keys of a client-sharded pool.
    pub pool: PoolOptions,
}

/// A step of a plan that has passed its checks. While it exists, other runs are shut out of its servers.
pub struct Migration(Box<dyn Job>);

trait Job {
    /// What running it will do, for whoever has to agree to it.
    fn describe(&self) -> String;

    fn keep_alive(&mut self) {}

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()>;
}

impl Migration {
    /// Checks that the plan's data can be moved, and tells the observer of each check that passes.
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        Ok(Self(if is_within_cluster(plan, options)? {
            Box::new(cluster::Resharding::prepare(plan, access, options, observer)?)
        } else if let Some(PoolMode::Live(switch)) = &options.pool.mode {
            Box::new(pool::Live::prepare(plan, access, options, switch.clone(), observer)?)
        } else {
            Box::new(pool::Copying::prepare(plan, access, options, observer)?)
        }))
    }

    /// Checks that what the plan leaves behind can go: a pool's old copies, or a cluster's drained servers.
    pub fn prepare_cleanup(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        Ok(Self(if is_within_cluster(plan, options)? {
            Box::new(cluster::Retiring::prepare(plan, access, observer)?)
        } else {
            Box::new(pool::Deleting::prepare(plan, access, options, observer)?)
        }))
    }

    /// What running it will do, in a sentence or two, for whoever has to agree to it.
    pub fn describe(&self) -> String {
        self.0.describe()
    }

    /// Keeps servers from closing its connections as idle. Call it twice a second while waiting to run it.
    pub fn keep_alive(&mut self) {
        self.0.keep_alive();
    }

    /// Does it. If anything stops it, the report says what, and what to do next.
    pub fn run(mut self, observer: &dyn Observer) -> Report {
        let started = Instant::now();
        let mut report = Report::default();
        report.stopped = self.0.run(&mut report, observer).err().map(|error| error.to_string());
        report.finished = report.stopped.is_none();
        report.seconds = started.elapsed().as_secs_f64();
        report
    }
}

/// Compares a pool's old and new copies both ways, or checks that a cluster is as the plan leaves it. It only reads.
pub fn verify_plan(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Verification> {
    if is_within_cluster(plan, options)? {
        return cluster::verify_plan(plan, access, observer);
    }
    pool::verify(plan.routers()?.into(), access, options, observer)
}

/// Finds the keys that are on a server which does not own them. It only reads.
pub fn verify_topology(
    router: &Router,
    access: &Access,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Verification> {
    if router.scheme().has_dashboard {
        return Err(ErrorKind::Unsupported.error("Codis's servers are not supported"));
    }
    pool::verify([router.clone(), router.clone()], access, options, observer)
}

/// Whether the plan moves a cluster's slots, and not a pool's keys. Fails if it cannot be carried out at all.
fn is_within_cluster(plan: &Plan, options: &Options) -> Result<bool> {
    let before = scheme::find(&plan.before.scheme)?;
    let after = scheme::find(&plan.after.scheme)?;
    if before.has_dashboard || after.has_dashboard {
        return Err(
            ErrorKind::Unsupported.error("Codis's dashboard has to move its slots; see `shardroute plan --script`")
        );
    }
    if before.is_cluster && after.is_cluster { options.pool.refuse_for_cluster().map(|()| true) } else { Ok(false) }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
