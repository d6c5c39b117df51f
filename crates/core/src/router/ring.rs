//! A ring's positions, in which a diff's arcs are given.

use crate::{Router, placement::Placement};

impl Router {
    /// How many positions its ring has, if it places keys on one that may be shown: those that the hash can produce.
    #[doc(hidden)]
    pub fn ring_size(&self) -> Option<u128> {
        let hashed = self.lookup().as_hashed().filter(|hashed| !hashed.placement.is_secret())?;
        let bits = match hashed.placement {
            Placement::Ring(_) => 32,
            Placement::WideRing(_) => 64,
            _ => return None,
        };
        Some(1 << hashed.locator.hash.bits().min(bits))
    }

    /// A key's position on that ring.
    #[doc(hidden)]
    pub fn ring_position(&self, key: impl AsRef<[u8]>) -> Option<u64> {
        let position = self.lookup().as_hashed()?.locator.position(key.as_ref())?;
        Some((u128::from(position) % self.ring_size()?) as u64)
    }

    /// The whole ring in order: each arc's last position, and its owner's index or [`NO_OWNER`](crate::NO_OWNER).
    #[doc(hidden)]
    pub fn ring_arcs(&self) -> Option<impl Iterator<Item = (u64, i32)>> {
        self.ring_size()?;
        Some(self.lookup().as_hashed()?.runs()?.iter().map(|(_, last, owner)| (last, owner)))
    }
}
