//! What the engine needs of a server, and the copying of one batch.

use shardroute::Result;

use super::{Batch, Memory, Weight};

pub type Key = Vec<u8>;

/// Clocks that are closer than this count as equal, so that deadlines are copied exactly, as replication does.
const CLOCK_TOLERANCE_MS: i64 = 1000;

/// One database of one master, over one connection. If the server restarts, every later call fails.
pub trait Store {
    fn addr(&self) -> &str;

    /// How many milliseconds its clock is ahead of ours.
    fn clock_offset(&self) -> i64;

    /// Fails if the server is no longer a master.
    fn memory(&mut self) -> Result<Memory>;

    /// The memory that each key takes, or 0 if there is no such key.
    fn sizes(&mut self, keys: &[Key]) -> Result<Vec<u64>>;

    /// What its eviction policy knows of each key. Reading a key's value changes that, so this has to come first.
    fn usages(&mut self, keys: &[Key]) -> Result<Vec<Option<Usage>>>;

    /// The keys of the batch that exist, with no usage.
    fn dump(&mut self, batch: Batch) -> Result<Vec<Entry>>;

    /// Returns the keys that it already had, and so did not write. With `replace`, there are none.
    fn restore(&mut self, entries: &[Entry], replace: bool) -> Result<Vec<Key>>;

    fn unlink(&mut self, keys: &[Key]) -> Result<()>;

    /// Returns once every replica has all that we have written.
    fn wait_for_replicas(&mut self) -> Result<()>;

    /// What others have changed since the last call, or since tracking began.
    fn changes(&mut self) -> Result<Changes>;
}

/// A key in transit.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Key,
    pub payload: Vec<u8>,
    /// When it expires, in Unix milliseconds.
    pub deadline: Option<i64>,
    pub usage: Option<Usage>,
    /// Whether client tracking reports every change to it. It does not report those of a stream's groups.
    pub is_tracked: bool,
}

/// What the eviction policy knows of a key. Without it, a hot key would arrive cold.
#[derive(Clone, Copy, Debug)]
pub enum Usage {
    IdleSeconds(i64),
    Frequency(i64),
}

#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// These may be in any database, and may have expired or been evicted, rather than written to.
    pub keys: Vec<Key>,
    /// Whether a database was flushed.
    pub flushed: bool,
}

/// Keeps a job to its bandwidth, counts its progress, and can stop it.
pub trait Pace {
    /// The most bytes to send at once.
    fn burst(&self) -> u64;

    /// Counts work as done, and waits until the bandwidth allows more. Fails if the job has been interrupted.
    fn advance(&self, done: Weight) -> Result<()>;

    /// Counts bytes against the bandwidth without waiting, since clients may be paused.
    fn charge(&self, bytes: u64);
}

/// What to add to one of the source's deadlines to get the same moment on the target's clock.
pub fn clock_skew(source: &impl Store, target: &impl Store) -> i64 {
    skew_between(source.clock_offset(), target.clock_offset())
}

/// The same, given their [`Store::clock_offset`]s.
pub fn skew_between(source_offset: i64, target_offset: i64) -> i64 {
    let skew = target_offset - source_offset;
    if skew.abs() > CLOCK_TOLERANCE_MS { skew } else { 0 }
}

/// What became of a batch.
#[derive(Debug, Default)]
pub struct Copied {
    /// The keys that the source no longer has.
    pub gone: Vec<Key>,
    /// The keys that can change without client tracking reporting it.
    pub untracked: Vec<Key>,
}

/// Copies a batch with `DUMP` and `RESTORE`. Unlike `MIGRATE`, that never leaves the source waiting for the target.
pub fn copy<S: Store>(source: &mut S, target: &mut S, batch: Batch, replace: bool) -> Result<Copied> {
    let usages = source.usages(batch.keys)?;
    let mut entries = source.dump(batch)?;
    let skew = clock_skew(source, target);
    let mut gone = Vec::new();
    let mut found = entries.iter_mut().peekable();
    for (key, usage) in batch.keys.iter().zip(usages) {
        let Some(entry) = found.next_if(|entry| entry.key == *key) else {
            gone.push(key.clone());
            continue;
        };
        entry.deadline = entry.deadline.map(|deadline| deadline + skew);
        entry.usage = usage;
    }
    target.restore(&entries, replace)?;
    let untracked = entries.into_iter().filter(|entry| !entry.is_tracked).map(|entry| entry.key).collect();
    Ok(Copied { gone, untracked })
}
