//! spymemcached 2.12's `KetamaNodeLocator` with `KETAMA_HASH`: `setKetamaNodes` and `KetamaNodeKeyFormatter`.

use alloc::{format, string::String};
use core::net::IpAddr;

use super::{
    Clues, Guesses, OnFailure, Protocol, Rules, Scheme, Spec, Weights,
    labels::host_and_port,
    points::{Labels, check_total_weight, single_precision_digests},
};
use crate::{
    Node, Result,
    hash::Hash,
    key::locator::Locator,
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring},
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Memcached), popularity: 5, guesses, ..Scheme::new("spymemcached", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let as_libmemcached =
        spec.choice("node_key_format", &[("spymemcached", false), ("libmemcached", true)], "spymemcached")?;
    let weighted = spec.configured().any(|node| node.weight.is_some());
    let rules = Rules {
        weights: Weights::ZeroIsIdle(i32::MAX as u64),
        on_failure: OnFailure::NotModelled("it tries a sequence of further hashes"),
        hashes_names: true,
    };
    let members = spec.members(rules, &|_, node| match node.weight {
        None if weighted => Err(node.invalid("weight", "missing; spymemcached needs one on every node, or on none")),
        _ => label(node, as_libmemcached),
    })?;
    check_total_weight(&members, i32::MAX as u64)?;
    // All weights 1 is not the same as no weights. Pinned by the vector `25 nodes of weight 1: 39 digests`.
    let digests = single_precision_digests(&members);
    let labels = Labels::new(&members, "-", &|member| if weighted { digests(member) } else { 40 });
    Ok(Lookup::hashed(Locator::new(Hash::Md5), Placement::Ring(Ring::new(labels.md5_words(4)?, OnCollision::LastWins))))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("node_key_format", ["spymemcached", "libmemcached"]).may_hash_names()
}

fn label(node: &Node, as_libmemcached: bool) -> Result<String> {
    let (host, Some(port)) = host_and_port(node)? else { return Err(node.invalid_addr("host:port")) };
    if as_libmemcached {
        let host = node.name.as_deref().unwrap_or(host);
        return Ok(if port == 11211 { host.into() } else { format!("{host}:{port}") });
    }
    // The client hashes the address as the JVM prints it, once resolved. We resolve nothing.
    if host.contains("::") || host.trim_matches(['[', ']']).parse::<IpAddr>().is_err() {
        let expected = "an IP address as the JVM prints it (IPv6 in full), with the host name in `name`";
        return Err(node.invalid_addr(expected));
    }
    Ok(node.name.as_ref().map_or(node.addr.clone(), |name| format!("{name}/{}", node.addr)))
}
