//! What some clients turn a key into before they hash it.

use alloc::{boxed::Box, format, string::String};

use crate::{
    cpu::words::{ONES, is_short_and_clear},
    hash::{Hash, Joined, crc32, md5, murmur},
    key::tag::TagRule,
    text::quote_bytes,
};

/// memcached's limit on a key.
const LONGEST_KEY: usize = 250;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spelling {
    AsIs,
    /// libmemcached's `hash_with_prefix_key`: the namespace and the key, copied as C strings into a fixed buffer.
    Prefixed(Box<[u8]>),
    /// Without a prefix that the client adds only after it has hashed the key, if the key has it.
    Unprefixed(Box<[u8]>),
    /// Dalli's, for CRC-32: `prefix` and the key, with the end replaced by an MD5 if that is too long for memcached.
    Shortened {
        prefix: Box<[u8]>,
        counts_bytes: bool,
    },
    /// The way that Python prints `bytes`, for MD5.
    Printed,
    /// Decoded as UTF-8 with U+FFFD for what is not, as JavaScript does, for MD5.
    Repaired,
    /// PHP memcache's: cut to memcached's limit, with `_` for each space or control byte.
    Cleaned,
    /// mcrouter's, for its two hashes: with a salt at the end.
    Salted(Box<[u8]>),
}

impl Spelling {
    /// Whether this key is hashed as it is.
    #[inline]
    pub fn leaves_alone(&self, key: &[u8]) -> bool {
        match self {
            Self::AsIs => true,
            Self::Repaired => {
                is_short_and_clear(key, |word| word) || key.is_ascii() || core::str::from_utf8(key).is_ok()
            }
            Self::Shortened { prefix, .. } => prefix.is_empty() && key.len() <= LONGEST_KEY,
            Self::Unprefixed(prefix) => !key.starts_with(prefix),
            Self::Cleaned => {
                is_short_and_clear(key, |word| word.wrapping_sub(ONES * 0x21) & !word)
                    || (key.len() <= LONGEST_KEY && key.iter().all(|&byte| byte > b' '))
            }
            Self::Prefixed(_) | Self::Printed | Self::Salted(_) => false,
        }
    }

    pub fn leaves_ordinary_keys_alone(&self) -> bool {
        self.leaves_alone(b"key")
    }

    /// The hash of the respelt key. Nothing is allocated, however long that is.
    pub fn hash(&self, hash: Hash, key: &[u8]) -> u64 {
        match self {
            Self::AsIs => hash.of(key),
            Self::Prefixed(namespace) => prefixed(hash, namespace, key),
            Self::Unprefixed(prefix) => hash.of(key.strip_prefix(&**prefix).unwrap_or(key)),
            Self::Shortened { prefix, counts_bytes } => shortened(prefix, key, *counts_bytes).into(),
            Self::Cleaned => cleaned(hash, key),
            Self::Salted(salt) if hash == Hash::Crc32ThirtyOne => {
                (crc32::resume(crc32::crc32(key), salt) & 0x7FFF_FFFF).into()
            }
            Self::Salted(salt) => murmur::murmur64a_joined(Joined([key, salt, b""]), murmur::MCROUTER_SEED),
            Self::Printed => hash.of_md5(md5::digest_of_stream(|write| printed(key, write))),
            Self::Repaired => hash.of_md5(md5::digest_of_stream(|write| {
                for chunk in key.utf8_chunks() {
                    write(chunk.valid().as_bytes());
                    write(if chunk.invalid().is_empty() { b"" } else { "\u{FFFD}".as_bytes() });
                }
            })),
        }
    }

    /// What it does, in words.
    pub fn describe(&self) -> String {
        match self {
            Self::AsIs => "the key is hashed as it is".into(),
            Self::Prefixed(namespace) => format!("{} is hashed in front of the key", quote_bytes(namespace)),
            Self::Unprefixed(prefix) => format!("the prefix {} is stored, but not hashed", quote_bytes(prefix)),
            Self::Shortened { prefix, .. } => {
                format!(
                    "{} goes in front, and past {LONGEST_KEY} characters an MD5 replaces the end",
                    quote_bytes(prefix)
                )
            }
            Self::Printed => "the key is hashed as Python prints it: b'...'".into(),
            Self::Repaired => "bytes that are not UTF-8 are hashed as U+FFFD".into(),
            Self::Cleaned => format!("the key is cut to {LONGEST_KEY} bytes, and each space or control byte becomes _"),
            Self::Salted(salt) => format!("the salt {} is hashed after the key", quote_bytes(salt)),
        }
    }

    /// Its lasting name. Fingerprints cover it.
    pub fn id(&self) -> String {
        match self {
            Self::AsIs => "as is".into(),
            Self::Prefixed(namespace) => format!("prefixed {}", hex::encode(namespace)),
            Self::Unprefixed(prefix) => format!("unprefixed {}", hex::encode(prefix)),
            Self::Shortened { prefix, counts_bytes } => format!("shortened {} {counts_bytes}", hex::encode(prefix)),
            Self::Printed => "printed".into(),
            Self::Repaired => "repaired".into(),
            Self::Cleaned => "cleaned".into(),
            Self::Salted(salt) => format!("salted {}", hex::encode(salt)),
        }
    }
}

fn prefixed(hash: Hash, namespace: &[u8], key: &[u8]) -> u64 {
    let mut buffer = [0; LONGEST_KEY];
    let Some(whole) = buffer.get_mut(..namespace.len() + key.len()) else { return 0 };
    let (head, tail) = whole.split_at_mut(namespace.len());
    head.copy_from_slice(namespace);
    let copied = TagRule::UntilNul.apply(key);
    tail[..copied.len()].copy_from_slice(copied);
    hash.of(whole)
}

fn cleaned(hash: Hash, key: &[u8]) -> u64 {
    let mut buffer = [0; LONGEST_KEY];
    let length = buffer.iter_mut().zip(key).map(|(cell, &byte)| *cell = if byte > b' ' { byte } else { b'_' }).count();
    hash.of(&buffer[..length])
}

fn shortened(prefix: &[u8], key: &[u8], counts_bytes: bool) -> u32 {
    let starts_unit = |&(_, &byte): &(usize, &u8)| counts_bytes || byte & 0xC0 != 0x80;
    let offset_of = |unit| prefix.iter().chain(key).enumerate().filter(starts_unit).nth(unit).map(|(offset, _)| offset);
    // Dalli keeps one more unit with a namespace than without. Pinned by the vector `namespace`.
    let too_long = prefix.len() + key.len() > LONGEST_KEY && offset_of(LONGEST_KEY).is_some();
    let Some(kept) = too_long.then(|| offset_of(if prefix.is_empty() { 212 } else { 213 })).flatten() else {
        return crc32::resume(crc32::crc32(prefix), key);
    };
    let mut digits = [0; 32];
    let digest = md5::digest_of_pieces([prefix, key]).map(u32::to_le_bytes);
    hex::encode_to_slice(digest.as_flattened(), &mut digits).expect("two digits to a byte");
    let head = &prefix[..kept.min(prefix.len())];
    [head, &key[..kept - head.len()], b":md5:", &digits].into_iter().fold(0, crc32::resume)
}

/// Python's `repr` of `bytes`, in pieces.
pub(crate) fn printed(key: &[u8], write: &mut dyn FnMut(&[u8])) {
    let quote = if key.contains(&b'\'') && !key.contains(&b'"') { b'"' } else { b'\'' };
    let needs_escape = |&byte: &u8| byte == quote || byte == b'\\' || !(0x20..0x7F).contains(&byte);
    write(&[b'b', quote]);
    for piece in key.split_inclusive(needs_escape) {
        match piece.split_last().filter(|(last, _)| needs_escape(last)) {
            Some((last, plain)) => {
                write(plain);
                last.escape_ascii().for_each(|byte| write(&[byte]));
            }
            None => write(piece),
        }
    }
    write(&[quote]);
}
