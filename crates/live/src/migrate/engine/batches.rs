//! Cutting keys into batches that neither server has to evict anything for.

use std::{iter::Sum, ops::AddAssign};

use shardroute::{Error, ErrorKind, Result, units};
use shardroute_core::text::quote_bytes;
use shardroute_report::words::counted;

use super::{Key, Store};

const MAX_BATCH_KEYS: usize = 1000;
const MAX_BATCH_BYTES: u64 = 4 << 20;
/// What the commands and replies for one key take in a server's buffers, beside its value.
const OVERHEAD_PER_KEY: u64 = 256;
/// Kept free on a server that evicts, for a page of `SCAN` and the like.
const RESERVE: u64 = 128 << 10;
/// What our connections and checks take on a server. It allocates a latency histogram for each command that is new to it.
const WORKING_ROOM: u64 = 1 << 20;
/// A target is not filled past this percentage of its `maxmemory`.
const FULL_PERCENT: u64 = 90;

/// A number of keys, and the memory that they take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Weight {
    pub keys: u64,
    pub bytes: u64,
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.keys += other.keys;
        self.bytes += other.bytes;
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        let mut total = Self::default();
        weights.for_each(|weight| total += weight);
        total
    }
}

/// Keys to read or write in one exchange.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub keys: &'a [Key],
    pub bytes: u64,
}

impl Batch<'_> {
    pub fn weight(&self) -> Weight {
        Weight { keys: self.keys.len() as u64, bytes: self.bytes }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub addr: String,
    pub used: u64,
    pub max: Option<u64>,
    /// Whether it evicts keys at its limit, rather than refusing writes.
    pub evicts: bool,
    /// How many keys it has evicted since we connected.
    pub evicted: u64,
}

impl Memory {
    /// The largest value that can be read from it. A reply counts as used memory until it has been sent.
    fn readable(&self) -> u64 {
        let limit = self.max.filter(|_| self.evicts);
        limit.map_or(u64::MAX, |max| max.saturating_sub(self.used + RESERVE) / 5 * 4)
    }

    fn free(&self) -> u64 {
        self.max.map_or(u64::MAX, |max| (max / 100 * FULL_PERCENT).saturating_sub(self.used))
    }

    /// The largest value that can be written to it. It holds the request while it builds the value.
    fn writable(&self) -> u64 {
        self.free() / 2
    }

    pub fn require_no_eviction(&self) -> Result<()> {
        if self.evicted == 0 {
            return Ok(());
        }
        let evicted = counted(self.evicted, "key");
        Err(self.refusal(format!("it has evicted {evicted} during this run")))
    }

    /// For a server that we have only just connected to.
    pub fn require_working_room(&self) -> Result<()> {
        if self.readable() >= WORKING_ROOM {
            return Ok(());
        }
        Err(self.refusal("even our checks could make it evict keys".into()))
    }

    pub fn require_readable(&self, key: &[u8], size: u64) -> Result<()> {
        if size <= self.readable() {
            return Ok(());
        }
        Err(self.refusal(format!("reading {} ({}) could make it evict keys", quote_bytes(key), units::bytes(size))))
    }

    pub fn require_writable(&self, key: &[u8], size: u64) -> Result<()> {
        if size <= self.writable() {
            return Ok(());
        }
        let key = quote_bytes(key);
        let size = units::bytes(size);
        Err(self.refusal(format!(
            "writing {key} ({size}, and as much again in transit) would pass {FULL_PERCENT}% of its limit"
        )))
    }

    pub fn require_room(&self, bytes: u64) -> Result<()> {
        if bytes <= self.free() {
            return Ok(());
        }
        Err(self.refusal(format!("about {} more would pass {FULL_PERCENT}% of its limit", units::bytes(bytes))))
    }

    fn refusal(&self, problem: String) -> Error {
        let used = units::bytes(self.used);
        let max = units::bytes(self.max.unwrap_or_default());
        let or = if self.evicts { ", or pass --allow-eviction if it is a cache that can lose keys" } else { "" };
        let message = format!("{problem}. It uses {used} of its maxmemory of {max}; raise that{or}");
        ErrorKind::Unsafe.error(message).at(&self.addr)
    }
}

/// Keys that have been measured, to be taken a batch at a time.
pub struct Batches<'a> {
    keys: &'a [Key],
    sizes: Vec<u64>,
    taken: usize,
}

impl<'a> Batches<'a> {
    pub fn new(keys: &'a [Key], sizes: Vec<u64>) -> Self {
        Self { keys, sizes, taken: 0 }
    }

    pub fn measure(server: &mut impl Store, keys: &'a [Key]) -> Result<Self> {
        Ok(Self::new(keys, server.sizes(keys)?))
    }

    pub fn is_empty(&self) -> bool {
        self.taken == self.keys.len()
    }

    /// Allows for the keys being larger on another server, from which they will be read too.
    pub fn measure_also(mut self, server: &mut impl Store) -> Result<Self> {
        for (size, other) in self.sizes.iter_mut().zip(server.sizes(self.keys)?) {
            *size = other.max(*size);
        }
        Ok(self)
    }

    /// The next batch to read from the `sources`, and to write to the `target` if there is one.
    ///
    /// Fails if any of them has evicted a key, so the call that returns `None` also checks the last batch.
    pub fn next(&mut self, sources: &[Memory], target: Option<&Memory>, burst: u64) -> Result<Option<Batch<'a>>> {
        let keys = &self.keys[self.taken..];
        let sizes = &self.sizes[self.taken..];
        let Some(first) = keys.first() else {
            return sources.iter().chain(target).try_for_each(Memory::require_no_eviction).map(|()| None);
        };
        let len = batch_len(first, sizes, sources, target, Limits { keys: MAX_BATCH_KEYS, burst })?;
        self.taken += len;
        Ok(Some(Batch { keys: &keys[..len], bytes: sizes[..len].iter().sum() }))
    }
}

/// The most that a batch may have, however much memory the servers have free.
#[derive(Clone, Copy)]
pub struct Limits {
    pub keys: usize,
    pub burst: u64,
}

/// How many keys of these sizes make the next batch. Fails if the `first` does not fit, or a server has evicted a key.
pub fn batch_len(
    first: &[u8],
    sizes: &[u64],
    sources: &[Memory],
    target: Option<&Memory>,
    limits: Limits,
) -> Result<usize> {
    sources.iter().chain(target).try_for_each(Memory::require_no_eviction)?;
    sources.iter().try_for_each(|source| source.require_readable(first, sizes[0]))?;
    target.map(|target| target.require_writable(first, sizes[0])).transpose()?;

    let headroom = sources.iter().map(Memory::readable).chain(target.map(Memory::writable)).min();
    let max_bytes = MAX_BATCH_BYTES.min(headroom.unwrap_or(u64::MAX) / 2);
    let sizes = portion(sizes, limits.keys, max_bytes, |size| size + OVERHEAD_PER_KEY);
    Ok(portion(sizes, limits.keys, limits.burst, |&size| size).len())
}

/// The longest start of `items` that keeps to both limits, but never less than one item.
pub fn portion<T>(items: &[T], max_items: usize, max_bytes: u64, weigh: impl Fn(&T) -> u64) -> &[T] {
    let mut total = 0u64;
    let fits = |item: &&T| {
        total = total.saturating_add(weigh(item));
        total <= max_bytes
    };
    &items[..items.iter().take(max_items).take_while(fits).count().max(1).min(items.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_portion_keeps_to_both_limits_and_is_never_empty() {
        let size = |items, bytes| portion(&[5, 5, 5], items, bytes, |&size| size).len();
        assert_eq!([size(9, 99), size(2, 99), size(9, 10), size(9, 1)], [3, 2, 2, 1]);
    }

    #[test]
    fn a_target_has_room_up_to_nine_tenths_of_maxmemory() {
        let limited = Memory { used: 800, max: Some(1000), ..Memory::default() };
        assert!(limited.require_room(100).is_ok() && limited.require_room(101).is_err());
        assert!(Memory { max: None, ..limited }.require_room(1 << 40).is_ok());
    }

    #[test]
    fn batches_shrink_to_the_headroom_of_a_source_that_evicts() {
        let keys = vec![b"key".to_vec(); 100];
        let first = |evicts, size| {
            let source = Memory { used: 1_000_000, max: Some(1_500_000), evicts, ..Memory::default() };
            let mut batches = Batches::new(&keys, vec![size; 100]);
            batches.next(&[source], None, u64::MAX).ok().flatten().map(|batch| batch.keys.len())
        };
        assert_eq!([first(false, 10_000), first(true, 10_000), first(true, 400_000)], [Some(100), Some(14), None]);
    }
}
