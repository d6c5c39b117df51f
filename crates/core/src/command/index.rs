//! A hash index of the built-in commands, made at compile time.

use super::{generated::GROUPS, spec::Spec};

/// About twice the number of commands.
const BUCKETS: usize = 1024;

/// Where a name is in [`GROUPS`]. An empty bucket has length 0.
#[derive(Clone, Copy)]
struct Entry {
    group: u8,
    length: u8,
    start: u16,
}

static INDEX: [Entry; BUCKETS] = {
    assert!(GROUPS.len() <= 256);
    let mut index = [Entry { group: 0, length: 0, start: 0 }; BUCKETS];
    let mut group = 0;
    while group < GROUPS.len() {
        let names = GROUPS[group].1.as_bytes();
        let mut start = 0;
        let mut end = 0;
        while end <= names.len() {
            if end == names.len() || names[end] == b' ' {
                let mut at = bucket(names.split_at(end).0.split_at(start).1);
                while index[at].length != 0 {
                    at = (at + 1) % BUCKETS;
                }
                index[at] = Entry { group: group as u8, length: (end - start) as u8, start: start as u16 };
                start = end + 1;
            }
            end += 1;
        }
        group += 1;
    }
    index
};

/// The same for a name in any case.
#[inline]
const fn bucket(mut name: &[u8]) -> usize {
    let mut hash = 0u32;
    while let [byte, rest @ ..] = name {
        hash = hash.wrapping_mul(31).wrapping_add((*byte | 0x20) as u32);
        name = rest;
    }
    (hash.wrapping_mul(0x9E37_79B1) >> (32 - BUCKETS.ilog2())) as usize
}

/// The command with this name, in any case. A subcommand is named like `object|encoding`.
#[inline(always)]
pub(super) fn find(name: &[u8]) -> Option<&'static Spec> {
    let mut at = bucket(name);
    loop {
        let Entry { group, length, start } = INDEX[at];
        if length == 0 {
            return None;
        }
        let (spec, names) = &GROUPS[usize::from(group)];
        // A byte at a time, since names are too short for the slices' own comparison to pay.
        let known = &names.as_bytes()[start.into()..][..length.into()];
        if known.len() == name.len() && known.iter().zip(name).all(|(known, byte)| known.eq_ignore_ascii_case(byte)) {
            return Some(spec);
        }
        at = (at + 1) % BUCKETS;
    }
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().flat_map(|(_, names)| names.split(' '))
}

#[test]
fn every_name_is_found_in_any_case() {
    for (spec, names) in &GROUPS {
        for name in names.split(' ') {
            assert!(core::ptr::eq(find(name.to_uppercase().as_bytes()).unwrap(), spec), "{name}");
        }
    }
    assert!(find(b"").is_none() && find(b"get ").is_none());
}
