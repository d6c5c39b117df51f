//! A built scheme: from a key to its owner.

use crate::{
    hash::BATCH,
    locator::Locator,
    place::{Owner, Placement, Runs},
    slot, slots_into,
};

#[derive(Clone, Debug)]
pub(crate) struct Lookup {
    pub locator: Locator,
    pub placement: Placement,
    /// Whether the slot kernel, which finds the tag and hashes it in one pass, can stand in for the locator.
    by_slot: bool,
}

impl Lookup {
    pub fn hashed(locator: Locator, placement: Placement) -> Self {
        let by_slot = locator == Locator::REDIS_CLUSTER && matches!(placement, Placement::Slots(_));
        Self { locator, placement, by_slot }
    }

    #[inline]
    pub fn owner(&self, key: &[u8]) -> Owner {
        self.placement.owner(if self.by_slot { slot(key).get().into() } else { self.locator.position(key) })
    }

    /// The owners of up to [`BATCH`] keys. It may change `keys`.
    pub fn owners(&self, keys: &mut [&[u8]], owners: &mut [Owner]) {
        let positions = &mut [0; BATCH][..keys.len()];
        if self.by_slot {
            let slots = &mut [0; BATCH][..keys.len()];
            slots_into(keys, slots);
            positions.iter_mut().zip(slots).for_each(|(position, slot)| *position = (*slot).into());
        } else {
            self.locator.positions(keys, positions);
        }
        self.placement.owners(positions, owners);
    }

    /// The whole map from positions to owners.
    pub fn runs(&self) -> Runs {
        self.placement.runs(self.locator.hash.bits())
    }
}
