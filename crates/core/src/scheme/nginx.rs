//! nginx 1.22's upstream `hash`: `ngx_http_upstream_get_hash_peer`, and with `consistent`, `..._init_chash`.

use alloc::{format, string::String, vec::Vec};

use super::{
    Clues, Guesses, OnFailure, Rules, Scheme, Spec, Weights, labels::by_index, points::total_weight, spec::Member,
};
use crate::{
    Error, Node, Result, address,
    document::limits,
    hash::{Hash, crc32},
    key::locator::{EmptyKey, Locator},
    lookup::Lookup,
    placement::{Modulo, NO_OWNER, OnCollision, Owner, Placement, Retried, Ring},
};

pub(super) const SCHEME: Scheme = Scheme { popularity: 13, guesses, ..Scheme::new("nginx", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let rules = Rules { weights: Weights::Positive(u32::MAX.into()), ..Rules::default() };
    let (hash, placement) = if spec.flag("consistent", false)? {
        let members = spec.members(Rules { on_failure: OnFailure::Remap, ..rules }, &|_, node| Ok(label(node)))?;
        (Hash::Crc32, Placement::Ring(Ring::new(points(&members)?, OnCollision::FirstWins)))
    } else {
        let members = spec.members(Rules { on_failure: OnFailure::Rehash, ..rules }, &by_index)?;
        let buckets = Modulo::new(members.iter().map(|member| (member.owner, member.weight)));
        if members.iter().any(|member| !member.node.is_up()) {
            return Ok(Lookup::Retried(Retried { buckets, fallback: only_one_up(&members) }));
        }
        (Hash::Crc32Fifteen, Placement::Modulo(buckets))
    };
    // nginx sends the empty key round-robin.
    Ok(Lookup::hashed(Locator { empty_key: EmptyKey::Nowhere, ..Locator::new(hash) }, placement))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("consistent", [true, false])
}

fn only_one_up(members: &[Member<'_>]) -> Owner {
    let mut up = members.iter().filter(|member| member.node.is_up());
    match (up.next(), up.next()) {
        (Some(only), None) => only.owner,
        _ => NO_OWNER,
    }
}

/// Names the heaviest server, whose weight is the one to scale down.
fn too_many_points(members: &[Member<'_>], limit: Error) -> Error {
    let Some(heaviest) = members.iter().max_by_key(|member| member.weight) else { return limit };
    let message = format!(
        "{}, at 160 for each unit of weight; got {}, so scale the weights down",
        limit.message(),
        heaviest.weight
    );
    limit.kind().error(message).at_node(heaviest.node.index, "weight")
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
    let count = limits::POINTS.check(160 * total_weight(members)).map_err(|limit| too_many_points(members, limit))?;
    let mut points = Vec::with_capacity(count);
    for member in members {
        let label = crc32::crc32(member.label.as_bytes());
        let mut point = 0;
        points.extend((0..160 * member.weight as usize).map(|_| {
            point = crc32::resume_with_word(label, point);
            (point, member.owner)
        }));
    }
    Ok(points)
}
