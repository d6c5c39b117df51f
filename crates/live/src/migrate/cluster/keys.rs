//! Weighing the keys of slots, in every database.

use std::collections::BTreeSet;

use shardroute::{Result, Slot, slot};

use crate::{
    Connection,
    migrate::{
        engine::{Key, Store, Weight, hand_over::Master},
        server::{
            Session,
            slots::{count_keys, in_each_database, list_keys},
        },
    },
};

/// How many slots are weighed in one round trip.
const SLOTS_AT_ONCE: usize = 128;

/// An estimate for each slot, from its count of keys and the sizes of a few.
pub(super) struct Weights(Vec<Weight>);

impl Weights {
    pub fn new() -> Self {
        Self(vec![Weight::default(); Slot::COUNT])
    }

    pub fn of(&self, slots: impl IntoIterator<Item = u16>) -> Weight {
        slots.into_iter().map(|slot| self.0[usize::from(slot)]).sum()
    }

    /// Weighs some of a source's slots afresh, by `sample` keys of each. Gives the databases in which they have keys.
    pub fn weigh(&mut self, source: &mut Connection, slots: &[u16], sample: usize) -> Result<BTreeSet<u32>> {
        slots.iter().for_each(|&slot| self.0[usize::from(slot)] = Weight::default());
        let mut used = BTreeSet::new();
        in_each_database(source, |source, database| {
            for slots in slots.chunks(SLOTS_AT_ONCE) {
                let counts = count_keys(source, slots)?;
                let samples = list_keys(source, slots, sample)?;
                let mut sizes = source.sizes(samples.iter().flatten())?.into_iter();
                for ((&slot, keys), sample) in slots.iter().zip(counts).zip(&samples) {
                    let weight = &mut self.0[usize::from(slot)];
                    weight.keys += keys;
                    weight.bytes += sizes.by_ref().take(sample.len()).sum::<u64>() * keys / sample.len().max(1) as u64;
                    used.extend((keys > 0).then_some(database));
                }
            }
            Ok(())
        })?;
        Ok(used)
    }

    /// Weighs every key of the slots, and shows each page of keys and their sizes to `inspect`.
    pub fn weigh_every_key(
        &mut self,
        source: &mut Session,
        slots: &[u16],
        mut inspect: impl FnMut(&mut Session, &[Key], &[u64]) -> Result<()>,
    ) -> Result<()> {
        slots.iter().for_each(|&slot| self.0[usize::from(slot)] = Weight::default());
        for database in source.databases()? {
            source.select(database)?;
            let mut cursor = Default::default();
            while let Some(keys) = source.list(slots, &mut cursor)? {
                let sizes = source.sizes(&keys)?;
                inspect(source, &keys, &sizes)?;
                for (key, bytes) in keys.iter().zip(sizes) {
                    self.0[usize::from(slot(key).get())] += Weight { keys: 1, bytes };
                }
            }
        }
        Ok(())
    }
}
