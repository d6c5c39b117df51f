//! Carrying a plan out on running servers.
//!
//! [`Migration::prepare`] checks everything and changes nothing. [`Migration::run`] then moves the data. It keeps no
//! journal: what is left to do is read from the servers, so running it again resumes.

mod cluster;
mod info;
mod pool;
mod probe;
mod report;
mod throttle;

use std::{
    sync::{Mutex, MutexGuard},
    time::Instant,
};

pub use cluster::ClusterOptions;
pub use pool::{OnConflict, PoolMode, PoolOptions};
pub use report::{KeyList, ListedKey, Observer, Progress, Report};
use shardroute::{ErrorKind, Result, plan::Plan};

use crate::Access;

/// How to carry a plan out.
#[derive(Clone, Default)]
pub struct Options {
    /// The most bytes to move in a second.
    pub bandwidth: Option<u64>,
    /// For slots of a Redis Cluster.
    pub cluster: ClusterOptions,
    /// For keys of a client-sharded pool.
    pub pool: PoolOptions,
}

/// A plan that has passed its checks.
pub struct Migration(Job);

enum Job {
    Cluster(Box<cluster::Job>),
    Pool(Box<pool::Job>),
}

impl Migration {
    /// Checks the plan against the servers, telling the observer of each check that passes.
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        let (before, after) = plan.routers()?;
        let decline = |reason: &str| Err(ErrorKind::Unsupported.error(reason));
        Ok(Self(match (plan.before.scheme.as_str(), plan.after.scheme.as_str()) {
            ("codis", _) | (_, "codis") => {
                return decline("Codis's dashboard has to move its slots; see `shardroute plan --script`");
            }
            ("redis-cluster", "redis-cluster") => {
                options.pool.refuse_for_cluster()?;
                Job::Cluster(cluster::Job::prepare(plan, access, options, observer)?.into())
            }
            ("redis-cluster", _) => return decline("moving keys out of a Redis Cluster is not supported"),
            _ => Job::Pool(pool::Job::prepare(before, after, access, options, observer)?.into()),
        }))
    }

    /// What running it will do, in a sentence or two, for whoever has to agree to it.
    pub fn describe(&self) -> String {
        match &self.0 {
            Job::Cluster(job) => job.describe(),
            Job::Pool(job) => job.describe(),
        }
    }

    /// Moves the data. Whatever stops it is in the report, and loses nothing.
    pub fn run(self, observer: &dyn Observer) -> Report {
        let (started, mut report) = (Instant::now(), Report::default());
        let outcome = match self.0 {
            Job::Cluster(job) => job.run(&mut report, observer),
            Job::Pool(job) => job.run(&mut report, observer),
        };
        report.stopped = outcome.err().map(|error| error.to_string());
        report.finished = report.stopped.is_none();
        report.seconds = started.elapsed().as_secs_f64();
        report
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
