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
            pool::{Deletion, Pool},
        },
        meter::Meter,
        server::Session,
    },
};

pub(in crate::migrate) struct Deleting {
    pool: Pool<Session>,
    deletion: Deletion,
    /// What there is to delete.
    copies: Weight,
}

impl Deleting {
    pub fn prepare(plan: &Plan, access: &Access, options: &Options, observer: &dyn Observer) -> Result<Self> {
        let mut pool = servers::connect(plan.routers()?.into(), access, options, Purpose::Delete, observer)?;
        let tracked_since = Instant::now();
        pool.require_no_other_plan()?;
        let scanning = Meter::new("scanning", servers::all_keys(&pool), observer);
        let census = pool.take_census(&scanning, |_, _, _| Ok(()))?;
        let deletion = if options.pool.abandon { Deletion::NewCopies } else { Deletion::OldCopies };
        let copies = match deletion {
            Deletion::OldCopies => census.moving(),
            Deletion::NewCopies => census.copied(),
        };
        let checking = Meter::new("checking", copies, observer);
        pool.require_deletable(deletion, &census, options.pool.discard_changes, &checking)?;
        if copies.keys > 0 && !options.pool.discard_changes {
            observer.note(match deletion {
                Deletion::OldCopies => "the copy has finished, and the old copies have not changed since",
                Deletion::NewCopies => "the new copies hold nothing that the old ones lack",
            });
        }
        checks::watch_for_writers(tracked_since, options, observer, || pool.require_no_writers_to(deletion))?;
        Ok(Self { pool, deletion, copies })
    }
}

impl Job for Deleting {
    fn describe(&self) -> String {
        let keys = format!("{} ({} in memory)", counted(self.copies.keys, "key"), units::bytes(self.copies.bytes));
        match self.deletion {
            _ if self.pool.phase().is_none() => "There are no old copies to delete.".into(),
            Deletion::OldCopies => format!(
                "This deletes the old copies of {keys}. A client that still has the old topology will no longer find \
                 them, and readers cannot be detected, so make sure that every client has switched."
            ),
            Deletion::NewCopies => {
                format!("This deletes the new copies of {keys}. Make sure that every client has the old topology.")
            }
        }
    }

    fn run(&mut self, report: &mut Report, observer: &dyn Observer) -> Result<()> {
        let outcome = self.pool.delete(self.deletion, &Meter::new("deleting", self.copies, observer), report);
        report.next = outcome.is_err().then(|| "Run the same command again to delete the rest.".into());
        outcome
    }
}
