//! Our own weighted rendezvous hashing, with Redis's tag rule.

use super::{OnFailure, Rules, Spec, Weights, labels::by_name};
use crate::{
    Result,
    hash::Hash,
    locator::Locator,
    lookup::Lookup,
    place::{Placement, Rendezvous},
    tag::TagRule,
};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let weights = Weights::Real { zero: 0.0 };
    let members = spec.members(Rules { weights, on_failure: OnFailure::Remap, hashes_names: true }, &by_name)?;
    let nodes = members.iter().map(|m| (Hash::Xxh64.of(m.label.as_bytes()), weights.due(m.node), m.owner));
    Ok(Lookup::hashed(Locator::new(Hash::Xxh64).tagged(TagRule::BRACES), Placement::Rendezvous(Rendezvous::new(nodes))))
}
