//! MD5, read as ketama reads it: four little-endian words.

#[cfg(feature = "tuned")]
mod block;
#[cfg(feature = "tuned")]
mod lanes;
#[cfg(feature = "tuned")]
mod scalar;
#[cfg(test)]
mod tests;

use md5::{Digest, Md5};

/// The digest's four words.
#[inline]
pub fn digest(bytes: &[u8]) -> [u32; 4] {
    #[cfg(feature = "tuned")]
    return scalar::digest(bytes);
    #[cfg(not(feature = "tuned"))]
    digest_of_pieces([bytes])
}

/// The digest's first word, which is a key's position on a ketama ring.
#[inline]
pub fn first_word(bytes: &[u8]) -> u32 {
    #[cfg(feature = "tuned")]
    return scalar::first_word(bytes);
    #[cfg(not(feature = "tuned"))]
    digest(bytes)[0]
}

/// [`digest`] of each input.
pub fn digests(inputs: &[&[u8]], out: &mut [[u32; 4]]) {
    #[cfg(feature = "tuned")]
    if let Some(level) = lanes::level_for(inputs.len()) {
        return lanes::hash(level, inputs, lanes::Output::Digests(out));
    }
    inputs.iter().zip(out).for_each(|(bytes, out)| *out = digest(bytes));
}

/// [`first_word`] of each input.
pub fn first_words(inputs: &[&[u8]], out: &mut [u32]) {
    #[cfg(feature = "tuned")]
    if let Some(level) = lanes::level_for(inputs.len()) {
        return lanes::hash(level, inputs, lanes::Output::FirstWords(out));
    }
    inputs.iter().zip(out).for_each(|(bytes, out)| *out = first_word(bytes));
}

/// [`digest`] of the pieces laid end to end, without copying them together.
pub fn digest_of_pieces(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u32; 4] {
    digest_of_stream(|write| pieces.into_iter().for_each(|piece| write(piece.as_ref())))
}

/// [`digest`] of all that `produce` writes.
pub fn digest_of_stream(produce: impl FnOnce(&mut dyn FnMut(&[u8]))) -> [u32; 4] {
    let mut md5 = Md5::new();
    produce(&mut |piece| md5.update(piece));
    let digest: [u8; 16] = md5.finalize().into();
    core::array::from_fn(|word| u32::from_le_bytes(digest.as_chunks().0[word]))
}
