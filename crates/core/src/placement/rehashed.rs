//! pymemcache's rendezvous hashing, which hashes the key again behind each node's label.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{NO_OWNER, Owner};
use crate::{hash::murmur::Murmur3, key::spelling, sort::sort_by};

const LANES: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Rehashed {
    /// Each node's hash so far, by ascending label: the greater label wins a tie.
    nodes: Vec<(Murmur3, Owner)>,
    blocks: Vec<Block>,
    /// Whether a key is hashed as Python prints `bytes`.
    pub printed: bool,
    /// What is taken off the start of a key that has it.
    pub stored_prefix: Option<Box<[u8]>>,
}

/// Nodes whose labels are as long and end alike, as most in a pool do. A short block repeats its last node.
#[derive(Clone, Debug)]
struct Block {
    hashes: Murmur3<LANES>,
    /// Where each is among all the nodes.
    indexes: [u32; LANES],
    count: usize,
}

impl Rehashed {
    pub fn new(mut labels: Vec<(String, Owner)>, seed: u32, printed: bool, stored_prefix: Option<Box<[u8]>>) -> Self {
        sort_by(&mut labels, Ord::cmp);
        let start = |(label, owner): (String, Owner)| {
            let mut hash = Murmur3::new(seed);
            low_bytes(label.as_bytes(), &mut |bytes| hash.write(bytes));
            hash.write(b"-");
            (hash, owner)
        };
        let nodes: Vec<_> = labels.into_iter().map(start).collect();
        let hash = |index: u32| nodes[index as usize].0;
        let block = |some: &[u32]| {
            let indexes = core::array::from_fn(|lane| some[lane.min(some.len() - 1)]);
            Block { hashes: Murmur3::side_by_side(indexes.map(hash)), indexes, count: some.len() }
        };
        let mut indexes: Vec<_> = (0..nodes.len() as u32).collect();
        sort_by(&mut indexes, |&a, &b| hash(a).phase().cmp(&hash(b).phase()));
        let mut blocks = Vec::new();
        for alike in indexes.chunk_by(|&a, &b| hash(a).phase() == hash(b).phase()) {
            alike.chunks(LANES).for_each(|some| blocks.push(block(some)));
        }
        Self { nodes, blocks, printed, stored_prefix }
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        let mut best = (0, 0);
        self.score_blocks(
            key,
            #[inline(always)]
            |block, scores| {
                let top = scores.iter().fold(0, |top, &score| score.max(top));
                if top >= best.0 {
                    let index = |lane: usize| if scores[lane] == top { block.indexes[lane] } else { 0 };
                    best = best.max((top, (0..LANES).map(index).fold(0, u32::max)));
                }
            },
        );
        self.nodes.get(best.1 as usize).map_or(NO_OWNER, |node| node.1)
    }

    /// The best `count` owners, best first.
    pub fn ranking(&self, key: &[u8], count: usize) -> impl Iterator<Item = Owner> {
        let mut claims = Vec::with_capacity(self.nodes.len());
        self.score(key, |score, index| claims.push((score, index)));
        super::best(claims, count, |a, b| b.cmp(a)).map(|(_, index)| self.nodes[index as usize].1)
    }

    /// Each node's score for a key, with its index among [`nodes`](Self::nodes).
    pub fn score(&self, key: &[u8], mut visit: impl FnMut(u32, u32)) {
        self.score_blocks(key, |block, scores| {
            (0..block.count).for_each(|lane| visit(scores[lane], block.indexes[lane]))
        });
    }

    #[inline(always)]
    fn score_blocks(&self, key: &[u8], mut visit: impl FnMut(&Block, &[u32; LANES])) {
        let key = self.stored_prefix.as_deref().and_then(|prefix| key.strip_prefix(prefix)).unwrap_or(key);
        let as_it_is = !self.printed && key.is_ascii();
        crate::cpu::widest(
            #[inline(always)]
            || {
                for block in &self.blocks {
                    let mut hashes = block.hashes;
                    if as_it_is {
                        hashes.write(key);
                    } else {
                        hashes = self.write_respelt(hashes, key);
                    }
                    visit(block, &hashes.finish());
                }
            },
        );
    }

    #[inline(never)]
    fn write_respelt(&self, mut hashes: Murmur3<LANES>, key: &[u8]) -> Murmur3<LANES> {
        let respell = if self.printed { spelling::printed } else { low_bytes };
        respell(key, &mut |bytes| hashes.write(bytes));
        hashes
    }

    pub fn nodes(&self) -> &[(Murmur3, Owner)] {
        &self.nodes
    }
}

/// The low 8 bits of each code point, which is all that the client's own MurmurHash3 reads.
///
/// No `str` gives bytes that are not UTF-8, so those are passed as they are.
fn low_bytes(text: &[u8], write: &mut dyn FnMut(&[u8])) {
    if text.is_ascii() {
        return write(text);
    }
    let mut bytes = text
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().map(|c| c as u8).chain(chunk.invalid().iter().copied()));
    let mut buffer = [0; 64];
    loop {
        match buffer.iter_mut().zip(&mut bytes).map(|(cell, byte)| *cell = byte).count() {
            0 => return,
            filled => write(&buffer[..filled]),
        }
    }
}
