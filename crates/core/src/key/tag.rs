//! Hash tags: the part of a key that decides where it goes.

use alloc::{format, string::String};

use crate::cpu::words::{ONES, TOP_BITS, is_short_and_clear};

/// A rule that picks the bytes of a key to hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TagRule {
    /// The whole key.
    #[default]
    Whole,
    /// The bytes between the first opening byte and the first closing byte after it, if there are any.
    Between([u8; 2]),
    /// Codis's: the same with braces, even if there is nothing between them.
    AnyBraces,
    /// phpredis's: as Codis's, but only before the first NUL.
    AnyBracesBeforeNul,
    /// The bytes before the first NUL, as when a key is passed as a C string.
    UntilNul,
    /// Jedis's `\{(.+?)\}`.
    Jedis,
}

impl TagRule {
    /// Redis Cluster's rule.
    pub const BRACES: Self = Self::Between(*b"{}");

    /// The tag, or `None` if the whole key is hashed.
    #[inline]
    pub fn find(self, key: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Whole => None,
            Self::Between([open, close]) => between(key, open, close).filter(|tag| !tag.is_empty()),
            Self::AnyBraces => between(key, b'{', b'}'),
            Self::AnyBracesBeforeNul => {
                between(key, b'{', b'}')?;
                between(&key[..find(0, key).unwrap_or(key.len())], b'{', b'}')
            }
            Self::UntilNul if is_short_and_clear(key, zero_bytes) => None,
            Self::UntilNul => find(0, key).map(|nul| &key[..nul]),
            Self::Jedis => jedis(key),
        }
    }

    /// The bytes to hash.
    #[inline]
    pub fn apply(self, key: &[u8]) -> &[u8] {
        self.find(key).unwrap_or(key)
    }

    /// The two bytes that users put around a tag, if the rule has tags.
    pub fn delimiters(self) -> Option<[u8; 2]> {
        match self {
            Self::Whole | Self::UntilNul => None,
            Self::Between(pair) => Some(pair),
            Self::AnyBraces | Self::AnyBracesBeforeNul | Self::Jedis => Some(*b"{}"),
        }
    }

    /// The rule's lasting name. Fingerprints cover it.
    pub fn id(self) -> String {
        match self {
            Self::Whole => "whole".into(),
            Self::Between(pair) => format!("between {}", hex::encode(pair)),
            Self::AnyBraces => "any braces".into(),
            Self::AnyBracesBeforeNul => "any braces before nul".into(),
            Self::UntilNul => "until nul".into(),
            Self::Jedis => "jedis".into(),
        }
    }
}

/// The part of a key that Redis Cluster hashes: its first `{tag}` if that is not empty, or else all of it.
///
/// ```
/// assert_eq!(shardroute::hash_tag(b"{user:7}.cart"), b"user:7");
/// assert_eq!(shardroute::hash_tag(b"{}{b}"), b"{}{b}");
/// ```
#[inline]
pub fn hash_tag(key: &[u8]) -> &[u8] {
    TagRule::BRACES.apply(key)
}

/// The bytes between the first `open` and the first `close` after it, which may be none at all.
#[inline]
fn between(key: &[u8], open: u8, close: u8) -> Option<&[u8]> {
    if is_short_and_clear(key, |word| zero_bytes(word ^ (ONES * u64::from(open)))) {
        return None;
    }
    let rest = &key[find(open, key)? + 1..];
    Some(&rest[..find(close, rest)?])
}

/// In Java `.` matches no line terminator, so a tag lies within one line, and holds at least one character.
///
/// When the first `{` of a line has no tag, no later one on that line has, which keeps this linear.
fn jedis(mut key: &[u8]) -> Option<&[u8]> {
    loop {
        key = &key[find(b'{', key)? + 1..];
        let end = (0..key.len()).find(|&i| match key[i..] {
            [b'}', ..] => i > 0,
            [b'\n' | b'\r', ..] | [0xC2, 0x85, ..] | [0xE2, 0x80, 0xA8 | 0xA9, ..] => true,
            _ => false,
        })?;
        if key[end] == b'}' {
            return Some(&key[..end]);
        }
        key = &key[end..];
    }
}

/// The first offset of a byte. It is mostly in the first two words, where `memchr` would still be getting ready.
#[inline]
pub(crate) fn find(byte: u8, bytes: &[u8]) -> Option<usize> {
    let head = &bytes[..bytes.len().min(16)];
    let (Some(first), Some(second)) = (head.first_chunk(), head.last_chunk()) else {
        return bytes.iter().position(|&found| found == byte);
    };
    let place_in =
        |word: &[u8; 8]| zero_bytes(u64::from_le_bytes(*word) ^ (ONES * u64::from(byte))).trailing_zeros() / 8;
    let first = place_in(first) as usize;
    let second = head.len() - 8 + place_in(second) as usize;
    match core::hint::select_unpredictable(first < 8, first, second) {
        offset if offset < head.len() => Some(offset),
        _ if head.len() == bytes.len() => None,
        _ => memchr::memchr(byte, bytes),
    }
}

/// The top bit of each byte that is zero. A borrow can mark later bytes wrongly, but never the first.
#[inline(always)]
fn zero_bytes(word: u64) -> u64 {
    word.wrapping_sub(ONES) & !word & TOP_BITS
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_ends_at_a_nul_wherever_that_is() {
        for len in 0..60 {
            assert_eq!(super::TagRule::UntilNul.find(&std::vec![0x80; len]), None);
            for offset in 0..len {
                let key: std::vec::Vec<_> = (0..len).map(|at| u8::from(at != offset)).collect();
                assert_eq!(super::TagRule::UntilNul.find(&key), Some(&key[..offset]));
            }
        }
    }

    #[test]
    fn find_agrees_with_a_scan() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let bytes: std::vec::Vec<u8> = (0..rng.usize(..40)).map(|_| rng.u8(..16).wrapping_mul(127)).collect();
            let byte = rng.u8(..16).wrapping_mul(127);
            assert_eq!(super::find(byte, &bytes), bytes.iter().position(|&found| found == byte));
        }
    }
}
