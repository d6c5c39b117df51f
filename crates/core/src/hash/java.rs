//! Java's `String.hashCode`, which JavaScript clients have copied.

/// The hash of the key's UTF-16 code units. Bytes that are not UTF-8 count as U+FFFD, as JavaScript decodes them.
#[inline]
pub(crate) fn hash_code(key: &[u8]) -> i32 {
    if !key.is_ascii() {
        return of_decoded(key);
    }
    // Four bytes at a time, so that each multiplication does not wait for the one before.
    let (words, rest) = key.as_chunks::<4>();
    let of_word = |word: &[u8; 4]| word.iter().fold(0, |hash, &byte| step(hash, byte.into()));
    let hash = words.iter().fold(0, |hash: i32, word| hash.wrapping_mul(31i32.pow(4)).wrapping_add(of_word(word)));
    rest.iter().fold(hash, |hash, &byte| step(hash, byte.into()))
}

fn of_decoded(key: &[u8]) -> i32 {
    key.utf8_chunks().fold(0, |hash, chunk| {
        let replacement = (!chunk.invalid().is_empty()).then_some(0xFFFD);
        chunk.valid().encode_utf16().chain(replacement).fold(hash, step)
    })
}

#[inline]
fn step(hash: i32, unit: u16) -> i32 {
    hash.wrapping_mul(31).wrapping_add(unit.into())
}
