//! Redis Cluster's 16,384 slots.

use alloc::vec::Vec;
use core::fmt;

use crate::hash::crc16;

/// One of Redis Cluster's slots, 0 to 16383.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u16);

impl Slot {
    /// How many slots a cluster has.
    pub const COUNT: usize = 16384;

    /// The slot with this number, if there is one.
    pub const fn new(number: u16) -> Option<Self> {
        if (number as usize) < Self::COUNT { Some(Self(number)) } else { None }
    }

    /// The slot's number.
    pub const fn get(self) -> u16 {
        self.0
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it.
///
/// ```
/// assert_eq!(shardroute::slot(b"foo").get(), 12182);
/// assert_eq!(shardroute::slot("{foo}.bar").get(), 12182);
/// ```
#[inline]
pub fn slot(key: impl AsRef<[u8]>) -> Slot {
    Slot(crc16::of_hash_tag(key.as_ref()) % Slot::COUNT as u16)
}

/// The slot of each key, in order.
pub fn slot_many<K: AsRef<[u8]>>(keys: &[K]) -> Vec<Slot> {
    let mut slots = alloc::vec![0; keys.len()];
    slots_into(keys, &mut slots);
    slots.into_iter().map(Slot).collect()
}

/// Writes each key's slot number to `slots`, without allocating.
///
/// # Panics
///
/// If the two slices differ in length.
pub fn slots_into<K: AsRef<[u8]>>(keys: &[K], slots: &mut [u16]) {
    assert_eq!(keys.len(), slots.len(), "one slot for each key");
    crc16::of_hash_tags(keys, slots);
    slots.iter_mut().for_each(|crc| *crc %= Slot::COUNT as u16);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_of_any_size_agrees_with_single_calls() {
        let keys: Vec<_> = (0..200).map(|n| alloc::format!("{}{n}}}:cart", ["user:", "{", "{user:"][n % 3])).collect();
        for count in 0..=keys.len() {
            assert_eq!(slot_many(&keys[..count]), keys[..count].iter().map(slot).collect::<Vec<_>>());
        }
    }
}
