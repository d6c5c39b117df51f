//! Any placement as a list of runs of positions, for counting and comparing.

use alloc::{boxed::Box, vec::Vec};

use super::Owner;

/// The first and last position of a run, and its owner.
type Run = (u64, u64, Owner);

/// Appends the next few runs to a list.
type Refill<'a> = Box<dyn FnMut(&mut Vec<Run>) + 'a>;

/// Runs in order. They are fetched many at a time, since a dynamic call for each would double the time of a diff.
pub(crate) struct Stream<'a> {
    refill: Refill<'a>,
    fetched: Vec<Run>,
    next: usize,
}

impl<'a> Stream<'a> {
    fn new(mut runs: impl Iterator<Item = Run> + 'a) -> Self {
        Self { refill: Box::new(move |fetched| fetched.extend(runs.by_ref().take(256))), fetched: Vec::new(), next: 0 }
    }
}

impl Iterator for Stream<'_> {
    type Item = Run;

    #[inline]
    fn next(&mut self) -> Option<Run> {
        if self.next >= self.fetched.len() {
            self.fetched.clear();
            (self.refill)(&mut self.fetched);
            self.next = 0;
        }
        self.next += 1;
        self.fetched.get(self.next - 1).copied()
    }
}

/// A map from positions to owners that repeats with some period. A ring's period is all positions.
///
/// The runs are read from the placement each time. A copy of a ring's would be larger than the ring.
pub(crate) struct Runs<'a> {
    /// Ascending, not empty, and neighbours differ in owner.
    stream: Box<dyn Fn() -> Stream<'a> + 'a>,
    period: u128,
    /// How many positions the hash can produce. At least the period.
    domain: u128,
}

impl<'a> Runs<'a> {
    /// `ends` gives the last position and the owner of each stretch, up to the end of the period. This joins
    /// neighbours, and drops the positions that a hash of this many bits cannot reach.
    pub fn new<I>(ends: impl Fn() -> I + 'a, period: u128, bits: u32) -> Self
    where
        I: Iterator<Item = (u64, Owner)> + 'a,
    {
        let top = u64::MAX >> (64 - bits);
        let stream = move || -> Stream<'a> {
            let mut ends = ends().map(move |(last, owner)| (last.min(top), owner));
            let mut pending = ends.next();
            let mut next = 0;
            Stream::new(core::iter::from_fn(move || {
                let (mut last, owner) = pending?;
                pending = ends.next();
                while let Some((further, _)) = pending.filter(|end| end.0 == last || end.1 == owner) {
                    last = further;
                    pending = ends.next();
                }
                Some((core::mem::replace(&mut next, last.wrapping_add(1)), last, owner))
            }))
        };
        Self { stream: Box::new(stream), period: period.min(1 << bits), domain: 1 << bits }
    }

    pub fn period(&self) -> u128 {
        self.period
    }

    /// The runs of one period.
    pub fn iter(&self) -> Stream<'a> {
        (self.stream)()
    }

    /// Cuts two maps of the same period at both sides' bounds: the first and last position, and the two owners.
    pub fn pieces(&self, other: &Self) -> impl Iterator<Item = (u64, u64, Owner, Owner)> + use<'a> {
        let mut streams = [self.iter(), other.iter()];
        let mut runs = streams.each_mut().map(Iterator::next);
        core::iter::from_fn(move || {
            let (our_first, our_last, our_owner) = runs[0]?;
            let (their_first, their_last, their_owner) = runs[1]?;
            let last = our_last.min(their_last);
            if our_last == last {
                runs[0] = streams[0].next();
            }
            if their_last == last {
                runs[1] = streams[1].next();
            }
            Some((our_first.max(their_first), last, our_owner, their_owner))
        })
    }

    /// Calls `visit` with an owner and a number of its positions, until they sum to the domain.
    #[inline]
    pub fn count(&self, mut visit: impl FnMut(Owner, u128)) {
        let laps = self.domain / self.period;
        let extra = self.domain % self.period;
        self.iter().for_each(|(first, last, owner)| visit(owner, size(first, last) * laps));
        for (first, last, owner) in self.iter().take_while(|&(first, ..)| u128::from(first) < extra) {
            visit(owner, size(first, last.min(extra as u64 - 1)));
        }
    }

    /// Calls `visit` with each pair of owners and a number of positions that they share, which sum to the domain.
    ///
    /// Gives `false`, having visited nothing, if that would take more than about `max_steps`.
    pub fn overlay(&self, other: &Self, max_steps: u128, visit: &mut dyn FnMut(Owner, Owner, u128)) -> bool {
        if self.period() < other.period() {
            return other.overlay(self, max_steps, &mut |theirs, ours, count| visit(ours, theirs, count));
        }
        if self.period == other.period && self.period.is_power_of_two() {
            let laps = self.domain / self.period;
            self.pieces(other).for_each(|(first, last, ours, theirs)| visit(ours, theirs, size(first, last) * laps));
            return true;
        }
        // Together the two repeat after a cycle. The positions past the last whole cycle count once more.
        let long = self.period();
        let short = other.period();
        let cycle = (long / gcd(long, short) * short).min(self.domain);
        let cycles = self.domain / cycle;
        let extra = self.domain % cycle;
        let mut cursor = Cursor { runs: other.iter().collect(), period: short, run: 0, position: 0 };
        let long_runs = cycle.div_ceil(long) * self.iter().count() as u128;
        let short_runs = cursor.runs.len() as u128;
        if long_runs + cycle.div_ceil(short).min(2 * long_runs) * short_runs > max_steps {
            return false;
        }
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
struct Cursor {
    runs: Vec<Run>,
    period: u128,
    run: usize,
    /// Within the period, and within the run.
    position: u128,
}

impl Cursor {
    /// Moves over `length` positions, saying how many each owner has.
    #[inline]
    fn advance(&mut self, mut length: u128, mut visit: impl FnMut(Owner, u128)) {
        if length >= self.period {
            let laps = length / self.period;
            self.runs.iter().for_each(|&(first, last, owner)| visit(owner, size(first, last) * laps));
            length %= self.period;
        }
        while length > 0 {
            let (_, last, owner) = self.runs[self.run];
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

fn size(first: u64, last: u64) -> u128 {
    u128::from(last - first) + 1
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlay_and_a_count_agree_with_counting_every_position() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let [a, b] = [(); 2].map(|()| {
                let period = [rng.usize(1..12), rng.usize(1..400), 256][rng.usize(..3)];
                let stretch = rng.usize(1..40);
                (0..period).map(|position| (position / stretch % 3) as Owner).collect::<Vec<_>>()
            });
            let mut expected = [[0; 3]; 3];
            (0..256).for_each(|at| expected[a[at % a.len()] as usize][b[at % b.len()] as usize] += 1);
            let [a, b] =
                [&a, &b].map(|owners| Runs::new(|| (0..).zip(owners.iter().copied()), owners.len() as u128, 8));
            let mut found = [[0; 3]; 3];
            assert!(a.overlay(&b, u128::MAX, &mut |a, b, count| found[a as usize][b as usize] += count));
            assert_eq!(found, expected);
            let mut counts = [0; 3];
            a.count(|owner, count| counts[owner as usize] += count);
            assert_eq!(counts, expected.map(|row| row.iter().sum()));
        }
    }
}
