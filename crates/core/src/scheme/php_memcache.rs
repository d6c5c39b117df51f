//! PHP's memcache extension 4.0 on x86-64: `mmc_prepare_key`, `mmc_pool_find`, `mmc_consistent_find_server` and
//! `mmc_standard_find_server`.

use alloc::{format, string::String};

use super::{
    Clues, Guesses, OnFailure, Protocol, Rules, Scheme, Spec, Weights,
    labels::{by_index, host_and_port},
    points::Labels,
};
use crate::{
    Node, Result,
    hash::Hash,
    key::{
        locator::{EmptyKey, Locator},
        spelling::Spelling,
    },
    lookup::Lookup,
    placement::{Buckets, Modulo, NO_OWNER, OnCollision, Placement, Resumed, Ring},
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Memcached), popularity: 21, guesses, ..Scheme::new("php-memcache", build) };

const RING_BUCKETS: u32 = 1024;

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let consistent = spec.choice("hash_strategy", &[("consistent", true), ("standard", false)], "consistent")?;
    let is_fnv = spec.choice("hash_function", &[("crc32", false), ("fnv", true)], "crc32")?;
    let failover = spec.flag("allow_failover", true)?;
    let retries = spec.whole("max_failover_attempts", 1..=i32::MAX as u64, 20)? as u32;
    let on_failure = if failover { OnFailure::Rehash } else { OnFailure::KeysFail };
    let rules = Rules { weights: Weights::Positive(i32::MAX as u64), on_failure, hashes_names: false };
    let whole_hash = if is_fnv { Hash::Fnv1a32 } else { Hash::Crc32 };

    let (hash, shift, buckets) = if consistent {
        let members = spec.members(rules, &|_, node| label(node))?;
        let points = Labels::new(&members, "-", &|member| 160 * member.weight).hashed::<u32>(whole_hash)?;
        let ring = Ring::new(points, OnCollision::FirstWins);
        let owners = (0..RING_BUCKETS).map(|bucket| ring.owner(bucket * (u32::MAX / RING_BUCKETS))).collect();
        let mut buckets = Buckets::new(owners, "it stands for an even step round the ring, and the next point owns it");
        buckets.rivals = ring.rivals;
        (whole_hash, 0, buckets)
    } else {
        let members = spec.members(rules, &by_index)?;
        let entries = Modulo::new(members.iter().map(|member| (member.owner, member.weight)));
        let owners = (0..1 << 15).map(|hash: u64| entries.owner(hash.max(1))).collect();
        let hash = if is_fnv { Hash::Fnv1a32Fifteen } else { Hash::Crc32Fifteen };
        (hash, 16, Buckets::new(owners, "the client takes that, or 1 for 0, modulo the total weight"))
    };

    let any_is = |down: bool| buckets.owners().iter().any(|&owner| (owner == NO_OWNER) == down);
    let (hash, placement) = match failover && any_is(true) && any_is(false) {
        true => (whole_hash, Placement::Resumed(Resumed { buckets, shift, is_fnv, retries })),
        false => (hash, Placement::Buckets(buckets)),
    };
    let locator = Locator { empty_key: EmptyKey::Nowhere, ..Locator::new(hash).spelt(Spelling::Cleaned) };
    Ok(Lookup::hashed(locator, placement))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("hash_strategy", ["consistent", "standard"]).each("hash_function", ["crc32", "fnv"])
}

fn label(node: &Node) -> Result<String> {
    let path = node.addr.strip_prefix("unix://").unwrap_or(&node.addr);
    if path.starts_with('/') {
        // `session.save_path` has the port already.
        return Ok(format!("unix://{}:0", path.strip_suffix(":0").unwrap_or(path)));
    }
    let (host, port) = host_and_port(node)?;
    Ok(format!("{host}:{}", port.unwrap_or(11211)))
}
