//! libmemcached-awesome 1.1.4 on x86-64, under pylibmc and PHP's Memcached: `update_continuum` and `dispatch_host`.
//!
//! The library's calls override one another, so a topology stands for one order: options as read here, then nodes.

use alloc::{format, string::String};

use super::{
    Clues, Guesses, Protocol, Rules, Scheme, Spec, Weights,
    labels::{self, by_index},
    points::{Labels, single_precision_digests},
};
use crate::{
    ErrorKind, Node, Result,
    hash::Hash,
    key::{locator::Locator, spelling::Spelling},
    lookup::Lookup,
    placement::{Modulo, OnCollision, Placement, Ring},
    sort::sort_by,
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Memcached), popularity: 2, guesses, ..Scheme::new("libmemcached", build) };

#[derive(Clone, Copy, PartialEq)]
enum Distribution {
    Modula,
    Consistent,
    Weighted,
    Spy,
}

const DISTRIBUTIONS: &[(&str, Distribution)] = &[
    ("modula", Distribution::Modula),
    ("consistent", Distribution::Consistent),
    ("consistent_ketama", Distribution::Consistent),
    ("consistent_weighted", Distribution::Weighted),
    ("consistent_ketama_spy", Distribution::Spy),
];

const HASHES: &[(&str, Hash)] = &[
    ("default", Hash::OneAtATime),
    ("md5", Hash::Md5),
    ("crc", Hash::Crc32Fifteen),
    ("fnv1_32", Hash::Fnv1_32),
    ("fnv1a_32", Hash::Fnv1a32),
    ("fnv1_64", Hash::Fnv1_64),
    ("fnv1a_64", Hash::Fnv1a64),
    ("murmur", Hash::Murmur2),
    ("murmur3", Hash::Murmur3),
    ("jenkins", Hash::Lookup3),
];

const MAX_RING_NODES: usize = 100;
const MAX_WEIGHT: u64 = u32::MAX as u64;

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let ketama = spec.flag("ketama", false)?;
    let ketama_weighted = spec.flag("ketama_weighted", false)?;
    let (implied_distribution, implied_hash) = match (ketama, ketama_weighted) {
        (_, true) => ("consistent_weighted", "md5"),
        (true, false) => ("consistent_ketama", "default"),
        (false, false) => ("modula", "default"),
    };
    let distribution = spec.choice("distribution", DISTRIBUTIONS, implied_distribution)?;
    let hash = spec.choice("hash", HASHES, implied_hash)?;
    // The library stores this one and never routes by it. Pinned by the vector `ketama_hash has no effect`.
    spec.optional("ketama_hash", |field| field.choice(HASHES))?;
    let sort_hosts = spec.flag("sort_hosts", false)?;
    let namespace = spec.text("namespace")?.unwrap_or_default();
    let spelling = match (spec.flag("hash_with_prefix_key", false)?, spec.stored_prefix()?) {
        (true, None) => Spelling::Prefixed(namespace.into_bytes().into()),
        (false, prefix) => prefix.map_or(Spelling::AsIs, Spelling::Unprefixed),
        (true, Some(_)) => {
            let message = "this is for a prefix that is not hashed, and `hash_with_prefix_key` is set; leave one out";
            return Err(ErrorKind::InvalidTopology.error(message).at("stored_prefix"));
        }
    };

    let weights = match distribution {
        Distribution::Modula => Weights::Ignored(MAX_WEIGHT),
        _ => Weights::ZeroIsDefault { default: 1, max: MAX_WEIGHT },
    };
    let mut members = spec.members(Rules { weights, ..Rules::default() }, &|index, node| {
        let (host, port) = host_and_port(node)?;
        match distribution {
            Distribution::Modula => by_index(index, node),
            Distribution::Spy => Ok(format!("/{host}:{port}")),
            _ if port == 11211 => Ok(String::from(host)),
            _ => Ok(format!("{host}:{port}")),
        }
    })?;
    if sort_hosts {
        sort_by(&mut members, |a, b| host_and_port(a.node).ok().cmp(&host_and_port(b.node).ok()));
    }

    let placement = if distribution == Distribution::Modula {
        Placement::Modulo(Modulo::new(members.iter().map(|member| (member.owner, 1))))
    } else {
        if members.len() > MAX_RING_NODES {
            spec.warn(format!("libmemcached 1.1.4 aborts on a ring of more than {MAX_RING_NODES} nodes"));
        }
        let weighted = distribution == Distribution::Weighted
            || (distribution == Distribution::Spy && ketama_weighted)
            || members.iter().any(|member| member.weight > 1);
        let points = match weighted {
            true => Labels::new(&members, "-", &single_precision_digests(&members)).md5_words(4)?,
            false => Labels::new(&members, "-", &|_| 100).hashed(hash)?,
        };
        Placement::Ring(Ring::new(points, OnCollision::FirstWins).of_sorted_nodes(sort_hosts))
    };
    Ok(Lookup::hashed(Locator::new(hash).spelt(spelling), placement))
}

fn guesses(_: &Clues) -> Guesses {
    let weighted = Guesses::defaults()
        .each("ketama_weighted", [true])
        .each("distribution", [None, Some("consistent"), Some("consistent_ketama_spy")]);
    let hashes = ["md5", "crc", "fnv1_32", "fnv1a_32", "fnv1_64", "fnv1a_64", "murmur", "murmur3", "jenkins"];
    let unweighted = Guesses::defaults()
        .each("distribution", ["modula", "consistent", "consistent_weighted", "consistent_ketama_spy"])
        .each("hash", [None].into_iter().chain(hashes.map(Some)));
    weighted.or(unweighted).or(Guesses::defaults().each("sort_hosts", [true]))
}

fn host_and_port(node: &Node) -> Result<(&str, u16)> {
    let default = if node.addr.starts_with('/') { 0 } else { 11211 };
    labels::host_and_port(node).map(|(host, port)| (host, port.filter(|&port| port != 0).unwrap_or(default)))
}
