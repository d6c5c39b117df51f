//! Whether RDB files can be added up. They can if each is of another shard.

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};
use shardroute_core::{ErrorKind, Result, hash::crc32::crc32};

/// How many keys of a dump are kept, as hashes, to compare it with others by.
const SAMPLED: usize = 32;
/// Servers may well have fewer keys than this in common, such as those of a health check.
const FEW_SHARED: usize = 8;

const ESTIMATED: &str = "Sizes from an RDB file are estimates of memory, usually within 25% in all.";

/// What tells one RDB file from another of the same data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backup {
    /// The name of its file, if that is known.
    pub source: Option<String>,
    /// What a master shares with its replicas.
    pub replication_id: Option<String>,
    /// The lowest hashes of its keys, ascending and with no repeats. Two dumps keep the same ones of the keys that they share.
    lowest: Vec<u32>,
}

impl Backup {
    /// Counts one of its keys.
    #[inline(always)]
    pub fn add_key(&mut self, database: u64, key: &[u8]) {
        let hash = crc32(key) ^ (database as u32).reverse_bits();
        if self.lowest.get(SAMPLED - 1).is_none_or(|&highest| hash < highest)
            && let Err(at) = self.lowest.binary_search(&hash)
        {
            self.lowest.truncate(SAMPLED - 1);
            self.lowest.insert(at, hash);
        }
    }

    fn has_the_keys_of(&self, other: &Self) -> bool {
        let shared = self.lowest.iter().filter(|hash| other.lowest.binary_search(hash).is_ok()).count();
        shared >= FEW_SHARED && 2 * shared >= self.lowest.len().max(other.lowest.len())
    }

    fn name(&self) -> &str {
        self.source.as_deref().unwrap_or("a dump")
    }
}

/// Refuses two dumps of one shard. With `whole_load` they get a note instead.
pub(crate) fn check(backups: &[Backup], whole_load: bool) -> Result<Vec<String>> {
    let mut notes = Vec::from_iter((!backups.is_empty()).then(|| ESTIMATED.into()));
    let mut pairs =
        backups.iter().enumerate().flat_map(|(at, later)| backups[..at].iter().map(move |one| (one, later)));
    let overlap = pairs.find_map(|(one, other)| {
        let is_replicated = one.replication_id.is_some() && one.replication_id == other.replication_id;
        let sign = match is_replicated {
            true => "the same replication ID",
            false => one.has_the_keys_of(other).then_some("many of the same keys")?,
        };
        Some(format!("{} and {} have {sign}, as two dumps of one shard do", one.name(), other.name()))
    });
    match overlap {
        Some(overlap) if whole_load => notes.push(format!("The keys of both count, although {overlap}.")),
        Some(overlap) => {
            let remedy = "give one dump of each master or of its replica. To count both, give `whole_load`";
            return Err(ErrorKind::InvalidWorkload.error(format!("{overlap}; {remedy}")).mentioning(&["whole_load"]));
        }
        None => {}
    }
    Ok(notes)
}
