//! A model of the servers and their clients, on which the protocols run with a fault before any exchange.
//!
//! Clients read before they write, and know what each key should hold, so a lost write or a key that comes back fails a
//! test at once. The model leaves out what Redis loses by itself: a client's write always reaches the replica.

mod cluster;
mod live;
mod pool;
mod pool_server;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use shardroute::{ErrorKind, Result};

use super::{Batch, Changes, Entry, Key, Memory, Pace, Store, Usage, Weight, hand_over::lost_copies, pool::Record};

/// Keys that start with this are streams, whose changes client tracking can miss.
const STREAM: &[u8] = b"stream";
const KEY_SIZE: u64 = 100;

/// What is replicated.
#[derive(Clone, Default)]
struct Data {
    keys: BTreeMap<Key, u64>,
    labels: BTreeSet<u16>,
    record: Option<Record>,
}

/// A master and its replica.
#[derive(Default)]
struct Shard {
    data: Data,
    replica: Data,
    /// Connections that were opened in an earlier generation are closed.
    generation: u32,
    evicted: u64,
    changes: Changes,
}

impl Shard {
    fn client_writes(&mut self, key: &Key, value: Option<u64>) {
        let is_group_change = key.starts_with(STREAM) && value.is_some() && self.data.keys.contains_key(key);
        self.changes.keys.extend((!is_group_change).then(|| key.clone()));
        set(&mut self.data.keys, key, value);
        self.replica = self.data.clone();
    }

    fn promote_replica(&mut self) {
        self.data = self.replica.clone();
        self.generation += 1;
    }
}

fn set(keys: &mut BTreeMap<Key, u64>, key: &Key, value: Option<u64>) {
    match value {
        Some(value) => keys.insert(key.clone(), value),
        None => keys.remove(key),
    };
}

/// The servers, their clients, and the faults that are to come.
trait World: Sized {
    fn shard(&mut self, index: usize) -> &mut Shard;

    /// Lets clients act and faults strike, before an exchange. It may run a second migration.
    fn step(world: &Rc<RefCell<Self>>);

    /// Whether we may read and write this key on this shard.
    fn is_reachable(&self, _shard: usize, _key: &[u8]) -> bool {
        true
    }

    fn note_restore(&mut self) {}
}

/// A connection.
struct Link<W> {
    world: Rc<RefCell<W>>,
    shard: usize,
    generation: u32,
    evicted_before: u64,
    /// The slots whose labels go with each batch.
    labels: Vec<u16>,
}

impl<W: World> Link<W> {
    fn open(world: &Rc<RefCell<W>>, shard: usize) -> Self {
        let mut borrowed = world.borrow_mut();
        let state = borrowed.shard(shard);
        state.changes = Changes::default();
        Self {
            world: world.clone(),
            shard,
            generation: state.generation,
            evicted_before: state.evicted,
            labels: Vec::new(),
        }
    }

    fn exchange<T>(&self, work: impl FnOnce(&mut W) -> Result<T>) -> Result<T> {
        W::step(&self.world);
        let mut world = self.world.borrow_mut();
        if world.shard(self.shard).generation != self.generation {
            return refused("the connection has closed");
        }
        work(&mut world)
    }

    fn change<T>(&self, work: impl FnOnce(&mut W) -> T) -> Result<T> {
        self.exchange(|world| Ok(work(world)))
    }

    fn on_shard<T>(&self, work: impl FnOnce(&mut Shard) -> T) -> Result<T> {
        self.change(|world| work(world.shard(self.shard)))
    }

    fn on_keys<'k, T>(&self, keys: impl IntoIterator<Item = &'k Key>, work: impl FnOnce(&mut Shard) -> T) -> Result<T> {
        self.exchange(|world| match keys.into_iter().all(|key| world.is_reachable(self.shard, key)) {
            true => Ok(work(world.shard(self.shard))),
            false => refused("MOVED"),
        })
    }
}

fn refused<T>(reason: &str) -> Result<T> {
    Err(ErrorKind::Io.error(reason))
}

impl<W: World> Store for Link<W> {
    fn addr(&self) -> &str {
        ["a", "b", "c"][self.shard]
    }

    fn clock_offset(&self) -> i64 {
        0
    }

    fn memory(&mut self) -> Result<Memory> {
        self.on_shard(|shard| Memory { evicted: shard.evicted - self.evicted_before, ..Memory::default() })
    }

    fn sizes(&mut self, keys: &[Key]) -> Result<Vec<u64>> {
        self.on_shard(|shard| keys.iter().map(|key| shard.data.keys.get(key).map_or(0, |_| KEY_SIZE)).collect())
    }

    fn usages(&mut self, keys: &[Key]) -> Result<Vec<Option<Usage>>> {
        Ok(vec![None; keys.len()])
    }

    fn dump(&mut self, batch: Batch) -> Result<Vec<Entry>> {
        let entry = |key: &Key, value: &u64| Entry {
            key: key.clone(),
            payload: value.to_le_bytes().into(),
            deadline: None,
            usage: None,
            is_tracked: !key.starts_with(STREAM),
        };
        self.on_keys(batch.keys, |shard| {
            batch.keys.iter().filter_map(|key| Some(entry(key, shard.data.keys.get(key)?))).collect()
        })
    }

    fn restore(&mut self, entries: &[Entry], replace: bool) -> Result<Vec<Key>> {
        let existing = self.on_keys(entries.iter().map(|entry| &entry.key), |shard| {
            let mut existing = Vec::new();
            for Entry { key, payload, .. } in entries {
                if !replace && shard.data.keys.contains_key(key) {
                    existing.push(key.clone());
                } else {
                    shard.data.keys.insert(key.clone(), u64::from_le_bytes(payload[..].try_into().unwrap()));
                }
            }
            let has_labels = self.labels.iter().all(|slot| shard.data.labels.contains(slot));
            shard.data.labels.extend(&self.labels);
            if has_labels { Ok(existing) } else { Err(lost_copies(self.addr())) }
        });
        self.world.borrow_mut().note_restore();
        existing?
    }

    fn unlink(&mut self, keys: &[Key]) -> Result<()> {
        self.on_keys(keys, |shard| shard.data.keys.retain(|key, _| !keys.contains(key)))
    }

    fn wait_for_replicas(&mut self) -> Result<()> {
        self.on_shard(|shard| shard.replica = shard.data.clone())
    }

    fn changes(&mut self) -> Result<Changes> {
        self.on_shard(|shard| std::mem::take(&mut shard.changes))
    }
}

/// Makes batches of two keys, so that a few keys take several.
struct SmallBatches;

impl Pace for SmallBatches {
    fn burst(&self) -> u64 {
        2 * KEY_SIZE
    }

    fn advance(&self, _: Weight) -> Result<()> {
        Ok(())
    }

    fn charge(&self, _: u64) {}
}
