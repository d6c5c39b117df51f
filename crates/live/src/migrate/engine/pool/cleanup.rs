//! Deleting the copies on one side, once those on the other are known to be all that is needed. Nothing here copies.

use std::collections::BTreeSet;

use shardroute::{Error, ErrorKind, Result};
use shardroute_report::words::counted;

use super::{
    Census, Phase, Pool, PoolServer, ServerId,
    compare::Verdict,
    writers::{Guard, advise},
};
use crate::migrate::{
    KeyList, Report,
    engine::{Batch, Key, Pace, Weight, batches::Batches},
};

/// `WATCH` takes time that grows with the square of this.
const WATCHED_KEYS: usize = 256;
/// How often the deletion of a batch may fail because one of its keys has just expired.
const MAX_ATTEMPTS: usize = 100;

/// Which copies to delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// The clients have switched.
    OldCopies,
    /// The plan is abandoned.
    NewCopies,
}

impl Deletion {
    fn guard(self) -> Guard {
        Guard { old_copies: self == Self::OldCopies, new_copies: self == Self::NewCopies, deletions: false }
    }

    fn advise(self, error: Error) -> Error {
        match self {
            Self::OldCopies => advise(error, "Every client has to switch before the old copies can be deleted"),
            Self::NewCopies => advise(error, "No client may use the new topology of a plan that is abandoned"),
        }
    }
}

impl<S: PoolServer> Pool<S> {
    /// Refuses unless the copies can go. `discard_changes` accepts the loss of what clients have written to them.
    pub fn require_deletable(
        &mut self,
        deletion: Deletion,
        census: &Census,
        discard_changes: bool,
        pace: &dyn Pace,
    ) -> Result<()> {
        self.require_no_other_plan()?;
        match deletion {
            Deletion::OldCopies if census.routes.is_empty() => return Ok(()),
            Deletion::OldCopies => self.require_finished_copy(census)?,
            Deletion::NewCopies => self.require_old_copies_whole()?,
        }
        self.require_no_writers_to(deletion)?;
        match deletion {
            _ if discard_changes => Ok(()),
            Deletion::OldCopies => self.require_old_copies_unchanged(census, pace),
            Deletion::NewCopies => self.require_new_copies_unchanged(pace),
        }
    }

    /// Fails if a client has written to the copies that are to go, since tracking began or since the last call.
    pub fn require_no_writers_to(&mut self, deletion: Deletion) -> Result<()> {
        self.look_everywhere(deletion.guard()).map_err(|error| deletion.advise(error))
    }

    fn require_finished_copy(&self, census: &Census) -> Result<()> {
        for &(_, target) in census.routes.keys() {
            let problem = match self.phase_of(target) {
                Some(Phase::Copying) => "the copy to it has not finished; run `shardroute migrate` first",
                Some(_) => continue,
                None if self.has_whole_copy(target, census) => {
                    "it has no record of a finished copy, so it may have lost keys. Check with `shardroute verify`. To \
                     accept its keys as they are, run `shardroute migrate --on-conflict target`"
                }
                None => "it has no record of a finished copy; run `shardroute migrate` first",
            };
            return Err(ErrorKind::Unsafe.error(problem).at(self.servers[target].addr()));
        }
        Ok(())
    }

    fn require_old_copies_whole(&self) -> Result<()> {
        let problem = match self.phase() {
            None => "no server has a record of this plan, so there is nothing to abandon",
            Some(Phase::Cleaning) => "some old copies have been deleted, so it is too late to abandon",
            Some(Phase::Copying | Phase::Copied) => return Ok(()),
        };
        Err(ErrorKind::Unsafe.error(problem))
    }

    fn require_old_copies_unchanged(&mut self, census: &Census, pace: &dyn Pace) -> Result<()> {
        for source in census.routes.keys().map(|&(source, _)| source).collect::<BTreeSet<_>>() {
            let seals = self.records[source].as_ref().map(|record| record.seals.clone()).unwrap_or_default();
            if let Some(seal) = self.match_seal(source, &seals, false, pace)? {
                self.matched_seals.insert(source, seal);
                continue;
            }
            let problem = if seals.is_empty() {
                "it has no record of what its old copies were when they were copied"
            } else {
                "its old copies have changed since they were copied"
            };
            let message = format!(
                "{problem}, so deleting them could lose writes. If clients have not switched, stop them and run \
                 `shardroute migrate --on-conflict source`. If they have, `shardroute verify` lists the keys that \
                 differ, and --discard-changes deletes the old copies anyway"
            );
            return Err(ErrorKind::Unsafe.error(message).at(self.servers[source].addr()));
        }
        Ok(())
    }

    fn require_new_copies_unchanged(&mut self, pace: &dyn Pace) -> Result<()> {
        let mut differing = KeyList::default();
        for target in self.ids() {
            self.for_each_page(target, |pool, page| {
                for (&source, keys) in &page.arriving {
                    let keys = pool.own_copies([source, target], keys)?;
                    pool.compare([source, target], &keys, |key, verdict| {
                        if matches!(verdict, Verdict::Different(_) | Verdict::Extra) {
                            differing.push(key, "");
                        }
                    })?;
                }
                pace.advance(Weight { keys: page.len, bytes: 0 })
            })?;
        }
        let Some(example) = differing.example() else { return Ok(()) };
        Err(ErrorKind::Unsafe.error(format!(
            "the new copies differ from the old in {}, such as {example}. If a client has used the new topology, \
             deleting them loses its writes. If none has, pass --discard-changes",
            counted(differing.count, "key")
        )))
    }

    /// Those of a server's arriving keys that this plan can have put there.
    fn own_copies(&mut self, [source, target]: [ServerId; 2], keys: &[Key]) -> Result<Vec<Key>> {
        let had_no_others = self.records[target].as_ref().is_some_and(|record| !record.had_other_keys);
        if had_no_others && self.records[source].is_some() {
            return Ok(keys.to_vec());
        }
        let sizes = self.servers[source].sizes(keys)?;
        Ok(keys.iter().zip(sizes).filter(|(_, size)| *size > 0).map(|(key, _)| key.clone()).collect())
    }

    /// Deletes the copies, and then the records. [`require_deletable`](Self::require_deletable) must have passed.
    pub fn delete(&mut self, deletion: Deletion, pace: &dyn Pace, report: &mut Report) -> Result<()> {
        // With no record there was no old copy to vouch for. One that has appeared since is a client's.
        if self.phase().is_none() {
            return Ok(());
        }
        self.require_no_writers_to(deletion)?;
        self.set_phase(if deletion == Deletion::OldCopies { Phase::Cleaning } else { Phase::Copying })?;
        for server in self.ids() {
            self.for_each_page(server, |pool, page| {
                let copies = if deletion == Deletion::OldCopies { page.leaving } else { page.arriving };
                for (keeper, keys) in copies {
                    pool.delete_keys([server, keeper], &keys, deletion, pace, report)?;
                }
                pace.advance(Weight::default())
            })?;
        }
        self.require_no_writers_to(deletion)?;
        self.servers.iter_mut().try_for_each(S::wait_for_replicas)?;
        self.remove_records()
    }

    /// Deletes keys from the first server, whose other copies are on the second.
    fn delete_keys(
        &mut self,
        [server, keeper]: [ServerId; 2],
        keys: &[Key],
        deletion: Deletion,
        pace: &dyn Pace,
        report: &mut Report,
    ) -> Result<()> {
        let keys = if deletion == Deletion::NewCopies { &self.own_copies([keeper, server], keys)? } else { keys };
        for keys in keys.chunks(WATCHED_KEYS) {
            let mut batches = Batches::measure(&mut self.servers[server], keys)?;
            while let Some(batch) = batches.next(&[self.servers[server].memory()?], None, u64::MAX)? {
                self.delete_batch([server, keeper], batch, deletion)?;
                report.keys += batch.keys.len() as u64;
                report.bytes += batch.bytes;
                pace.advance(batch.weight())?;
            }
        }
        Ok(())
    }

    /// Tracking reports a write from before the `WATCH`, and one after it makes the deletion fail.
    fn delete_batch(&mut self, [server, keeper]: [ServerId; 2], batch: Batch, deletion: Deletion) -> Result<()> {
        for _ in 0..MAX_ATTEMPTS {
            self.servers[server].watch(batch.keys)?;
            let contents = self.servers[server].existing_contents(batch)?;
            self.look_before_batch([server, keeper], deletion.guard()).map_err(|error| deletion.advise(error))?;

            // A run that resumes has to know what should be left, whether or not this deletion gets done.
            let before = self.matched_seals.get(&server).cloned();
            let mut after = before.clone();
            if let Some(after) = &mut after {
                contents.iter().for_each(|(key, contents)| after.remove(key, contents));
                self.update_record(server, |record| {
                    record.seals = before.into_iter().chain([after.clone()]).collect()
                })?;
            }
            if self.servers[server].unlink_watched(batch.keys)? {
                self.matched_seals.extend(after.map(|after| (server, after)));
                return Ok(());
            }
            // Expiry makes it fail too. With tracking, the next look tells that from a write.
            let now = self.servers[server].now();
            if !self.servers[server].is_tracked() && !contents.iter().any(|(_, contents)| contents.is_expiring(now)) {
                break;
            }
        }
        let error = ErrorKind::Unsafe.error("a client is writing to the copies that are to be deleted");
        Err(deletion.advise(error.at(self.servers[server].addr())))
    }
}
