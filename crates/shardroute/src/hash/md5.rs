//! MD5, read as ketama reads it: four little-endian words.

use md5::{Digest, Md5};

/// The digest's four words.
pub fn digest(bytes: &[u8]) -> [u32; 4] {
    let digest: [u8; 16] = Md5::digest(bytes).into();
    core::array::from_fn(|word| u32::from_le_bytes(digest.as_chunks().0[word]))
}

/// The digest's first word, which is a key's position on a ketama ring.
#[inline]
pub fn first_word(bytes: &[u8]) -> u32 {
    digest(bytes)[0]
}

/// [`digest`] of each input.
pub fn digests(inputs: &[&[u8]], out: &mut [[u32; 4]]) {
    inputs.iter().zip(out).for_each(|(bytes, out)| *out = digest(bytes));
}

/// [`first_word`] of each input.
pub fn first_words(inputs: &[&[u8]], out: &mut [u32]) {
    inputs.iter().zip(out).for_each(|(bytes, out)| *out = first_word(bytes));
}
