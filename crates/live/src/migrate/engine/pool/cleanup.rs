//! Deleting the copies on one side, once those on the other are known to be all that is needed. Nothing here copies.
//!
//! The old copies go once clients have switched, and the new ones if the plan is abandoned.

use std::collections::BTreeSet;

use shardroute::{ErrorKind, Result};
use shardroute_report::words::counted;

use super::{
    Census, Commands, Copies, Phase, Pool, PoolServer, ServerId,
    compare::Verdict,
    record::{ExtraKeys, Switched},
    writers::Guard,
};
use crate::migrate::{
    KeyList, Report,
    engine::{Batch, Contents, Key, Pace, Weight, batches::Batches},
};

/// `WATCH` takes time that grows with the square of this.
const WATCHED_KEYS: usize = 256;
/// How often the deletion of a batch may fail because one of its keys has just expired.
const MAX_ATTEMPTS: usize = 100;

fn guard(copies: Copies) -> Guard {
    let advice = match copies {
        Copies::Old => "Every client has to switch before the old copies can be deleted",
        Copies::New => "No client may use the new topology of a plan that is abandoned",
    };
    Guard { old_copies: copies == Copies::Old, new_copies: copies == Copies::New, deletions: false, advice }
}

impl<S: PoolServer> Pool<S> {
    /// Says which copies a cleanup deletes: those on the plan's old servers, or with `abandon`, those on its new ones.
    ///
    /// If the servers have gone back, so does the pool, and the plan's new servers are then the ones with old copies.
    pub fn choose_copies(&mut self, abandon: bool) -> Copies {
        if self.has_opposite_records() {
            self.go_back();
            self.turn_records();
        }
        if abandon == self.is_going_back { Copies::Old } else { Copies::New }
    }

    /// Refuses unless the copies can go. `discard_changes` accepts the loss of what clients have written to them.
    pub fn require_deletable(
        &mut self,
        copies: Copies,
        census: &Census,
        discard_changes: bool,
        pace: &dyn Pace,
    ) -> Result<()> {
        self.require_no_other_plan()?;
        match copies {
            Copies::Old => self.require_finished_copy(census)?,
            Copies::New => self.require_old_copies_whole(discard_changes)?,
        }
        if !discard_changes {
            self.require_clients_elsewhere(copies, pace)?;
        }
        self.require_no_writers_to(copies)?;
        match copies {
            _ if discard_changes => Ok(()),
            Copies::Old => self.require_old_copies_unchanged(census, pace),
            Copies::New => self.ids().try_for_each(|target| self.require_new_copies_unchanged(target, pace)),
        }
    }

    /// Fails if a client has written to these copies since tracking began, or since the last call.
    pub fn require_no_writers_to(&mut self, copies: Copies) -> Result<()> {
        self.look_everywhere(guard(copies))
    }

    /// Clients that only read cannot be seen, so this goes by what the records say of the last switch.
    fn require_clients_elsewhere(&mut self, copies: Copies, pace: &dyn Pace) -> Result<()> {
        let Commands { migrate, cleanup, reverse } = self.commands();
        let problem = match copies {
            _ if self.phase() != Some(Phase::Copied) => return Ok(()),
            Copies::New if self.is_going_back => format!(
                "the last migration went back, and this would delete the copies on the servers that it went back to. \
                 If clients use those, run `{cleanup}` instead. If they never went back, add --discard-changes"
            ),
            Copies::New if self.has_recorded(Switched::Confirmed) => format!(
                "clients have been switched to the copies that this would delete. Go back with `{reverse}` first. If \
                 you have put them back yourself, add --discard-changes"
            ),
            Copies::Old if self.has_recorded(Switched::Unconfirmed) && !self.has_any_new_write(pace)? => format!(
                "the last live migration did not confirm a switch, and no client has written to the new copies, so \
                 clients may still use the old ones. Run `{migrate} --live` again. If you know that all have \
                 switched, add --discard-changes"
            ),
            _ => return Ok(()),
        };
        Err(ErrorKind::Unsafe.error(problem))
    }

    fn has_any_new_write(&mut self, pace: &dyn Pace) -> Result<bool> {
        for target in self.ids() {
            if self.is_sealed(target) && !self.has_unchanged_new_copies(target, pace)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn require_finished_copy(&self, census: &Census) -> Result<()> {
        if self.phase() == Some(Phase::Copying) {
            let migrate = self.commands().migrate;
            return Err(ErrorKind::Unsafe.error(format!("the copy has not finished; run `{migrate}` first")));
        }
        for &(_, target) in census.routes.keys() {
            let problem = match self.phase_of(target) {
                Some(Phase::Copying) => "the copy to it has not finished; run `shardroute migrate` first",
                Some(_) => continue,
                None if self.has_whole_copy(target, census) => {
                    "it has no record of a finished copy, so it may lack keys. Check with `shardroute verify`. If \
                     clients have switched, `shardroute migrate --on-conflict target` makes a new record"
                }
                None => {
                    "it has no record of a finished copy, and an old server has keys that it is to own. If they have \
                     never been copied, run `shardroute migrate` first, or finish the run with --cache. If there has \
                     been a cleanup already, a client has not switched; `shardroute verify` lists its keys"
                }
            };
            return Err(ErrorKind::Unsafe.error(problem).at(self.servers[target].addr()));
        }
        Ok(())
    }

    fn require_old_copies_whole(&self, discard_changes: bool) -> Result<()> {
        let problem = match self.phase() {
            None => "no server has a record of this plan, so there is nothing to abandon",
            Some(Phase::Cleaning) => "the cleanup of the old copies has begun, so it is too late to abandon",
            Some(_) if self.has_lost_a_source() && !discard_changes => {
                "an old server has lost its record of this plan, and so perhaps its keys. The new copies may be the only \
                 ones; `shardroute verify` compares them. With --discard-changes, the keys that both sides have are \
                 deleted from the new"
            }
            Some(Phase::Copying | Phase::Copied) => return Ok(()),
        };
        Err(ErrorKind::Unsafe.error(problem))
    }

    fn has_lost_a_source(&self) -> bool {
        let has_orphans = self.records.iter().flatten().any(|record| record.extra_keys == ExtraKeys::Orphans);
        let lacks_record = self.sources().into_iter().any(|source| self.records[source].is_none());
        has_orphans || (lacks_record && self.phase() == Some(Phase::Copied))
    }

    fn require_old_copies_unchanged(&mut self, census: &Census, pace: &dyn Pace) -> Result<()> {
        for source in census.routes.keys().map(|&(source, _)| source).collect::<BTreeSet<_>>() {
            if let Some(matched) = self.match_old_copies(source, pace)? {
                self.matched_seals.insert(source, matched);
                continue;
            }
            let problem = if self.records[source].as_ref().is_none_or(|record| record.old_copies.is_empty()) {
                "it has no record of what its old copies were when they were copied"
            } else {
                "its old copies have changed since they were copied"
            };
            let migrate = self.commands().migrate;
            let message = format!(
                "{problem}, so deleting them could lose writes. If clients have not switched, stop them and run \
                 `{migrate} --on-conflict source`. If they have, `shardroute verify` lists the keys that \
                 differ, and --discard-changes deletes the old copies anyway"
            );
            return Err(ErrorKind::Unsafe.error(message).at(self.servers[source].addr()));
        }
        Ok(())
    }

    fn require_new_copies_unchanged(&mut self, target: ServerId, pace: &dyn Pace) -> Result<()> {
        let is_plain = self.records[target].as_ref().is_some_and(|record| record.extra_keys == ExtraKeys::Copies);
        let problem = if is_plain && self.is_sealed(target) {
            (!self.has_unchanged_new_copies(target, pace)?)
                .then(|| "its new copies have changed since they were made".into())
        } else {
            // A copy that was cut short has no seal, and one among other keys cannot be checked.
            let differing = self.find_differing_copies(target, pace)?;
            let count = counted(differing.count, "key");
            differing
                .example()
                .map(|example| format!("its new copies differ from the old in {count}, such as {example}"))
        };
        let Some(problem): Option<String> = problem else { return Ok(()) };
        let message = format!(
            "{problem}. If a client has used the new topology, deleting them loses its writes. If none has, pass \
             --discard-changes"
        );
        Err(ErrorKind::Unsafe.error(message).at(self.servers[target].addr()))
    }

    fn find_differing_copies(&mut self, target: ServerId, pace: &dyn Pace) -> Result<KeyList> {
        let addr = self.servers[target].addr().to_owned();
        let mut differing = KeyList::default();
        self.for_each_page(target, |pool, page| {
            for (&source, keys) in &page.arriving {
                let keys = pool.own_copies([source, target], keys)?;
                pool.compare([source, target], &keys, |key, verdict| {
                    if matches!(verdict, Verdict::Different(_) | Verdict::Extra) {
                        differing.push(key, &addr);
                    }
                })?;
                pace.advance(Weight { keys: keys.len() as u64, bytes: 0 })?;
            }
            pace.advance(Weight::default())
        })?;
        Ok(differing)
    }

    /// Those of a server's arriving keys that are no more than this plan's copies.
    fn own_copies(&mut self, [source, target]: [ServerId; 2], keys: &[Key]) -> Result<Vec<Key>> {
        let is_plain = self.records[target].as_ref().is_some_and(|record| record.extra_keys == ExtraKeys::Copies);
        if is_plain && self.records[source].is_some() {
            return Ok(keys.to_vec());
        }
        self.keep_existing(source, keys.to_vec())
    }

    /// Deletes the copies, and then the records. [`require_deletable`](Self::require_deletable) must have passed.
    pub fn delete(&mut self, copies: Copies, census: &Census, pace: &dyn Pace, report: &mut Report) -> Result<()> {
        self.require_no_writers_to(copies)?;
        self.commit_records(|record| match copies {
            Copies::Old => record.phase = Phase::Cleaning,
            Copies::New => record.start_copying(),
        })?;
        // An old copy that has appeared since the checks, on a server that had none, is a client's.
        let has_copies =
            |&server: &ServerId| copies == Copies::New || census.routes.keys().any(|route| route.0 == server);
        for server in self.ids().filter(has_copies) {
            self.for_each_page(server, |pool, page| {
                for (keeper, keys) in page.into_copies(copies) {
                    let keys = if copies == Copies::New { pool.own_copies([keeper, server], &keys)? } else { keys };
                    pool.delete_keys([server, keeper], &keys, copies, pace, report)?;
                }
                pace.advance(Weight::default())
            })?;
        }
        self.require_no_writers_to(copies)?;
        self.wait_for_replicas()?;
        self.remove_records()
    }

    /// Deletes keys from the first server, whose other copies are on the second.
    fn delete_keys(
        &mut self,
        ends: [ServerId; 2],
        keys: &[Key],
        copies: Copies,
        pace: &dyn Pace,
        report: &mut Report,
    ) -> Result<()> {
        for keys in keys.chunks(WATCHED_KEYS) {
            let mut batches = Batches::measure(&mut self.servers[ends[0]], keys)?;
            while let Some(batch) = batches.next(&[self.servers[ends[0]].memory()?], None, u64::MAX)? {
                self.delete_batch(ends, batch, guard(copies))?;
                report.keys += batch.keys.len() as u64;
                report.bytes += batch.bytes;
                pace.advance(batch.weight())?;
            }
        }
        Ok(())
    }

    /// Tracking or the digests show a write from before the `WATCH`, and one after it makes the deletion fail.
    fn delete_batch(&mut self, [server, keeper]: [ServerId; 2], batch: Batch, guard: Guard) -> Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            self.servers[server].watch(batch.keys)?;
            let contents = self.servers[server].existing_contents(batch)?;
            self.look_before_batch([server, keeper], guard)?;
            if let Some(key) = self.find_untracked_change(server, &contents) {
                return Err(self.writer(server, key, guard.advice));
            }

            // A run that resumes has to know what should be left, whether or not this deletion gets done.
            let before = self.matched_seals.get(&server).map(|matched| matched.seal.clone());
            let mut after = before.clone();
            if let Some(after) = &mut after {
                contents.iter().for_each(|(key, contents)| after.remove(key, contents));
                self.update_record(server, |record| {
                    record.old_copies = before.into_iter().chain([after.clone()]).collect()
                })?;
            }
            // Expiry makes this fail too, and the next attempt tells that from a write.
            if self.servers[server].unlink_watched(batch.keys)? {
                if let Some((matched, after)) = self.matched_seals.get_mut(&server).zip(after) {
                    matched.seal = after;
                }
                return Ok(());
            }
        }
        let message = format!("the copies that are to be deleted keep changing. {}", guard.advice);
        Err(ErrorKind::Unsafe.error(message).at(self.servers[server].addr()))
    }

    fn find_untracked_change<'k>(&self, server: ServerId, contents: &[(&'k Key, Contents)]) -> Option<&'k Key> {
        let sealed = &self.matched_seals.get(&server)?.untracked;
        let mut untracked = contents.iter().filter(|(_, contents)| !self.servers[server].tracks_every_change(contents));
        let changed =
            untracked.find(|(key, contents)| contents.parts(key).any(|(digest, _)| !sealed.contains(&digest)));
        changed.map(|&(key, _)| key)
    }
}
