//! An estimate of the memory that a key takes in the server that wrote the dump.
//!
//! The overheads are fitted to `used_memory` of 64-bit servers. tests/servers/test_rdb.py holds them to it.

use super::{input::Stored, layout::Element};

/// The bytes that a server spends besides the text of keys and values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overheads {
    key: u64,
    expiry: u64,
    set_member: u64,
    hash_field: u64,
    zset_member: u64,
}

impl Overheads {
    /// Each key has a dictionary entry, a name and an object, allocated apart.
    pub const CLASSIC: Self = Self { key: 52, expiry: 36, set_member: 36, hash_field: 36, zset_member: 80 };
    /// From Redis 7.2, most members of a set have no entry.
    const REDIS_7_2: Self = Self { set_member: 15, ..Self::CLASSIC };
    /// From Redis 8.2, a key's name is inside its object.
    const REDIS_8_2: Self = Self { key: 30, expiry: 24, set_member: 14, hash_field: 15, zset_member: 51 };
    /// From Valkey 8.1, hash tables have no entries either.
    const VALKEY_8_1: Self = Self { key: 26, expiry: 24, set_member: 13, hash_field: 16, zset_member: 54 };

    /// Those of the server that wrote this auxiliary field, if the field names a version that has its own.
    pub fn of_version(field: &[u8], version: &[u8]) -> Option<Self> {
        let mut numbers = str::from_utf8(version).ok()?.split('.').map(|number| number.parse::<u32>().ok());
        let version = [numbers.next()??, numbers.next()??];
        match field {
            b"redis-ver" if version >= [8, 2] => Some(Self::REDIS_8_2),
            b"valkey-ver" if version >= [8, 1] => Some(Self::VALKEY_8_1),
            b"redis-ver" | b"valkey-ver" if version >= [7, 2] => Some(Self::REDIS_7_2),
            _ => None,
        }
    }

    #[inline]
    pub fn key(&self, length: usize, expires: bool) -> u64 {
        self.key + allocation(length as u64) + if expires { self.expiry } else { 0 }
    }

    pub fn element(&self, element: Element) -> u64 {
        match element {
            Element::SetMember => self.set_member,
            Element::HashField => self.hash_field,
            Element::ZsetMember => self.zset_member,
            Element::Node => 56,
            Element::Word => 8,
        }
    }
}

/// The value of a string key. A number is kept in place of the pointer.
#[inline]
pub(super) fn string(stored: Stored) -> u64 {
    if let Stored::Integer(_) = stored { 0 } else { allocation(stored.length()) }
}

/// What jemalloc gives for a string and its header: a multiple of 8, and from 64 on, four sizes to each doubling.
#[inline]
pub(super) fn allocation(length: u64) -> u64 {
    // A damaged length is caught later, and must not overflow first.
    let size = length.min(1 << 40) + 3;
    let step = if size <= 64 { 8 } else { (1 << ((size - 1).ilog2() - 2)).max(16) };
    (size + step - 1) & !(step - 1)
}
