//! pymemcache's rendezvous hashing, which hashes the key again behind each node's label.

use alloc::{string::String, vec::Vec};

use super::{NO_OWNER, Owner};
use crate::{hash::murmur::Murmur3, spelling};

#[derive(Clone, Debug)]
pub(crate) struct Rehashed {
    /// Each node's hash so far, by ascending label: the greater label wins a tie.
    nodes: Vec<(Murmur3, Owner)>,
    /// Whether a key is hashed as Python prints `bytes`.
    pub printed: bool,
}

impl Rehashed {
    pub fn new(mut labels: Vec<(String, Owner)>, seed: u32, printed: bool) -> Self {
        labels.sort();
        let start = |(label, owner): (String, Owner)| {
            let mut hash = Murmur3::new(seed);
            low_bytes(label.as_bytes(), &mut |bytes| hash.write(bytes));
            hash.write(b"-");
            (hash, owner)
        };
        Self { nodes: labels.into_iter().map(start).collect(), printed }
    }

    pub fn owner(&self, key: &[u8]) -> Owner {
        let mut best = (0, NO_OWNER);
        self.score(key, |score, owner| best = core::hint::select_unpredictable(score >= best.0, (score, owner), best));
        best.1
    }

    /// Every owner, best first.
    pub fn ranking(&self, key: &[u8]) -> Vec<Owner> {
        let mut scores = Vec::new();
        self.score(key, |score, owner| scores.push((score, owner)));
        scores.sort_by_key(|&(score, _)| score);
        scores.into_iter().rev().map(|(_, owner)| owner).collect()
    }

    /// Each node's score for a key, by ascending label.
    pub fn score(&self, key: &[u8], mut visit: impl FnMut(u32, Owner)) {
        // The key is respelt once for each group of nodes, which keeps their states on the stack.
        for nodes in self.nodes.chunks(64) {
            let mut hashes: [_; 64] = core::array::from_fn(|node| nodes[node.min(nodes.len() - 1)].0);
            let write = &mut |bytes: &[u8]| hashes[..nodes.len()].iter_mut().for_each(|hash| hash.write(bytes));
            if self.printed {
                spelling::printed(key, write)
            } else {
                low_bytes(key, write)
            }
            hashes.iter().zip(nodes).for_each(|(hash, node)| visit(hash.finish(), node.1));
        }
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
        match buffer.iter_mut().zip(&mut bytes).map(|(place, byte)| *place = byte).count() {
            0 => return,
            filled => write(&buffer[..filled]),
        }
    }
}
