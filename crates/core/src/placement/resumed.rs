//! PHP memcache's failover: a key that lands on a server that is down is looked up again as `key-0`, `key-1` and so on.

use super::{Buckets, NO_OWNER, Owner};
use crate::hash::{crc32, fnv};

/// Both of its hashes can go on from their result, so the tries follow from the key's position alone.
#[derive(Clone, Debug)]
pub(crate) struct Resumed {
    /// Those of a server that is down have no owner. At least one has.
    pub buckets: Buckets,
    /// How many low bits of a position have no part in picking its bucket.
    pub shift: u32,
    /// Whether the hash is FNV-1a, and not CRC-32.
    pub is_fnv: bool,
    pub retries: u32,
}

impl Resumed {
    /// The bucket of each try.
    pub fn tries(&self, position: u64) -> impl Iterator<Item = usize> {
        let resume = if self.is_fnv { fnv::resume_fnv1a_32 } else { crc32::resume };
        let retry = move |number| resume(resume(position as u32, b"-"), itoa::Buffer::new().format(number).as_bytes());
        let positions = [position].into_iter().chain((0..self.retries).map(retry).map(u64::from));
        positions.map(|position| self.buckets.bucket(position >> self.shift))
    }

    pub fn owner(&self, position: u64) -> Owner {
        let mut owners = self.tries(position).map(|bucket| self.buckets.owners()[bucket]);
        owners.find(|&owner| owner != NO_OWNER).unwrap_or(NO_OWNER)
    }

    /// Shares the keys out as they are expected to fall.
    pub fn share_out(&self, add: &mut dyn FnMut(Owner, f64)) {
        let owners = self.buckets.owners();
        let served = owners.iter().filter(|&&owner| owner != NO_OWNER);
        let count = served.clone().count() as f64;
        let lost = libm::pow(1.0 - count / owners.len() as f64, f64::from(self.retries) + 1.0);
        add(NO_OWNER, lost);
        served.for_each(|&owner| add(owner, (1.0 - lost) / count));
    }
}
