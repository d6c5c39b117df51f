//! CRC-16 from tables, 16 bytes a step, for processors without carry-less multiplication and for WASM.
//!
//! XMODEM starts from zero, so leading zeros change nothing. The ragged bytes go first, padded, and leave no tail.

use super::POLYNOMIAL;
use crate::{cpu::words::little_endian, tag::hash_tag};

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

pub fn of_hash_tag(key: &[u8]) -> u16 {
    checksum::<true>(key).unwrap_or_else(|| xmodem(hash_tag(key)))
}

/// The CRC, unless told to stop at a `{` and there is one.
#[inline(always)]
fn checksum<const STOP_AT_BRACE: bool>(bytes: &[u8]) -> Option<u16> {
    let Some(first) = bytes.first_chunk() else {
        let word = checked::<STOP_AT_BRACE>(little_endian(bytes))?;
        return Some(of_word::<0>(word << 8 << (56 - 8 * bytes.len())));
    };
    let ragged = (bytes.len() - 1) % 8 + 1;
    let mut crc = of_word::<0>(checked::<STOP_AT_BRACE>(u64::from_le_bytes(*first))? << (64 - 8 * ragged));
    let (odd_word, pairs) = bytes[ragged..].as_chunks().0.as_rchunks();
    if let [word] = odd_word {
        crc = of_word::<0>(checked::<STOP_AT_BRACE>(u64::from_le_bytes(*word))? ^ u64::from(crc.swap_bytes()));
    }
    for &[first, second] in pairs {
        let first = checked::<STOP_AT_BRACE>(u64::from_le_bytes(first))?;
        let second = checked::<STOP_AT_BRACE>(u64::from_le_bytes(second))?;
        crc = of_word::<0>(second) ^ of_word::<8>(first ^ u64::from(crc.swap_bytes()));
    }
    Some(crc)
}

#[inline(always)]
fn checked<const STOP_AT_BRACE: bool>(word: u64) -> Option<u64> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // A brace becomes a zero byte, and only a zero byte starts a borrow.
    let bytes = word ^ (ONES * b'{' as u64);
    let has_brace = bytes.wrapping_sub(ONES) & !bytes & (ONES << 7) != 0;
    if STOP_AT_BRACE && has_brace { None } else { Some(word) }
}

/// The CRC of a little-endian word followed by `ZEROS` zeros. Spelt out, since a build for size unrolls no loop.
#[inline(always)]
fn of_word<const ZEROS: usize>(word: u64) -> u16 {
    let [a, b, c, d, e, f, g, h] = word.to_le_bytes();
    let entry = |after: usize, byte: u8| TABLES[ZEROS + after][usize::from(byte)];
    entry(0, h) ^ entry(1, g) ^ entry(2, f) ^ entry(3, e) ^ entry(4, d) ^ entry(5, c) ^ entry(6, b) ^ entry(7, a)
}
