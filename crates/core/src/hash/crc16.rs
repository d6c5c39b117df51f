//! CRC-16/XMODEM, and twemproxy's 32-bit reading of it.

#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod folded;
#[cfg(feature = "tuned")]
mod table;
#[cfg(test)]
mod tests;
#[cfg(all(feature = "tuned", target_arch = "x86_64"))]
mod wide;

#[cfg(not(feature = "tuned"))]
use plain as portable;
#[cfg(feature = "tuned")]
use table as portable;

use crate::cpu::carryless_or;

/// x^16 + x^12 + x^5 + 1, without its top term.
#[cfg(feature = "tuned")]
const POLYNOMIAL: u16 = 0x1021;

/// CRC-16/XMODEM, the checksum behind Redis Cluster's slots.
#[inline]
pub fn xmodem(bytes: &[u8]) -> u16 {
    carryless_or!(bytes, folded::xmodem, portable::xmodem)
}

/// [`xmodem`] of the part of a key that Redis Cluster hashes. The kernels look for the tag as they go.
#[inline]
pub(crate) fn of_hash_tag(key: &[u8]) -> u16 {
    carryless_or!(key, folded::of_hash_tag, portable::of_hash_tag)
}

/// [`of_hash_tag`] of each key.
pub(crate) fn of_hash_tags<K: AsRef<[u8]>>(keys: &[K], crcs: &mut [u16]) {
    #[cfg(all(feature = "tuned", target_arch = "x86_64"))]
    if let Some(cpu) = crate::cpu::simd::best().as_avx512() {
        let (keys, last_keys) = keys.as_chunks();
        let (crcs, last_crcs) = crcs.as_chunks_mut();
        wide::of_hash_tags(cpu, keys, crcs);
        return of_hash_tags_narrow(last_keys, last_crcs);
    }
    of_hash_tags_narrow(keys, crcs);
}

/// The same, in registers of at most 128 bits.
fn of_hash_tags_narrow<K: AsRef<[u8]>>(keys: &[K], crcs: &mut [u16]) {
    let one_by_one = |(keys, crcs): (&[K], &mut [u16])| {
        keys.iter().zip(crcs).for_each(|(key, crc)| *crc = of_hash_tag(key.as_ref()));
    };
    // Sorting so few by kind would cost more than it saves.
    if keys.len() < 32 {
        return one_by_one((keys, crcs));
    }
    carryless_or!((keys, crcs), |cpu, (keys, crcs)| folded::of_hash_tags(cpu, keys, crcs), one_by_one)
}

/// twemproxy's `crc16`, whose register is never cut to 16 bits.
///
/// The low half is the true CRC. The high half holds the top bytes of the two CRCs before it.
#[inline]
pub fn twemproxy(bytes: &[u8]) -> u32 {
    let (head, last_two) = bytes.split_at(bytes.len().saturating_sub(2));
    last_two
        .iter()
        .fold(xmodem(head).into(), |crc: u32, &byte| (crc << 8) ^ u32::from(plain::xmodem(&[(crc >> 8) as u8 ^ byte])))
}

mod plain {
    #[inline]
    pub fn xmodem(bytes: &[u8]) -> u16 {
        const XMODEM: crc::Crc<u16> = crc::Crc::<u16>::new(&crc::CRC_16_XMODEM);
        XMODEM.checksum(bytes)
    }

    #[cfg(any(test, not(feature = "tuned")))]
    pub fn of_hash_tag(key: &[u8]) -> u16 {
        xmodem(crate::key::tag::hash_tag(key))
    }
}
