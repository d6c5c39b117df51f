//! Our own weighted rendezvous hashing, with Redis's tag rule.

use super::{Clues, Guesses, OnFailure, Rules, Scheme, Spec, Weights, labels::by_name};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{Placement, Rendezvous},
};

pub(super) const SCHEME: Scheme = Scheme { popularity: 16, guesses, ..Scheme::new("rendezvous", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let weights = Weights::Real { zero: 0.0 };
    let members = spec.members(Rules { weights, on_failure: OnFailure::Remap, hashes_names: true }, &by_name)?;
    let nodes = members.iter().map(|m| (Hash::Xxh64.of(m.label.as_bytes()), weights.effective(m.node), m.owner));
    Ok(Lookup::hashed(Locator::new(Hash::Xxh64).tagged(TagRule::BRACES), Placement::Rendezvous(Rendezvous::new(nodes))))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().may_hash_names()
}
