//! A topology inside another.

use alloc::vec::Vec;

use super::{NO_OWNER, Owner};
use crate::Router;

#[derive(Clone, Debug)]
pub(crate) struct Nested {
    pub router: Router,
    /// The outer topology's owner for each of its nodes.
    pub owners: Vec<Owner>,
}

impl Nested {
    /// The outer owner for one of its own.
    #[inline]
    pub fn outer(&self, inner: Owner) -> Owner {
        self.owners.get(inner as usize).copied().unwrap_or(NO_OWNER)
    }

    /// Not inlined, since a lookup may lead back here.
    #[inline(never)]
    pub fn owner(&self, key: &[u8]) -> Owner {
        self.outer(self.router.lookup().owner(key))
    }

    pub fn candidates(&self, key: &[u8]) -> impl Iterator<Item = Owner> {
        self.router.candidates(key, usize::MAX).into_iter().map(|node| self.owners[node.index])
    }

    /// Shares an amount out as its keys fall.
    pub fn share_out(&self, amount: f64, add: &mut dyn FnMut(Owner, f64)) {
        let shares = self.router.shares();
        add(NO_OWNER, amount * (1.0 - shares.iter().sum::<f64>()).max(0.0));
        self.owners.iter().zip(shares).for_each(|(&owner, share)| add(owner, amount * share));
    }
}
