//! Jedis 2.0 to 6.2: `Sharded.initialize` and `getShardInfo`, and from 4.0 `ShardedConnectionProvider`.

use alloc::format;

use super::{
    Clues, Guesses, Protocol, Rules, Scheme, Spec, Weights,
    points::{Labels, Series},
};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring},
    text::quote,
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Redis), popularity: 4, guesses, ..Scheme::new("jedis", build) };

/// How a named shard's points are labelled.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    WithWeight,
    Alone,
    Refused,
}

const VERSIONS: &[(&str, Names)] =
    &[("2.9", Names::WithWeight), ("2.10", Names::Alone), ("3", Names::Alone), ("4", Names::Refused)];

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let hash = spec.choice("hash", &[("murmur", Hash::Murmur64A), ("md5", Hash::Md5)], "murmur")?;
    // The pattern applies only to a `String`: a `byte[]` key is always hashed whole.
    let tag = match (spec.flag("key_tag_pattern", false)?, spec.bytes_keys()?) {
        (true, false) => TagRule::Jedis,
        _ => TagRule::Whole,
    };
    let names = spec.choice("version", VERSIONS, "3")?;

    let weights = if names == Names::Refused {
        Weights::Need("version 3 or earlier")
    } else {
        Weights::ZeroIsIdle(i32::MAX as u64)
    };
    let members =
        spec.members(Rules { weights, hashes_names: true, ..Rules::default() }, &|index, node| match &node.name {
            None => Ok(format!("SHARD-{index}-NODE-")),
            Some(name) if names == Names::Refused => {
                Err(node.invalid("name", format!("got {}, expected none, since Jedis 4 has no names", quote(name))))
            }
            Some(name) => Ok(format!("{name}*")),
        })?;
    let series = members.into_iter().map(|member| {
        let prefix = match (names, &member.node.name) {
            (Names::WithWeight, Some(_)) => format!("{}{}", member.label, member.weight),
            _ => member.label,
        };
        Series { owner: member.owner, prefix, count: 160 * member.weight }
    });
    let labels: Labels = series.collect();

    // Java orders the 64-bit points as signed. That only moves where the circle is cut, and changes no owner.
    let placement = match hash {
        Hash::Md5 => Placement::Ring(Ring::new(labels.hashed(hash)?, OnCollision::LastWins)),
        _ => Placement::WideRing(Ring::new(labels.hashed(hash)?, OnCollision::LastWins)),
    };
    Ok(Lookup::hashed(Locator::new(hash).tagged(tag), placement))
}

fn guesses(clues: &Clues) -> Guesses {
    let versions: &[_] = if clues.has_names { &["3", "2.9"] } else { &["3"] };
    let tag_patterns: &[_] = if clues.tag_delimiters.contains(&"{}") { &[false, true] } else { &[false] };
    Guesses::defaults()
        .each("version", versions.iter().copied())
        .each("hash", ["murmur", "md5"])
        .each("key_tag_pattern", tag_patterns.iter().copied())
        .may_hash_names()
}
