//! Jump consistent hash over XXH64, as PyPI's jump-consistent-hash 3.6.0 and xxhash compute it.

use super::{Rules, Spec, labels::by_place};
use crate::{Result, hash::Hash, locator::Locator, lookup::Lookup, place::Placement};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let hash = spec.choice("hash", &[("xxh64", Hash::Xxh64)], "xxh64")?;
    let members = spec.members(Rules::default(), &by_place)?;
    Ok(Lookup::hashed(Locator::new(hash), Placement::Jump(members.iter().map(|member| member.owner).collect())))
}
