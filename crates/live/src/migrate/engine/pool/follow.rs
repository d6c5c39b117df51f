//! Keeping the new copies level with the old while clients write.
//!
//! A moving key is always equal on both sides, or in a backlog, or not yet scanned. A key leaves the backlog before it
//! is read, so a later change puts it back.
//!
//! The seals always describe the new copies as they are. So once the backlogs are empty, they describe both sides.

use std::{collections::BTreeSet, mem};

use shardroute::{ErrorKind, Result};
use shardroute_core::text::quote_bytes;

use super::{
    Census, Page, Phase, Pool, ServerId,
    backlog::{Backlog, LargeKeys},
    in_parallel,
    mirror::{Mirror, Outcome},
    record::{ExtraKeys, Switched},
    rounds::Transfer,
    seal::Seals,
    switch::LiveServer,
    values::contents_by_key,
    writers::Look,
};
use crate::migrate::engine::{Key, Pace, Weight};

/// During a full copy, a source's changes wait until there are this many, since a busy key would change again.
const CHANGES_DURING_COPY: usize = 20_000;
/// How many times a run starts again because a server was flushed.
const MAX_FULL_COPIES: usize = 20;

/// One run's following. Each list has an entry for each server.
pub struct Follower {
    transfer: Transfer,
    pub(super) backlogs: Vec<Backlog>,
    pub(super) seals: Seals,
    /// Whether the server may have new copies.
    has_copies: Vec<bool>,
    /// Whether there may be differences that are in no backlog, as at the start and after a flush.
    pub(super) needs_full_copy: bool,
    full_copies: usize,
    /// Whether the seals describe the new copies. They do not until those have been read, or during a round.
    pub(super) has_seals: bool,
    /// Whether every key has been copied once.
    has_whole_copy: bool,
    /// New copies that have changed, and differ from the old. That is no client's doing if the old have changed too.
    pub(super) unexplained: BTreeSet<Key>,
    pub(super) allows_eviction: bool,
    /// What it has written, counting a key each time.
    pub written: Weight,
    pub deleted: u64,
}

impl Follower {
    pub fn needs_full_copy(&self) -> bool {
        self.needs_full_copy
    }

    /// How many changed keys are waiting, apart from the large ones.
    pub fn lag(&self) -> u64 {
        self.backlogs.iter().map(|backlog| backlog.len() as u64).sum()
    }

    /// The size and name of the largest changed key that is waiting for the switch.
    pub fn largest_waiting(&self) -> Option<(u64, &Key)> {
        self.backlogs.iter().filter_map(Backlog::largest).max()
    }
}

impl<S: LiveServer> Pool<S> {
    /// Changes to both the old and the new copies must be tracked from before this call.
    pub fn start_following(&mut self, census: &Census, allows_eviction: bool) -> Result<Follower> {
        // The seals stay on record until there is something to write, in case clients have switched already.
        self.claim_records(self.ids().all(|server| self.is_sealed(server)))?;
        Ok(Follower {
            transfer: Transfer::new(self.servers.len()),
            backlogs: self.ids().map(|_| Backlog::default()).collect(),
            seals: Seals::new(&self.servers),
            has_copies: census.servers.iter().map(|holdings| holdings.copies + holdings.extra.count > 0).collect(),
            needs_full_copy: true,
            full_copies: 0,
            has_seals: false,
            has_whole_copy: false,
            unexplained: BTreeSet::new(),
            allows_eviction,
            written: Weight::default(),
            deleted: 0,
        })
    }

    /// Records what the new copies are, so that a later run can tell whether clients have written to them.
    ///
    /// After a whole copy, the servers are left as by a plain copy that clients have written after.
    pub fn stop_following(&mut self, follower: &Follower) -> Result<()> {
        if !follower.has_seals || follower.needs_full_copy || self.ids().all(|server| self.is_sealed(server)) {
            return Ok(());
        }
        self.update_records(|server, record| {
            record.phase = if follower.has_whole_copy { Phase::Copied } else { Phase::Copying };
            record.switched = Some(Switched::Unconfirmed);
            follower.seals.write_into(server, record);
        })
    }

    fn claim_records(&mut self, keeps_seals: bool) -> Result<()> {
        self.ids().try_for_each(|server| {
            if self.servers[server].record()?.is_none() {
                self.records[server] = None;
            }
            self.commit_record(server, |record| {
                if !keeps_seals {
                    record.start_copying();
                }
                record.extra_keys = ExtraKeys::Copies;
            })
        })
    }

    /// Looks at every key on both sides. If a server is flushed meanwhile, it returns early, to be called again.
    pub fn copy_everything(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        follower.full_copies += 1;
        if follower.full_copies > MAX_FULL_COPIES {
            let message = "the servers keep losing the record of this migration, as to FLUSHDB, SWAPDB or eviction";
            return Err(ErrorKind::Unsafe.error(message));
        }
        if follower.full_copies > 1 {
            self.claim_records(false)?;
        }
        follower.needs_full_copy = false;
        follower.has_seals = false;
        follower.has_whole_copy = false;
        follower.unexplained.clear();
        follower.transfer = Transfer::new(self.servers.len());
        follower.seals = Seals::new(&self.servers);
        for (server, backlog) in self.servers.iter_mut().zip(&mut follower.backlogs) {
            *backlog = Backlog::new(server.untracked_commands()?);
        }
        let targets: Vec<_> = self.ids().filter(|&target| follower.has_copies[target]).collect();
        for &target in &targets {
            self.seal_new_copies(target, follower, pace)?;
        }
        follower.has_seals = true;
        for &target in &targets {
            self.queue_deleted_keys(target, follower, pace)?;
        }
        self.copy_old_copies(follower, pace)?;
        follower.has_whole_copy = true;
        Ok(())
    }

    /// Nothing is written meanwhile. What changes on the sources is found by the scans that follow.
    fn seal_new_copies(&mut self, target: ServerId, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        self.for_each_page(target, |pool, page| {
            for (&source, keys) in &page.arriving {
                for (key, contents) in contents_by_key(&mut pool.servers[target], keys)? {
                    follower.seals.add([source, target], &key, &contents);
                }
            }
            pool.look_for_changes(follower)?;
            follower.backlogs.iter_mut().for_each(Backlog::forget_changes);
            pace.advance(Weight::default())
        })
    }

    fn queue_deleted_keys(&mut self, target: ServerId, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        self.for_each_page(target, |pool, page| {
            for (source, keys) in page.arriving {
                let sizes = pool.servers[source].sizes(&keys)?;
                let deleted = keys.into_iter().zip(sizes).filter(|(_, size)| *size == 0);
                follower.backlogs[source].extend(deleted.map(|(key, _)| key));
            }
            pool.look_for_changes(follower)?;
            if follower.lag() >= CHANGES_DURING_COPY as u64 {
                pool.catch_up(follower, LargeKeys::Wait, pace)?;
            }
            pace.advance(Weight::default())
        })
    }

    fn copy_old_copies(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        let mut cursors: Vec<_> = self.ids().map(|server| self.before.has(server).then_some(0)).collect();
        while !follower.needs_full_copy && (cursors.iter().any(Option::is_some) || !follower.transfer.is_empty()) {
            let busy = follower.backlogs.iter_mut().filter(|backlog| backlog.len() >= CHANGES_DURING_COPY);
            busy.for_each(|backlog| backlog.start_pass(LargeKeys::Wait));
            let sides = [&self.before, &self.after];
            let jobs = follower.transfer.queues.iter_mut().zip(&mut follower.backlogs).zip(&mut cursors).enumerate();
            let jobs = jobs.filter(|(_, ((queue, _), _))| queue.has_room());
            in_parallel(&mut self.servers, jobs, |id, source, ((queue, backlog), cursor)| {
                if let Some(from) = *cursor {
                    let (next, keys) = source.scan(from, false)?;
                    *cursor = Some(next).filter(|&next| next != 0);
                    let keys: Vec<_> = Page::sort(sides, id, keys).leaving.into_values().flatten().collect();
                    let sizes = source.sizes(&keys)?;
                    keys.into_iter().zip(sizes).for_each(|(key, size)| queue.push(key, size));
                }
                backlog.fill(source, queue)
            })?;
            self.mirror_round(follower, pace)?;
        }
        Ok(())
    }

    /// Copies the keys that are known to have changed. What changes meanwhile is left for the next call.
    pub fn catch_up(&mut self, follower: &mut Follower, large_keys: LargeKeys, pace: &dyn Pace) -> Result<()> {
        follower.backlogs.iter_mut().for_each(|backlog| backlog.start_pass(large_keys));
        while !follower.needs_full_copy {
            let jobs = follower.transfer.queues.iter_mut().zip(&mut follower.backlogs).enumerate();
            let jobs = jobs.filter(|(_, (queue, backlog))| queue.has_room() && backlog.is_in_pass());
            in_parallel(&mut self.servers, jobs, |_, source, (queue, backlog)| backlog.fill(source, queue))?;
            if follower.transfer.is_empty() && !follower.backlogs.iter().any(Backlog::is_in_pass) {
                break;
            }
            self.mirror_round(follower, pace)?;
        }
        Ok(())
    }

    fn mirror_round(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        let mirror = Mirror { may_write: !self.ids().any(|server| self.is_sealed(server)) };
        follower.has_seals = false;
        let round = self.run_round(&mut follower.transfer, &mirror, pace)?;
        follower.has_seals = true;
        let mut has_postponed = false;
        for (target, receipts) in round.receipts {
            follower.has_copies[target] = true;
            for receipt in receipts {
                let route = [receipt.source, target];
                follower.unexplained.remove(&receipt.key);
                follower.backlogs[receipt.source].remember_payload(&receipt.key, receipt.untracked_payload);
                match receipt.outcome {
                    Outcome::Equal => {}
                    Outcome::Postponed => {
                        has_postponed = true;
                        follower.transfer.queues[receipt.source].push(receipt.key, receipt.size);
                    }
                    Outcome::Replaced { previous, current } => {
                        previous.inspect(|previous| follower.seals.remove(route, &receipt.key, previous));
                        current.as_ref().inspect(|current| follower.seals.add(route, &receipt.key, current));
                        match current {
                            Some(_) => follower.written += Weight { keys: 1, bytes: receipt.size },
                            None => follower.deleted += 1,
                        }
                    }
                }
            }
        }
        self.collect_changes(round.looks, follower)?;
        if has_postponed && !follower.needs_full_copy {
            self.update_records(|_, record| record.start_copying())?;
        }
        pace.advance(round.weight)
    }

    /// Adds what clients have changed to the backlogs.
    pub fn look_for_changes(&mut self, follower: &mut Follower) -> Result<()> {
        let looks = self.look_at_all()?;
        self.collect_changes(looks, follower)
    }

    fn collect_changes(&mut self, looks: Vec<Look>, follower: &mut Follower) -> Result<()> {
        for (server, look) in looks.into_iter().enumerate() {
            // Tracking reports the flush of any database, and no SWAPDB. The record shows when it was ours.
            if look.record.is_none() {
                self.records[server] = None;
                follower.needs_full_copy = true;
            }
            self.require_record(server, look.record)?;
            let mut page = self.sort(server, look.changed);
            follower.backlogs[server].extend(mem::take(&mut page.leaving).into_values().flatten());
            follower.backlogs[server].require_within_limit(self.servers[server].addr())?;
            if let Some(key) = self.keep_existing(server, mem::take(&mut page.unowned))?.first() {
                let message =
                    format!("a client has written {}, which has no owner in the new topology", quote_bytes(key));
                return Err(ErrorKind::Unsafe.error(message).at(self.servers[server].addr()));
            }
            if !follower.needs_full_copy {
                self.require_unwritten_new_copies(server, &page)?;
                self.note_unexplained_changes(server, page, follower)?;
            }
        }
        Ok(())
    }
}
