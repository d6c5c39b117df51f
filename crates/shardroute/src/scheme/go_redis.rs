//! The `Ring` client of go-redis 8 and 9: `ringSharding.GetByKey` over go-rendezvous.

use super::{OnFailure, Rules, Spec, labels::by_name};
use crate::{
    Result,
    hash::Hash,
    locator::Locator,
    lookup::Lookup,
    place::{Placement, Xorshift},
    tag::TagRule,
};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let members =
        spec.members(Rules { on_failure: OnFailure::Remap, hashes_names: true, ..Rules::default() }, &by_name)?;
    let seeds = members.iter().map(|member| (Hash::Xxh64.of(member.label.as_bytes()), member.owner));
    Ok(Lookup::hashed(Locator::new(Hash::Xxh64).tagged(TagRule::BRACES), Placement::Xorshift(Xorshift::new(seeds))))
}
