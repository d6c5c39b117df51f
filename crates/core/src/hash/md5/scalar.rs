//! One MD5 at a time, with the padded block built in place.
#![allow(unsafe_code)]

use core::num::Wrapping;

use super::block::{BLOCK_LEN, INITIAL_STATE, LONGEST_IN_ONE_BLOCK, Word, compress, read_block};

impl Word<()> for Wrapping<u32> {
    #[inline(always)]
    fn plus(self, constant: u32) -> Self {
        self + Wrapping(constant)
    }

    #[inline(always)]
    fn rotated_left(self, bits: u32) -> Self {
        Wrapping(self.0.rotate_left(bits))
    }

    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    #[inline(always)]
    fn settled(mut self) -> Self {
        // SAFETY: the assembly is only a comment.
        unsafe { core::arch::asm!("/* {0:x} */", inout(reg) self.0, options(pure, nomem, nostack, preserves_flags)) };
        self
    }
}

pub fn digest(bytes: &[u8]) -> [u32; 4] {
    resume(INITIAL_STATE, bytes, 0)
}

/// The first word is final after step 61, so the compiler drops the last three.
pub fn first_word(bytes: &[u8]) -> u32 {
    if bytes.len() > LONGEST_IN_ONE_BLOCK {
        return digest(bytes)[0];
    }
    absorb(INITIAL_STATE, bytes, 0).0[0]
}

/// The digest of an input whose blocks before `start` have led to `state`.
#[inline(never)]
pub fn resume(mut state: [u32; 4], bytes: &[u8], mut start: usize) -> [u32; 4] {
    loop {
        let is_last;
        (state, is_last) = absorb(state, bytes, start);
        if is_last {
            return state;
        }
        start += BLOCK_LEN;
    }
}

/// The state after the block at `start`, and whether that was the last.
#[inline(always)]
fn absorb([a, b, c, d]: [u32; 4], bytes: &[u8], start: usize) -> ([u32; 4], bool) {
    let mut words = [Wrapping(0); 16];
    let is_last = read_block(
        bytes,
        start,
        #[inline(always)]
        |pair, value| words.as_chunks_mut().0[pair] = [Wrapping(value as u32), Wrapping((value >> 32) as u32)],
    );
    let [a, b, c, d] = compress([Wrapping(a), Wrapping(b), Wrapping(c), Wrapping(d)], &words);
    ([a.0, b.0, c.0, d.0], is_last)
}
