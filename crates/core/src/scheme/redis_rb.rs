//! Ruby's redis 4.8 to 6.0 and redis-client 0.30: `Redis::Distributed#node_for`, `Redis::HashRing`,
//! `RedisClient::HashRing`, and each one's `id`.

use alloc::{format, string::String};

use super::{
    Clues, Guesses, Protocol, Rules, Scheme, Spec, Trap,
    labels::{by_name, host_and_port},
    points::Labels,
};
use crate::{
    Node, Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring, Search},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Redis),
    popularity: 16,
    guesses,
    traps: &[
        (
            Trap::Option("version"),
            "redis 5 hashes a node's points differently from redis 4, and redis-client 0.21 dropped the /0 from a \
             node's ID, so upgrading either gem moves most keys. Giving each node its present ID as `id:` prevents \
             the second, but not the first.",
        ),
        (Trap::Option("db"), "The database is part of the ID that places a node, unless the node has an `id:`."),
        (
            Trap::Option("ssl"),
            "rediss:// is part of the ID that places a node. To turn TLS on or off, give each its present ID as `id:`.",
        ),
    ],
    ..Scheme::new("redis-rb", build)
};

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Four,
    EarlyFive,
    Five,
    RedisClient,
}

const VERSIONS: [(&str, Version); 4] = [
    ("4", Version::Four),
    ("5-early", Version::EarlyFive),
    ("5", Version::Five),
    ("redis-client", Version::RedisClient),
];

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let version = spec.choice("version", &VERSIONS, "5")?;
    let db = spec.whole("db", 0..=i32::MAX as u64, 0)?;
    let protocol = if spec.flag("ssl", false)? { "rediss" } else { "redis" };
    spec.database = Some(db);
    let members = spec.members(Rules { hashes_names: true, ..Rules::default() }, &|index, node| match node.name {
        Some(_) => by_name(index, node),
        None => id(node, version, protocol, db),
    })?;

    let labels = Labels::new(&members, ":", &|_| 160);
    let mut points = labels.hashed::<u32>(if version == Version::Four { Hash::Crc32 } else { Hash::Md5 })?;
    if version != Version::Four {
        // Unlike ketama, it reads the digest as big-endian.
        points.iter_mut().for_each(|(point, _)| *point = point.swap_bytes());
    }
    let tag = if version == Version::RedisClient { TagRule::Whole } else { TagRule::LeadingBraces };
    let ring = Ring::searched(Search::AtOrBelow, points, OnCollision::LastWins);
    Ok(Lookup::hashed(Locator::new(Hash::Crc32).tagged(tag), Placement::Ring(ring)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("version", ["5", "4", "5-early", "redis-client"]).may_hash_names()
}

/// The ID of a client that was given no `id:`.
fn id(node: &Node, version: Version, protocol: &str, db: u64) -> Result<String> {
    let addr = &node.addr;
    if addr.starts_with('/') {
        return Ok(match version {
            Version::Four => format!("unix://{addr}/{db}"),
            Version::EarlyFive => format!("{addr}/{db}"),
            _ if db == 0 => format!("unix://{addr}"),
            _ => format!("unix://{addr}?db={db}"),
        });
    }
    if addr.contains(['/', '@']) {
        return Err(node.invalid_addr("host:port and no URL; set the options `db` and `ssl` for the rest"));
    }
    let (host, port) = host_and_port(node)?;
    let host = host.trim_matches(['[', ']']);
    let port = port.unwrap_or(6379);
    if matches!(version, Version::Four | Version::EarlyFive) {
        return Ok(format!("{protocol}://{host}:{port}/{db}"));
    }
    let (open, close) = if host.contains(':') { ("[", "]") } else { ("", "") };
    let url = format!("{protocol}://{open}{host}{close}:{port}");
    Ok(if db == 0 { url } else { format!("{url}/{db}") })
}
