//! Codis 3.2: the proxy's `Hash`, modulo its 1,024 slots.

use super::{OnFailure, Protocol, ReplacementCommands, Scheme, Spec, slots};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Redis),
    slots: Some(1024),
    has_dashboard: true,
    replacement: Some(ReplacementCommands {
        replicate: "--group-add, --sync-action",
        fail_over: "--promote-server",
        retire: "--group-del",
    }),
    splits_multi_key_commands: true,
    ..Scheme::new("codis", build)
};

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    // `{}` is a tag too, so every key that has it first is in slot 0.
    Ok(Lookup::hashed(
        Locator::new(Hash::Crc32).tagged(TagRule::AnyBetween(*b"{}")),
        slots::table(spec, OnFailure::KeysFail)?,
    ))
}
