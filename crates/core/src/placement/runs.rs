//! Any placement as a list of runs of positions, for counting and comparing.

use alloc::vec::Vec;

use super::Owner;

/// A map from positions to owners that repeats with some period. A ring's period is all positions.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    /// The last position of each run and its owner. Ascending, not empty, and neighbours differ in owner.
    runs: Vec<(u64, Owner)>,
    /// How many positions the hash can produce. At least the period.
    domain: u128,
}

impl Runs {
    /// Joins neighbours, and drops the positions that a hash of this many bits cannot reach.
    pub fn new(ends: impl IntoIterator<Item = (u64, Owner)>, bits: u32) -> Self {
        let top = u64::MAX >> (64 - bits);
        let ends = ends.into_iter();
        let mut runs: Vec<(u64, Owner)> = Vec::with_capacity(ends.size_hint().0);
        for (last, owner) in ends {
            let last = last.min(top);
            match runs.last_mut() {
                Some(previous) if previous.0 == last => {}
                Some(previous) if previous.1 == owner => previous.0 = last,
                _ => runs.push((last, owner)),
            }
        }
        Self { runs, domain: 1 << bits }
    }

    pub fn period(&self) -> u128 {
        self.runs.last().map_or(1, |&(last, _)| u128::from(last) + 1)
    }

    pub fn len(&self) -> usize {
        self.runs.len()
    }

    /// The last position and the owner of each run in one period.
    pub fn into_ends(self) -> Vec<(u64, Owner)> {
        self.runs
    }

    /// The first and last position and the owner of each run in one period.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64, Owner)> + Clone {
        self.runs.iter().scan(0, |next, &(last, owner)| {
            let first = core::mem::replace(next, last.wrapping_add(1));
            Some((first, last, owner))
        })
    }

    /// Cuts two maps of the same period at both sides' bounds: the first and last position, and the two owners.
    pub fn pieces<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (u64, u64, Owner, Owner)> + 'a {
        let mut ours = 0;
        let mut theirs = 0;
        let mut next = 0;
        core::iter::from_fn(move || {
            let &(our_last, our_owner) = self.runs.get(ours)?;
            let &(their_last, their_owner) = other.runs.get(theirs)?;
            let last = our_last.min(their_last);
            ours += usize::from(our_last == last);
            theirs += usize::from(their_last == last);
            Some((core::mem::replace(&mut next, last.wrapping_add(1)), last, our_owner, their_owner))
        })
    }

    /// Calls `visit` with an owner and a number of its positions, until they sum to the domain.
    pub fn count(&self, visit: &mut dyn FnMut(Owner, u128)) {
        Cursor::new(self).advance(self.domain, visit);
    }

    /// Calls `visit` with each pair of owners and a number of positions that they share, which sum to the domain.
    ///
    /// Gives `false`, having visited nothing, if that would take more than about `max_steps`.
    pub fn overlay(&self, other: &Self, max_steps: u128, visit: &mut dyn FnMut(Owner, Owner, u128)) -> bool {
        if self.period() < other.period() {
            return other.overlay(self, max_steps, &mut |theirs, ours, count| visit(ours, theirs, count));
        }
        // Together the two repeat after a cycle. The positions past the last whole cycle count once more.
        let long = self.period();
        let short = other.period();
        let cycle = (long / gcd(long, short) * short).min(self.domain);
        let cycles = self.domain / cycle;
        let extra = self.domain % cycle;
        let long_runs = cycle.div_ceil(long) * self.len() as u128;
        let short_runs = other.len() as u128;
        if long_runs + cycle.div_ceil(short).min(2 * long_runs) * short_runs > max_steps {
            return false;
        }
        let mut cursor = Cursor::new(other);
        let mut start = 0;
        while start < cycle {
            for (first, last, ours) in self.iter() {
                let first = start + u128::from(first);
                let end = (start + u128::from(last) + 1).min(cycle);
                let split = extra.clamp(first.min(end), end);
                for (length, times) in [(split.saturating_sub(first), cycles + 1), (end - split, cycles)] {
                    cursor.advance(length, |theirs, count| visit(ours, theirs, count * times));
                }
            }
            start += long;
        }
        true
    }
}

/// A position that moves forward through repeating runs.
struct Cursor<'a> {
    map: &'a Runs,
    period: u128,
    run: usize,
    /// Within the period, and within the run.
    position: u128,
}

impl<'a> Cursor<'a> {
    fn new(map: &'a Runs) -> Self {
        Self { map, period: map.period(), run: 0, position: 0 }
    }

    /// Moves over `length` positions, saying how many each owner has.
    #[inline]
    fn advance(&mut self, mut length: u128, mut visit: impl FnMut(Owner, u128)) {
        if length >= self.period {
            let laps = length / self.period;
            self.map.iter().for_each(|(first, last, owner)| visit(owner, (u128::from(last - first) + 1) * laps));
            length %= self.period;
        }
        while length > 0 {
            let (last, owner) = self.map.runs[self.run];
            let taken = length.min(u128::from(last) + 1 - self.position);
            visit(owner, taken);
            length -= taken;
            self.position += taken;
            if self.position == self.period {
                self.run = 0;
                self.position = 0;
            } else if self.position > last.into() {
                self.run += 1;
            }
        }
    }
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_agrees_with_counting_every_position() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let [a, b] = [(); 2].map(|()| {
                let period = [rng.usize(1..12), rng.usize(1..400), 256][rng.usize(..3)];
                let stretch = rng.usize(1..40);
                (0..period).map(|position| (position / stretch % 3) as Owner).collect::<Vec<_>>()
            });
            let mut expected = [[0; 3]; 3];
            (0..256).for_each(|at| expected[a[at % a.len()] as usize][b[at % b.len()] as usize] += 1);
            let [a, b] = [a, b].map(|owners| Runs::new((0..).zip(owners), 8));
            let mut found = [[0; 3]; 3];
            assert!(a.overlay(&b, u128::MAX, &mut |a, b, count| found[a as usize][b as usize] += count));
            assert_eq!(found, expected);
        }
    }
}
