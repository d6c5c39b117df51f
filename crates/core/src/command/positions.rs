//! A list of argument positions.

use alloc::vec::Vec;

/// Some positions in a command's arguments, where its name is at 0. Evenly spaced ones need no allocation.
#[derive(Clone, Debug, Default)]
pub struct Positions {
    /// The list is `count` positions every `step` from `first`, and then `rest`.
    first: usize,
    step: usize,
    count: usize,
    rest: Vec<usize>,
}

impl Positions {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.count + self.rest.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Each position, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.count).map(|nth| self.first + nth * self.step).chain(self.rest.iter().copied())
    }

    /// The positions as a plain list.
    pub fn to_vec(&self) -> Vec<usize> {
        self.iter().collect()
    }

    #[inline]
    pub(super) const fn one(at: usize) -> Self {
        Self { first: at, step: 1, count: 1, rest: Vec::new() }
    }

    #[inline]
    pub(super) fn push_run(&mut self, first: usize, count: usize, step: usize) {
        if self.is_empty() {
            self.first = first;
            self.count = count;
            self.step = step;
        } else if self.rest.is_empty() && step == self.step && first == self.first + self.count * step {
            self.count += count;
        } else {
            self.rest.extend((0..count).map(|nth| first + nth * step));
        }
    }
}

impl FromIterator<usize> for Positions {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        let mut list = Self::default();
        positions.into_iter().for_each(|at| list.push_run(at, 1, 1));
        list
    }
}

impl PartialEq for Positions {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Positions {}
