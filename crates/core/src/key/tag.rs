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
    /// The same, even if there is nothing between them.
    AnyBetween([u8; 2]),
    /// phpredis's: the same with braces, but only before the first NUL.
    AnyBracesBeforeNul,
    /// The bytes before the first NUL, as when a key is passed as a C string.
    UntilNul,
    /// Jedis's `\{(.+?)\}`.
    Jedis,
    /// redis-rb's `^\{(.+?)\}`.
    LeadingBraces,
    /// django-redis's `.*\{(.*)\}.*`.
    LastBraces,
    /// The bytes before the first of these, of which there are this many.
    Stop([u8; 5], u8),
    /// mcrouter's: what is left without the routing prefix, up to the hash stop.
    Mcrouter,
    /// As much as fits gomemcache's buffer.
    First256,
}

impl TagRule {
    /// Redis Cluster's rule.
    pub const BRACES: Self = Self::Between(*b"{}");

    /// The rule that cuts a key at a stop of one to five bytes.
    pub fn stop(stop: &[u8]) -> Self {
        let mut bytes = [0; 5];
        bytes[..stop.len()].copy_from_slice(stop);
        Self::Stop(bytes, stop.len() as u8)
    }

    /// The tag, or `None` if the whole key is hashed.
    #[inline]
    pub fn find(self, key: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Whole => None,
            Self::Between([open, close]) => between(key, open, close).filter(|tag| !tag.is_empty()),
            Self::AnyBetween([open, close]) => between(key, open, close),
            Self::AnyBracesBeforeNul => {
                between(key, b'{', b'}')?;
                between(&key[..find(0, key).unwrap_or(key.len())], b'{', b'}')
            }
            Self::UntilNul if is_short_and_clear(key, zero_bytes) => None,
            Self::UntilNul => find(0, key).map(|nul| &key[..nul]),
            Self::Jedis => jedis(key),
            Self::LeadingBraces => leading_braces(key),
            Self::LastBraces => last_braces(key),
            Self::Stop(stop, length) => before(key, &stop[..length.into()]),
            Self::Mcrouter => mcrouter(key),
            Self::First256 => key.get(..256).filter(|_| key.len() > 256),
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
            Self::Whole | Self::UntilNul | Self::Stop(..) | Self::Mcrouter | Self::First256 => None,
            Self::Between(pair) | Self::AnyBetween(pair) => Some(pair),
            Self::AnyBracesBeforeNul | Self::Jedis | Self::LeadingBraces | Self::LastBraces => Some(*b"{}"),
        }
    }

    /// Whether it takes the whole of every key of up to 250 bytes that holds no NUL.
    pub fn takes_ordinary_keys_whole(self) -> bool {
        matches!(self, Self::Whole | Self::UntilNul | Self::First256)
    }

    /// Whether both take the same tags from such keys.
    pub fn agrees_with(self, other: Self) -> bool {
        self == other || (self.takes_ordinary_keys_whole() && other.takes_ordinary_keys_whole())
    }

    /// The rule's lasting name. Fingerprints cover it.
    pub fn id(self) -> String {
        match self {
            Self::Whole => "whole".into(),
            Self::Between(pair) => format!("between {}", hex::encode(pair)),
            Self::AnyBetween([b'{', b'}']) => "any braces".into(),
            Self::AnyBetween(pair) => format!("any between {}", hex::encode(pair)),
            Self::AnyBracesBeforeNul => "any braces before nul".into(),
            Self::UntilNul => "until nul".into(),
            Self::Jedis => "jedis".into(),
            Self::LeadingBraces => "leading braces".into(),
            Self::LastBraces => "last braces".into(),
            Self::Stop(stop, length) => format!("stop {}", hex::encode(&stop[..length.into()])),
            Self::Mcrouter => "mcrouter".into(),
            Self::First256 => "first 256".into(),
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
    let rest = &key[find_rare(open, key)? + 1..];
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

/// In Ruby `^` matches at the start of every line, and `.` matches anything but a line feed.
fn leading_braces(key: &[u8]) -> Option<&[u8]> {
    find_rare(b'{', key)?;
    key.split(|&byte| byte == b'\n').find_map(|line| {
        let rest = line.strip_prefix(b"{")?;
        Some(&rest[..=find(b'}', rest.get(1..)?)?])
    })
}

/// The pattern is matched from the start of the key, and in Python `.` matches anything but a line feed.
fn last_braces(key: &[u8]) -> Option<&[u8]> {
    find_rare(b'{', key)?;
    let line = &key[..find(b'\n', key).unwrap_or(key.len())];
    let inside = &line[..line.iter().rposition(|&byte| byte == b'}')?];
    Some(&inside[inside.iter().rposition(|&byte| byte == b'{')? + 1..])
}

/// The bytes before the first `stop`, which is not empty.
#[inline]
fn before<'a>(key: &'a [u8], stop: &[u8]) -> Option<&'a [u8]> {
    (find_rare(stop[0], key)?..key.len()).find(|&offset| key[offset..].starts_with(stop)).map(|offset| &key[..offset])
}

/// A routing prefix is `/region/cluster/`.
fn mcrouter(key: &[u8]) -> Option<&[u8]> {
    let unrouted = key.strip_prefix(b"/").and_then(|rest| rest.splitn(3, |&byte| byte == b'/').nth(2));
    before(unrouted.unwrap_or(key), b"|#|").or(unrouted)
}

/// The first offset of a byte that most keys lack.
#[inline]
fn find_rare(byte: u8, key: &[u8]) -> Option<usize> {
    if is_short_and_clear(key, |word| zero_bytes(word ^ (ONES * u64::from(byte)))) { None } else { find(byte, key) }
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
