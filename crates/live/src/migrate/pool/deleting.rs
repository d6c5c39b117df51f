//! `cleanup`, for a pool.

use std::time::Instant;

use shardroute::{Result, plan::Plan, units};
use shardroute_report::words::counted;

use super::{
    checks,
    servers::{self, Purpose},
};
use crate::{
    Access,
    migrate::{
        Job, Observer, Options, Report,
        engine::{
            Weight,
            pool::{Census, Copies, Pool},
        },
        meter::Meter,
        server::Session,
    },
};

pub(in crate::migrate) struct Deleting {
    pool: Pool<Session>,
    census: Census,
    side: Copies,
    /// What there is to delete.
    copies: Weight,
}

impl Deleting {
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        let mut pool = servers::connect(plan.routers()?.into(), access, options, Purpose::Delete, observer)?;
        let tracked_since = Instant::now();
        let side = pool.choose_copies(options.pool.abandon);
        if pool.is_going_back() {
            observer.note(checks::GOING_BACK);
        }
        pool.require_no_other_plan()?;
        checks::require_cluster_as_planned(&mut pool, observer)?;
        if pool.phase().is_none() {
            checks::warn_of_other_databases(&pool, "were not looked at; --db picks another database", observer);
        }
        let scanning = Meter::new("scanning", servers::all_keys(&pool), observer);
        let census = pool.take_census(&scanning, |_, _, _, _| Ok(()))?;
        let copies = match side {
            Copies::Old => census.moving(),
            Copies::New => census.copied(),
        };
        let checking = Meter::new("checking", copies, observer);
        pool.require_deletable(side, &census, options.pool.discard_changes, &checking)?;
        if copies.keys > 0 && !options.pool.discard_changes {
            observer.note(match side {
                Copies::Old => "the copy has finished, and the old copies match the checksums that it took",
                Copies::New => "no client's write was found among the new copies",
            });
        }
        checks::watch_for_writers(tracked_since, options, observer, || pool.require_no_writers_to(side))?;
        Ok(Self { pool, census, side, copies })
    }
}

impl Job for Deleting {
    fn describe(&self) -> String {
        let keys = format!("{} ({} in memory)", counted(self.copies.keys, "key"), units::bytes(self.copies.bytes));
        match self.side {
            _ if self.pool.phase().is_none() => "There are no old copies to delete.".into(),
            Copies::Old => format!(
                "This deletes the old copies of {keys}. A client that still has the old topology will no longer find \
                 them, and readers cannot be detected, so make sure that every client has switched."
            ),
            Copies::New => {
                format!("This deletes the new copies of {keys}. Make sure that every client has the old topology.")
            }
        }
    }

    fn keep_alive(&mut self) {
        // The run itself will find a connection that has failed.
        _ = self.pool.keep_alive();
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        let outcome = self.pool.delete(self.side, &self.census, &Meter::new("deleting", self.copies, observer), report);
        report.next = outcome.is_err().then(|| "Run the same command again to delete the rest.".into());
        outcome
    }
}
