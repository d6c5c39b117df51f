//! Hash tags: the part of a key that decides where it goes.

/// The bytes between the first `open` and the first `close` after it, which may be none at all.
#[inline]
fn between(key: &[u8], open: u8, close: u8) -> Option<&[u8]> {
    let rest = &key[memchr::memchr(open, key)? + 1..];
    Some(&rest[..memchr::memchr(close, rest)?])
}

/// The part of a key that Redis Cluster hashes: its first `{tag}` if that is not empty, or else all of it.
#[inline]
pub fn hash_tag(key: &[u8]) -> &[u8] {
    between(key, b'{', b'}').filter(|tag| !tag.is_empty()).unwrap_or(key)
}
