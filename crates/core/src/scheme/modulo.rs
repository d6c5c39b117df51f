//! The hand-written scheme: the node at `hash(key) % n`.

use super::{Clues, Guesses, Rules, Scheme, Spec, labels::by_index};
use crate::{
    Result,
    hash::Hash,
    key::locator::Locator,
    lookup::Lookup,
    placement::{Modulo, Placement},
};

pub(super) const SCHEME: Scheme = Scheme { popularity: 14, guesses, ..Scheme::new("modulo", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let hash =
        spec.choice("hash", &[("crc32", Hash::Crc32), ("crc16", Hash::Crc16), ("xxh64", Hash::Xxh64)], "crc32")?;
    let members = spec.members(Rules::default(), &by_index)?;
    let modulo = Modulo::new(members.iter().map(|member| (member.owner, 1)));
    Ok(Lookup::hashed(Locator::new(hash), Placement::Modulo(modulo)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("hash", ["crc32", "crc16", "xxh64"])
}
