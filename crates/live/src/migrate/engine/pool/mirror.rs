//! Making a batch of new copies equal to the old ones, whatever they were before.

use shardroute::Result;

use super::{
    PoolServer, ServerId,
    rounds::{Carrier, Item},
    values::{Value, contents_by_key, dump_values, read_opaque},
};
use crate::migrate::engine::{Batch, Contents, Digest, Key};

pub struct Mirror {
    /// Without it, differences are only reported.
    pub may_write: bool,
}

pub struct Mirrored {
    pub source: ServerId,
    pub key: Key,
    pub size: u64,
    /// A digest of the payload that was read, if the key can change without client tracking reporting it.
    pub untracked_payload: Option<Digest>,
    pub outcome: Outcome,
}

pub enum Outcome {
    Equal,
    /// The copies differ, and nothing could be written.
    Postponed,
    /// What the new copy was, and what it is now.
    Replaced {
        previous: Option<Contents>,
        current: Option<Contents>,
    },
}

impl Carrier for Mirror {
    type Receipt = Vec<Mirrored>;

    /// An opaque value is written whether or not it seems to differ, since its contents leave out some of its state.
    fn read<S: PoolServer>(&self, source: &mut S, batch: Batch) -> Result<Vec<Option<Value>>> {
        let mut values = dump_values(source, batch)?;
        if !self.may_write {
            read_opaque(source, &mut values, batch.bytes)?;
        }
        Ok(values)
    }

    fn writes_to(&self, _: ServerId) -> bool {
        self.may_write
    }

    fn write<S: PoolServer>(&self, _: ServerId, target: &mut S, mut items: Vec<Item>) -> Result<Vec<Mirrored>> {
        // A key can come from the scan and from the backlog at once. Its last reading is kept.
        items.reverse();
        items.sort_by(|a, b| a.key.cmp(&b.key));
        items.dedup_by(|a, b| a.key == b.key);
        let keys: Vec<_> = items.iter().map(|item| item.key.clone()).collect();
        let mut copies = contents_by_key(target, &keys)?;

        let mut receipts = Vec::with_capacity(items.len());
        let mut entries = Vec::new();
        let mut deleted = Vec::new();
        let mut opaque = Vec::new();
        for Item { source, key, size, value } in items {
            let previous = copies.remove(&key);
            let untracked = value.as_ref().filter(|value| !value.entry.is_tracked);
            let untracked_payload = untracked.map(|value| Digest::of(&value.entry.payload));
            let outcome = match value {
                None if previous.is_none() => Outcome::Equal,
                Some(value) if value.contents.is_some() && value.contents == previous => Outcome::Equal,
                _ if !self.may_write => Outcome::Postponed,
                None => {
                    deleted.push(key.clone());
                    Outcome::Replaced { previous, current: None }
                }
                Some(value) => {
                    opaque.extend(value.is_opaque.then(|| key.clone()));
                    entries.push(value.entry);
                    Outcome::Replaced { previous, current: value.contents.filter(|_| !value.is_opaque) }
                }
            };
            receipts.push(Mirrored { source, key, size, untracked_payload, outcome });
        }
        target.restore(&entries, true)?;
        target.unlink(&deleted)?;

        // The old copy may have changed since it was dumped, so only the new one can show what was written.
        let mut written = contents_by_key(target, &opaque)?;
        for receipt in &mut receipts {
            if let Outcome::Replaced { current: current @ None, .. } = &mut receipt.outcome {
                *current = written.remove(&receipt.key);
            }
        }
        Ok(receipts)
    }
}
