//! The MurmurHash family.

use super::{Joined, little_endian};

pub(crate) const MCROUTER_SEED: u64 = 4_193_360_111;

/// The seed that twemproxy and libmemcached derive from the input.
#[inline]
pub fn length_seed(bytes: &[u8]) -> u32 {
    0xDEAD_BEEFu32.wrapping_mul(bytes.len() as u32)
}

/// 32-bit MurmurHash2.
pub fn murmur2(bytes: &[u8], seed: u32) -> u32 {
    const M: u32 = 0x5BD1_E995;
    let (words, rest) = bytes.as_chunks();
    let mut hash = words.iter().fold(seed ^ bytes.len() as u32, |hash, word| {
        let word = u32::from_le_bytes(*word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ (word >> 24)).wrapping_mul(M)
    });
    if !rest.is_empty() {
        hash = (hash ^ little_endian(rest) as u32).wrapping_mul(M);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(M);
    hash ^ (hash >> 15)
}

/// MurmurHash64A, the 64-bit MurmurHash2.
#[inline]
pub fn murmur64a(bytes: &[u8], seed: u64) -> u64 {
    let (words, rest) = bytes.as_chunks();
    murmur64a_of_words(bytes.len(), words.iter().map(|word| u64::from_le_bytes(*word)), little_endian(rest), seed)
}

pub(crate) fn murmur64a_joined(input: Joined<'_>, seed: u64) -> u64 {
    let len = input.len();
    murmur64a_of_words(len, (0..len / 8).map(|index| input.word(8 * index)), input.word(len - len % 8), seed)
}

#[inline(always)]
fn murmur64a_of_words(len: usize, words: impl Iterator<Item = u64>, rest: u64, seed: u64) -> u64 {
    const M: u64 = 0xC6A4_A793_5BD1_E995;
    let fold = |value: u64| value ^ (value >> 47);
    let mut hash = words.fold(seed ^ (len as u64).wrapping_mul(M), |hash, word| {
        (hash ^ fold(word.wrapping_mul(M)).wrapping_mul(M)).wrapping_mul(M)
    });
    if !len.is_multiple_of(8) {
        hash = (hash ^ rest).wrapping_mul(M);
    }
    fold(fold(hash).wrapping_mul(M))
}

/// MurmurHash3_x86_32.
pub fn murmur3(bytes: &[u8], seed: u32) -> u32 {
    let mut hash = Murmur3::new(seed);
    hash.write(bytes);
    hash.finish()[0]
}

/// MurmurHash3_x86_32 of an input that comes in pieces, or of several that differ only in their earlier words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Murmur3<const LANES: usize = 1> {
    states: [u32; LANES],
    /// The bytes after the last whole word.
    pending: u64,
    len: u32,
}

impl Murmur3 {
    pub fn new(seed: u32) -> Self {
        Self { states: [seed], pending: 0, len: 0 }
    }

    /// All that decides the hash of whatever follows.
    pub fn id(&self) -> [u32; 3] {
        [self.states[0], self.pending as u32, self.len]
    }

    /// What hashes must have in common to go on side by side.
    pub fn phase(&self) -> (u32, u64) {
        (self.len, self.pending)
    }
}

impl<const LANES: usize> Murmur3<LANES> {
    /// Takes hashes of one [`phase`](Murmur3::phase).
    pub fn side_by_side(hashes: [Murmur3; LANES]) -> Self {
        Self { states: hashes.map(|hash| hash.states[0]), pending: hashes[0].pending, len: hashes[0].len }
    }

    #[inline(always)]
    pub fn write(&mut self, bytes: &[u8]) {
        let held = self.len % 4 * 8;
        let (words, rest) = bytes.as_chunks();
        for word in words {
            self.pending |= u64::from(u32::from_le_bytes(*word)) << held;
            self.absorb();
        }
        self.pending |= little_endian(rest) << held;
        if held + 8 * rest.len() as u32 >= 32 {
            self.absorb();
        }
        self.len = self.len.wrapping_add(bytes.len() as u32);
    }

    #[inline(always)]
    fn absorb(&mut self) {
        let word = scramble(self.pending);
        for state in &mut self.states {
            *state = (*state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64);
        }
        self.pending >>= 32;
    }

    #[inline(always)]
    pub fn finish(mut self) -> [u32; LANES] {
        let last = scramble(self.pending) ^ self.len;
        for state in &mut self.states {
            let hash = *state ^ last;
            let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
            let hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
            *state = hash ^ (hash >> 16);
        }
        self.states
    }
}

#[inline]
fn scramble(word: u64) -> u32 {
    (word as u32).wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593)
}
