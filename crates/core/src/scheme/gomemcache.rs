//! bradfitz/gomemcache at 4d751bb: `ServerList.PickServer`.

use super::{Guesses, Protocol, Rules, Scheme, Spec, Weights, labels::by_index};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{Modulo, Placement},
};

pub(super) const SCHEME: Scheme = Scheme {
    protocol: Some(Protocol::Memcached),
    popularity: 18,
    guesses: |_| Guesses::defaults(),
    ..Scheme::new("gomemcache", build)
};

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let members = spec.members(Rules { weights: Weights::Positive(u32::MAX.into()), ..Rules::default() }, &by_index)?;
    let modulo = Modulo::new(members.iter().map(|member| (member.owner, member.weight)));
    Ok(Lookup::hashed(Locator::new(Hash::Crc32).tagged(TagRule::First256), Placement::Modulo(modulo)))
}
