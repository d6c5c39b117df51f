//! Many MD5s at once, one in each lane of a vector. A single MD5 is a chain that no vector can shorten.

use core::marker::PhantomData;

use fearless_simd::{Level, dispatch, prelude::*, u32x8, u32x16};

use super::block::{BLOCK_LEN, INITIAL_STATE, LONGEST_IN_ONE_BLOCK, Word, compress, read_block};
use super::scalar;
use crate::cpu::{simd, words::set_bits};

/// With fewer lanes in use than this, hashing them one by one is as quick.
const FEWEST: usize = 4;
const LANES: usize = 16;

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

    fn hash_one_by_one(&mut self, inputs: &[&[u8]], queue: &[usize]) {
        for &index in queue {
            match self {
                Self::FirstWords(out) => out[index] = scalar::first_word(inputs[index]),
                Self::Digests(out) => out[index] = scalar::digest(inputs[index]),
            }
        }
    }
}

/// The level to hash this many inputs at, unless a loop is quicker, as it always is with no real vectors.
#[inline]
pub fn level_for(count: usize) -> Option<Level> {
    (count >= FEWEST).then(simd::best).filter(|level| !level.is_fallback())
}

/// Hashes each input that `output` has room for.
pub fn hash(level: Level, inputs: &[&[u8]], mut output: Output) {
    let inputs = &inputs[..inputs.len().min(output.len())];
    // Inputs of one block queue apart from longer ones, so that lanes tend to finish together. They are also the
    // common case, and go straight into their lanes.
    let mut short = Lanes::new();
    let mut short_queue = [0; LANES];
    let mut long_queue = [0; LANES];
    let mut shorts = 0;
    let mut longs = 0;
    for (index, bytes) in inputs.iter().enumerate() {
        if bytes.len() <= LONGEST_IN_ONE_BLOCK {
            short.read_block(shorts, bytes, 0);
            short_queue[shorts] = index;
            shorts += 1;
            if shorts == LANES {
                short.finish_only_block(level, &short_queue, &mut output);
                shorts = 0;
            }
        } else {
            long_queue[longs] = index;
            longs += 1;
            if longs == LANES {
                hash_any_lengths(level, inputs, &long_queue, &mut output);
                longs = 0;
            }
        }
    }
    if shorts >= FEWEST {
        short.finish_only_block(level, &short_queue[..shorts], &mut output);
    } else {
        output.hash_one_by_one(inputs, &short_queue[..shorts]);
    }
    if longs >= FEWEST {
        hash_any_lengths(level, inputs, &long_queue[..longs], &mut output);
    } else {
        output.hash_one_by_one(inputs, &long_queue[..longs]);
    }
}

/// Runs the lanes while enough of them are in use, and finishes the stragglers one by one.
#[inline(never)]
fn hash_any_lengths(level: Level, inputs: &[&[u8]], queue: &[usize], output: &mut Output) {
    let mut lanes = Lanes::new();
    let mut running: u64 = (1 << queue.len()) - 1;
    let mut start = 0;
    while running.count_ones() as usize >= FEWEST {
        let mut ending = 0;
        for lane in set_bits(running) {
            ending |= u64::from(lanes.read_block(lane, inputs[queue[lane]], start)) << lane;
        }
        lanes.compress(level, running);
        for lane in set_bits(ending) {
            output.set(queue[lane], lanes.state_of(lane));
        }
        running ^= ending;
        start += BLOCK_LEN;
    }
    for lane in set_bits(running) {
        output.set(queue[lane], scalar::resume(lanes.state_of(lane), inputs[queue[lane]], start));
    }
}

/// A state and a block for each lane, laid out as vectors load them.
#[repr(align(64))]
struct Lanes {
    states: [[u32; LANES]; 4],
    /// Words stay in pairs, which halves the stores that it takes to put them here.
    pairs: [[[u32; 2]; LANES]; 8],
}

impl Lanes {
    const INITIAL_STATES: [[u32; LANES]; 4] = {
        let [a, b, c, d] = INITIAL_STATE;
        [[a; _], [b; _], [c; _], [d; _]]
    };

    #[inline(always)]
    fn new() -> Self {
        Self { states: Self::INITIAL_STATES, pairs: [[[0; _]; _]; _] }
    }

    #[inline(always)]
    fn read_block(&mut self, lane: usize, bytes: &[u8], start: usize) -> bool {
        read_block(
            bytes,
            start,
            #[inline(always)]
            |pair, value| self.pairs[pair][lane] = [value as u32, (value >> 32) as u32],
        )
    }

    #[inline(always)]
    fn state_of(&self, lane: usize) -> [u32; 4] {
        let [a, b, c, d] = &self.states;
        [a[lane], b[lane], c[lane], d[lane]]
    }

    /// Writes out the digests of inputs that are one block long, and leaves the lanes ready for more.
    #[inline(always)]
    fn finish_only_block(&mut self, level: Level, queue: &[usize], output: &mut Output) {
        self.compress(level, (1 << queue.len()) - 1);
        for (lane, &index) in queue.iter().enumerate() {
            output.set(index, self.state_of(lane));
        }
        self.states = Self::INITIAL_STATES;
    }

    /// Absorbs the blocks of at least the lanes whose bits are set in `running`.
    #[inline(never)]
    fn compress(&mut self, level: Level, running: u64) {
        dispatch!(level, simd => self.compress_on(simd, running));
    }

    /// Two registers to a word keep the processor busy while each waits for its last step. More would spill.
    #[inline(always)]
    fn compress_on<S: Simd>(&mut self, simd: S, running: u64) {
        if const { S::u32s::LEN >= 8 } {
            return self.compress_from::<S, u32x16<S>>(simd, 0);
        }
        for half in set_bits(u64::from(running & 0xff != 0) | u64::from(running >> 8 != 0) << 1) {
            self.compress_from::<S, u32x8<S>>(simd, 8 * (half % 2));
        }
    }

    #[inline(always)]
    fn compress_from<S: Simd, V: SimdInt<S, Element = u32>>(&mut self, simd: S, first_lane: usize) {
        let mut words = [V::splat(simd, 0); 16];
        for (words, pairs) in words.as_chunks_mut::<2>().0.iter_mut().zip(&self.pairs) {
            let (first, second) = pairs[first_lane..][..V::LEN].as_flattened().split_at(V::LEN);
            (words[0], words[1]) = V::from_slice(simd, first).deinterleave(V::from_slice(simd, second));
        }
        let mut state = [V::splat(simd, 0); 4];
        for (word, lanes) in state.iter_mut().zip(&self.states) {
            *word = V::from_slice(simd, &lanes[first_lane..][..V::LEN]);
        }
        for (word, lanes) in compress::<PhantomData<S>, V>(state, &words).iter().zip(&mut self.states) {
            word.store_slice(&mut lanes[first_lane..][..V::LEN]);
        }
    }
}

impl<S: Simd, V: SimdInt<S, Element = u32>> Word<PhantomData<S>> for V {
    #[inline(always)]
    fn plus(self, constant: u32) -> Self {
        self + constant
    }

    #[inline(always)]
    fn rotated_left(self, bits: u32) -> Self {
        (self << bits) | (self >> (32 - bits))
    }
}
