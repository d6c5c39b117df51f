//! From a key to its position: the tag rule, then the hash.

use alloc::{format, string::String};

use crate::{
    hash::{Hash, crc32},
    key::{spelling::Spelling, tag::TagRule},
};

/// How a scheme finds a key's position.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Locator {
    pub tag: TagRule,
    pub spelling: Spelling,
    pub hash: Hash,
    pub empty_key: EmptyKey,
}

/// What becomes of the empty key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EmptyKey {
    Hashed,
    /// It is at position 0, whatever the hash would say.
    Zero,
    /// It has no position, and so no owner.
    Nowhere,
}

impl Locator {
    pub const REDIS_CLUSTER: Self =
        Self { tag: TagRule::BRACES, spelling: Spelling::AsIs, hash: Hash::Crc16, empty_key: EmptyKey::Hashed };

    /// Hashes the whole key.
    pub const fn new(hash: Hash) -> Self {
        Self { tag: TagRule::Whole, spelling: Spelling::AsIs, hash, empty_key: EmptyKey::Hashed }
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
    pub fn position(&self, key: &[u8]) -> Option<u64> {
        // CRC-32 has a kernel that finds the tag and hashes it in one pass.
        if self.hash == Hash::Crc32 && self.spelling == Spelling::AsIs && !key.is_empty() {
            return Some(crc32::of_tag(self.tag, key).into());
        }
        match self.empty_key {
            EmptyKey::Zero if key.is_empty() => Some(0),
            EmptyKey::Nowhere if key.is_empty() => None,
            _ if self.spelling.leaves_alone(key) => Some(self.hash.of(self.tag.apply(key))),
            _ => Some(self.spelling.hash(self.hash, self.tag.apply(key))),
        }
    }

    /// Whether both give the same position to every ordinary key: UTF-8 text of 1 to 250 bytes, with no NUL.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let same_spelling = self.spelling == other.spelling
            || (self.spelling.leaves_ordinary_keys_alone() && other.spelling.leaves_ordinary_keys_alone());
        self.tag.agrees_with(other.tag) && same_spelling && self.hash == other.hash
    }

    /// A lasting description, the same for any two locators that place every key alike. Fingerprints cover it.
    pub fn id(&self) -> String {
        let empty = self.position(b"").map_or("nowhere".into(), |position| format!("{position}"));
        let seed = self.hash.seed().map(|seed| format!(" {seed}")).unwrap_or_default();
        format!("{}; {}; {}{seed}; empty {empty}", self.tag.id(), self.spelling.id(), self.hash.id())
    }
}
