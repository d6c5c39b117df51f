//! A table with an owner for each slot.

use alloc::{boxed::Box, vec};

use super::{NO_OWNER, Owner};

#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// Its length is a power of two.
    owners: Box<[Owner]>,
}

impl Table {
    /// A table in which no slot has an owner.
    pub fn unowned(slots: usize) -> Self {
        debug_assert!(slots.is_power_of_two());
        Self { owners: vec![NO_OWNER; slots].into() }
    }

    /// The owner of each slot.
    pub fn slots(&self) -> &[Owner] {
        &self.owners
    }

    pub fn slots_mut(&mut self) -> &mut [Owner] {
        &mut self.owners
    }

    #[inline]
    pub fn slot(&self, position: u64) -> usize {
        position as usize & (self.owners.len() - 1)
    }

    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        self.owners[self.slot(position)]
    }

    pub fn runs(&self) -> impl Iterator<Item = (u64, Owner)> {
        (0..).zip(self.owners.iter().copied())
    }
}
