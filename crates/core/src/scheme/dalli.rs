//! Ruby's Dalli 3: `Ring#build_continuum` and `server_for_hash_key`, after `KeyManager#validate_key`.

use alloc::format;

use sha1::{Digest, Sha1};

use super::{
    Guesses, OnFailure, Protocol, Rules, Scheme, Spec, Weights,
    labels::host_port,
    points::{Labels, exact_share},
};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, spelling::Spelling},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring, Search},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Memcached),
    popularity: 10,
    guesses: |_| Guesses::defaults(),
    ..Scheme::new("dalli", build)
};

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let prefix = spec.text("namespace")?.map(|namespace| format!("{namespace}:")).unwrap_or_default();
    let spelling = Spelling::Shortened { prefix: prefix.into_bytes().into(), counts_bytes: spec.bytes_keys()? };
    let on_failure = OnFailure::NotModelled("it hashes the key again");
    let rules = Rules { weights: Weights::ZeroIsIdle(u32::MAX.into()), on_failure, hashes_names: false };
    let members = spec.members(rules, &|_, node| host_port(node, 11211))?;

    let point = |label: &[u8]| u32::from_be_bytes(Sha1::digest(label).as_chunks().0[0]);
    let labels = Labels::new(&members, ":", &exact_share(&members, 160));
    let points = labels
        .points(1, &mut |owner, labels, points| points.extend(labels.iter().map(|label| (point(label), owner))))?;
    let ring = Ring::searched(Search::AtOrBelow, points, OnCollision::LastWins);
    Ok(Lookup::hashed(Locator::new(Hash::Crc32).spelt(spelling), Placement::Ring(ring)))
}
