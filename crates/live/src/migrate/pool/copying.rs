//! `migrate`, for a pool.

use std::{mem, time::Instant};

use shardroute::{ErrorKind, Result, plan::Plan, units};
use shardroute_report::words::counted;

use super::{
    checks,
    servers::{self, Purpose},
};
use crate::{
    Access,
    migrate::{
        Job, Observer, OnConflict, Options, Report,
        engine::{
            Weight,
            pool::{Census, Inventory, Phase, Pool, Resolution},
        },
        meter::Meter,
        server::Session,
    },
};

pub(in crate::migrate) struct Copying {
    pool: Pool<Session>,
    census: Census,
    inventory: Inventory,
    options: Options,
    resolution: Resolution,
}

impl Copying {
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        let is_cache = options.pool.is_cache();
        let purpose = if is_cache { Purpose::MoveCache } else { Purpose::Copy };
        let mut pool = servers::connect(plan.routers()?.into(), access, options, purpose, observer)?;
        let tracked_since = Instant::now();
        let mut inventory = Inventory::default();
        let census = checks::check_copy(&mut pool, options, (!is_cache).then_some(&mut inventory), observer)?;
        // Clients have been using the side that the keys now leave, so its values are the ones to keep.
        let is_catching_up = pool.is_reversal() && pool.phase().is_some() && !is_cache;
        let winner = options.pool.on_conflict.or(is_catching_up.then_some(OnConflict::Source));
        let mut resolution = Resolution { winner, discard_changes: options.pool.discard_changes };
        if is_cache {
            pool.require_never_copied(&census)?;
        } else {
            checks::warn_of_extra_keys(&pool, &census, observer);
            checks::watch_for_writers(tracked_since, options, observer, || pool.require_no_writers(resolution))?;
            resolution =
                pool.check_resolution(&census, resolution, &Meter::new("checking", census.copied(), observer))?;
        }
        Ok(Self { pool, census, inventory, options: options.clone(), resolution })
    }

    fn is_cache(&self) -> bool {
        self.options.pool.is_cache()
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
        self.pool.copy(
            &self.census,
            mem::take(&mut self.inventory),
            self.resolution,
            [&meter(activity), &recheck],
            report,
        )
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
            Some(OnConflict::Source) if self.pool.is_reversal() => format!(
                "This copies {keys} to the servers that clients left, with every change made since. Keep writes \
                 stopped until it has finished, and then switch the clients."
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
                let topology = if self.pool.is_going_back() { "back to the plan's old" } else { "to the new" };
                let cleanup = self.pool.commands().cleanup;
                Some(format!("Switch every client {topology} topology. Then `{cleanup}` deletes the old copies."))
            }
            Err(_) if self.is_cache() => Some("Run the same command again to move the rest.".into()),
            Err(_) if report.conflicts.count > 0 => Some("Nothing was deleted from the old servers.".into()),
            Err(_) => Some("Nothing was deleted from the old servers. Run the same command again to resume.".into()),
        };
        outcome?;
        if report.unowned.count > 0 {
            report.next = Some("Give them an owner, or delete them, before clients switch.".into());
            let keys = counted(report.unowned.count, "key");
            return Err(ErrorKind::Unsafe.error(format!("the new topology has no owner for {keys}")));
        }
        Ok(())
    }
}
