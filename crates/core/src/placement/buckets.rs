//! A table that is indexed by the position modulo its length, and filled in a scheme's own way.

use alloc::vec::Vec;

use super::Owner;

#[derive(Clone, Debug)]
pub(crate) struct Buckets {
    /// Not empty.
    owners: Vec<Owner>,
    /// How a bucket came by its owner, as `explain` says it.
    pub rule: &'static str,
    /// If it was filled from a ring, the first two owners that were found to share a point there.
    pub rivals: Option<[Owner; 2]>,
}

impl Buckets {
    pub fn new(owners: Vec<Owner>, rule: &'static str) -> Self {
        debug_assert!(!owners.is_empty());
        Self { owners, rule, rivals: None }
    }

    pub fn owners(&self) -> &[Owner] {
        &self.owners
    }

    #[inline]
    pub fn bucket(&self, position: u64) -> usize {
        let count = self.owners.len() as u64;
        (if count.is_power_of_two() { position & (count - 1) } else { position % count }) as usize
    }

    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        self.owners[self.bucket(position)]
    }

    pub fn runs(&self) -> impl Iterator<Item = (u64, Owner)> {
        (0..).zip(self.owners.iter().copied())
    }
}
