//! Copying the moving keys to their new owners, while no client writes to them. No old copy is ever changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    slice,
};

use shardroute::{Error, ErrorKind, Result};
use shardroute_report::words::counted;

use super::{
    Census, Commands, Copies, Inventory, Phase, Pool, PoolServer, ServerId,
    compare::Verdict,
    record::ExtraKeys,
    restore::{Restored, Restorer},
    rounds::Transfer,
    seal::{Among, Seal, Seals},
    writers::Guard,
};
use crate::migrate::{
    Report,
    engine::{Key, Pace, Weight},
};

/// Which value stays, of a key that differs between its old and its new server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// The old server's.
    Source,
    /// The new server's.
    Target,
}

/// What the user has said about keys that differ.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resolution {
    pub winner: Option<OnConflict>,
    /// Whether the winner may also undo what has happened on the other side since an earlier copy.
    pub discard_changes: bool,
}

/// What a run does on one new owner.
#[derive(Clone, Copy)]
struct Policy {
    /// Whether it is given the keys that it lacks. After a whole copy, a client may have deleted those.
    adds_missing: bool,
    on_extra: OnExtra,
}

/// What becomes of a key that only the new owner has.
#[derive(Clone, Copy, PartialEq)]
enum OnExtra {
    Keep,
    Conflict,
    Delete,
}

/// One run's copying. Each list has an entry for each server.
struct Copying<'a> {
    resolution: Resolution,
    guard: Guard,
    policies: Vec<Policy>,
    pace: &'a dyn Pace,
    report: &'a mut Report,
    seals: Seals,
    /// Tracking misses what consumer groups do, so the streams are read again at the end.
    stream_seals: Vec<Seal>,
}

impl<S: PoolServer> Pool<S> {
    pub fn require_copyable(&self) -> Result<()> {
        self.require_no_other_plan()?;
        if self.phase() >= Some(Phase::Cleaning) {
            let cleanup = self.commands().cleanup;
            let message =
                format!("this plan's old copies are being deleted, so nothing can be copied; run `{cleanup}`");
            return Err(ErrorKind::Unsafe.error(message));
        }
        Ok(())
    }

    /// Refuses to let the old copies win over what clients have written to the new ones, unless the user insists.
    ///
    /// Returns the resolution to copy with. If the old copies have not changed either, they have nothing to win.
    pub fn check_resolution(&mut self, census: &Census, resolution: Resolution, pace: &dyn Pace) -> Result<Resolution> {
        if resolution.winner != Some(OnConflict::Source) || resolution.discard_changes {
            return Ok(resolution);
        }
        if self.phase() != Some(Phase::Copied) {
            let sealed: Vec<_> = self.ids().filter(|&target| self.is_sealed(target)).collect();
            sealed.into_iter().try_for_each(|target| self.require_no_switched_clients(target, pace))?;
            return self.require_unused_targets(census).map(|()| resolution);
        }
        for target in self.ids() {
            if self.has_whole_copy(target, census) {
                self.require_no_switched_clients(target, pace)?;
            }
        }
        for server in self.ids() {
            if self.phase_of(server) != Some(Phase::Copied) || self.match_old_copies(server, pace)?.is_none() {
                return Ok(resolution);
            }
        }
        Ok(Resolution::default())
    }

    pub(super) fn require_no_switched_clients(&mut self, target: ServerId, pace: &dyn Pace) -> Result<()> {
        if self.has_unchanged_new_copies(target, pace)? {
            return Ok(());
        }
        let cleanup = self.commands().cleanup;
        let problem = match self.has_turned {
            true => {
                "its copies have changed since clients left it, so some client has not switched, or has come back. \
                     Copying to it would overwrite those writes. To do that all the same, add --discard-changes"
                    .into()
            }
            false => format!(
                "its new copies differ from what was last copied, so clients may have switched. If they have, run \
                 `{cleanup}`. If they have not, add --discard-changes, which overwrites those changes"
            ),
        };
        let message = format!("{problem}; `shardroute verify` lists the keys that differ");
        Err(ErrorKind::Unsafe.error(message).at(self.servers[target].addr()))
    }

    /// After a cleanup no record is left, but the new owners still show that they are in use.
    fn require_unused_targets(&self, census: &Census) -> Result<()> {
        for (target, holdings) in census.servers.iter().enumerate() {
            let is_foreign = self.classify_extra_keys(target, census) == ExtraKeys::Foreign;
            if is_foreign && holdings.copies > 0 && holdings.extra.count > census.arriving(target) {
                let message = "most of the keys that it is to own are on no old server, so clients may be using it, as \
                               after a cleanup. To overwrite its values all the same, add --discard-changes";
                return Err(ErrorKind::Unsafe.error(message).at(self.servers[target].addr()));
            }
        }
        Ok(())
    }

    /// Fails if a client has written to a moving key since tracking began, or since the last call.
    pub fn require_no_writers(&mut self, resolution: Resolution) -> Result<()> {
        self.look_everywhere(self.copy_guard(resolution))
    }

    fn copy_guard(&self, resolution: Resolution) -> Guard {
        let advice = match self.phase() {
            _ if self.is_reversal() => "Stop all writes first, or use --live",
            Some(Phase::Copied) => "The copy has finished; once every client has switched, run `shardroute cleanup`",
            _ => "Stop all writes first, or use --live. Use --cache if every client has switched and can bear misses",
        };
        Guard { old_copies: true, new_copies: resolution.winner != Some(OnConflict::Target), deletions: true, advice }
    }

    /// Whether a server seems to have had a whole copy, so that a key which it lacks may have been deleted by a client.
    pub fn has_whole_copy(&self, target: ServerId, census: &Census) -> bool {
        let holdings = &census.servers[target];
        match self.phase_of(target) {
            Some(phase) => phase >= Phase::Copied,
            None if self.phase() == Some(Phase::Copied) => holdings.copies + holdings.extra.count > 0,
            // Every record has been lost, or the copy was made by a release that kept none.
            None => holdings.copies * 2 > census.arriving(target),
        }
    }

    /// `recheck` paces the second reading of whatever client tracking cannot vouch for.
    pub fn copy(
        &mut self,
        census: &Census,
        inventory: Inventory,
        resolution: Resolution,
        [pace, recheck]: [&dyn Pace; 2],
        report: &mut Report,
    ) -> Result<()> {
        if census.routes.is_empty() && self.phase().is_none() {
            return Ok(());
        }
        let was_copied = self.ids().any(|server| self.has_whole_copy(server, census));
        let extra_keys: Vec<_> = self.ids().map(|server| self.classify_extra_keys(server, census)).collect();
        let policies = self.ids().map(|server| self.policy(server, extra_keys[server], census, resolution)).collect();
        let seals = Seals::new(&self.servers);
        let mut copying = Copying {
            resolution,
            guard: self.copy_guard(resolution),
            policies,
            pace,
            report,
            stream_seals: seals.old.clone(),
            seals,
        };
        self.start_records(&copying.policies, &extra_keys)?;

        for target in self.ids().filter(|&target| census.servers[target].extra.count > 0) {
            self.settle_extra_keys(target, &mut copying)?;
        }
        self.copy_inventory(inventory, &mut copying)?;
        self.require_unchanged(&copying, recheck)?;
        if copying.report.conflicts.count > 0 {
            return Err(conflicts(copying.report.conflicts.count, was_copied, resolution.winner, self.commands()));
        }
        self.finish(&copying, &extra_keys)
    }

    pub(super) fn classify_extra_keys(&self, target: ServerId, census: &Census) -> ExtraKeys {
        let has_lost_source = self.sources().into_iter().any(|source| self.records[source].is_none());
        match self.records[target].as_ref().map(|record| record.extra_keys) {
            recorded if census.servers[target].extra.count == 0 => recorded.unwrap_or(ExtraKeys::Copies),
            Some(ExtraKeys::Copies) if has_lost_source => ExtraKeys::Orphans,
            Some(recorded) => recorded,
            None => ExtraKeys::Foreign,
        }
    }

    fn policy(&self, target: ServerId, extra_keys: ExtraKeys, census: &Census, resolution: Resolution) -> Policy {
        let on_extra = match (resolution.winner, extra_keys) {
            (Some(OnConflict::Target), _) => OnExtra::Keep,
            // A new server may have other uses. On an old one they are stale, and the switch would bring them to life.
            (_, ExtraKeys::Foreign) if !self.before.has(target) => OnExtra::Keep,
            (Some(OnConflict::Source), ExtraKeys::Copies) => OnExtra::Delete,
            (Some(OnConflict::Source), ExtraKeys::Orphans) if resolution.discard_changes => OnExtra::Delete,
            _ => OnExtra::Conflict,
        };
        let adds_missing = resolution.winner == Some(OnConflict::Source) || !self.has_whole_copy(target, census);
        Policy { adds_missing, on_extra }
    }

    fn start_records(&mut self, policies: &[Policy], extra_keys: &[ExtraKeys]) -> Result<()> {
        // The records that exist come first, since they have to note that another has been lost before it is replaced.
        let (recorded, unrecorded): (Vec<_>, Vec<_>) = self.ids().partition(|&server| self.records[server].is_some());
        // A server that seems to have a whole copy gets no record until that has been compared.
        let unrecorded = unrecorded.into_iter().filter(|&server| policies[server].adds_missing);
        for server in recorded.into_iter().chain(unrecorded) {
            self.commit_record(server, |record| {
                record.extra_keys = extra_keys[server];
                if policies[server].adds_missing {
                    record.start_copying();
                }
            })?;
        }
        Ok(())
    }

    fn settle_extra_keys(&mut self, target: ServerId, copying: &mut Copying) -> Result<()> {
        let on_extra = copying.policies[target].on_extra;
        if on_extra == OnExtra::Keep {
            return Ok(());
        }
        let addr = self.servers[target].addr().to_owned();
        self.for_each_page(target, |pool, page| {
            for (&source, keys) in &page.arriving {
                let extra = pool.find_extra([source, target], keys)?;
                if on_extra == OnExtra::Delete {
                    pool.look_before_batch([source, target], copying.guard)?;
                    pool.servers[target].unlink(&extra)?;
                    copying.report.deleted += extra.len() as u64;
                } else {
                    let conflicts = &mut copying.report.conflicts;
                    extra.iter().for_each(|key| conflicts.push_differing(key, &addr, "only on the new server"));
                }
            }
            copying.pace.advance(Weight::default())
        })
    }

    fn copy_inventory(&mut self, inventory: Inventory, copying: &mut Copying) -> Result<()> {
        let restorer = Restorer {
            adds_missing: copying.policies.iter().map(|policy| policy.adds_missing).collect(),
            replaces: copying.resolution.winner == Some(OnConflict::Source),
        };
        let mut inventory = inventory.into_reader()?;
        let mut transfer = Transfer::new(self.servers.len());
        inventory.fill(&mut transfer.queues)?;
        while !transfer.is_empty() {
            let round = self.run_round(&mut transfer, &restorer, copying.pace)?;
            let unwritten = copying.take_receipts(round.receipts);
            self.judge_all(round.looks, copying.guard)?;
            unwritten.iter().try_for_each(|(&route, keys)| self.find_conflicts(route, keys, copying))?;
            copying.pace.advance(round.weight)?;
            inventory.fill(&mut transfer.queues)?;
        }
        Ok(())
    }

    fn find_conflicts(&mut self, route: [ServerId; 2], keys: &[Key], copying: &mut Copying) -> Result<()> {
        let addr = self.servers[route[0]].addr().to_owned();
        let target_wins = copying.resolution.winner == Some(OnConflict::Target);
        // The old copy may be the only one that there has ever been.
        let missing_wins = target_wins && copying.resolution.discard_changes;
        let conflicts = &mut copying.report.conflicts;
        self.compare(route, keys, |key, verdict| match verdict {
            Verdict::Different(what) if !target_wins => conflicts.push_differing(key, &addr, what),
            Verdict::Missing if !missing_wins => conflicts.push_differing(key, &addr, "only on the old server"),
            _ => {}
        })
    }

    fn require_unchanged(&mut self, copying: &Copying, pace: &dyn Pace) -> Result<()> {
        for source in self.sources() {
            let (among, seal, what) = match self.servers[source].is_tracked() && self.doubtful.is_some() {
                true if copying.stream_seals[source].is_empty() => continue,
                true => (Among::Streams, &copying.stream_seals[source], "a moving stream, or its consumer groups,"),
                false => (Among::AllKeys, &copying.seals.old[source], "a moving key"),
            };
            if self.match_seal(source, Copies::Old, among, slice::from_ref(seal), pace)?.is_none() {
                let message = format!("a client is writing: {what} changed during the copy. {}", copying.guard.advice);
                return Err(ErrorKind::Unsafe.error(message).at(self.servers[source].addr()));
            }
        }
        self.look_everywhere(copying.guard)?;
        self.require_doubtful_keys_copied(copying)
    }

    /// When these keys changed, they may have been on their way, or too new for the census.
    fn require_doubtful_keys_copied(&mut self, copying: &Copying) -> Result<()> {
        let doubtful = self.doubtful.replace(BTreeSet::new()).unwrap_or_default();
        for (key, verdict) in self.compare_anywhere(doubtful)? {
            if let Some(source) = self.before.owner(&key).filter(|_| verdict != Verdict::Same) {
                return Err(self.writer(source, &key, copying.guard.advice));
            }
        }
        Ok(())
    }

    /// No server records that the copy has finished until all of them are known to have their part.
    fn finish(&mut self, copying: &Copying, extra_keys: &[ExtraKeys]) -> Result<()> {
        for server in &mut self.servers {
            server.wait_for_replicas()?;
            server.memory()?.require_no_eviction()?;
        }
        for server in self.ids() {
            let is_exact = copying.policies[server].on_extra == OnExtra::Delete;
            self.commit_record(server, |record| {
                record.phase = Phase::Copied;
                record.switched = None;
                record.extra_keys = if is_exact { ExtraKeys::Copies } else { extra_keys[server] };
                copying.seals.write_into(server, record);
            })?;
        }
        Ok(())
    }
}

impl Copying<'_> {
    /// Seals and counts what was read. Returns the keys that were not written, by their route.
    fn take_receipts(&mut self, receipts: Vec<(ServerId, Vec<Restored>)>) -> BTreeMap<[ServerId; 2], Vec<Key>> {
        let mut unwritten: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (target, receipts) in receipts {
            for Restored { source, key, size, contents, is_written } in receipts {
                let route = [source, target];
                self.seals.add(route, &key, &contents);
                if contents.is_stream() {
                    self.stream_seals[source].add(&key, &self.seals.on_source(route, &contents));
                }
                if is_written {
                    self.report.keys += 1;
                    self.report.bytes += size;
                } else {
                    unwritten.entry(route).or_default().push(key);
                }
            }
        }
        unwritten
    }
}

fn conflicts(count: u64, was_copied: bool, winner: Option<OnConflict>, Commands { cleanup, .. }: Commands) -> Error {
    let keys = counted(count, "key");
    ErrorKind::Unsafe.error(match winner {
        None if was_copied => format!(
            "the new servers already have most of the keys, and differ from the old in {keys}, which were left as \
             they are. If clients have switched, run `{cleanup}`. If they have not, run again with \
             --on-conflict source, which makes the new copies match the old"
        ),
        None => format!(
            "the old and new servers conflict on {keys}, and both sides were kept. Run again with --on-conflict \
             source if clients use the old topology, or with --on-conflict target if they use the new one"
        ),
        Some(OnConflict::Source) => format!(
            "only the new servers have {keys}, which may be the only copies. Run again with --on-conflict target to \
             keep them. If they were there before the first copy, and are stale, delete them yourself. If they are \
             copies of keys that an old server has since lost or flushed, --discard-changes deletes them"
        ),
        Some(OnConflict::Target) => format!(
            "only the old servers have {keys}. If clients have switched, and deleted those, add --discard-changes, and \
             the cleanup will drop them. If they are to be copied, use --on-conflict source"
        ),
    })
}
