//! The keys of one source that have to be copied again.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use shardroute::{Error, ErrorKind, Result};
use shardroute_report::words::counted;

use super::{
    PoolServer,
    rounds::{Queue, ROUND_KEYS},
    switch::UntrackedCommands,
};
use crate::migrate::engine::{Digest, Key, batches::Batches};

/// Copying a key of this size stalls its server for milliseconds, so it is not copied again on every change.
const LARGE_KEY: u64 = 1 << 20;
/// What the names of the changed keys may take, counting each as [`OVERHEAD_PER_KEY`] longer than it is.
const MAX_BYTES: usize = 32 << 20;
const OVERHEAD_PER_KEY: usize = 48;

/// What a pass does with the large keys that have changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LargeKeys {
    #[default]
    Wait,
    Copy,
}

#[derive(Default)]
pub struct Backlog {
    changed: BTreeSet<Key>,
    changed_bytes: usize,
    /// What is left of the pass that is under way.
    pass: Vec<Key>,
    large_keys: LargeKeys,
    /// The large keys that are waiting, with their sizes.
    large: BTreeMap<Key, u64>,
    /// The last payload of each key whose changes client tracking can miss: a stream, or one of a type that we do not know.
    untracked: BTreeMap<Key, Digest>,
    /// The source's counts, from before the streams were last read.
    pub commands: UntrackedCommands,
}

impl Backlog {
    pub fn new(commands: UntrackedCommands) -> Self {
        Self { commands, ..Self::default() }
    }

    /// How many keys are waiting, apart from the large ones.
    pub fn len(&self) -> usize {
        self.changed.len() + self.pass.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0 && self.large.is_empty()
    }

    fn has(&self, key: &Key) -> bool {
        self.changed.contains(key) || self.large.contains_key(key)
    }

    pub fn largest(&self) -> Option<(u64, &Key)> {
        self.large.iter().map(|(key, &size)| (size, key)).max()
    }

    pub fn extend(&mut self, keys: impl IntoIterator<Item = Key>) {
        for key in keys {
            let bytes = key.len() + OVERHEAD_PER_KEY;
            if !self.large.contains_key(&key) && self.changed.insert(key) {
                self.changed_bytes += bytes;
            }
        }
    }

    pub fn require_within_limit(&self, source: &str) -> Result<()> {
        if self.changed_bytes <= MAX_BYTES { Ok(()) } else { Err(cannot_catch_up(self.len() as u64).at(source)) }
    }

    pub fn forget_changes(&mut self) {
        self.changed.clear();
        self.changed_bytes = 0;
    }

    /// Takes on the keys that have changed so far, unless a pass is under way.
    pub fn start_pass(&mut self, large_keys: LargeKeys) {
        self.large_keys = large_keys;
        if !self.is_in_pass() {
            self.pass.extend(mem::take(&mut self.changed));
            self.changed_bytes = 0;
        }
        if large_keys == LargeKeys::Copy {
            self.pass.extend(mem::take(&mut self.large).into_keys());
        }
    }

    pub fn is_in_pass(&self) -> bool {
        !self.pass.is_empty()
    }

    /// Moves the next keys of the pass to the source's queue.
    pub fn fill(&mut self, source: &mut impl PoolServer, queue: &mut Queue) -> Result<()> {
        let keys = self.pass.split_off(self.pass.len().saturating_sub(ROUND_KEYS));
        let sizes = source.sizes(&keys)?;
        for (key, size) in keys.into_iter().zip(sizes) {
            if size >= LARGE_KEY && self.large_keys == LargeKeys::Wait {
                self.large.insert(key, size);
            } else {
                queue.push(key, size);
            }
        }
        Ok(())
    }

    /// `payload` is `None` for a key that client tracking covers, or that has gone.
    pub fn remember_payload(&mut self, key: &Key, payload: Option<Digest>) {
        match payload {
            Some(payload) => self.untracked.insert(key.clone(), payload),
            None => self.untracked.remove(key),
        };
    }

    /// Those whose payloads are not those that were copied. A few may not really have changed.
    pub fn find_untracked_changes(&self, source: &mut impl PoolServer) -> Result<Vec<Key>> {
        let keys: Vec<_> = self.untracked.keys().filter(|key| !self.has(key)).cloned().collect();
        let mut changed = Vec::new();
        let mut batches = Batches::measure(source, &keys)?;
        while !batches.is_empty()
            && let Some(batch) = batches.next(&[source.memory()?], None, u64::MAX)?
        {
            let entries = source.dump(batch)?.into_iter();
            let differing = entries.filter(|entry| self.untracked[&entry.key] != Digest::of(&entry.payload));
            changed.extend(differing.map(|entry| entry.key));
        }
        Ok(changed)
    }
}

pub fn cannot_catch_up(lag: u64) -> Error {
    ErrorKind::Limit.error(format!(
        "the copy cannot catch up with the clients' writes, and is {} behind. Raise --bandwidth, run shardroute nearer \
         to the servers, or try at a quieter time",
        counted(lag, "key")
    ))
}
