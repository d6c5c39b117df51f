//! Seeing which side clients write to, once a switch has been tried.
//!
//! Tracking reports expiry, and keys of other databases, like any write. So a change counts only if the server can
//! vouch for it, or if the two copies now differ and the other one has not changed.

use std::collections::{BTreeMap, BTreeSet};

use shardroute::Result;

use super::{Follower, LiveServer, Pool, ServerId, compare::Verdict, writers::Look};
use crate::migrate::{KeyList, engine::Key};

/// Keys go on changing during a watch, however long it is.
const MAX_CHANGED_KEYS: usize = 200_000;

/// What clients have written since the drain.
#[derive(Debug, Default)]
pub struct Writes {
    /// The old copies that they have changed.
    pub by_old_topology: KeyList,
    /// The servers that have those.
    pub old_servers: BTreeSet<ServerId>,
    pub by_new_topology: bool,
    changes: BTreeMap<Key, Change>,
    /// Whether there were too many changes to keep.
    has_overflowed: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Change {
    on_old: bool,
    on_new: bool,
    is_listed: bool,
}

impl Writes {
    fn note_changes(&mut self, keys: Vec<Key>, mark: impl Fn(&mut Change)) {
        self.has_overflowed |= self.changes.len() > MAX_CHANGED_KEYS;
        if !self.has_overflowed {
            keys.into_iter().for_each(|key| mark(self.changes.entry(key).or_default()));
        }
    }

    fn list(&mut self, key: Key, server: ServerId, addr: &str) {
        if !self.changes.get(&key).is_some_and(|change| change.is_listed) {
            self.by_old_topology.push(&key, addr);
            self.old_servers.insert(server);
            self.changes.entry(key).or_default().is_listed = true;
        }
    }
}

impl<S: LiveServer> Pool<S> {
    /// Notes what has changed since the last look.
    pub fn look_for_writes(&mut self, writes: &mut Writes) -> Result<()> {
        for (server, Look { changed, record }) in self.look_at_all()?.into_iter().enumerate() {
            self.require_record(server, record)?;
            let page = self.sort(server, changed);
            let old_copies: Vec<_> = page.leaving.into_values().flatten().collect();
            let new_copies: Vec<_> = page.arriving.into_values().flatten().collect();
            let written = self.servers[server].find_written(&old_copies)?;
            written.into_iter().for_each(|key| writes.list(key, server, self.servers[server].addr()));
            if !writes.by_new_topology {
                writes.by_new_topology = !self.servers[server].find_written(&new_copies)?.is_empty();
            }
            writes.note_changes(old_copies, |change| change.on_old = true);
            writes.note_changes(new_copies, |change| change.on_new = true);
        }
        Ok(())
    }

    /// Ends a watch, by comparing the copies of the keys whose changes no server could vouch for.
    pub fn conclude_watch(&mut self, follower: &Follower, writes: &mut Writes) -> Result<()> {
        for source in self.sources() {
            let backlog = &follower.backlogs[source];
            if self.servers[source].untracked_commands()?.may_have_changed_streams(backlog.commands) {
                let streams = backlog.find_untracked_changes(&mut self.servers[source])?;
                writes.note_changes(streams, |change| change.on_old = true);
            }
        }
        let is_open = |change: &Change| {
            !change.is_listed && change.on_old != change.on_new && (change.on_old || !writes.by_new_topology)
        };
        let open: Vec<_> =
            writes.changes.iter().filter(|(_, change)| is_open(change)).map(|(key, _)| key.clone()).collect();
        let verdicts = self.compare_anywhere(open)?;
        // The other copy may have changed while they were being compared.
        self.look_for_writes(writes)?;
        for (key, _) in verdicts.into_iter().filter(|(_, verdict)| *verdict != Verdict::Same) {
            match (writes.changes[&key], self.before.owner(&key)) {
                _ if writes.has_overflowed => break,
                (Change { on_new: false, .. }, Some(source)) => writes.list(key, source, self.servers[source].addr()),
                (Change { on_old, .. }, _) => writes.by_new_topology |= !on_old,
            }
        }
        Ok(())
    }

    /// Hands what a watch has seen to the follower, after a switch that moved no client.
    pub fn follow_again(&mut self, follower: &mut Follower, writes: Writes) {
        follower.needs_full_copy |= writes.has_overflowed;
        for key in writes.changes.into_keys() {
            if let Some(source) = self.before.owner(&key) {
                follower.backlogs[source].extend([key]);
            }
        }
    }
}
