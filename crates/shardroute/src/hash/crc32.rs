//! CRC-32 as zlib computes it.

/// zlib's CRC-32.
#[inline]
pub fn crc32(bytes: &[u8]) -> u32 {
    resume(0, bytes)
}

/// The CRC-32 of some earlier bytes, whose own was `crc`, followed by `bytes`.
#[inline]
pub fn resume(crc: u32, bytes: &[u8]) -> u32 {
    #[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
    if let Some(cpu) = crate::cpu::carryless::Carryless::detect() {
        return folded::resume(cpu, crc, bytes);
    }
    plain(crc, bytes)
}

fn plain(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

/// Without `std`, `crc32fast` cannot detect the processor, and takes a key a byte at a time.
#[cfg(all(feature = "tuned", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod folded {
    use crate::cpu::carryless::Carryless;
    use crate::cpu::fold::{Folder, Pieces, SHORTEST};

    static FOLDER: Folder<true> = Folder::new(0x04c1_1db7, 32);

    pub fn resume(cpu: Carryless, crc: u32, bytes: &[u8]) -> u32 {
        if bytes.len() < SHORTEST {
            return super::plain(crc, bytes);
        }
        cpu.enter(
            #[inline(always)]
            move || {
                let folded = if Pieces::fit(bytes.len()) {
                    FOLDER.fold_pieces(cpu, !crc, Pieces::load(cpu, bytes))
                } else {
                    FOLDER.fold_long(cpu, !crc, bytes, None).expect("nothing stops the fold")
                };
                !(FOLDER.remainder(cpu, folded) as u32)
            },
        )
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
            assert_eq!(crc32(bytes), plain(0, bytes), "{bytes:?}");
            let (earlier, later) = bytes.split_at(bytes.len() / 3);
            assert_eq!(resume(crc32(earlier), later), plain(0, bytes), "{bytes:?}");
        });
    }
}
