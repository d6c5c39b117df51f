//! npm's hashring 3.2, and npm's memcached on top of it: `HashRing.continuum` and `find`.

use super::{Clues, Guesses, Rules, Scheme, Spec, Weights, points::Labels};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, spelling::Spelling},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring},
};

pub(super) const SCHEME: Scheme = Scheme { popularity: 6, guesses, ..Scheme::new("node-hashring", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let vnodes = spec.whole("vnode_count", 1..=u32::MAX.into(), 40)? as f64;
    let replicas = spec.whole("replicas", 1..=4, 4)?;
    let forced = spec.optional("compatibility", |field| field.choice(&[("ketama", 4), ("hash_ring", 3)]))?;
    let default_port = spec.optional("default_port", |field| field.whole(1..=65535))?;

    let weights = Weights::Real { zero: 1.0 };
    let members = spec.members(Rules { weights, hashes_names: true, ..Rules::default() }, &|_, node| {
        let mut pieces = node.name_or_addr().split(':');
        let host = pieces.next();
        let port = pieces.next().and_then(|port| port.parse().ok());
        Ok(host.filter(|_| port.is_some() && port == default_port).unwrap_or(node.name_or_addr()).into())
    })?;
    // Double precision, in this order, with no guard: 7 equal nodes get 39 digests each.
    let total = members.iter().map(|member| weights.effective(member.node)).sum::<f64>();
    let nodes = members.len() as f64;
    let labels = Labels::new(&members, "-", &|member| (weights.effective(member.node) / total * vnodes * nodes) as u64);
    let ring = Ring::new(labels.md5_words(forced.unwrap_or(replicas) as usize)?, OnCollision::FirstWins);
    Ok(Lookup::hashed(Locator::new(Hash::Md5).spelt(Spelling::Repaired), Placement::Ring(ring)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults()
        .each("compatibility", [None, Some("hash_ring")])
        .each("default_port", [None, Some(11211)])
        .may_hash_names()
}
