//! Bob Jenkins's two hashes.

use super::{bytewise::Bytewise, little_endian};

/// One-at-a-time, on signed bytes.
#[inline]
pub fn one_at_a_time(bytes: &[u8]) -> u32 {
    OneAtATime.of(bytes)
}

#[derive(Clone, Copy)]
pub(super) struct OneAtATime;

impl Bytewise for OneAtATime {
    #[inline(always)]
    fn start(self) -> u32 {
        0
    }

    #[inline(always)]
    fn step(self, state: u32, byte: u32) -> u32 {
        let state = state.wrapping_add(byte).wrapping_mul(1025);
        state ^ (state >> 6)
    }

    #[inline(always)]
    fn finish(self, state: u32) -> u32 {
        let state = state.wrapping_mul(9);
        (state ^ (state >> 11)).wrapping_mul(32769)
    }
}

/// lookup3's `hashlittle`.
pub fn lookup3(bytes: &[u8], seed: u32) -> u32 {
    let mut state = [0xDEAD_BEEFu32.wrapping_add(bytes.len() as u32).wrapping_add(seed); 3];
    if bytes.is_empty() {
        return state[2];
    }
    // The last block holds 1 to 12 bytes, and gets the closing steps in place of the stirring ones.
    let (blocks, last) = bytes.split_at((bytes.len() - 1) / 12 * 12);
    for block in blocks.as_chunks::<12>().0 {
        for (register, word) in state.iter_mut().zip(block.as_chunks().0) {
            *register = register.wrapping_add(u32::from_le_bytes(*word));
        }
        for (step, rotation) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
            let x = step % 3;
            let y = (step + 2) % 3;
            let z = (step + 1) % 3;
            state[x] = state[x].wrapping_sub(state[y]) ^ state[y].rotate_left(rotation);
            state[y] = state[y].wrapping_add(state[z]);
        }
    }
    let (first_two, third) = last.split_at(last.len().min(8));
    let first_two = little_endian(first_two);
    for (register, word) in state.iter_mut().zip([first_two, first_two >> 32, little_endian(third)]) {
        *register = register.wrapping_add(word as u32);
    }
    for (step, rotation) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let x = (step + 2) % 3;
        let y = (step + 1) % 3;
        state[x] = (state[x] ^ state[y]).wrapping_sub(state[y].rotate_left(rotation));
    }
    state[2]
}
