//! go-redis's rendezvous hashing: the highest xorshift64* of the position XOR a node's seed wins.

use alloc::vec::Vec;

use super::{NO_OWNER, Owner};

#[derive(Clone, Debug)]
pub(crate) struct Xorshift {
    /// Already shifted. The shifts are linear over XOR, so a lookup does them once, on the position.
    seeds: Vec<u64>,
    owners: Vec<Owner>,
}

impl Xorshift {
    pub fn new(nodes: impl IntoIterator<Item = (u64, Owner)>) -> Self {
        let (seeds, owners) = nodes.into_iter().map(|(seed, owner)| (shift(seed), owner)).unzip();
        Self { seeds, owners }
    }

    fn scores(&self, position: u64) -> impl Iterator<Item = (u64, Owner)> {
        let shifted = shift(position);
        let scores = self.seeds.iter().map(move |seed| (seed ^ shifted).wrapping_mul(0x2545_F491_4F6C_DD1D));
        scores.zip(self.owners.iter().copied())
    }

    #[inline]
    pub fn owner(&self, position: u64) -> Owner {
        // A new best is a coin toss early on, which a branch would keep getting wrong.
        let better =
            |best: (u64, Owner), next: (u64, Owner)| core::hint::select_unpredictable(next.0 > best.0, next, best);
        self.scores(position).reduce(better).map_or(NO_OWNER, |(_, owner)| owner)
    }

    /// The best `count` owners, best first.
    pub fn ranking(&self, position: u64, count: usize) -> impl Iterator<Item = Owner> {
        super::best(self.scores(position).collect(), count, |a, b| b.0.cmp(&a.0).then(a.1.cmp(&b.1)))
            .map(|(_, owner)| owner)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (u64, Owner)> {
        self.seeds.iter().copied().zip(self.owners.iter().copied())
    }
}

#[inline]
fn shift(value: u64) -> u64 {
    let value = value ^ (value >> 12);
    let value = value ^ (value << 25);
    value ^ (value >> 27)
}
