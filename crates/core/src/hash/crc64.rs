//! CRC-64/REDIS, the checksum at the end of an RDB file.

use alloc::boxed::Box;

use crc::{CRC_64_REDIS, Crc, Table};

use crate::cpu::carryless_or;

/// A running checksum.
pub struct Crc64 {
    /// Built at run time, since its 32 kB would weigh on the WebAssembly module.
    table: Box<Crc<u64, Table<16>>>,
    value: u64,
}

impl Default for Crc64 {
    fn default() -> Self {
        Self { table: Box::new(Crc::<u64, Table<16>>::new(&CRC_64_REDIS)), value: 0 }
    }
}

impl Crc64 {
    /// Takes the next bytes.
    pub fn update(&mut self, bytes: &[u8]) {
        self.value =
            carryless_or!(bytes, |cpu, bytes| self.by_folding(cpu, bytes), |bytes| self.by_table(self.value, bytes));
    }

    /// The checksum of all the bytes so far.
    pub fn value(&self) -> u64 {
        self.value
    }

    fn by_table(&self, value: u64, bytes: &[u8]) -> u64 {
        // The library reflects an initial value.
        let mut digest = self.table.digest_with_initial(value.reverse_bits());
        digest.update(bytes);
        digest.finalize()
    }

    /// The table alone would take half of the time that a dump of large values is read in (benches/rdb).
    #[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
    fn by_folding(&self, cpu: crate::cpu::carryless::Carryless, bytes: &[u8]) -> u64 {
        const CONDENSER: crate::cpu::fold::Condenser = crate::cpu::fold::Condenser::new(CRC_64_REDIS.poly);
        let ([first, later @ ..], rest) = bytes.as_chunks() else { return self.by_table(self.value, bytes) };
        let condensed = cpu.enter(
            #[inline(always)]
            || CONDENSER.condense(cpu, self.value, first, later),
        );
        self.by_table(self.by_table(0, &condensed), rest)
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn any_two_pieces_give_the_checksum_of_the_whole() {
        let bytes: Vec<u8> = core::iter::repeat_with(|| fastrand::u8(..)).take(700).collect();
        let whole = Crc::<u64>::new(&CRC_64_REDIS).checksum(&bytes);
        for cut in 0..=bytes.len() {
            let mut crc = Crc64::default();
            crc.update(&bytes[..cut]);
            crc.update(&bytes[cut..]);
            assert_eq!(crc.value(), whole, "cut at {cut}");
        }
    }
}
