//! libketama, the original from Last.fm (RJ/ketama at 18cf9a7): `ketama_create_continuum` and `ketama_get_server`.

use alloc::format;

use super::{
    Guesses, Rules, Scheme, Spec, Weights,
    labels::by_addr,
    points::{Labels, total_weight},
};
use crate::{
    Result,
    hash::Hash,
    key::{locator::Locator, tag::TagRule},
    lookup::Lookup,
    placement::{OnCollision, Placement, Ring},
    text::quote,
};

pub(super) const SCHEME: Scheme =
    Scheme { popularity: 3, guesses: |_| Guesses::defaults(), ..Scheme::new("libketama", build) };

const MAX_NODES: usize = 117;
const MAX_ADDR: usize = 23;

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let members = spec.members(Rules { weights: Weights::Positive(u64::MAX), ..Rules::default() }, &by_addr)?;
    if members.len() > MAX_NODES {
        spec.warn(format!("libketama itself has room for {MAX_NODES} nodes; this ring follows its rule past that"));
    }
    if let Some(long) = members.iter().find(|member| member.label.len() > MAX_ADDR) {
        spec.warn(format!("libketama itself refuses an address over {MAX_ADDR} bytes, such as {}", quote(&long.label)));
    }
    // The share is single precision; the product is double, and is rounded to single once.
    // Pinned by the vectors `61 equal servers` and `weights where rounding loses a digest`.
    let total = total_weight(&members) as f32;
    let nodes = members.len() as f64;
    let labels =
        Labels::new(&members, "-", &|member| (f64::from(member.weight as f32 / total) * 40.0 * nodes) as f32 as u64);
    let ring = Ring::new(labels.md5_words(4)?, OnCollision::FirstWins);
    Ok(Lookup::hashed(Locator::new(Hash::Md5).tagged(TagRule::UntilNul), Placement::Ring(ring)))
}
