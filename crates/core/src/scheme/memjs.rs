//! npm's memjs 1.3: `Client.server`, `Client.getServer` and `hashCode`.

use alloc::vec::Vec;

use super::{Guesses, OnFailure, Protocol, Rules, Scheme, Spec, labels::by_index};
use crate::{
    Result,
    hash::Hash,
    key::locator::Locator,
    lookup::Lookup,
    placement::{Modulo, NO_OWNER, Placement},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Memcached),
    popularity: 22,
    guesses: |_| Guesses::defaults(),
    ..Scheme::new("memjs", build)
};

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let failover = spec.flag("failover", false)?;
    let on_failure = if failover { OnFailure::Rehash } else { OnFailure::KeysFail };
    let members = spec.members(Rules { on_failure, ..Rules::default() }, &by_index)?;
    let mut owners: Vec<_> = members.iter().map(|member| member.owner).collect();
    if failover {
        // The next server that is up takes all of a dead one's keys.
        let mut next = owners.iter().copied().find(|&owner| owner != NO_OWNER).unwrap_or(NO_OWNER);
        for owner in owners.iter_mut().rev() {
            if *owner == NO_OWNER {
                *owner = next;
            }
            next = *owner;
        }
    }
    let modulo = Modulo::new(owners.into_iter().map(|owner| (owner, 1)));
    Ok(Lookup::hashed(Locator::new(Hash::JavaString), Placement::Modulo(modulo)))
}
