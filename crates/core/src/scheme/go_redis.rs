//! The `Ring` client of go-redis 8 and 9: `ringSharding.GetByKey` over go-rendezvous.

use super::{Clues, Guesses, OnFailure, Protocol, Rules, Scheme, Spec, labels::by_name};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{Placement, Xorshift},
};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Redis), popularity: 9, guesses, ..Scheme::new("go-redis", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let members =
        spec.members(Rules { on_failure: OnFailure::Remap, hashes_names: true, ..Rules::default() }, &by_name)?;
    let seeds = members.iter().map(|member| (Hash::Xxh64.of(member.label.as_bytes()), member.owner));
    Ok(Lookup::hashed(Locator::new(Hash::Xxh64).tagged(TagRule::BRACES), Placement::Xorshift(Xorshift::new(seeds))))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().may_hash_names()
}
