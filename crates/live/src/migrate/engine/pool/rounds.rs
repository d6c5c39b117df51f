//! Moving keys in rounds. In one round all servers work at once: each writes what was read for it in the round before,
//! reads its own next batch, and reports what clients have done.

use std::mem;

use shardroute::Result;

use super::{Pool, PoolServer, ServerId, in_parallel, values::Value, writers::Look};
use crate::migrate::engine::{
    Batch, Key, Pace, Weight,
    batches::{Limits, batch_len},
    store::skew_between,
};

/// A source reads up to this many keys in a round. Clients' commands still run between ours.
pub const ROUND_KEYS: usize = 4000;
/// What all the sources together read in a round, unless single keys are larger.
const ROUND_BYTES: u64 = 64 << 20;

/// A key on its way to its new owner.
pub struct Item {
    pub source: ServerId,
    pub key: Key,
    pub size: u64,
    /// With its deadline on the new owner's clock. `None` if the source no longer has the key.
    pub value: Option<Value>,
}

/// The keys that a source is to read next, and their sizes.
#[derive(Clone, Default)]
pub struct Queue {
    keys: Vec<Key>,
    sizes: Vec<u64>,
}

impl Queue {
    pub fn push(&mut self, key: Key, size: u64) {
        self.keys.push(key);
        self.sizes.push(size);
    }

    /// Whether it has too few keys for a full round.
    pub fn has_room(&self) -> bool {
        self.keys.len() < ROUND_KEYS
    }
}

/// The keys that are waiting to be read or written. Each list has an entry for each server.
pub struct Transfer {
    pub queues: Vec<Queue>,
    inbound: Vec<Vec<Item>>,
}

impl Transfer {
    pub fn new(servers: usize) -> Self {
        Self { queues: vec![Queue::default(); servers], inbound: (0..servers).map(|_| Vec::new()).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.queues.iter().all(|queue| queue.keys.is_empty()) && self.inbound.iter().all(Vec::is_empty)
    }
}

/// What a protocol does with a batch, at each of its two ends.
pub trait Carrier: Sync {
    /// What became of some items.
    type Receipt: Send;

    fn read<S: PoolServer>(&self, source: &mut S, batch: Batch) -> Result<Vec<Option<Value>>>;

    /// Whether that target is written to at all, and so needs memory for the items.
    fn writes_to(&self, target: ServerId) -> bool;

    fn write<S: PoolServer>(&self, id: ServerId, target: &mut S, items: Vec<Item>) -> Result<Self::Receipt>;
}

pub struct Round<R> {
    /// Each with the target that gave it.
    pub receipts: Vec<(ServerId, R)>,
    /// One for each server, from after its writes.
    pub looks: Vec<Look>,
    /// What was sent to the targets.
    pub weight: Weight,
}

impl<S: PoolServer> Pool<S> {
    pub(super) fn run_round<C: Carrier>(
        &mut self,
        transfer: &mut Transfer,
        carrier: &C,
        pace: &dyn Pace,
    ) -> Result<Round<C::Receipt>> {
        let readers = transfer.queues.iter().filter(|queue| !queue.keys.is_empty()).count().max(1) as u64;
        let limits = Limits { keys: ROUND_KEYS, burst: pace.burst().min(ROUND_BYTES) / readers };
        let keeps_usage = self.servers.iter().any(S::evicts_by_usage);
        let inbound = transfer.inbound.iter().flatten();
        let weight = inbound.map(|item| Weight { keys: 1, bytes: item.size }).sum();

        let jobs = transfer.inbound.iter_mut().map(mem::take).zip(&mut transfer.queues).enumerate();
        let after = &self.after;
        let done = in_parallel(&mut self.servers, jobs, |id, server, (inbound, queue)| {
            let receipts = write_items(id, server, inbound, carrier)?;
            let items = read_items(id, server, queue, limits, keeps_usage, carrier)?;
            let targets: Vec<_> = after.owners(&items.iter().map(|item| &item.key).collect::<Vec<_>>()).collect();
            Ok((receipts, items.into_iter().zip(targets), Look::at(server)?))
        })?;

        let mut round = Round { receipts: Vec::new(), looks: Vec::new(), weight };
        for (id, (receipts, outbound, look)) in done {
            round.receipts.extend(receipts.into_iter().map(|receipt| (id, receipt)));
            round.looks.push(look);
            for (mut item, target) in outbound {
                let target = target.expect("only keys that have a new owner are queued");
                if let Some(value) = &mut item.value {
                    let skew = skew_between(self.servers[id].clock_offset(), self.servers[target].clock_offset());
                    value.entry.deadline = value.entry.deadline.map(|deadline| deadline + skew);
                    value.contents.iter_mut().for_each(|contents| contents.shift_deadline(skew));
                }
                transfer.inbound[target].push(item);
            }
        }
        Ok(round)
    }
}

fn read_items<S: PoolServer>(
    id: ServerId,
    source: &mut S,
    queue: &mut Queue,
    limits: Limits,
    keeps_usage: bool,
    carrier: &impl Carrier,
) -> Result<Vec<Item>> {
    let Some(first) = queue.keys.first() else { return Ok(Vec::new()) };
    let len = batch_len(first, &queue.sizes, &[source.memory()?], None, limits)?;
    let batch = Batch { keys: &queue.keys[..len], bytes: queue.sizes[..len].iter().sum() };
    let usages = if keeps_usage { source.usages(batch.keys)? } else { Vec::new() };
    let mut values = carrier.read(source, batch)?;
    for (value, usage) in values.iter_mut().zip(usages) {
        value.iter_mut().for_each(|value| value.entry.usage = usage);
    }
    let keys = queue.keys.drain(..len).zip(queue.sizes.drain(..len));
    Ok(keys.zip(values).map(|((key, size), value)| Item { source: id, key, size, value }).collect())
}

fn write_items<S: PoolServer, C: Carrier>(
    id: ServerId,
    target: &mut S,
    mut items: Vec<Item>,
    carrier: &C,
) -> Result<Vec<C::Receipt>> {
    let mut receipts = Vec::new();
    while let Some(first) = items.first() {
        let sizes: Vec<_> = items.iter().take(ROUND_KEYS).map(|item| item.size).collect();
        let memory = target.memory()?;
        let limits = Limits { keys: ROUND_KEYS, burst: u64::MAX };
        let len = batch_len(&first.key, &sizes, &[], Some(&memory).filter(|_| carrier.writes_to(id)), limits)?;
        let rest = items.split_off(len);
        receipts.push(carrier.write(id, target, items)?);
        items = rest;
    }
    Ok(receipts)
}
