//! pymemcache 4.0's `HashClient`: `RendezvousHash.get_node` and `normalize_server_spec`.

use super::{Clues, Guesses, OnFailure, Protocol, Rules, Scheme, Spec, labels::host_port};
use crate::{Result, lookup::Lookup, placement::Rehashed};

pub(super) const SCHEME: Scheme =
    Scheme { protocol: Some(Protocol::Memcached), popularity: 8, guesses, ..Scheme::new("pymemcache", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let seed = spec.whole("seed", 0..=u32::MAX.into(), 0)? as u32;
    let printed = spec.bytes_keys()?;
    let stored_prefix = spec.stored_prefix()?;
    let members = spec.members(Rules { on_failure: OnFailure::Remap, ..Rules::default() }, &|_, node| {
        node.addr.strip_prefix("unix:").map_or_else(|| host_port(node, 11211), |path| Ok(path.into()))
    })?;
    let labels = members.into_iter().map(|member| (member.label, member.owner)).collect();
    Ok(Lookup::Rehashed(Rehashed::new(labels, seed, printed, stored_prefix)))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("key_type", ["string", "bytes"])
}
