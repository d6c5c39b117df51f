//! Switching clients to the new topology while the old servers' writes are held.
//!
//! 1. The sources hold their clients' writes, and the last changes are copied.
//! 2. Every server records a finished copy. From here on the servers are as a copy with writes stopped leaves them.
//! 3. The clients are switched.
//! 4. The connections whose writes are held are closed, since those writes would land on the old copies.
//!
//! Correctness never rests on a hold having lasted: a write that slips through is reported by client tracking. Before
//! step 3 it is copied, and afterwards it is reported as a straggler's.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use shardroute::Result;

use super::{
    Follower, Phase, Pool, PoolServer, ServerId,
    backlog::{Backlog, LargeKeys},
    compare::Verdict,
    in_parallel,
    writers::Look,
};
use crate::migrate::{
    KeyList,
    engine::{Key, Pace, Weight},
};

/// Old copies go on expiring during a watch, however long it is.
const MAX_CHANGED_KEYS: usize = 200_000;

/// What a live migration asks of a server.
pub trait LiveServer: PoolServer {
    /// Holds its clients' writes for this long from now, or for a few seconds if we die. Our own writes still work.
    fn hold_writes(&mut self, limit: Duration) -> Result<()>;

    /// Closes the connections that are waiting, so that their commands never run.
    fn drop_held_clients(&mut self) -> Result<()>;

    /// Does nothing unless writes are held.
    fn release_writes(&mut self) -> Result<()>;

    fn untracked_commands(&mut self) -> Result<UntrackedCommands>;
}

/// How often a server has run the commands whose writes client tracking does not report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UntrackedCommands {
    /// Those that change a stream's groups or last ID. `None` if the server does not count its commands.
    pub on_streams: Option<u64>,
    pub swaps: u64,
}

/// What clients have written since the drain.
#[derive(Debug, Default)]
pub struct Writes {
    /// The old copies that they have changed.
    pub by_old_topology: KeyList,
    /// The servers that have those.
    pub old_servers: BTreeSet<ServerId>,
    pub by_new_topology: bool,
    /// Each old copy that has changed in any way, with its server and whether it has been listed.
    changed: BTreeMap<Key, (ServerId, bool)>,
    /// Whether there were too many of those to keep.
    has_overflowed: bool,
}

impl<S: LiveServer> Pool<S> {
    /// Does all the slow work that can be done before writes are held.
    pub fn prepare_switch(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        self.look_for_untracked_changes(follower)?;
        self.catch_up(follower, LargeKeys::Copy, pace)?;
        self.wait_for_replicas()
    }

    pub fn hold_writes(&mut self, limit: Duration) -> Result<()> {
        self.on_servers(self.sources(), |source| source.hold_writes(limit))
    }

    /// Copies the last changes, and records a finished copy. Returns `false` if a server has been flushed.
    pub fn drain(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<bool> {
        let mut is_recorded = false;
        loop {
            self.look_for_untracked_changes(follower)?;
            self.look_for_changes(follower)?;
            pace.advance(Weight::default())?;
            if follower.needs_full_copy {
                return Ok(false);
            }
            if !follower.backlogs.iter().all(Backlog::is_empty) {
                self.catch_up(follower, LargeKeys::Copy, pace)?;
                is_recorded = false;
            } else if is_recorded {
                return Ok(true);
            } else {
                self.record_finished_copy(follower)?;
                is_recorded = true;
            }
        }
    }

    fn record_finished_copy(&mut self, follower: &Follower) -> Result<()> {
        self.on_servers(self.ids(), |server| server.memory()?.require_no_eviction())?;
        self.update_records(|server, record| {
            record.phase = Phase::Copied;
            follower.seals.write_into(server, record);
        })?;
        // A server that holds writes does not ask its replicas to confirm, so those are waited for after the release.
        let targets: Vec<_> = self.ids().filter(|&server| !self.before.has(server)).collect();
        self.on_servers(targets, S::wait_for_replicas)
    }

    fn look_for_untracked_changes(&mut self, follower: &mut Follower) -> Result<()> {
        let jobs = follower.backlogs.iter_mut().enumerate();
        let swapped = in_parallel(&mut self.servers, jobs, |_, server, backlog| {
            let earlier = backlog.commands;
            backlog.commands = server.untracked_commands()?;
            if earlier.on_streams.is_none() || earlier.on_streams != backlog.commands.on_streams {
                backlog.extend(backlog.find_changed_streams(server)?);
            }
            Ok(earlier.swaps != backlog.commands.swaps)
        })?;
        follower.needs_full_copy |= swapped.iter().any(|&(_, has_swapped)| has_swapped);
        Ok(())
    }

    /// Lets every source go on, even if some fail. After a switch, the writes that were held never run.
    pub fn release_writes(&mut self, has_switched: bool) -> Result<()> {
        self.on_servers(self.sources(), |source| {
            let dropped = if has_switched { source.drop_held_clients() } else { Ok(()) };
            let released = source.release_writes();
            dropped.and(released)
        })
    }

    /// Notes which side clients have written to since the last look.
    pub fn look_for_writes(&mut self, writes: &mut Writes) -> Result<()> {
        for (server, Look { changed, record }) in self.look_at_all()?.into_iter().enumerate() {
            self.require_record(server, record)?;
            let page = self.sort(server, changed);
            let old_copies: Vec<_> = page.leaving.into_values().flatten().collect();
            let written = self.servers[server].find_written(&old_copies)?;
            self.note_old_writes(server, written.into_keys(), writes);
            writes.has_overflowed |= writes.changed.len() > MAX_CHANGED_KEYS;
            if !writes.has_overflowed {
                old_copies.into_iter().for_each(|key| _ = writes.changed.entry(key).or_insert((server, false)));
            }
            if !writes.by_new_topology {
                let new_copies: Vec<_> = page.arriving.into_values().flatten().collect();
                writes.by_new_topology = self.servers[server].find_written(&new_copies)?.into_keys().next().is_some();
            }
        }
        Ok(())
    }

    /// The same for consumer groups on the old servers. It reads every moving stream, so it is for the end of a watch.
    pub fn look_for_stream_writes(&mut self, follower: &Follower, writes: &mut Writes) -> Result<()> {
        for source in self.sources() {
            let backlog = &follower.backlogs[source];
            let commands = self.servers[source].untracked_commands()?.on_streams;
            if commands.is_some() && commands == backlog.commands.on_streams {
                continue;
            }
            let changed = backlog.find_changed_streams(&mut self.servers[source])?;
            for (target, keys) in self.sort(source, changed).leaving {
                // The same stream can be compressed in more than one way, so the payload alone proves nothing.
                let mut differing = Vec::new();
                self.compare([source, target], &keys, |key, verdict| {
                    differing.extend((verdict != Verdict::Same).then(|| key.to_vec()))
                })?;
                self.note_old_writes(source, differing, writes);
            }
        }
        Ok(())
    }

    /// Hands what a watch has seen to the follower, after a switch that moved no client.
    pub fn follow_again(&mut self, follower: &mut Follower, writes: Writes) {
        follower.needs_full_copy |= writes.has_overflowed;
        writes.changed.into_iter().for_each(|(key, (source, _))| follower.backlogs[source].extend([key]));
    }

    fn note_old_writes(&self, source: ServerId, keys: impl IntoIterator<Item = Key>, writes: &mut Writes) {
        for key in keys {
            writes.old_servers.insert(source);
            if writes.changed.insert(key.clone(), (source, true)).is_none_or(|(_, is_listed)| !is_listed) {
                writes.by_old_topology.push(&key, self.servers[source].addr());
            }
        }
    }
}
