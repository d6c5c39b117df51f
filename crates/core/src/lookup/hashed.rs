//! The usual lookup: a locator finds the key's position, and a placement its owner.

use crate::{
    hash::{BATCH, Hash, crc32, md5},
    key::{
        locator::{EmptyKey, Locator},
        spelling::Spelling,
        tag::TagRule,
    },
    placement::{NO_OWNER, Owner, Placement, Runs},
    slot, slots_into,
};

#[derive(Clone, Debug)]
pub(crate) struct Hashed {
    pub locator: Locator,
    pub placement: Placement,
    /// Whether the slot kernel, which finds the tag and hashes it in one pass, can stand in for the locator.
    by_slot: bool,
    /// The hash, if the locator does nothing else to a key that is not empty.
    bare_hash: Option<Hash>,
}

impl Hashed {
    pub fn new(locator: Locator, placement: Placement) -> Self {
        let by_slot = locator == Locator::REDIS_CLUSTER && matches!(placement, Placement::Slots(_));
        let bare_hash = (locator.tag == TagRule::Whole && locator.spelling == Spelling::AsIs).then_some(locator.hash);
        Self { locator, placement, by_slot, bare_hash }
    }

    #[inline(always)]
    pub fn owner(&self, key: &[u8]) -> Owner {
        // The common pairs skip the general path's four choices and its large stack frame.
        match (&self.placement, self.bare_hash) {
            (Placement::Ring(ring), Some(Hash::Md5)) if !key.is_empty() => ring.owner(md5::first_word(key)),
            (Placement::Ring(ring), Some(Hash::Crc32)) if !key.is_empty() => ring.owner(crc32::crc32(key)),
            (Placement::Slots(table), _) if self.by_slot => table.owner(slot(key).get().into()),
            (Placement::Modulo(modulo), Some(hash)) if !key.is_empty() => modulo.owner(hash.of(key)),
            _ => self.owner_by_locator(key),
        }
    }

    #[inline(never)]
    fn owner_by_locator(&self, key: &[u8]) -> Owner {
        self.locator.position(key).map_or(NO_OWNER, |position| self.placement.owner(position))
    }

    #[inline]
    pub fn slot(&self, key: &[u8]) -> Option<u16> {
        match &self.placement {
            _ if self.by_slot => Some(slot(key).get()),
            Placement::Slots(table) => Some(table.slot(self.locator.position(key)?) as u16),
            _ => None,
        }
    }

    /// Whether this many keys are quicker to take a step at a time than a key at a time.
    ///
    /// A batch must first clear its scratch space, and fill enough lanes, which only the tuned kernels have.
    pub fn pays_to_batch(&self, keys: usize) -> bool {
        cfg!(feature = "tuned") && keys >= if self.locator.hash.is_md5() { 4 } else { 32 }
    }

    /// The owners of up to [`BATCH`] keys. It may change `keys`.
    pub fn owners(&self, keys: &mut [&[u8]], owners: &mut [Owner]) {
        if let (Placement::Slots(table), true) = (&self.placement, self.by_slot) {
            let slots = &mut [0; BATCH][..keys.len()];
            slots_into(keys, slots);
            return owners.iter_mut().zip(slots).for_each(|(owner, slot)| *owner = table.owner((*slot).into()));
        }
        let Locator { empty_key, spelling, .. } = &self.locator;
        if (*empty_key != EmptyKey::Hashed && keys.iter().any(|key| key.is_empty()))
            || (*spelling != Spelling::AsIs && !keys.iter().all(|key| spelling.leaves_alone(key)))
        {
            return owners.iter_mut().zip(keys).for_each(|(owner, key)| *owner = self.owner(key));
        }
        let positions = &mut [0; BATCH][..keys.len()];
        self.locator.hash.of_each_tag(self.locator.tag, keys, positions);
        self.placement.owners(positions, owners);
    }

    /// The whole map from positions to owners, unless the placement scatters them.
    pub fn runs(&self) -> Option<Runs<'_>> {
        self.placement.runs(self.locator.hash.bits())
    }
}
