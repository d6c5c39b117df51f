//! Python's uhashring 2.5, which holds two unrelated rings: `MetaRing` and `KetamaRing`.

use super::{
    Clues, Guesses, Rules, Scheme, Spec, Weights,
    labels::by_name,
    points::{Labels, exact_share},
};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, spelling::Spelling},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring, Search},
};

pub(super) const SCHEME: Scheme = Scheme { popularity: 7, guesses, ..Scheme::new("uhashring", build) };

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let ketama = spec.optional("hash_fn", |field| field.choice(&[("ketama", ())]))?.is_some();
    let vnodes = spec.whole("vnodes", 1..=u32::MAX.into(), if ketama { 40 } else { 160 })?;
    let replicas = spec.whole("replicas", 1..=4, 4)? as usize;
    let spelling = if spec.bytes_keys()? { Spelling::Printed } else { Spelling::AsIs };

    let members = spec
        .members(Rules { weights: Weights::ZeroIsIdle(u64::MAX), hashes_names: true, ..Rules::default() }, &by_name)?;
    // Unlike other ketama rings, these give a hash that equals a point to the next one.
    let (hash, placement) = if ketama {
        let points = Labels::new(&members, "-", &exact_share(&members, vnodes)).md5_words(replicas)?;
        (Hash::Md5, Placement::Ring(Ring::searched(Search::Above, points, OnCollision::LastWins)))
    } else {
        // The library compares all 128 bits. The first 64 decide for all but about one key in 10^15.
        let labels = Labels::new(&members, "-", &|member| vnodes.saturating_mul(member.weight));
        let points = labels.hashed(Hash::Md5Wide)?;
        (Hash::Md5Wide, Placement::WideRing(Ring::searched(Search::Above, points, OnCollision::LastWins)))
    };
    Ok(Lookup::hashed(Locator::new(hash).spelt(spelling), placement))
}

fn guesses(_: &Clues) -> Guesses {
    Guesses::defaults().each("hash_fn", [None, Some("ketama")]).each("key_type", ["string", "bytes"]).may_hash_names()
}
