//! Predis 1.1 to 3.6 on 64-bit PHP: `HashRing` and `KetamaRing` under `PredisStrategy`.

use alloc::format;

use super::{
    Clues, Guesses, Protocol, Rules, Scheme, Spec, Weights,
    labels::host_and_port,
    points::{Labels, exact_share, total_weight},
};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring, Search},
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Redis), popularity: 11, guesses, ..Scheme::new("predis", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let ketama = spec.choice("distributor", &[("hashring", false), ("ketama", true)], "hashring")?;
    let replicas = (!ketama).then(|| spec.whole("replicas", 1..=u32::MAX.into(), 128)).transpose()?;
    let weights = Weights::ZeroIsDefault { default: 100, max: u32::MAX.into() };
    let members = spec.members(Rules { weights, ..Rules::default() }, &|_, node| match node.addr.starts_with('/') {
        true => Ok(node.addr.clone()),
        false => host_and_port(node).map(|(host, port)| format!("{host}:{}", port.unwrap_or(6379))),
    })?;

    let (hash, ring) = if let Some(replicas) = replicas {
        // To the nearest, halves up. PHP's `round` treats 30.499999999999996 as a half, as exact arithmetic does.
        let doubled = exact_share(&members, 2 * replicas);
        let points = Labels::new(&members, ":", &|member| doubled(member).div_ceil(2)).hashed(Hash::Crc32)?;
        (Hash::Crc32, Ring::searched(Search::AtOrBelow, points, OnCollision::LastWins))
    } else {
        // Double precision, in this order: 49 equal nodes get 39 digests each.
        let total = total_weight(&members) as f64;
        let nodes = members.len() as f64;
        let labels = Labels::new(&members, "-", &|member| (member.weight as f64 / total * nodes * 40.0) as u64);
        (Hash::Md5, Ring::new(labels.md5_words(4)?, OnCollision::LastWins))
    };
    Ok(Lookup::hashed(Locator::new(hash).tagged(TagRule::BRACES), Placement::Ring(ring)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("distributor", ["hashring", "ketama"])
}
