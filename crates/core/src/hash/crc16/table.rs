//! CRC-16 from tables, 16 bytes a step, for processors without carry-less multiplication and for WASM.
//!
//! XMODEM starts from zero, so leading zeros change nothing. The ragged bytes go first, padded, and leave no tail.

use core::hint::select_unpredictable;

use super::POLYNOMIAL;
use crate::{
    cpu::words::{ONES, TOP_BITS, little_endian},
    key::tag::hash_tag,
};

/// `TABLES[n][byte]` is the CRC of `byte` followed by `n` zeros.
static TABLES: [[u16; 256]; 16] = {
    let mut tables = [[0; 256]; 16];
    let mut byte = 0;
    while byte < 256 {
        let mut crc = (byte as u16) << 8;
        let mut bit = 0;
        while bit < 16 * 8 {
            crc = (crc << 1) ^ ((crc >> 15) * POLYNOMIAL);
            tables[bit / 8][byte] = crc;
            bit += 1;
        }
        byte += 1;
    }
    tables
};

pub fn xmodem(bytes: &[u8]) -> u16 {
    checksum::<false>(bytes).unwrap_or_default()
}

#[inline]
pub fn of_hash_tag(key: &[u8]) -> u16 {
    checksum::<true>(key).unwrap_or_else(|| xmodem(early_tag(key).unwrap_or_else(|| hash_tag(key))))
}

/// A tag that opens in the key's first word and closes within the next two, as most do. Finding it takes no loop.
#[inline(always)]
fn early_tag(key: &[u8]) -> Option<&[u8]> {
    let last = key.len().checked_sub(8)?;
    let offset = |byte: u8, from: usize| {
        let from = from.min(last);
        let found = matches(u64::from_le_bytes(*key[from..].first_chunk()?), byte);
        Some(select_unpredictable(found == 0, usize::MAX, from + found.trailing_zeros() as usize / 8))
    };
    let start = offset(b'{', 0)?.checked_add(1)?;
    // A word that was moved back to fit may find a `}` before the start, which `get` refuses.
    key.get(start..offset(b'}', start)?.min(offset(b'}', start + 8)?)).filter(|tag| !tag.is_empty())
}

/// The CRC, unless told to stop at a `{` and there is one.
#[inline(always)]
fn checksum<const STOP_AT_BRACE: bool>(bytes: &[u8]) -> Option<u16> {
    let checked = |word: u64| (!STOP_AT_BRACE || matches(word, b'{') == 0).then_some(word);
    let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) else {
        return Some(of_word::<0>(checked(little_endian(bytes))? << 8 << (56 - 8 * bytes.len())));
    };
    let first = checked(u64::from_le_bytes(*first))?;
    if bytes.len() <= 16 {
        // In two halves, since a shift by all 64 bits would overflow.
        let half_shift = 4 * (16 - bytes.len());
        let last = checked(u64::from_le_bytes(*last))?;
        return Some(of_word::<8>(first << half_shift << half_shift) ^ of_word::<0>(last));
    }
    let ragged = (bytes.len() - 1) % 8 + 1;
    let mut crc = of_word::<0>(first << (64 - 8 * ragged));
    let (odd_word, pairs) = bytes[ragged..].as_chunks().0.as_rchunks();
    if let [word] = odd_word {
        crc = of_word::<0>(checked(u64::from_le_bytes(*word))? ^ u64::from(crc.swap_bytes()));
    }
    for &[first, second] in pairs {
        let first = checked(u64::from_le_bytes(first))?;
        let second = checked(u64::from_le_bytes(second))?;
        crc = of_word::<0>(second) ^ of_word::<8>(first ^ u64::from(crc.swap_bytes()));
    }
    Some(crc)
}

/// A word whose lowest set bit, if it has any, is in the first byte that equals `byte`.
#[inline(always)]
fn matches(word: u64, byte: u8) -> u64 {
    // That byte becomes zero, and only a zero byte starts a borrow.
    let bytes = word ^ (ONES * u64::from(byte));
    bytes.wrapping_sub(ONES) & !bytes & TOP_BITS
}

/// The CRC of a little-endian word followed by `ZEROS` zeros. Spelt out, since a build for size unrolls no loop.
#[inline(always)]
fn of_word<const ZEROS: usize>(word: u64) -> u16 {
    let [a, b, c, d, e, f, g, h] = word.to_le_bytes();
    let entry = |after: usize, byte: u8| TABLES[ZEROS + after][usize::from(byte)];
    entry(0, h) ^ entry(1, g) ^ entry(2, f) ^ entry(3, e) ^ entry(4, d) ^ entry(5, c) ^ entry(6, b) ^ entry(7, a)
}
