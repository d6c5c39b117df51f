//! python-memcached 1.59 to 1.62: `Client._get_server` and `cmemcache_hash`.

use super::{Guesses, OnFailure, Protocol, Rules, Scheme, Spec, Weights, labels::by_index};
use crate::{
    Result,
    hash::Hash,
    key::locator::Locator,
    lookup::Lookup,
    placement::{Buckets, Modulo, NO_OWNER, Owner, Placement},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Memcached),
    popularity: 17,
    // The two versions differ on too few keys to be told apart.
    guesses: |_| Guesses::defaults(),
    ..Scheme::new("python-memcached", build)
};

const HASH: Hash = Hash::Crc32Fifteen;
const MAX_TRIES: u64 = 10;

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let least_hash = spec.choice("version", &[("1.60", 0), ("1.59", 1)], "1.60")?;
    let rules =
        Rules { weights: Weights::ZeroIsIdle(u32::MAX.into()), on_failure: OnFailure::Rehash, hashes_names: false };
    let members = spec.members(rules, &by_index)?;
    let entries = Modulo::new(members.iter().map(|member| (member.owner, member.weight)));
    if least_hash == 0 && entries.runs().all(|(_, owner)| owner != NO_OWNER) {
        return Ok(Lookup::hashed(Locator::new(HASH), Placement::Modulo(entries)));
    }
    // A retry hashes the last hash and not the key, so every answer can be worked out now.
    let owners = (0..1 << HASH.bits()).map(|hash| first_up(&entries, hash, least_hash)).collect();
    let rule = "the client takes that modulo the total weight, and hashes again while the server is down";
    Ok(Lookup::hashed(Locator::new(HASH), Placement::Buckets(Buckets::new(owners, rule))))
}

fn first_up(entries: &Modulo, mut hash: u64, least_hash: u64) -> Owner {
    for attempt in 0..MAX_TRIES {
        hash = hash.max(least_hash);
        match entries.owner(hash) {
            // The digits of the hash, and then that of the try. A hash of 0 keeps its own digit.
            NO_OWNER if hash == 0 => hash = HASH.of(&[b'0', b'0' + attempt as u8]),
            NO_OWNER => hash = HASH.of(itoa::Buffer::new().format(10 * hash + attempt).as_bytes()),
            owner => return owner,
        }
    }
    NO_OWNER
}
