//! nginx's `hash` without `consistent`, while a server is down: a key that lands on it is hashed again.

use super::{Modulo, NO_OWNER, Owner};
use crate::hash::crc32;

/// After this many hashes, `ngx_http_upstream_get_hash_peer` falls back on round-robin.
const MAX_TRIES: u32 = 21;

#[derive(Clone, Debug)]
pub(crate) struct Retried {
    /// A server that is down keeps its buckets, with no owner.
    pub buckets: Modulo,
    /// Where round-robin sends a key: to the only server that is up, or else to no fixed one.
    pub fallback: Owner,
}

impl Retried {
    /// The position of each try. It adds to the last a hash of the try's number and the key.
    pub fn positions(key: &[u8]) -> impl Iterator<Item = u64> {
        let tries = if key.is_empty() { 0 } else { MAX_TRIES };
        (0..tries).scan(0, move |position, retry| {
            let number = if retry == 0 { 0 } else { crc32::crc32(itoa::Buffer::new().format(retry).as_bytes()) };
            *position += u64::from((crc32::resume(number, key) >> 16) & 0x7FFF);
            Some(*position)
        })
    }

    /// The owner of each try, which is none where the server is down.
    pub fn tries(&self, key: &[u8]) -> impl Iterator<Item = Owner> {
        let fallback = (!key.is_empty()).then_some(self.fallback);
        Self::positions(key).map(|position| self.buckets.owner(position)).chain(fallback)
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        self.tries(key).find(|&owner| owner != NO_OWNER).unwrap_or(NO_OWNER)
    }
}
