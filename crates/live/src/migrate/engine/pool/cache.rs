//! Moving a cache's keys behind clients that have already switched.

use shardroute::{ErrorKind, Result};

use super::{Census, OnConflict, Pool, PoolServer, ServerId};
use crate::migrate::{
    Report,
    engine::{Key, Pace, Weight, batches::Batches, store::copy},
};

/// With no writer, the second pass finds nothing. Only one that is still on the old topology keeps keys coming.
const MAX_PASSES: usize = 20;

impl<S: PoolServer> Pool<S> {
    /// After a whole copy, a key that a new server lacks has been deleted there, and must not be moved in again.
    pub fn require_never_copied(&self, census: &Census) -> Result<()> {
        if self.phase().is_some() && self.ids().any(|server| self.has_whole_copy(server, census)) {
            let message = "this plan's keys have been copied, so --cache would bring deleted keys back; \
                           run `shardroute cleanup` to delete the old copies";
            return Err(ErrorKind::Unsafe.error(message));
        }
        Ok(())
    }

    pub fn move_cache(&mut self, choice: Option<OnConflict>, pace: &dyn Pace, report: &mut Report) -> Result<()> {
        // The record would go on to vouch for old copies that are no longer there.
        self.remove_records()?;
        for _ in 0..MAX_PASSES {
            let moved = report.keys;
            for source in self.sources() {
                self.for_each_page(source, |pool, page| {
                    for (&target, keys) in &page.leaving {
                        pool.move_keys([source, target], keys, choice == Some(OnConflict::Source), pace, report)?;
                    }
                    pace.advance(Weight::default())
                })?;
            }
            if report.keys == moved {
                return Ok(());
            }
        }
        Err(ErrorKind::Unsafe.error("keys keep appearing on their old servers; a client still has the old topology"))
    }

    fn move_keys(
        &mut self,
        route: [ServerId; 2],
        keys: &[Key],
        replace: bool,
        pace: &dyn Pace,
        report: &mut Report,
    ) -> Result<()> {
        let [source, target] = self.ends(route[0], route[1]);
        let mut batches = Batches::measure(source, keys)?;
        while let Some(batch) = batches.next(&[source.memory()?], Some(&target.memory()?), pace.burst())? {
            let copied = copy(source, target, batch, replace)?;
            target.wait_for_replicas()?;
            target.memory()?.require_no_eviction()?;
            source.unlink(batch.keys)?;
            report.keys += (batch.keys.len() - copied.gone.len()) as u64;
            report.bytes += batch.bytes;
            pace.advance(batch.weight())?;
        }
        Ok(())
    }
}
