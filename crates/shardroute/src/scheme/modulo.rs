//! The hand-written scheme: the node at `hash(key) % n`.

use super::{Rules, Spec, labels::by_place};
use crate::{
    Result,
    hash::Hash,
    locator::Locator,
    lookup::Lookup,
    place::{Modulo, Placement},
};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let hash =
        spec.choice("hash", &[("crc32", Hash::Crc32), ("crc16", Hash::Crc16), ("xxh64", Hash::Xxh64)], "crc32")?;
    let members = spec.members(Rules::default(), &by_place)?;
    let modulo = Modulo::new(members.iter().map(|member| (member.owner, 1)));
    Ok(Lookup::hashed(Locator::new(hash), Placement::Modulo(modulo)))
}
