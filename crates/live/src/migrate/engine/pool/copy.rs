//! Copying the moving keys to their new owners, while no client writes to them. No old copy is ever changed.

use std::slice;

use shardroute::{ErrorKind, Result};
use shardroute_report::words::counted;

use super::{
    Census, Phase, Pool, PoolServer, ServerId,
    compare::Verdict,
    seal::Seal,
    writers::{Guard, advise},
};
use crate::migrate::{
    Report,
    engine::{Key, Pace, Weight, batches::Batches, store::copy},
};

/// Which value stays, of a key that differs between its old and its new server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// The old server's.
    Source,
    /// The new server's.
    Target,
}

/// One run's copying.
struct Copying<'a> {
    choice: Option<OnConflict>,
    pace: &'a dyn Pace,
    report: &'a mut Report,
    /// One for each server.
    seals: Vec<Seal>,
    /// Tracking misses what consumer groups do, so the streams are read again at the end.
    stream_seals: Vec<Seal>,
}

impl<S: PoolServer> Pool<S> {
    pub fn require_copyable(&self) -> Result<()> {
        self.require_no_other_plan()?;
        if self.phase() >= Some(Phase::Cleaning) {
            let message =
                "this plan's old copies are being deleted, so nothing can be copied; run `shardroute cleanup`";
            return Err(ErrorKind::Unsafe.error(message));
        }
        Ok(())
    }

    /// Fails if a client has written to a moving key since tracking began, or since the last call.
    pub fn require_no_writers(&mut self, choice: Option<OnConflict>) -> Result<()> {
        self.look_everywhere(guard(choice)).map_err(|error| self.advise_on_writer(error))
    }

    fn advise_on_writer(&self, error: shardroute::Error) -> shardroute::Error {
        if self.phase() == Some(Phase::Copied) {
            return advise(error, "The copy has finished; once every client has switched, run `shardroute cleanup`");
        }
        advise(error, "Stop all writes first, or use --cache if every client has switched and can bear misses")
    }

    /// Whether a server has had a whole copy, so that a key which it lacks may have been deleted by a client.
    pub fn has_whole_copy(&self, target: ServerId, census: &Census) -> bool {
        let holdings = &census.servers[target];
        match self.phase_of(target) {
            Some(phase) => phase >= Phase::Copied,
            None if self.phase() == Some(Phase::Copied) => holdings.copies + holdings.extra.count > 0,
            // Every record has been lost, or the copy was made by a release that kept none.
            None => holdings.copies * 2 > census.routes_to(target).map(|route| route.weight.keys).sum(),
        }
    }

    /// `recheck` paces the second reading of whatever client tracking cannot vouch for.
    pub fn copy(
        &mut self,
        census: &Census,
        choice: Option<OnConflict>,
        [pace, recheck]: [&dyn Pace; 2],
        report: &mut Report,
    ) -> Result<()> {
        if census.routes.is_empty() && self.phase().is_none() {
            return Ok(());
        }
        let kept_data: Vec<_> = self.ids().map(|server| self.records[server].is_some()).collect();
        let whole: Vec<_> = self.ids().map(|server| self.has_whole_copy(server, census)).collect();
        // With nothing to go by but the copies, a record is not made up for them until they have been compared.
        for server in self.ids() {
            if !whole[server] || kept_data[server] || choice == Some(OnConflict::Source) {
                self.commit_record(server, |record| {
                    record.had_other_keys |= !kept_data[server] && census.servers[server].extra.count > 0;
                    if choice == Some(OnConflict::Source) {
                        record.phase = Phase::Copying;
                    }
                })?;
            }
        }

        let seals: Vec<_> = self.servers.iter().map(|server| Seal::new(server.now())).collect();
        let mut copying = Copying { choice, pace, report, stream_seals: seals.clone(), seals };
        for target in self.ids().filter(|&target| census.servers[target].extra.count > 0) {
            self.settle_extra_keys(target, &kept_data, &mut copying)?;
        }
        for source in self.sources() {
            self.for_each_page(source, |pool, page| {
                for (&target, keys) in &page.leaving {
                    let adds_missing = !whole[target] || choice == Some(OnConflict::Source);
                    pool.copy_keys([source, target], keys, adds_missing, &mut copying)?;
                }
                pace.advance(Weight::default())
            })?;
        }
        self.require_unchanged(&copying, recheck)?;
        if copying.report.conflicts.count > 0 {
            return Err(conflicts(copying.report.conflicts.count, whole.contains(&true)));
        }
        self.finish(census, &copying.seals)
    }

    /// Deals with a server's keys that it is to own, and that the old owner does not have.
    fn settle_extra_keys(&mut self, target: ServerId, kept_data: &[bool], copying: &mut Copying) -> Result<()> {
        let addr = self.servers[target].addr().to_owned();
        // Keys that were there before us are not ours to delete.
        let are_ours = self.records[target].as_ref().is_some_and(|record| !record.had_other_keys);
        // On an old server they are stale, and the switch would bring them back to life. A new one may have other uses.
        let are_conflicts = (are_ours || self.before.has(target)) && copying.choice != Some(OnConflict::Target);
        self.for_each_page(target, |pool, page| {
            for (&source, keys) in &page.arriving {
                let extra = pool.find_extra([source, target], keys)?;
                // An old server that has lost its record has lost its keys too, and then these are the only ones.
                if copying.choice == Some(OnConflict::Source) && are_ours && kept_data[source] {
                    pool.look_before_copying([source, target], copying.choice)?;
                    pool.servers[target].unlink(&extra)?;
                    copying.report.deleted += extra.len() as u64;
                } else if are_conflicts {
                    let conflicts = &mut copying.report.conflicts;
                    extra.iter().for_each(|key| conflicts.push_differing(key, &addr, "only on the new server"));
                }
            }
            copying.pace.advance(Weight::default())
        })
    }

    fn copy_keys(
        &mut self,
        route: [ServerId; 2],
        keys: &[Key],
        adds_missing: bool,
        copying: &mut Copying,
    ) -> Result<()> {
        let mut batches = Batches::measure(&mut self.servers[route[0]], keys)?;
        loop {
            let [source, target] = self.ends(route[0], route[1]);
            let target_memory = target.memory()?;
            let written_to = Some(&target_memory).filter(|_| adds_missing);
            let Some(batch) = batches.next(&[source.memory()?], written_to, copying.pace.burst())? else {
                return Ok(());
            };
            self.look_before_copying(route, copying.choice)?;

            let [source, target] = self.ends(route[0], route[1]);
            let mut existing = batch.keys.to_vec();
            if adds_missing {
                let copied = copy(source, target, batch, copying.choice == Some(OnConflict::Source))?;
                copying.report.keys += copied.written;
                copying.report.bytes += batch.bytes * copied.written / batch.keys.len() as u64;
                existing = copied.existing;
            }
            for (key, contents) in source.existing_contents(batch)? {
                copying.seals[route[0]].add(key, &contents);
                if contents.kind == "stream" {
                    copying.stream_seals[route[0]].add(key, &contents);
                }
            }
            if copying.choice.is_none() && !existing.is_empty() {
                let addr = source.addr().to_owned();
                self.compare(route, &existing, |key, verdict| match verdict {
                    Verdict::Different(what) => copying.report.conflicts.push_differing(key, &addr, what),
                    Verdict::Missing => copying.report.conflicts.push_differing(key, &addr, "only on the old server"),
                    Verdict::Same | Verdict::Extra => {}
                })?;
            }
            copying.pace.advance(batch.weight())?;
        }
    }

    fn look_before_copying(&mut self, route: [ServerId; 2], choice: Option<OnConflict>) -> Result<()> {
        self.look_before_batch(route, guard(choice)).map_err(|error| self.advise_on_writer(error))
    }

    fn require_unchanged(&mut self, copying: &Copying, pace: &dyn Pace) -> Result<()> {
        for source in self.sources() {
            let is_tracked = self.servers[source].is_tracked();
            let seal = if is_tracked { &copying.stream_seals[source] } else { &copying.seals[source] };
            if (is_tracked && seal.is_empty())
                || self.match_seal(source, slice::from_ref(seal), is_tracked, pace)?.is_some()
            {
                continue;
            }
            let what = if is_tracked { "a moving stream, or its consumer groups," } else { "a moving key" };
            let error = ErrorKind::Unsafe.error(format!("a client is writing: {what} changed during the copy"));
            return Err(self.advise_on_writer(error.at(self.servers[source].addr())));
        }
        self.require_no_writers(copying.choice)
    }

    /// No server records that the copy has finished until all of them are known to have their part.
    fn finish(&mut self, census: &Census, seals: &[Seal]) -> Result<()> {
        for server in &mut self.servers {
            server.wait_for_replicas()?;
            server.memory()?.require_no_eviction()?;
        }
        for server in self.ids() {
            let is_new_record = self.records[server].is_none();
            self.commit_record(server, |record| {
                record.had_other_keys |= is_new_record && census.servers[server].extra.count > 0;
                record.phase = Phase::Copied;
                record.seals = vec![seals[server].clone()];
            })?;
        }
        Ok(())
    }
}

fn guard(choice: Option<OnConflict>) -> Guard {
    Guard { old_copies: true, new_copies: choice != Some(OnConflict::Target), deletions: true }
}

fn conflicts(count: u64, was_copied: bool) -> shardroute::Error {
    let keys = counted(count, "key");
    ErrorKind::Unsafe.error(if was_copied {
        format!(
            "the keys have been copied before, and the old and new servers now differ in {keys}, which were left as \
             they are. If clients have switched, run `shardroute cleanup`. If they have not, run again with \
             --on-conflict source, which makes the new copies match the old"
        )
    } else {
        format!(
            "the old and new servers conflict on {keys}, and both sides were kept. Run again with --on-conflict \
             source or --on-conflict target. A key that was on a new server before the first copy, and is on no old \
             one, is never deleted for you"
        )
    })
}
