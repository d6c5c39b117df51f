//! Envoy 1.40's redis_proxy: `RingHashLoadBalancer::Ring`, `MaglevTable` and `RedisLoadBalancerContext`.

mod routes;

use alloc::{format, vec, vec::Vec};

use super::{
    Clues, Guesses, OnFailure, Protocol, Rules, Scheme, Spec, Trap, Weights,
    labels::by_name,
    points::{Labels, Series, check_total_weight, total_weight},
    spec::Member,
};
use crate::{
    Result,
    document::limits,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{Buckets, NO_OWNER, OnCollision, Owner, Placement, Ring},
    sort::sort_by,
    text::quote,
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Redis),
    splits_multi_key_commands: true,
    popularity: 19,
    guesses,
    traps: &[(
        Trap::Resizing,
        "Envoy shares its ring or table out afresh whenever a host comes, goes or changes its weight, so the hosts that \
         stay trade keys. MAGLEV trades far fewer than RING_HASH.",
    )],
    ..Scheme::new("envoy", build)
};

const MAX_RING_SIZE: u64 = 1 << 23;
const MAX_TABLE_SIZE: u64 = 5_000_011;

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    if spec.has("prefix_routes") {
        return routes::build(spec);
    }
    let policy =
        spec.require("lb_policy", "RING_HASH or MAGLEV; Envoy's default, round robin, gives a key no owner")?;
    let is_ring = policy.choice(&[("RING_HASH", true), ("MAGLEV", false)])?;
    let tag = if spec.flag("enable_hashtagging", false)? { TagRule::BRACES } else { TagRule::Whole };
    let placement = if is_ring { Placement::WideRing(ring(spec)?) } else { Placement::Buckets(maglev(spec)?) };
    // `hash_function` is only for a ring's points.
    Ok(Lookup::hashed(Locator::new(Hash::EnvoyMurmur64A).tagged(tag), placement))
}

fn guesses(clues: &Clues) -> Guesses {
    let tagging = [false, true].into_iter().filter(|&on| !on || clues.tag_delimiters.contains(&"{}"));
    let policy = |name| Guesses::defaults().each("lb_policy", [name]).each("enable_hashtagging", tagging.clone());
    let ring = policy("RING_HASH").each("hash_function", ["XX_HASH", "MURMUR_HASH_2"]);
    ring.may_hash_names().or(policy("MAGLEV").may_hash_names())
}

/// The hosts that are placed: the healthy ones, or in panic all of them.
fn hosts<'a>(spec: &mut Spec<'a>) -> Result<Vec<Member<'a>>> {
    let count = spec.configured().count();
    let healthy = spec.configured().filter(|node| node.is_up()).count();
    let panics = 2 * healthy < count;
    if panics {
        spec.warn(format!(
            "only {healthy} of {count} hosts are healthy, so Envoy panics and sends keys to all of them"
        ));
    }
    let is_ip = |addr: &str| addr.starts_with(['/', '[']) || !addr.bytes().any(|byte| byte.is_ascii_alphabetic());
    if let Some(node) = spec.configured().find(|node| node.name.is_none() && !is_ip(&node.addr)) {
        spec.warn(format!(
            "Envoy places a host by its IP address and port, and {} is not one; give that, or its hash_key as `name`",
            quote(&node.addr)
        ));
    }
    let on_failure = if panics { OnFailure::KeysFail } else { OnFailure::Remap };
    let members =
        spec.members(Rules { weights: Weights::Positive(u32::MAX.into()), on_failure, hashes_names: true }, &by_name)?;
    check_total_weight(&members, u32::MAX.into()).map(|()| members)
}

/// Each host's weight over the total.
fn shares(hosts: &[Member<'_>]) -> Vec<f64> {
    let total = total_weight(hosts) as f64;
    hosts.iter().map(|host| host.weight as f64 / total).collect()
}

fn ring(spec: &mut Spec<'_>) -> Result<Ring<u64>> {
    let minimum = spec.whole("minimum_ring_size", 1..=MAX_RING_SIZE, 1024)?;
    let maximum = spec.whole("maximum_ring_size", minimum..=MAX_RING_SIZE, MAX_RING_SIZE)?;
    let functions = [("XX_HASH", Hash::Xxh64), ("MURMUR_HASH_2", Hash::EnvoyMurmur64A)];
    let hash = spec.choice("hash_function", &functions, "XX_HASH")?;
    let hosts = hosts(spec)?;

    let shares = shares(&hosts);
    let least = shares.iter().copied().fold(1.0, f64::min);
    let scale = (libm::ceil(least * minimum as f64) / least).min(maximum as f64);
    // A running sum in double precision, on purpose. Pinned by `ring, weights whose rounding changes point counts, tags`.
    let mut target = 0.0;
    let mut made = 0;
    let series = hosts.iter().zip(shares).map(|(host, share)| {
        target += scale * share;
        let count = libm::ceil(target) as u64 - made;
        made += count;
        Series { owner: host.owner, prefix: format!("{}_", host.label), count }
    });
    Ok(Ring::new(series.collect::<Labels>().hashed(hash)?, OnCollision::FirstWins))
}

/// A host on its own way round the Maglev table.
struct Walker {
    owner: Owner,
    share: f64,
    credit: f64,
    cell: usize,
    stride: usize,
}

fn maglev(spec: &mut Spec<'_>) -> Result<Buckets> {
    let field = spec.setting("table_size", 65537.into());
    let size = field.whole(2..=MAX_TABLE_SIZE)?;
    if (2..=size.isqrt()).any(|divisor| size % divisor == 0) {
        return Err(field.unexpected("a prime number"));
    }
    let mut hosts = hosts(spec)?;
    sort_by(&mut hosts, |a, b| a.label.cmp(&b.label));

    let shares = shares(&hosts);
    let greatest = shares.iter().copied().fold(0.0, f64::max);
    limits::MAGLEV_TURNS
        .check((size as f64 * greatest * hosts.len() as f64) as u64)
        .map_err(|error| error.at("nodes"))?;
    let walker = |(host, share): (&Member<'_>, f64)| {
        let hash = |seed| xxhash_rust::xxh64::xxh64(host.label.as_bytes(), seed);
        let cell = (hash(0) % size) as usize;
        Walker { owner: host.owner, share, credit: 0.0, cell, stride: (hash(1) % (size - 1) + 1) as usize }
    };
    let mut walkers: Vec<_> = hosts.iter().zip(shares).map(walker).collect();

    const FREE: Owner = NO_OWNER - 1;
    let mut table = vec![FREE; size as usize];
    let mut free = table.len();
    let mut round = 0.0;
    while free > 0 {
        round += 1.0;
        for walker in walkers.iter_mut().filter(|walker| round * walker.share >= walker.credit).take(free) {
            walker.credit += greatest;
            while table[walker.cell] != FREE {
                let next = walker.cell + walker.stride;
                walker.cell = next.checked_sub(table.len()).unwrap_or(next);
            }
            table[walker.cell] = walker.owner;
            free -= 1;
        }
    }
    Ok(Buckets::new(table, "the hosts take turns to fill the Maglev table"))
}
