//! `RedisArray` in phpredis 5.3 on 64-bit Linux: `ra_find_node` and `ra_make_continuum`.

use alloc::vec::Vec;

use super::{Clues, Guesses, Protocol, Rules, Scheme, Spec, labels::by_index, points::Labels};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring},
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Redis), popularity: 12, guesses, ..Scheme::new("phpredis", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let (hash, points) = if spec.flag("consistent", false)? {
        let members = spec.members(Rules::default(), &|_, node| match node.addr.len() {
            ..=60 => Ok(node.addr.clone()),
            _ => Err(node.invalid_addr("at most 60 bytes; phpredis has no dependable placement for more")),
        })?;
        (Hash::Crc32Raw, Labels::new(&members, "-", &|_| 40).md5_words(4)?)
    } else {
        // The node at `crc * n / (2^32 - 1)` is a ring of equal arcs. The one CRC that gives `n` goes to the last.
        let members = spec.members(Rules::default(), &by_index)?;
        let nodes = members.len() as u64;
        let end = |index: u64| {
            if index == nodes { u32::MAX } else { (index * u64::from(u32::MAX)).div_ceil(nodes) as u32 - 1 }
        };
        (Hash::Crc32, members.iter().zip(1..).map(|(member, index)| (end(index), member.owner)).collect::<Vec<_>>())
    };
    let ring = Ring::new(points, OnCollision::FirstWins);
    Ok(Lookup::hashed(Locator::new(hash).tagged(TagRule::AnyBracesBeforeNul), Placement::Ring(ring)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("consistent", [false, true])
}
