//! Listing and weighing the keys of slots, in every database.

use std::collections::BTreeSet;

use redis::{Value, cmd, pipe};
use shardroute::{Result, Slot, cluster::SlotSet};

use crate::{Connection, migrate::info::Info};

/// How many slots are weighed in one round trip.
const SLOTS_AT_ONCE: usize = 128;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Weight {
    pub keys: u64,
    /// The memory that they take, which stands in for their size on the wire.
    pub bytes: u64,
}

/// An estimate for each slot, from its count of keys and the sizes of a few.
pub(super) struct Weights(Vec<Weight>);

impl Weights {
    pub fn new() -> Self {
        Self(vec![Weight::default(); Slot::COUNT])
    }

    pub fn of(&self, slots: impl IntoIterator<Item = u16>) -> Weight {
        slots.into_iter().map(|slot| self.0[usize::from(slot)]).fold(Weight::default(), |sum, weight| Weight {
            keys: sum.keys + weight.keys,
            bytes: sum.bytes + weight.bytes,
        })
    }

    /// Weighs some of a source's slots afresh, by `sample` keys of each. Gives the databases in which they have keys.
    pub fn weigh(&mut self, source: &mut Connection, slots: &[u16], sample: usize) -> Result<BTreeSet<u32>> {
        slots.iter().for_each(|&slot| self.0[usize::from(slot)] = Weight::default());
        let mut used = BTreeSet::new();
        in_each_database(source, |source, database| {
            for slots in slots.chunks(SLOTS_AT_ONCE) {
                let mut commands = pipe();
                slots.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg("COUNTKEYSINSLOT").arg(slot));
                let (counts, samples) = (source.pipeline(&commands)?, list(source, slots, sample)?);
                let mut sizes = source.sizes(samples.iter().flatten())?.into_iter();
                for ((&slot, count), sample) in slots.iter().zip(counts).zip(&samples) {
                    let keys: u64 = source.convert(&cmd("CLUSTER COUNTKEYSINSLOT"), count)?;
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
}

/// Valkey can have several databases in a cluster, and its commands about a slot see only the selected one.
pub(super) fn in_each_database(
    server: &mut Connection,
    mut work: impl FnMut(&mut Connection, u32) -> Result<()>,
) -> Result<()> {
    let info = Info::read(server, "keyspace")?;
    work(server, 0)?;
    for database in info.counts("db").filter_map(|(number, _)| number.parse().ok()).filter(|&number| number != 0) {
        server.query::<()>(cmd("SELECT").arg(database))?;
        work(server, database)?;
        server.query::<()>(cmd("SELECT").arg(0))?;
    }
    Ok(())
}

/// Up to `most` keys of each slot.
pub(super) fn list(server: &mut Connection, slots: &[u16], most: usize) -> Result<Vec<Vec<Vec<u8>>>> {
    let mut commands = pipe();
    slots.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg("GETKEYSINSLOT").arg(slot).arg(most));
    let name = cmd("CLUSTER GETKEYSINSLOT");
    server.pipeline(&commands)?.into_iter().map(|keys| server.convert(&name, keys)).collect()
}

/// Whether a master has keys outside its own slots. Redis 8 hides those from all but `DBSIZE`.
pub(super) fn has_strays(master: &mut Connection, own: &SlotSet) -> Result<bool> {
    let (mut commands, mut found) = (pipe(), false);
    // In one transaction, since clients are writing.
    commands.atomic().cmd("DBSIZE");
    own.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg("COUNTKEYSINSLOT").arg(slot));
    in_each_database(master, |master, _| {
        let reply = master.pipeline(&commands)?.pop().unwrap_or(Value::Nil);
        let counts: Vec<u64> = master.convert(&cmd("EXEC"), reply)?;
        found |= counts.split_first().is_none_or(|(all, owned)| *all > owned.iter().sum());
        Ok(())
    })?;
    Ok(found)
}
