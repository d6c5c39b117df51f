//! nginx 1.22's upstream `hash`: `ngx_http_upstream_get_hash_peer`, and with `consistent`, `..._init_chash`.

use alloc::{format, string::String, vec::Vec};

use super::{OnFailure, Rules, Spec, Weights, labels::by_place, points::total_weight, spec::Member};
use crate::{
    Node, Result, address,
    hash::{Hash, crc32},
    limits,
    locator::{EmptyKey, Locator},
    lookup::Lookup,
    place::{Modulo, OnCollision, Owner, Placement, Ring},
};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let rules = Rules { weights: Weights::Positive(u32::MAX.into()), ..Rules::default() };
    let (hash, placement) = if spec.flag("consistent", false)? {
        let members = spec.members(Rules { on_failure: OnFailure::Remap, ..rules }, &|_, node| Ok(label(node)))?;
        (Hash::Crc32, Placement::Ring(Ring::new(&points(&members)?, OnCollision::FirstWins)))
    } else {
        let on_failure = OnFailure::NotModelled("without `consistent` it hashes the key again");
        let members = spec.members(Rules { on_failure, ..rules }, &by_place)?;
        (Hash::Crc32Fifteen, Placement::Modulo(Modulo::new(members.iter().map(|m| (m.owner, m.weight)))))
    };
    // nginx sends the empty key round-robin.
    Ok(Lookup::hashed(Locator { empty_key: EmptyKey::Nowhere, ..Locator::new(hash) }, placement))
}

/// The host, a NUL and the port. A missing port is empty, not 80.
fn label(Node { addr, .. }: &Node) -> String {
    let (host, port) = match addr.split_at_checked(5) {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("unix:") => (path, ""),
        _ => address::split_port(addr).unwrap_or((addr, "")),
    };
    format!("{host}\0{port}")
}

/// Each of a node's points is the CRC of its label and the point before.
fn points(members: &[Member<'_>]) -> Result<Vec<(u32, Owner)>> {
    let mut points = Vec::with_capacity(limits::POINTS.check(160 * total_weight(members)).map_err(|e| e.at("nodes"))?);
    for member in members {
        let label = crc32::crc32(member.label.as_bytes());
        let chain = core::iter::successors(Some(0u32), |point| Some(crc32::resume(label, &point.to_le_bytes())));
        points.extend(chain.skip(1).take(160 * member.weight as usize).map(|point| (point, member.owner)));
    }
    Ok(points)
}
