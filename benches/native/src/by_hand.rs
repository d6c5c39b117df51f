//! What a user would write where no library does the job: a hash from a crate, and the obvious search.

use md5::{Digest, Md5};

/// Sorted points, and a binary search.
pub struct Ring(Vec<(u64, i32)>);

impl Ring {
    /// Takes each node's points. Of two nodes that share a point, the first keeps it, unless `last_wins`.
    pub fn new<P: IntoIterator<Item = u64>>(nodes: impl Iterator<Item = P>, last_wins: bool) -> Self {
        let owned = |(points, owner): (P, i32)| points.into_iter().map(move |point| (point, owner));
        let mut points: Vec<_> = nodes.zip(0..).flat_map(owned).collect();
        points.sort_unstable_by_key(|&(point, owner)| (point, if last_wins { -owner } else { owner }));
        points.dedup_by_key(|&mut (point, _)| point);
        Self(points)
    }

    pub fn ketama(labels: &[String], digests: usize, last_wins: bool) -> Self {
        let points = |label| (0..digests).flat_map(move |number| md5_words(format!("{label}-{number}").as_bytes()));
        Self::new(labels.iter().map(points), last_wins)
    }

    #[inline]
    pub fn at_or_above(&self, position: u64) -> i32 {
        self.0.get(self.0.partition_point(|&(point, _)| point < position)).unwrap_or(&self.0[0]).1
    }

    #[inline]
    pub fn at_or_below(&self, position: u64) -> i32 {
        self.0[self.0.partition_point(|&(point, _)| point <= position).checked_sub(1).unwrap_or(self.0.len() - 1)].1
    }
}

#[inline]
pub fn md5_words(bytes: &[u8]) -> [u64; 4] {
    let digest = Md5::digest(bytes);
    std::array::from_fn(|word| u32::from_le_bytes(digest.as_chunks().0[word]).into())
}

#[inline]
pub fn md5_wide(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(Md5::digest(bytes).as_chunks().0[0])
}

pub fn sha1(bytes: &[u8]) -> u64 {
    u32::from_be_bytes(sha1::Sha1::digest(bytes).as_chunks().0[0]).into()
}

#[inline]
pub fn sha256(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(sha2::Sha256::digest(bytes).as_chunks().0[0])
}

/// django-redis's tag: from the last `{` that has a `}` after it, to the last `}`.
#[inline]
pub fn last_tag(key: &[u8]) -> &[u8] {
    let tag = || {
        let close = memchr::memrchr(b'}', key)?;
        Some(&key[memchr::memrchr(b'{', &key[..close])? + 1..close])
    };
    tag().unwrap_or(key)
}

/// memjs's `hashCode`, which is over UTF-16.
#[inline]
pub fn java_string(key: &[u8]) -> u64 {
    let step = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    let hash = match key.is_ascii() {
        true => key.iter().map(|&byte| byte.into()).fold(0, step),
        false => String::from_utf8_lossy(key).encode_utf16().fold(0, step),
    };
    hash.unsigned_abs().into()
}

/// PHP's memcache hashes the first 250 bytes, with `_` for each space or control byte.
#[inline]
pub fn php_crc32(key: &[u8]) -> u64 {
    let mut cleaned = [0; 250];
    cleaned.iter_mut().zip(key).for_each(|(clean, &byte)| *clean = if byte > b' ' { byte } else { b'_' });
    crc32(&cleaned[..key.len().min(250)])
}

#[inline]
pub fn crc32(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}

#[inline]
pub fn xxh64(bytes: &[u8]) -> u64 {
    twox_hash::XxHash64::oneshot(0, bytes)
}

#[inline]
pub fn crc16(bytes: &[u8]) -> usize {
    crc16::State::<crc16::XMODEM>::calculate(bytes).into()
}

/// The place of the highest score.
#[inline]
pub fn highest<S: Ord + Copy>(scores: impl Iterator<Item = S>) -> i32 {
    scores.zip(0..).max_by_key(|&(score, _)| score).map_or(-1, |(_, node)| node)
}

/// go-rendezvous's score.
#[inline]
pub fn xorshift(value: u64) -> u64 {
    let value = value ^ (value >> 12);
    let value = value ^ (value << 25);
    (value ^ (value >> 27)).wrapping_mul(0x2545_F491_4F6C_DD1D)
}

/// The draw of docs/rendezvous.md, which alone decides among equal weights.
#[inline]
pub fn draw(value: u64) -> u32 {
    let mixed = (value as u32).wrapping_mul(0x9E37_79B1);
    let mixed = (mixed ^ (mixed >> 16)).wrapping_add((value >> 32) as u32).wrapping_mul(0x85EB_CA6B);
    (mixed ^ (mixed >> 15)).wrapping_mul(0xC2B2_AE35)
}
