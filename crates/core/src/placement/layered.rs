//! A tree of levels, each of which hashes or matches one of a key's fields.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{NO_OWNER, Nested, Owner};
use crate::hash::Hash;

/// The most fields that a key can be split into.
pub(crate) const MAX_FIELDS: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Layers {
    /// Their names. At least one, and at most [`MAX_FIELDS`].
    pub fields: Vec<String>,
    /// Not empty.
    pub separator: String,
    pub root: Level,
}

#[derive(Clone, Debug)]
pub(crate) enum Level {
    /// `buckets` is not empty.
    Hash {
        field: usize,
        hash: Hash,
        buckets: Vec<Level>,
    },
    /// `cases` is sorted.
    Match {
        field: usize,
        cases: Vec<(String, Level)>,
        otherwise: Box<Level>,
    },
    Node(Owner),
    /// Another scheme, which routes the whole key.
    Pool(Nested),
}

impl Level {
    pub fn pools(&self) -> Vec<&Nested> {
        match self {
            Self::Hash { buckets, .. } => buckets.iter().flat_map(Self::pools).collect(),
            Self::Match { cases, otherwise, .. } => {
                cases.iter().map(|(_, level)| level).chain([&**otherwise]).flat_map(Self::pools).collect()
            }
            Self::Node(_) => Vec::new(),
            Self::Pool(pool) => alloc::vec![pool],
        }
    }
}

impl Layers {
    /// Splits a key. The last field takes the rest, and a key with too few gives `None`.
    pub fn split<'a>(&self, key: &'a [u8]) -> Option<[&'a [u8]; MAX_FIELDS]> {
        let mut fields = [&[][..]; MAX_FIELDS];
        self.split_into(key, &mut fields).map(|()| fields)
    }

    /// In place, since moving the array costs more than filling it.
    #[inline(always)]
    fn split_into<'a>(&self, mut key: &'a [u8], fields: &mut [&'a [u8]; MAX_FIELDS]) -> Option<()> {
        let separator = self.separator.as_bytes();
        let last = self.fields.len() - 1;
        for field in &mut fields[..last] {
            let end = match separator {
                &[byte] => crate::key::tag::find(byte, key)?,
                _ => key.windows(separator.len()).position(|window| window == separator)?,
            };
            *field = &key[..end];
            key = &key[end + separator.len()..];
        }
        fields[last] = key;
        Some(())
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        let mut fields = [&[][..]; MAX_FIELDS];
        self.split_into(key, &mut fields).map_or(NO_OWNER, |()| self.leaf(&fields).owner(key))
    }

    #[inline]
    pub fn leaf(&self, fields: &[&[u8]]) -> &Level {
        let mut level = &self.root;
        while let Some((_, next)) = level.step(fields) {
            level = next;
        }
        level
    }
}

impl Level {
    /// The bucket or case that these fields pick, if any, and the level below. `None` at a leaf.
    #[inline]
    pub fn step(&self, fields: &[&[u8]]) -> Option<(Option<usize>, &Self)> {
        match self {
            Self::Hash { field, hash, buckets } => {
                let bucket = (hash.of(fields[*field]) % buckets.len() as u64) as usize;
                Some((Some(bucket), &buckets[bucket]))
            }
            Self::Match { field, cases, otherwise } => {
                // Among a few, the lengths alone rule most out.
                let case = match cases.len() {
                    ..=8 => cases.iter().position(|(text, _)| text.as_bytes() == fields[*field]),
                    _ => cases.binary_search_by(|(text, _)| text.as_bytes().cmp(fields[*field])).ok(),
                };
                Some((case, case.map_or(otherwise, |case| &cases[case].1)))
            }
            Self::Node(_) | Self::Pool(..) => None,
        }
    }

    /// The owner of a key that has come down to this leaf.
    #[inline]
    pub fn owner(&self, key: &[u8]) -> Owner {
        match self {
            Self::Node(owner) => *owner,
            Self::Pool(pool) => pool.owner(key),
            Self::Hash { .. } | Self::Match { .. } => NO_OWNER,
        }
    }

    /// Shares an amount out as keys that match no case would fall.
    pub fn share_out(&self, amount: f64, add: &mut dyn FnMut(Owner, f64)) {
        match self {
            Self::Hash { buckets, .. } => {
                buckets.iter().for_each(|level| level.share_out(amount / buckets.len() as f64, add))
            }
            Self::Match { otherwise, .. } => otherwise.share_out(amount, add),
            Self::Node(owner) => add(*owner, amount),
            Self::Pool(pool) => pool.share_out(amount, add),
        }
    }
}
