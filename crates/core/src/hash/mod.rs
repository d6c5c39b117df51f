//! The hash functions, each as the systems that we match compute it.

mod bytewise;
pub mod crc16;
pub mod crc32;
#[doc(hidden)]
pub mod crc64;
pub mod fnv;
pub mod hsieh;
mod java;
pub mod jenkins;
mod joined;
pub mod md5;
pub mod murmur;
pub(crate) mod spooky;

use bytewise::Bytewise;
pub(crate) use joined::Joined;
use sha2::{Digest, Sha256};
use xxhash_rust::{xxh3::xxh3_64_with_seed, xxh64::xxh64};

use crate::{cpu::words::little_endian, key::tag::TagRule};

/// The most keys that go through the batch kernels at once. Their scratch space is on the stack.
pub(crate) const BATCH: usize = 256;

/// A hash that a scheme can pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hash {
    Crc16,
    TwemproxyCrc16,
    Crc32,
    /// Bits 16 to 30 of CRC-32, as memcached clients have long taken it.
    Crc32Fifteen,
    /// CRC-32 with its top bit cleared.
    Crc32ThirtyOne,
    /// CRC-32 without its final inversion.
    Crc32Raw,
    Fnv1_32,
    Fnv1a32,
    /// Bits 16 to 30 of FNV-1a.
    Fnv1a32Fifteen,
    Fnv1_64,
    Fnv1a64,
    /// The absolute value of Java's `String.hashCode`.
    JavaString,
    Hsieh,
    Lookup3,
    OneAtATime,
    Md5,
    /// The first half of the digest, big-endian.
    Md5Wide,
    Murmur2,
    Murmur3,
    /// With Jedis's seed.
    Murmur64A,
    EnvoyMurmur64A,
    McrouterMurmur64A,
    /// The first eight bytes of the digest, big-endian.
    Sha256,
    /// With this seed.
    Xxh3(u64),
    /// The low half of XXH3 with this seed.
    Xxh3Low(u64),
    Xxh64,
}

impl Hash {
    #[inline]
    pub fn of(self, bytes: &[u8]) -> u64 {
        match self {
            Self::Crc16 => crc16::xmodem(bytes).into(),
            Self::TwemproxyCrc16 => crc16::twemproxy(bytes).into(),
            Self::Crc32 => crc32::crc32(bytes).into(),
            Self::Crc32Fifteen => ((crc32::crc32(bytes) >> 16) & 0x7FFF).into(),
            Self::Crc32ThirtyOne => (crc32::crc32(bytes) & 0x7FFF_FFFF).into(),
            Self::Crc32Raw => (!crc32::crc32(bytes)).into(),
            Self::Fnv1_32 => fnv::fnv1(fnv::BITS_32, bytes).into(),
            Self::Fnv1a32 => fnv::fnv1a(fnv::BITS_32, bytes).into(),
            Self::Fnv1a32Fifteen => ((fnv::fnv1a(fnv::BITS_32, bytes) >> 16) & 0x7FFF).into(),
            Self::Fnv1_64 => fnv::fnv1(fnv::BITS_64, bytes).into(),
            Self::Fnv1a64 => fnv::fnv1a(fnv::BITS_64, bytes).into(),
            Self::JavaString => java::hash_code(bytes).unsigned_abs().into(),
            Self::Hsieh => hsieh::twemproxy(bytes).into(),
            Self::Lookup3 => jenkins::lookup3(bytes, 13).into(),
            Self::OneAtATime => jenkins::one_at_a_time(bytes).into(),
            Self::Md5 => md5::first_word(bytes).into(),
            Self::Md5Wide => self.of_md5(md5::digest(bytes)),
            Self::Murmur2 => murmur::murmur2(bytes, murmur::length_seed(bytes)).into(),
            Self::Murmur3 => murmur::murmur3(bytes, murmur::length_seed(bytes)).into(),
            Self::Murmur64A => murmur::murmur64a(bytes, 0x1234_ABCD),
            Self::EnvoyMurmur64A => murmur::murmur64a(bytes, 0xC70F_6907),
            Self::McrouterMurmur64A => murmur::murmur64a(bytes, murmur::MCROUTER_SEED),
            Self::Sha256 => sha256(bytes),
            Self::Xxh3(seed) => xxh3(bytes, seed),
            Self::Xxh3Low(seed) => (xxh3(bytes, seed) as u32).into(),
            Self::Xxh64 => xxh64(bytes, 0),
        }
    }

    /// Hashes what a rule picks from each of up to [`BATCH`] keys. It may change `keys`.
    pub fn of_each_tag(self, rule: TagRule, keys: &mut [&[u8]], out: &mut [u64]) {
        match (self, rule) {
            (_, TagRule::Whole) => self.of_each(keys, out),
            (Self::Crc32, _) => out.iter_mut().zip(keys).for_each(|(out, key)| *out = crc32::of_tag(rule, key).into()),
            _ => {
                keys.iter_mut().for_each(|key| *key = rule.apply(key));
                self.of_each(keys, out);
            }
        }
    }

    /// Hashes up to [`BATCH`] inputs.
    pub fn of_each(self, inputs: &[&[u8]], out: &mut [u64]) {
        match self {
            Self::Md5 => {
                let words = &mut [0; BATCH][..inputs.len()];
                md5::first_words(inputs, words);
                out.iter_mut().zip(words).for_each(|(out, word)| *out = (*word).into());
            }
            Self::Md5Wide => {
                let digests = &mut [[0; 4]; BATCH][..inputs.len()];
                md5::digests(inputs, digests);
                out.iter_mut().zip(digests).for_each(|(out, digest)| *out = self.of_md5(*digest));
            }
            Self::Fnv1_32 => fnv::Fnv1(fnv::BITS_32).of_each(inputs, out),
            Self::Fnv1a32 => fnv::Fnv1a(fnv::BITS_32).of_each(inputs, out),
            Self::Fnv1_64 => fnv::Fnv1(fnv::BITS_64).of_each(inputs, out),
            Self::Fnv1a64 => fnv::Fnv1a(fnv::BITS_64).of_each(inputs, out),
            Self::OneAtATime => jenkins::OneAtATime.of_each(inputs, out),
            Self::Crc32 => out.iter_mut().zip(inputs).for_each(|(out, bytes)| *out = crc32::crc32(bytes).into()),
            _ => out.iter_mut().zip(inputs).for_each(|(out, bytes)| *out = self.of(bytes)),
        }
    }

    pub fn is_md5(self) -> bool {
        matches!(self, Self::Md5 | Self::Md5Wide)
    }

    /// What one of the MD5 hashes takes from a digest.
    pub fn of_md5(self, [first, second, ..]: [u32; 4]) -> u64 {
        debug_assert!(self.is_md5());
        if self == Self::Md5 { first.into() } else { (u64::from(second) << 32 | u64::from(first)).swap_bytes() }
    }

    /// How many bits its values have.
    pub fn bits(self) -> u32 {
        match self {
            Self::Crc32Fifteen | Self::Fnv1a32Fifteen => 15,
            Self::Crc16 => 16,
            // The absolute value of -2^31 is the one position beyond these.
            Self::Crc32ThirtyOne | Self::JavaString => 31,
            Self::Murmur64A | Self::EnvoyMurmur64A | Self::McrouterMurmur64A => 64,
            Self::Md5Wide | Self::Sha256 | Self::Xxh3(_) | Self::Xxh64 => 64,
            _ => 32,
        }
    }

    /// Its lasting name, the same whatever a scheme calls it. Fingerprints cover it.
    pub fn id(self) -> &'static str {
        match self {
            Self::Crc16 => "crc16",
            Self::TwemproxyCrc16 => "twemproxy_crc16",
            Self::Crc32 => "crc32",
            Self::Crc32Fifteen => "crc32_15bit",
            Self::Crc32ThirtyOne => "crc32_31bit",
            Self::Crc32Raw => "crc32_uninverted",
            Self::Fnv1_32 => "fnv1_32",
            Self::Fnv1a32 => "fnv1a_32",
            Self::Fnv1a32Fifteen => "fnv1a_32_15bit",
            Self::Fnv1_64 => "fnv1_64",
            Self::Fnv1a64 => "fnv1a_64",
            Self::JavaString => "hash_code",
            Self::Hsieh => "hsieh",
            Self::Lookup3 => "jenkins",
            Self::OneAtATime => "one_at_a_time",
            Self::Md5 => "md5",
            Self::Md5Wide => "md5_64bit",
            Self::Murmur2 => "murmur2",
            Self::Murmur3 => "murmur3",
            Self::Murmur64A => "murmur64a",
            Self::EnvoyMurmur64A => "envoy_murmur64a",
            Self::McrouterMurmur64A => "mcrouter_murmur64a",
            Self::Sha256 => "sha256_64bit",
            Self::Xxh3(_) => "xxh3",
            Self::Xxh3Low(_) => "xxh3_32bit",
            Self::Xxh64 => "xxh64",
        }
    }

    /// The seed, if the topology picks it.
    pub fn seed(self) -> Option<u64> {
        if let Self::Xxh3(seed) | Self::Xxh3Low(seed) = self { Some(seed) } else { None }
    }
}

// These two are large, and would otherwise be copied into every lookup.

#[inline(never)]
fn sha256(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(Sha256::digest(bytes).as_chunks().0[0])
}

#[inline(never)]
fn xxh3(bytes: &[u8], seed: u64) -> u64 {
    xxh3_64_with_seed(bytes, seed)
}

/// A byte as C reads it through a signed `char`, which is what x86-64 builds of the originals do.
#[inline]
fn sign_extended(byte: u8) -> u32 {
    byte as i8 as u32
}
