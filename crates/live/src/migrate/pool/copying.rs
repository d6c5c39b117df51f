//! `migrate`, for a pool.

use std::time::Instant;

use shardroute::{ErrorKind, Result, plan::Plan, units};
use shardroute_report::words::counted;

use super::{
    PoolMode, checks,
    servers::{self, Purpose},
};
use crate::{
    Access,
    migrate::{
        Job, Observer, OnConflict, Options, Report,
        engine::{
            Weight,
            pool::{Census, Phase, Pool, Resolution},
        },
        meter::Meter,
        server::Session,
    },
};

pub(in crate::migrate) struct Copying {
    pool: Pool<Session>,
    census: Census,
    options: Options,
    resolution: Resolution,
}

impl Copying {
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        let is_cache = options.pool.mode == Some(PoolMode::Cache);
        let purpose = if is_cache { Purpose::MoveCache } else { Purpose::Copy };
        let mut pool = servers::connect(plan.routers()?.into(), access, options, purpose, observer)?;
        let tracked_since = Instant::now();
        pool.require_copyable()?;
        checks::require_cluster_as_planned(&mut pool, observer)?;
        let census = checks::take_census(&mut pool, observer)?;
        if !options.pool.allow_strays {
            pool.require_keys_fit_plan(&census)?;
        }
        checks::require_readable_payloads(&mut pool, &census)?;
        pool.require_room(&census)?;
        if !census.routes.is_empty() {
            observer.note("each new owner can read its sources' payloads");
        }
        if !census.routes.is_empty() && !options.allow_eviction {
            observer.note("each new owner has the memory for its part, and no server has to evict a key");
        }
        checks::warn_of_other_databases(&pool, "stay behind; --db picks another database", observer);
        let mut resolution = options.pool.resolution();
        if is_cache {
            pool.require_never_copied(&census)?;
        } else {
            checks::warn_of_extra_keys(&pool, &census, observer);
            checks::watch_for_writers(tracked_since, options, observer, || pool.require_no_writers(resolution))?;
            resolution =
                pool.check_resolution(&census, resolution, &Meter::new("checking", census.copied(), observer))?;
        }
        Ok(Self { pool, census, options: options.clone(), resolution })
    }

    fn is_cache(&self) -> bool {
        self.options.pool.mode == Some(PoolMode::Cache)
    }

    fn only_compares(&self) -> bool {
        let mut targets = self.census.routes.keys().map(|&(_, target)| target);
        self.resolution.winner != Some(OnConflict::Source)
            && targets.all(|target| self.pool.has_whole_copy(target, &self.census))
    }

    fn move_keys(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        let meter =
            |activity| Meter::new(activity, self.census.moving(), observer).with_bandwidth(self.options.bandwidth);
        if self.is_cache() {
            return self.pool.move_cache(self.resolution.winner, &meter("moving"), report);
        }
        let activity = if self.only_compares() { "comparing" } else { "copying" };
        let recheck = Meter::new("reading again", Weight::default(), observer);
        self.pool.copy(&self.census, self.resolution, [&meter(activity), &recheck], report)
    }
}

impl Job for Copying {
    fn describe(&self) -> String {
        let Weight { keys, bytes } = self.census.moving();
        let keys = format!("{} ({} in memory)", counted(keys, "key"), units::bytes(bytes));
        let was_copied = self.pool.ids().any(|server| self.pool.has_whole_copy(server, &self.census));
        match self.resolution.winner {
            _ if self.census.routes.is_empty() && self.pool.phase().is_none() => {
                "No old server has a key that the plan moves, so there is nothing to copy.".into()
            }
            _ if self.is_cache() => format!(
                "This moves {keys} behind clients that have switched. A key misses until it has moved, and one that \
                 they have deleted can come back."
            ),
            Some(OnConflict::Source) if was_copied => format!(
                "This copies {keys} again, and makes the new copies match the old. Clients must not have switched."
            ),
            Some(OnConflict::Target) if self.only_compares() => format!(
                "This accepts the new servers' copies of {keys} as they are. Where an old copy differs, the cleanup will \
                 then delete it with no further warning."
            ),
            _ if self.only_compares() => {
                format!("This compares {keys} with the copies that the new servers already have.")
            }
            _ => format!(
                "This copies {keys}, and deletes none from the old servers. Nothing redirects these clients: keep \
                 writes stopped until it has finished, and then switch them to the new topology."
            ),
        }
    }

    fn keep_alive(&mut self) {
        // The run itself will find a connection that has failed.
        _ = self.pool.keep_alive();
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        report.strays = self.census.strays.clone();
        report.unowned = self.census.unowned.clone();
        let outcome = self.move_keys(report, observer);
        report.next = match &outcome {
            Ok(()) if self.pool.phase() != Some(Phase::Copied) => None,
            Ok(()) => {
                Some("Switch every client to the new topology. Then `shardroute cleanup` deletes the old copies.")
            }
            Err(_) if self.is_cache() => Some("Run the same command again to move the rest."),
            Err(_) if report.conflicts.count > 0 => Some("Nothing was deleted from the old servers."),
            Err(_) => Some("Nothing was deleted from the old servers. Run the same command again to resume."),
        }
        .map(String::from);
        outcome?;
        if report.unowned.count > 0 {
            report.next = Some("Give them an owner, or delete them, before clients switch.".into());
            let keys = counted(report.unowned.count, "key");
            return Err(ErrorKind::Unsafe.error(format!("the new topology has no owner for {keys}")));
        }
        Ok(())
    }
}
