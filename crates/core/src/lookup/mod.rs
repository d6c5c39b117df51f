//! A built scheme: from a key to its owner.

mod hashed;

pub(crate) use hashed::Hashed;

use alloc::vec::Vec;

use crate::{
    key::{locator::Locator, tag::TagRule},
    placement::{Layers, Level, Nested, Owner, Placement, Prefixes, Ramp, Ranges, Rehashed, Retried, WeightedFurc},
};

#[derive(Clone, Debug)]
pub(crate) enum Lookup {
    /// The key has one position, which a placement gives to a node. Most schemes work so.
    Hashed(Hashed),
    Rehashed(Rehashed),
    Retried(Retried),
    WeightedFurc(WeightedFurc),
    Ranges(Ranges),
    Layers(Layers),
    Prefixes(Prefixes),
    Ramp(Ramp),
}

impl Lookup {
    pub fn hashed(locator: Locator, placement: Placement) -> Self {
        Self::Hashed(Hashed::new(locator, placement))
    }

    #[inline]
    pub fn as_hashed(&self) -> Option<&Hashed> {
        if let Self::Hashed(hashed) = self { Some(hashed) } else { None }
    }

    pub fn as_ramp(&self) -> Option<&Ramp> {
        if let Self::Ramp(ramp) = self { Some(ramp) } else { None }
    }

    /// The topologies inside this one.
    pub fn nested(&self) -> Vec<&Nested> {
        match self {
            Self::Layers(layers) => layers.root.pools(),
            Self::Prefixes(prefixes) => prefixes.clusters.iter().map(|(_, cluster)| cluster).collect(),
            Self::Ramp(ramp) => ramp.sides.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// The rule for tags, if one holds for every key.
    pub fn tag_rule(&self) -> TagRule {
        let rule_of = |nested: &Nested| nested.router.lookup().tag_rule();
        match self {
            Self::Hashed(hashed) => hashed.locator.tag,
            Self::WeightedFurc(_) => WeightedFurc::TAG,
            Self::Ramp(ramp) => {
                let [old, new] = ramp.sides.each_ref().map(rule_of);
                ramp.only_side().map_or(if old == new { old } else { TagRule::Whole }, rule_of)
            }
            _ => TagRule::Whole,
        }
    }

    /// The part of a key that decides its owner, if that is not all of it.
    pub fn tag<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        match self {
            Self::Hashed(hashed) => hashed.locator.tag.find(key),
            Self::WeightedFurc(_) => WeightedFurc::TAG.find(key),
            Self::Ramp(ramp) => ramp.tag(key),
            _ => self.delegate(key).and_then(|(nested, key)| nested.router.lookup().tag(key)),
        }
    }

    /// The topology inside this one that places a key, and the key as that gets it.
    pub fn delegate<'a>(&self, key: &'a [u8]) -> Option<(&Nested, &'a [u8])> {
        match self {
            Self::Layers(layers) => match layers.leaf(&layers.split(key)?) {
                Level::Pool(pool) => Some((pool, key)),
                _ => None,
            },
            Self::Prefixes(prefixes) => prefixes.forward(key),
            Self::Ramp(ramp) => Some((ramp.side_of(key), key)),
            _ => None,
        }
    }

    /// Roughly how many ring points' worth of memory it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Prefixes(prefixes) => {
                prefixes.clusters.iter().map(|(_, cluster)| cluster.router.lookup().size()).sum()
            }
            Self::Ramp(ramp) => ramp.sides.iter().map(|side| side.router.lookup().size()).sum(),
            _ => self.as_hashed().map_or(0, |hashed| hashed.placement.size()),
        }
    }

    /// Whether this many keys are quicker to take a step at a time than a key at a time.
    #[inline]
    pub fn pays_to_batch(&self, keys: usize) -> bool {
        match self {
            Self::Hashed(hashed) => hashed.pays_to_batch(keys),
            Self::Ramp(_) => cfg!(feature = "tuned") && keys >= 64,
            _ => false,
        }
    }

    /// The owners of up to [`BATCH`](crate::hash::BATCH) keys. It may change `keys`.
    pub fn owners(&self, keys: &mut [&[u8]], owners: &mut [Owner]) {
        match self {
            Self::Hashed(hashed) => hashed.owners(keys, owners),
            Self::Ramp(ramp) => ramp.owners(keys, owners),
            _ => keys.iter().zip(owners).for_each(|(key, owner)| *owner = self.owner(key)),
        }
    }

    #[inline(always)]
    pub fn owner(&self, key: &[u8]) -> Owner {
        match self {
            Self::Hashed(hashed) => hashed.owner(key),
            Self::Rehashed(rehashed) => rehashed.owner(key),
            Self::Retried(retried) => retried.owner(key),
            Self::Ranges(ranges) => ranges.owner(key),
            Self::WeightedFurc(furc) => furc.owner(key),
            Self::Layers(layers) => layers.owner(key),
            Self::Prefixes(prefixes) => prefixes.owner(key),
            Self::Ramp(ramp) => ramp.owner(key),
        }
    }
}
