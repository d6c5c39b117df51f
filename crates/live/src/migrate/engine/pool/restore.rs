//! Giving a batch of keys to their new owner, in a copy with writes stopped.

use std::collections::HashSet;

use shardroute::Result;

use super::{
    PoolServer, ServerId,
    rounds::{Carrier, Item},
    values::{Value, dump_opaque_again, dump_values, read_opaque},
};
use crate::migrate::engine::{Batch, Contents, Key};

pub struct Restorer {
    /// For each server, whether it is given keys at all.
    pub adds_missing: Vec<bool>,
    pub replaces: bool,
}

pub struct Restored {
    pub source: ServerId,
    pub key: Key,
    pub size: u64,
    pub contents: Contents,
    pub is_written: bool,
}

impl Carrier for Restorer {
    type Receipt = Vec<Restored>;

    fn read<S: PoolServer>(&self, source: &mut S, batch: Batch) -> Result<Vec<Option<Value>>> {
        let mut values = dump_values(source, batch)?;
        read_opaque(source, &mut values, batch.bytes)?;
        dump_opaque_again(source, &mut values, batch.bytes)?;
        Ok(values)
    }

    fn writes_to(&self, target: ServerId) -> bool {
        self.adds_missing[target]
    }

    fn write<S: PoolServer>(&self, id: ServerId, target: &mut S, items: Vec<Item>) -> Result<Vec<Restored>> {
        let is_written = self.writes_to(id);
        let split = |Item { source, key, size, value }| {
            let Value { entry, contents, .. } = value?;
            Some((entry, Restored { source, key, size, contents: contents?, is_written }))
        };
        let (entries, mut receipts): (Vec<_>, Vec<_>) = items.into_iter().filter_map(split).unzip();
        if is_written {
            let existing: HashSet<_> = target.restore(&entries, self.replaces)?.into_iter().collect();
            receipts.iter_mut().for_each(|receipt| receipt.is_written = !existing.contains(&receipt.key));
        }
        Ok(receipts)
    }
}
