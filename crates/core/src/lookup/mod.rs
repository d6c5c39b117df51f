//! A built scheme: from a key to its owner.

mod hashed;

pub(crate) use hashed::Hashed;

use crate::{
    key::locator::Locator,
    placement::{Layers, Owner, Placement, Ranges, Rehashed, Retried},
};

#[derive(Clone, Debug)]
pub(crate) enum Lookup {
    /// The key has one position, which a placement gives to a node. Most schemes work so.
    Hashed(Hashed),
    Rehashed(Rehashed),
    Retried(Retried),
    Ranges(Ranges),
    Layers(Layers),
}

impl Lookup {
    pub fn hashed(locator: Locator, placement: Placement) -> Self {
        Self::Hashed(Hashed::new(locator, placement))
    }

    #[inline]
    pub fn as_hashed(&self) -> Option<&Hashed> {
        if let Self::Hashed(hashed) = self { Some(hashed) } else { None }
    }

    /// Roughly how many ring points' worth of memory it takes.
    pub fn size(&self) -> usize {
        match self.as_hashed().map(|hashed| &hashed.placement) {
            Some(Placement::Ring(ring)) => ring.points().len(),
            Some(Placement::WideRing(ring)) => ring.points().len(),
            Some(Placement::Slots(table)) => table.slots().len(),
            Some(Placement::Modulo(modulo)) => modulo.modulus().min(1 << 16) as usize,
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn owner(&self, key: &[u8]) -> Owner {
        match self {
            Self::Hashed(hashed) => hashed.owner(key),
            Self::Rehashed(rehashed) => rehashed.owner(key),
            Self::Retried(retried) => retried.owner(key),
            Self::Ranges(ranges) => ranges.owner(key),
            Self::Layers(layers) => layers.owner(key),
        }
    }
}
