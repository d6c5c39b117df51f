//! CRC-16/XMODEM, and twemproxy's 32-bit reading of it.

/// CRC-16/XMODEM, the checksum behind Redis Cluster's slots.
#[inline]
pub fn xmodem(bytes: &[u8]) -> u16 {
    crc16::State::<crc16::XMODEM>::calculate(bytes)
}

/// twemproxy's `crc16`, whose register is never cut to 16 bits.
///
/// The low half is the true CRC. The high half holds the top bytes of the two CRCs before it.
#[inline]
pub fn twemproxy(bytes: &[u8]) -> u32 {
    let (head, last_two) = bytes.split_at(bytes.len().saturating_sub(2));
    last_two
        .iter()
        .fold(xmodem(head).into(), |crc: u32, &byte| (crc << 8) ^ u32::from(xmodem(&[(crc >> 8) as u8 ^ byte])))
}
