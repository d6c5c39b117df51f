//! What keys must share to be in one command: a slot, or in a scheme without slots a node.

use alloc::{format, string::String};

use crate::{
    Error, ErrorKind, Result, Router,
    text::{self, quote, quote_bytes},
};

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub slot: Option<u16>,
    pub node: Option<usize>,
}

impl Destination {
    #[inline]
    pub fn of(router: &Router, key: &[u8]) -> Self {
        match router.slot(key) {
            Some(slot) => Self::of_slot(router, slot),
            None => Self { slot: None, node: router.route_index(key) },
        }
    }

    #[inline]
    pub(super) fn of_slot(router: &Router, slot: u16) -> Self {
        let owner = router.slot_owners().and_then(|owners| owners.get(usize::from(slot)));
        Self { slot: Some(slot), node: owner.and_then(|&owner| owner.try_into().ok()) }
    }

    /// Its node. `key` is what led here, for the error.
    #[inline]
    pub(super) fn owner(self, key: &[u8]) -> Result<usize> {
        self.node.ok_or_else(|| {
            let slot = self.slot.map(|slot| format!(" (slot {slot})")).unwrap_or_default();
            ErrorKind::Unowned.error(format!("no node owns {}{slot}", quote_bytes(key)))
        })
    }

    fn describe(self, router: &Router, key: &[u8]) -> String {
        let destination = match (self.slot, self.node) {
            (Some(slot), _) => format!("slot {slot}"),
            (None, Some(node)) => format!("node {}", quote(&router.nodes()[node].addr)),
            (None, None) => "no node".into(),
        };
        format!("{} ({destination})", quote_bytes(key))
    }
}

/// The error for keys that had to be together. `what` holds them.
#[cold]
pub(super) fn keys_apart<'a>(
    router: &Router,
    what: &str,
    keys: impl Iterator<Item = (&'a [u8], Destination)>,
) -> Error {
    // A long list is cut, so the first key that is elsewhere is moved up.
    let mut keys: alloc::vec::Vec<_> = keys.collect();
    if let Some(stray) = keys.iter().position(|key| key.1 != keys[0].1).filter(|&stray| stray >= 24) {
        keys[1..=stray].rotate_right(1);
    }
    let listed = text::list(keys.iter().map(|(key, destination)| destination.describe(router, key)), "and");
    let problem = match router.slot_count() {
        Some(_) => "in one slot, as a shared {hash tag} would put them",
        None => "on one node",
    };
    ErrorKind::CrossSlot.error(format!("{what} has {listed}; expected them all {problem}"))
}
