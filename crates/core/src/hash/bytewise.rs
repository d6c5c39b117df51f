//! Hashes that take a byte at a time. One input is a chain of steps that nothing can shorten, so batches run in lanes.

/// A hash with 32 bits of state.
pub(super) trait Bytewise: Copy {
    fn start(self) -> u32;

    /// Takes a byte as C reads it through a signed `char`.
    fn step(self, state: u32, byte: u32) -> u32;

    #[inline(always)]
    fn finish(self, state: u32) -> u32 {
        state
    }

    #[inline]
    fn of(self, bytes: &[u8]) -> u32 {
        self.finish(bytes.iter().fold(self.start(), |state, &byte| self.step(state, super::sign_extended(byte))))
    }

    /// Hashes up to [`BATCH`](super::BATCH) inputs.
    fn of_each(self, inputs: &[&[u8]], out: &mut [u64]) {
        #[cfg(all(feature = "tuned", not(target_family = "wasm")))]
        lanes::hash(crate::cpu::simd::best(), self, inputs, out);
        #[cfg(not(all(feature = "tuned", not(target_family = "wasm"))))]
        out.iter_mut().zip(inputs).for_each(|(out, bytes)| *out = self.of(bytes).into());
    }
}

/// Left out of WebAssembly, for which the compiler does not turn these loops into vectors.
#[cfg(all(feature = "tuned", not(target_family = "wasm")))]
mod lanes {
    use fearless_simd::{Level, dispatch};

    use super::Bytewise;
    use crate::hash::BATCH;

    const LANES: usize = 16;
    /// Inputs of one whole word up to this many go in lanes.
    const MAX_WORDS: usize = 32;

    pub fn hash(level: Level, hash: impl Bytewise, inputs: &[&[u8]], out: &mut [u64]) {
        let mut order = [0; BATCH];
        let (unusual, usual) = sort_by_words(inputs, &mut order);
        unusual.iter().for_each(|&index| out[usize::from(index)] = hash.of(inputs[usize::from(index)]).into());
        for queue in usual.chunks(LANES) {
            let lanes = core::array::from_fn(|lane| inputs[usize::from(queue[lane.min(queue.len() - 1)])]);
            let hashes = dispatch!(level, _simd => in_lanes(hash, &lanes));
            queue.iter().zip(hashes).for_each(|(&index, hash)| out[usize::from(index)] = hash.into());
        }
    }

    /// The indexes of the inputs that fit no lane, and of the rest by length, so that lanes finish together.
    fn sort_by_words<'a>(inputs: &[&[u8]], order: &'a mut [u8; BATCH]) -> (&'a [u8], &'a [u8]) {
        let words = |bytes: &[u8]| if (8..=8 * MAX_WORDS).contains(&bytes.len()) { bytes.len().div_ceil(8) } else { 0 };
        let mut ends = [0; MAX_WORDS + 1];
        inputs.iter().for_each(|bytes| ends[words(bytes)] += 1);
        ends.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
        for (index, bytes) in inputs.iter().enumerate() {
            let end = &mut ends[words(bytes)];
            order[*end] = index as u8;
            *end += 1;
        }
        order[..inputs.len()].split_at(ends[0])
    }

    /// Plain loops over lanes, which the compiler turns into vectors. The last input has the most words.
    #[inline(always)]
    fn in_lanes(hash: impl Bytewise, inputs: &[&[u8]; LANES]) -> [u32; LANES] {
        let mut states = [hash.start(); LANES];
        let mut lens = [0; LANES];
        lens.iter_mut().zip(inputs).for_each(|(len, bytes)| *len = bytes.len() as i32);
        for start in (0..inputs[LANES - 1].len()).step_by(8) {
            let mut halves = [[0; LANES]; 2];
            for (lane, bytes) in inputs.iter().enumerate() {
                let word = word_at(bytes, start);
                halves[0][lane] = word as i32;
                halves[1][lane] = (word >> 32) as i32;
            }
            for byte in 0..8 {
                for lane in 0..LANES {
                    let next = hash.step(states[lane], (halves[byte / 4][lane] << (24 - byte % 4 * 8) >> 24) as u32);
                    states[lane] = if ((start + byte) as i32) < lens[lane] { next } else { states[lane] };
                }
            }
        }
        states.iter_mut().for_each(|state| *state = hash.finish(*state));
        states
    }

    /// The eight bytes from `start` of an input that has at least eight. Those past its end are arbitrary.
    #[inline(always)]
    fn word_at(bytes: &[u8], start: usize) -> u64 {
        let end = bytes.len().min(start + 8);
        let word = bytes[..end].last_chunk().map_or(0, |word| u64::from_le_bytes(*word));
        word.wrapping_shr(8 * (start + 8 - end) as u32)
    }
}

#[cfg(all(test, feature = "tuned", not(target_family = "wasm")))]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::cpu::{simd, testing};
    use crate::hash::{BATCH, fnv, jenkins};

    fn check(hash: impl Bytewise, inputs: &[&[u8]]) {
        let expected: Vec<u64> = inputs.iter().map(|bytes| hash.of(bytes).into()).collect();
        for level in simd::available() {
            let mut found = std::vec![0; inputs.len()];
            lanes::hash(level, hash, inputs, &mut found);
            assert_eq!(found, expected, "{level:?} {inputs:?}");
        }
    }

    #[test]
    fn lanes_agree_with_a_loop_on_every_length_and_alignment() {
        testing::for_every_length_and_alignment(|bytes| check(fnv::Fnv1a(fnv::BITS_64), &[bytes]));
    }

    #[test]
    fn lanes_agree_with_a_loop_on_batches_of_mixed_lengths() {
        let bytes = testing::random_bytes(600, 1);
        let mut rng = fastrand::Rng::with_seed(2);
        for (count, longest) in (0..=BATCH).zip([12, 60, 300].into_iter().cycle()) {
            let inputs: Vec<_> = (0..count).map(|start| &bytes[start..][..rng.usize(..longest)]).collect();
            check(fnv::Fnv1(fnv::BITS_32), &inputs);
            check(fnv::Fnv1a(fnv::BITS_64), &inputs);
            check(jenkins::OneAtATime, &inputs);
        }
    }
}
