//! Many MD5s at once, one in each lane of a vector. A single MD5 is a chain that no vector can shorten.

use fearless_simd::{Level, dispatch, prelude::*, u32x8, u32x16};

use super::block::{BLOCK_LEN, INITIAL_STATE, LONGEST_IN_ONE_BLOCK, Word, compress, read_block};
use super::scalar;
use crate::cpu::words::set_bits;

/// With fewer lanes in use than this, hashing them one by one is as quick.
pub const FEWEST: usize = if cfg!(target_arch = "x86_64") { 4 } else { 5 };
const MOST_LANES: usize = 16;

/// Where each input's result goes.
pub enum Output<'a> {
    FirstWords(&'a mut [u32]),
    Digests(&'a mut [[u32; 4]]),
}

impl Output<'_> {
    fn len(&self) -> usize {
        match self {
            Self::FirstWords(out) => out.len(),
            Self::Digests(out) => out.len(),
        }
    }

    #[inline(always)]
    fn set(&mut self, index: usize, digest: [u32; 4]) {
        match self {
            Self::FirstWords(out) => out[index] = digest[0],
            Self::Digests(out) => out[index] = digest,
        }
    }

    fn hash_alone(&mut self, index: usize, bytes: &[u8]) {
        match self {
            Self::FirstWords(out) => out[index] = scalar::first_word(bytes),
            Self::Digests(out) => out[index] = scalar::digest(bytes),
        }
    }
}

/// Hashes each input that `output` has a place for.
pub fn hash(level: Level, inputs: &[&[u8]], mut output: Output) {
    let inputs = &inputs[..inputs.len().min(output.len())];
    // Inputs of one block queue apart from longer ones, so that lanes tend to finish together.
    let mut queues = [[0; MOST_LANES]; 2];
    let (mut short, mut long) = (0, 0);
    for (index, bytes) in inputs.iter().enumerate() {
        // Writing to both queues and keeping one costs less than a branch.
        (queues[0][short], queues[1][long]) = (index, index);
        let is_long = usize::from(bytes.len() > LONGEST_IN_ONE_BLOCK);
        (short, long) = (short + 1 - is_long, long + is_long);
        if short == MOST_LANES || long == MOST_LANES {
            hash_queue(level, inputs, &queues[is_long], &mut output);
            (short, long) = (short % MOST_LANES, long % MOST_LANES);
        }
    }
    // What is left of the short ones rides in the spare lanes of the long ones, if it fits.
    let [short_queue, long_queue] = &mut queues;
    if short + long <= MOST_LANES {
        long_queue[long..long + short].copy_from_slice(&short_queue[..short]);
        (short, long) = (0, long + short);
    }
    hash_queue(level, inputs, &short_queue[..short], &mut output);
    hash_queue(level, inputs, &long_queue[..long], &mut output);
}

#[inline(never)]
fn hash_queue(level: Level, inputs: &[&[u8]], queue: &[usize], output: &mut Output) {
    if queue.len() < FEWEST {
        return queue.iter().for_each(|&index| output.hash_alone(index, inputs[index]));
    }
    dispatch!(level, simd => hash_in_widest_lanes(simd, inputs, queue, output));
}

/// Two registers to a word keep the processor busy while each waits for its last step. More would spill.
#[inline(always)]
fn hash_in_widest_lanes<S: Simd>(simd: S, inputs: &[&[u8]], queue: &[usize], output: &mut Output) {
    if const { S::u32s::LEN >= 8 } {
        hash_in_lanes::<S, u32x16<S>>(simd, inputs, queue, output);
    } else {
        for half in queue.chunks(8) {
            hash_in_lanes::<S, u32x8<S>>(simd, inputs, half, output);
        }
    }
}

#[inline(always)]
fn hash_in_lanes<S: Simd, V: SimdInt<S, Element = u32>>(
    simd: S,
    inputs: &[&[u8]],
    queue: &[usize],
    output: &mut Output,
) {
    assert!(queue.len() <= V::LEN);
    let [a, b, c, d] = INITIAL_STATE;
    let mut state = [V::splat(simd, a), V::splat(simd, b), V::splat(simd, c), V::splat(simd, d)];
    let mut pairs = [[[0; 2]; MOST_LANES]; 8];
    let mut running: u64 = (1 << queue.len()) - 1;
    let mut start = 0;
    while running.count_ones() as usize >= FEWEST {
        let mut ending = 0;
        for lane in set_bits(running) {
            let is_last = read_block(
                inputs[queue[lane]],
                start,
                #[inline(always)]
                |pair, value| pairs[pair][lane % MOST_LANES] = [value as u32, (value >> 32) as u32],
            );
            ending |= u64::from(is_last) << lane;
        }
        let mut words = [state[0]; 16];
        for (words, pairs) in words.as_chunks_mut::<2>().0.iter_mut().zip(&pairs) {
            let (first, second) = pairs.as_flattened()[..2 * V::LEN].split_at(V::LEN);
            (words[0], words[1]) = V::from_slice(simd, first).deinterleave(V::from_slice(simd, second));
        }
        state = compress::<Lanes<S>, V>(state, &words);
        for lane in set_bits(ending) {
            output.set(queue[lane], state_of_lane(&state, lane));
        }
        running ^= ending;
        start += BLOCK_LEN;
    }
    for lane in set_bits(running) {
        output.set(queue[lane], scalar::resume(state_of_lane(&state, lane), inputs[queue[lane]], start));
    }
}

#[inline(always)]
fn state_of_lane<S: Simd, V: SimdInt<S, Element = u32>>([a, b, c, d]: &[V; 4], lane: usize) -> [u32; 4] {
    [a.as_slice()[lane], b.as_slice()[lane], c.as_slice()[lane], d.as_slice()[lane]]
}

type Lanes<S> = core::marker::PhantomData<S>;

impl<S: Simd, V: SimdInt<S, Element = u32>> Word<Lanes<S>> for V {
    #[inline(always)]
    fn plus(self, constant: u32) -> Self {
        self + constant
    }

    #[inline(always)]
    fn rotated_left(self, bits: u32) -> Self {
        (self << bits) | (self >> (32 - bits))
    }
}
