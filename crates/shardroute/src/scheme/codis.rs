//! Codis 3.2: the proxy's `Hash`, modulo its 1,024 slots.

use super::{OnFailure, Spec, slots};
use crate::{Result, hash::Hash, locator::Locator, lookup::Lookup, tag::TagRule};

pub(super) fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    // `{}` is a tag too, so every key that has it first is in slot 0.
    Ok(Lookup::hashed(Locator::new(Hash::Crc32).tagged(TagRule::AnyBraces), slots::table(spec, OnFailure::KeysFail)?))
}
