//! Jump consistent hash over XXH64, as PyPI's jump-consistent-hash 3.6.0 and xxhash compute it.

use super::{Guesses, Rules, Scheme, Spec, labels::by_index};
use crate::{Result, hash::Hash, key::locator::Locator, lookup::Lookup, placement::Placement};

pub(super) const SCHEME: Scheme =
    Scheme { popularity: 15, guesses: |_| Guesses::defaults(), ..Scheme::new("jump", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let hash = spec.choice("hash", &[("xxh64", Hash::Xxh64)], "xxh64")?;
    let members = spec.members(Rules::default(), &by_index)?;
    Ok(Lookup::hashed(Locator::new(hash), Placement::Jump(members.iter().map(|member| member.owner).collect())))
}
