//! One pool of mcrouter at 9d7f4342: `carbon::Keys`, `hashWithSalt`, `furc_hash`, `weightedCh3Hash` and `Crc32HashFunc`.

use super::{Clues, Guesses, Protocol, Rules, Scheme, Spec, Trap, Weights, labels::by_index};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, spelling::Spelling, tag::TagRule},
    lookup::Lookup,
    placement::{Modulo, Placement, WeightedFurc},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Memcached),
    popularity: 23,
    guesses,
    traps: &[(
        Trap::Resizing,
        "mcrouter knows a server only by its index in the pool, so add and remove servers at the end, and put a \
         replacement where the old one was. Its weights are chances and not ratios, so scaling them all moves keys too.",
    )],
    ..Scheme::new("mcrouter", build)
};

#[derive(Clone, Copy, PartialEq)]
enum HashFunc {
    Ch3,
    WeightedCh3,
    Crc32,
}

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let choices = [("Ch3", HashFunc::Ch3), ("WeightedCh3", HashFunc::WeightedCh3), ("Crc32", HashFunc::Crc32)];
    let hash_func = spec.choice("hash_func", &choices, "Ch3")?;
    let salt = spec.setting("salt", "".into()).text()?.as_bytes().into();
    let weights =
        if hash_func == HashFunc::WeightedCh3 { Weights::Chance } else { Weights::Need("hash_func WeightedCh3") };
    let members = spec.members(Rules { weights, ..Rules::default() }, &by_index)?;

    let (hash, placement) = match hash_func {
        HashFunc::Ch3 => (WeightedFurc::HASH, Placement::Furc(members.iter().map(|member| member.owner).collect())),
        HashFunc::Crc32 => {
            (Hash::Crc32ThirtyOne, Placement::Modulo(Modulo::new(members.iter().map(|member| (member.owner, 1)))))
        }
        HashFunc::WeightedCh3 => {
            let limit = |node| (weights.effective(node) * f64::from(u32::MAX)) as u32;
            let nodes = members.iter().map(|member| (member.owner, limit(member.node))).collect();
            return Ok(Lookup::WeightedFurc(WeightedFurc { nodes, salt }));
        }
    };
    let spelling = if salt.is_empty() { Spelling::AsIs } else { Spelling::Salted(salt) };
    Ok(Lookup::hashed(Locator::new(hash).tagged(TagRule::Mcrouter).spelt(spelling), placement))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("hash_func", ["Ch3", "Crc32", "WeightedCh3"])
}
