//! The commands for a client-sharded pool, whose keys go to another pool, into a Redis Cluster or out of one.
//!
//! These connect, check, and put things into words. The protocols are in [`engine::pool`](super::engine::pool).

mod checks;
mod copying;
mod deleting;
mod live;
mod servers;
mod switching;

use std::{sync::Arc, time::Duration};

use shardroute::{ErrorKind, Result, Router};

use self::servers::Purpose;
pub use self::switching::Switch;
pub(super) use self::{copying::Copying, deleting::Deleting, live::Live};
use super::{Observer, OnConflict, Options, Verification, meter::Meter};
use crate::Access;

/// What the clients are doing while keys move.
#[derive(Clone)]
pub enum PoolMode {
    /// They have stopped writing, and will switch afterwards. The old servers keep their keys until the cleanup.
    Copy,
    /// They have switched already, and can bear misses.
    Cache,
    /// They go on writing, until this switches them.
    Live(Arc<dyn Switch>),
}

/// How to move a pool's keys.
#[derive(Clone, Default)]
pub struct PoolOptions {
    /// With none, the keys are copied.
    pub mode: Option<PoolMode>,
    /// Whether the keys go from the plan's new topology to its old one.
    pub back: bool,
    /// The longest time for which a live migration holds writes.
    pub max_pause: Duration,
    /// How long it then watches for clients that have not switched.
    pub watch: Duration,
    /// Which value stays, of a key that differs between its servers. With none, both do.
    pub on_conflict: Option<OnConflict>,
    /// The pool's database, where its topology does not say.
    pub database: Option<u32>,
    /// For the servers that only the new topology has, if they need other credentials, or another database.
    pub target_access: Option<Access>,
    /// Whether to go on although many keys are on servers that own them in neither topology.
    pub allow_strays: bool,
    /// Whether to do without client tracking, and find writers by reading the keys again.
    pub skip_tracking: bool,
    /// Whether a cleanup deletes the new copies, and not the old.
    pub abandon: bool,
    /// Whether to overwrite or delete copies that clients have changed.
    pub discard_changes: bool,
}

impl PoolOptions {
    fn is_cache(&self) -> bool {
        matches!(self.mode, Some(PoolMode::Cache))
    }

    /// Ignoring one of these could do what the user meant to prevent.
    pub(super) fn refuse_for_cluster(&self) -> Result<()> {
        if self.back {
            let message = "this plan moves slots within a cluster, and --back is for pools; to undo it, make a new \
                           plan from the cluster's URL";
            return Err(ErrorKind::InvalidArgument.error(message));
        }
        let given = [
            (matches!(self.mode, Some(PoolMode::Copy)), "--copy"),
            (matches!(self.mode, Some(PoolMode::Live(_))), "--live"),
            (self.is_cache(), "--cache"),
            (self.on_conflict.is_some(), "--on-conflict"),
            (self.database.is_some(), "--db"),
            (self.target_access.is_some(), "--target"),
            (self.allow_strays, "--allow-strays"),
            (self.skip_tracking, "--skip-tracking"),
            (self.abandon, "--abandon"),
            (self.discard_changes, "--discard-changes"),
        ];
        let Some((_, flag)) = given.iter().find(|(is_given, _)| *is_given) else { return Ok(()) };
        Err(ErrorKind::InvalidArgument
            .error(format!("this plan moves slots within a cluster, and {flag} is for pools")))
    }
}

pub(super) fn verify(
    routers: [Router; 2],
    access: &Access,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Verification> {
    let mut pool = servers::connect(routers, access, options, Purpose::Read, observer)?;
    checks::warn_of_other_databases(&pool, "were not looked at", observer);
    let is_one_cluster = pool.before.is_cluster() && pool.after.is_cluster();
    if !is_one_cluster {
        if pool.has_opposite_records() {
            pool.go_back();
            observer.note(checks::GOING_BACK);
        }
        checks::require_cluster_as_planned(&mut pool, observer)?;
    }
    let mut found = pool.verify(&Meter::new("verifying", servers::all_keys(&pool), observer))?;
    if is_one_cluster {
        checks::count_hidden_keys(&mut pool, &mut found)?;
    }
    Ok(found.concluded())
}
