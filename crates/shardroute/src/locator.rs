//! From a key to its position: the tag rule, then the hash.

use alloc::{boxed::Box, format, string::String};

use crate::{
    hash::{BATCH, Hash},
    tag::TagRule,
};

/// How a scheme finds a key's position.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Locator {
    pub tag: TagRule,
    pub spelling: Spelling,
    pub hash: Hash,
    /// Whether the empty key is at position 0, whatever the hash would say.
    pub empty_is_zero: bool,
}

/// What a client turns a key into before it hashes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spelling {
    AsIs,
    /// libmemcached's `hash_with_prefix_key`: the namespace and the key, copied as C strings into a fixed buffer.
    Prefixed(Box<[u8]>),
}

impl Locator {
    pub const REDIS_CLUSTER: Self =
        Self { tag: TagRule::BRACES, spelling: Spelling::AsIs, hash: Hash::Crc16, empty_is_zero: false };

    /// Hashes the whole key.
    pub const fn new(hash: Hash) -> Self {
        Self { tag: TagRule::Whole, spelling: Spelling::AsIs, hash, empty_is_zero: false }
    }

    /// Hashes only what the rule picks.
    pub fn tagged(self, tag: TagRule) -> Self {
        Self { tag, ..self }
    }

    /// Respells the key first.
    pub fn spelt(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    #[inline]
    pub fn position(&self, key: &[u8]) -> u64 {
        match &self.spelling {
            _ if key.is_empty() && self.empty_is_zero => 0,
            Spelling::AsIs => self.hash.of(self.tag.apply(key)),
            Spelling::Prefixed(namespace) => prefixed(self.hash, namespace, key),
        }
    }

    /// The positions of up to [`BATCH`] keys. The keys are cut down to their tags on the way.
    pub fn positions(&self, keys: &mut [&[u8]], positions: &mut [u64]) {
        debug_assert!(keys.len() <= BATCH);
        if self.spelling != Spelling::AsIs || (self.empty_is_zero && keys.iter().any(|key| key.is_empty())) {
            return positions.iter_mut().zip(keys).for_each(|(position, key)| *position = self.position(key));
        }
        if self.tag != TagRule::Whole {
            keys.iter_mut().for_each(|key| *key = self.tag.apply(key));
        }
        self.hash.of_each(keys, positions);
    }

    /// Whether both give every key the same position, but for the empty key and keys that hold a NUL.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.same_tags(other) && self.spelling == other.spelling && self.hash == other.hash
    }

    /// Whether both take the same tags from keys that hold no NUL.
    pub fn same_tags(&self, other: &Self) -> bool {
        self.tag == other.tag || (self.tag.delimiters().is_none() && other.tag.delimiters().is_none())
    }

    /// A lasting description, the same for any two locators that place every key alike. Fingerprints cover it.
    pub fn id(&self) -> String {
        let spelling = match &self.spelling {
            Spelling::AsIs => "as is".into(),
            Spelling::Prefixed(namespace) => format!("prefixed {}", hex::encode(namespace)),
        };
        format!("{}; {spelling}; {}; empty {}", self.tag.id(), self.hash.id(), self.position(b""))
    }
}

fn prefixed(hash: Hash, namespace: &[u8], key: &[u8]) -> u64 {
    let mut buffer = [0; 250];
    let Some(whole) = buffer.get_mut(..namespace.len() + key.len()) else { return 0 };
    let (head, tail) = whole.split_at_mut(namespace.len());
    head.copy_from_slice(namespace);
    let copied = TagRule::UntilNul.apply(key);
    tail[..copied.len()].copy_from_slice(copied);
    hash.of(whole)
}
