//! CRC-16/XMODEM, and twemproxy's 32-bit reading of it.

#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod folded;
#[cfg(feature = "tuned")]
mod table;
#[cfg(test)]
mod tests;

#[cfg(not(feature = "tuned"))]
use plain as portable;
#[cfg(feature = "tuned")]
use table as portable;

#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
use crate::cpu::carryless::Carryless;

/// x^16 + x^12 + x^5 + 1, without its top term.
#[cfg(feature = "tuned")]
const POLYNOMIAL: u16 = 0x1021;

/// CRC-16/XMODEM, the checksum behind Redis Cluster's slots.
#[inline]
pub fn xmodem(bytes: &[u8]) -> u16 {
    #[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
    if let Some(cpu) = Carryless::detect() {
        return folded::xmodem(cpu, bytes);
    }
    portable::xmodem(bytes)
}

/// [`xmodem`] of the part of a key that Redis Cluster hashes. The kernels look for the tag as they go.
#[inline]
pub(crate) fn of_hash_tag(key: &[u8]) -> u16 {
    #[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
    if let Some(cpu) = Carryless::detect() {
        return folded::of_hash_tag(cpu, key);
    }
    portable::of_hash_tag(key)
}

/// [`of_hash_tag`] of each key.
pub(crate) fn of_hash_tags<K: AsRef<[u8]>>(keys: &[K], crcs: &mut [u16]) {
    #[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
    if let Some(cpu) = Carryless::detect() {
        return folded::of_hash_tags(cpu, keys, crcs);
    }
    keys.iter().zip(crcs).for_each(|(key, crc)| *crc = portable::of_hash_tag(key.as_ref()));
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
        crc16::State::<crc16::XMODEM>::calculate(bytes)
    }

    #[cfg(any(test, not(feature = "tuned")))]
    pub fn of_hash_tag(key: &[u8]) -> u16 {
        xmodem(crate::tag::hash_tag(key))
    }
}
