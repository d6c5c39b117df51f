//! CRC-32 as zlib computes it.

#[cfg(not(feature = "tuned"))]
use plain as portable;

use crate::{cpu::carryless_or, key::tag::TagRule};

/// zlib's CRC-32.
#[inline]
pub fn crc32(bytes: &[u8]) -> u32 {
    carryless_or!(bytes, folded::crc32, |bytes| portable(0, bytes))
}

/// The CRC-32 of what a rule picks from a key. The kernel rules a tag out in the registers that it has loaded anyway.
#[inline]
pub(crate) fn of_tag(rule: TagRule, key: &[u8]) -> u32 {
    carryless_or!((rule, key), folded::of_tag, |(rule, key): (TagRule, _)| portable(0, rule.apply(key)))
}

/// The CRC-32 of some earlier bytes, whose own was `crc`, followed by `bytes`.
#[inline]
pub fn resume(crc: u32, bytes: &[u8]) -> u32 {
    carryless_or!((crc, bytes), folded::resume, |(crc, bytes)| portable(crc, bytes))
}

/// [`resume`] with four bytes, lowest first. Where each CRC waits for the last, four lookups beat the kernel.
#[inline]
pub(crate) fn resume_with_word(crc: u32, word: u32) -> u32 {
    #[cfg(feature = "tuned")]
    {
        use crc::{CRC_32_ISO_HDLC, Crc, Table};
        static TABLES: [[u32; 256]; 4] = *Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC).table().first_chunk().unwrap();
        let bytes = (!crc ^ word).to_be_bytes();
        !bytes.iter().zip(&TABLES).fold(0, |sum, (&byte, table)| sum ^ table[usize::from(byte)])
    }
    #[cfg(not(feature = "tuned"))]
    resume(crc, &word.to_le_bytes())
}

#[cfg(feature = "tuned")]
fn portable(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

/// A byte at a time, with a table of 1 KB where `crc32fast` has 16.
#[cfg(any(test, not(feature = "tuned")))]
fn plain(crc: u32, bytes: &[u8]) -> u32 {
    static TABLE: [u32; 256] = {
        let mut table = [0; 256];
        let mut step = 0;
        while step < 256 * 8 {
            let register = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
            table[step / 8] = (register >> 1) ^ ((register & 1) * 0xEDB8_8320);
            step += 1;
        }
        table
    };
    !bytes.iter().fold(!crc, |register, &byte| (register >> 8) ^ TABLE[usize::from(register as u8 ^ byte)])
}

/// Without `std`, `crc32fast` cannot detect the processor, and takes a key a byte at a time.
#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod folded {
    use crate::cpu::carryless::{Carryless, Vector};
    use crate::cpu::fold::{Folder, Pieces, SHORTEST};
    use crate::cpu::words::little_endian;
    use crate::key::tag::TagRule;

    static FOLDER: Folder<true> = Folder::new(0x04c1_1db7, 32);

    /// Apart from [`resume`], so that all that it takes is passed in registers.
    #[inline]
    pub fn crc32(cpu: Carryless, bytes: &[u8]) -> u32 {
        cpu.enter(
            #[inline(always)]
            move || checksum(cpu, 0, bytes),
        )
    }

    pub fn resume(cpu: Carryless, (crc, bytes): (u32, &[u8])) -> u32 {
        cpu.enter(
            #[inline(always)]
            move || checksum(cpu, crc, bytes),
        )
    }

    #[inline]
    pub fn of_tag(cpu: Carryless, (rule, key): (TagRule, &[u8])) -> u32 {
        let untagged = match rule.delimiters() {
            Some([open @ 1..=u8::MAX, _]) if Pieces::fit(key.len()) => cpu.enter(
                #[inline(always)]
                move || {
                    let pieces = Pieces::load(cpu, key);
                    if pieces.contains(open) { None } else { Some(finish(cpu, FOLDER.fold_pieces(cpu, !0, pieces))) }
                },
            ),
            _ => None,
        };
        untagged.unwrap_or_else(|| crc32(cpu, rule.apply(key)))
    }

    #[inline(always)]
    fn checksum(cpu: Carryless, crc: u32, bytes: &[u8]) -> u32 {
        let folded = if Pieces::fit_short(bytes.len()) {
            FOLDER.fold_short(cpu, !crc, Pieces::load_short(cpu, bytes))
        } else if Pieces::fit(bytes.len()) {
            FOLDER.fold_pieces(cpu, !crc, Pieces::load(cpu, bytes))
        } else if bytes.len() < SHORTEST {
            // Less than a word is folded already, once it is in place.
            let placed = u128::from(little_endian(bytes) ^ u64::from(!crc)) << (64 - 8 * bytes.len());
            cpu.words([placed as u64, (placed >> 64) as u64])
        } else {
            FOLDER.fold_long(cpu, !crc, bytes, None).expect("nothing stops the fold")
        };
        finish(cpu, folded)
    }

    #[inline(always)]
    fn finish(cpu: Carryless, folded: Vector) -> u32 {
        !(FOLDER.remainder(cpu, folded) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::testing::for_every_length_and_alignment;

    #[test]
    fn the_check_value_is_zlibs() {
        assert_eq!(crc32(b"123456789"), 0xcbf4_3926);
    }

    #[test]
    fn the_kernel_agrees_on_every_length_and_alignment() {
        for_every_length_and_alignment(|bytes| {
            assert_eq!([crc32(bytes), portable(0, bytes)], [plain(0, bytes); 2], "{bytes:?}");
            for rule in [TagRule::Whole, TagRule::Between([0, 7]), TagRule::Between([200, 7]), TagRule::LastBraces] {
                assert_eq!(of_tag(rule, bytes), plain(0, rule.apply(bytes)), "{bytes:?}");
            }
            if let Some((earlier, &last)) = bytes.split_last_chunk() {
                assert_eq!(resume_with_word(crc32(earlier), u32::from_le_bytes(last)), plain(0, bytes), "{bytes:?}");
            }
            let (earlier, later) = bytes.split_at(bytes.len() / 3);
            assert_eq!(resume(crc32(earlier), later), plain(0, bytes), "{bytes:?}");
        });
    }
}
