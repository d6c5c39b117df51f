//! Bob Jenkins's SpookyHash V2. It is here because the input comes in pieces and a lookup may not allocate.

use super::Joined;

const FILLER: u64 = 0xDEAD_BEEF_DEAD_BEEF;
const BLOCK: usize = 96;

/// The first half of the 128-bit hash, with `seed` for both seeds.
pub(crate) fn spooky(input: Joined<'_>, seed: u64) -> u64 {
    if input.len() < 2 * BLOCK { short(input, seed) } else { long(input, seed) }
}

fn short(input: Joined<'_>, seed: u64) -> u64 {
    let len = input.len();
    let mut state = [seed, seed, FILLER, FILLER];
    let absorb = |state: &mut [u64; 4], lane: usize, offset: usize| {
        state[lane] = state[lane].wrapping_add(input.word(offset));
        state[lane + 1] = state[lane + 1].wrapping_add(input.word(offset + 8));
    };
    let whole = len - len % 16;
    for offset in (0..whole).step_by(16) {
        if offset % 32 == 16 {
            absorb(&mut state, 0, offset);
            continue;
        }
        absorb(&mut state, 2, offset);
        for (i, turn) in [50, 52, 30, 41, 54, 48, 38, 37, 62, 34, 5, 36].into_iter().enumerate() {
            state[(i + 2) % 4] = state[(i + 2) % 4].rotate_left(turn).wrapping_add(state[(i + 3) % 4]);
            state[i % 4] ^= state[(i + 2) % 4];
        }
    }
    if whole == len {
        state[2] = state[2].wrapping_add(FILLER);
        state[3] = state[3].wrapping_add(FILLER);
    } else {
        absorb(&mut state, 2, whole);
    }
    state[3] = state[3].wrapping_add((len as u64) << 56);
    for (i, turn) in [15, 52, 26, 51, 28, 9, 47, 54, 32, 25, 63].into_iter().enumerate() {
        state[(i + 3) % 4] ^= state[(i + 2) % 4];
        state[(i + 2) % 4] = state[(i + 2) % 4].rotate_left(turn);
        state[(i + 3) % 4] = state[(i + 3) % 4].wrapping_add(state[(i + 2) % 4]);
    }
    state[0]
}

fn long(input: Joined<'_>, seed: u64) -> u64 {
    let mut state: [u64; 12] = core::array::from_fn(|lane| if lane % 3 == 2 { FILLER } else { seed });
    let rest = input.len() % BLOCK;
    let whole = input.len() - rest;
    for offset in (0..whole).step_by(BLOCK) {
        for (i, turn) in [11, 32, 43, 31, 17, 28, 39, 57, 55, 54, 22, 46].into_iter().enumerate() {
            state[i] = state[i].wrapping_add(input.word(offset + 8 * i));
            state[(i + 2) % 12] ^= state[(i + 10) % 12];
            state[(i + 11) % 12] ^= state[i];
            state[i] = state[i].rotate_left(turn);
            state[(i + 11) % 12] = state[(i + 11) % 12].wrapping_add(state[(i + 1) % 12]);
        }
    }
    // The last block is padded with zeros, and its last byte says how long it was.
    for (i, lane) in state.iter_mut().enumerate() {
        *lane = lane.wrapping_add(input.word(whole + 8 * i));
    }
    state[11] = state[11].wrapping_add((rest as u64) << 56);
    for _ in 0..3 {
        for (i, turn) in [44, 15, 34, 21, 38, 33, 10, 13, 38, 53, 42, 54].into_iter().enumerate() {
            state[(i + 11) % 12] = state[(i + 11) % 12].wrapping_add(state[(i + 1) % 12]);
            state[(i + 2) % 12] ^= state[(i + 11) % 12];
            state[(i + 1) % 12] = state[(i + 1) % 12].rotate_left(turn);
        }
    }
    state[0]
}
