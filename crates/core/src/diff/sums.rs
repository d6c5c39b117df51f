//! One measure, added up by the servers that hold it before and after.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use super::matching::{Change, Matching, ServerIndex};

#[derive(Clone, Debug)]
pub(super) struct Sums {
    /// What stays at each server. Most does, so it is kept out of the hash map.
    staying: Vec<u128>,
    pub leaving: HashMap<(ServerIndex, ServerIndex), u128>,
}

/// What the sums come to.
pub(super) struct Totals {
    pub all: u128,
    pub moved: u128,
    pub readdressed: u128,
    pub failed_over: u128,
    /// What had an owner, and is left with none.
    pub orphaned: u128,
    /// What had no owner, and gets one.
    pub adopted: u128,
    /// What each server has, before and after.
    pub held: [Vec<u128>; 2],
}

impl Sums {
    pub fn new(matching: &Matching) -> Self {
        Self { staying: vec![0; matching.addrs.len()], leaving: HashMap::new() }
    }

    #[inline]
    pub fn add(&mut self, servers @ (from, to): (ServerIndex, ServerIndex), amount: u128) {
        if from == to {
            self.staying[from as usize] += amount;
        } else {
            *self.leaving.entry(servers).or_default() += amount;
        }
    }

    pub fn totals(&self, matching: &Matching) -> Totals {
        let [mut moved, mut readdressed, mut failed_over, mut orphaned, mut adopted] = [0; 5];
        let mut held = [self.staying.clone(), self.staying.clone()];
        for (&(from, to), &amount) in &self.leaving {
            held[0][from as usize] += amount;
            held[1][to as usize] += amount;
            match matching.change(from, to) {
                Change::Readdressed => readdressed += amount,
                Change::FailsOver => failed_over += amount,
                Change::Moves | Change::Stays => moved += amount,
            }
            orphaned += if to == 0 { amount } else { 0 };
            adopted += if from == 0 { amount } else { 0 };
        }
        Totals { all: held[0].iter().sum(), moved, readdressed, failed_over, orphaned, adopted, held }
    }
}

impl Totals {
    pub fn share(&self, amount: u128) -> f64 {
        amount as f64 / self.all.max(1) as f64
    }

    /// The share that was cached and no longer is. What had no owner was missing already.
    pub fn cold(&self) -> f64 {
        self.share(self.moved + self.readdressed - self.adopted)
    }
}
