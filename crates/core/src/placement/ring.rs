//! A ring of points: a position belongs to the node of the next point.

use alloc::{vec, vec::Vec};
use core::fmt;

use super::{NO_OWNER, Owner};

/// How many points a lookup compares without branching. Buckets hold one on average, and seldom more than this.
const WINDOW: usize = 4;
/// How many bits one pass of the sort orders. Its counters fit the fastest cache.
const DIGIT_BITS: u32 = 11;
/// The most points that are quicker to sort all at once, because they fit the caches.
const MAX_CACHED: usize = 1 << 19;

/// An unsigned number that a ring can be made of.
pub(crate) trait Point: Copy + Ord + Into<u64> {
    const BITS: u32;
    const MAX: Self;

    /// As much of a hash as fits.
    fn low_bits(hash: u64) -> Self;

    /// The number less its lowest `shift` bits.
    fn bucket(self, shift: u32) -> usize;

    /// The number this far along, round the ring.
    fn plus(self, steps: i32) -> Self;
}

macro_rules! points {
    ($($number:ty),*) => {$(
        impl Point for $number {
            const BITS: u32 = Self::BITS;
            const MAX: Self = Self::MAX;

            #[inline]
            fn low_bits(hash: u64) -> Self {
                hash as Self
            }

            #[inline]
            fn bucket(self, shift: u32) -> usize {
                (self >> shift) as usize
            }

            fn plus(self, steps: i32) -> Self {
                self.wrapping_add_signed(steps.into())
            }
        }
    )*};
}

points!(u32, u64);

/// Which of two nodes keeps a point that both have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnCollision {
    FirstWins,
    LastWins,
}

/// Which point is a position's next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Search {
    AtOrAbove,
    Above,
    AtOrBelow,
}

#[derive(Clone)]
pub(crate) struct Ring<P> {
    /// Where each arc ends, which for a search at or above is at its point. Ascending with no repeats, and then `WINDOW` copies of the largest number.
    points: Vec<P>,
    /// The owner of a position, by how many points lie below it. One longer than the points, since the ring wraps.
    owners: Vec<Owner>,
    /// How many points lie below each bucket, and then how many there are.
    buckets: Vec<u32>,
    shift: u32,
    search: Search,
    /// The first two owners that were found to share a point.
    pub rivals: Option<[Owner; 2]>,
    /// Whether its labels hold a secret. A point would then let a reader test guesses at it, so none may be shown.
    pub is_secret: bool,
}

/// Without the points, which may be secret.
impl<P> fmt::Debug for Ring<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ring").field("points", &(self.points.len() - WINDOW)).finish_non_exhaustive()
    }
}

impl<P: Point> Ring<P> {
    /// Builds the usual ring, from points in the order that the original makes them.
    pub fn new(made: Vec<(P, Owner)>, on_collision: OnCollision) -> Self {
        let mut rivals = None;
        let mut entries = sorted(made);
        entries.dedup_by(|(point, later), (kept_point, kept)| {
            if point == kept_point && later != kept {
                rivals.get_or_insert([*kept, *later]);
                if on_collision == OnCollision::LastWins {
                    *kept = *later;
                }
            }
            point == kept_point
        });
        let wrapped = entries.first().map_or(NO_OWNER, |entry| entry.1);
        let owners = entries.iter().map(|entry| entry.1).chain([wrapped]).collect();
        let points = entries.iter().map(|entry| entry.0).chain([P::MAX; WINDOW]).collect();
        let bucket_bits = entries.len().next_power_of_two().ilog2().max(1);
        let shift = P::BITS - bucket_bits;
        let buckets = starts(entries.iter().map(|entry| entry.0.bucket(shift)), 1 << bucket_bits);
        Self { points, owners, buckets, shift, search: Search::AtOrAbove, rivals, is_secret: false }
    }

    /// Builds a ring that is searched in any way. Only the arcs differ, so every ring has the same lookup.
    pub fn searched(search: Search, mut made: Vec<(P, Owner)>, on_collision: OnCollision) -> Self {
        if search != Search::AtOrAbove {
            made.iter_mut().for_each(|(point, _)| *point = point.plus(-1));
        }
        let mut ring = Self { search, ..Self::new(made, on_collision) };
        if search == Search::AtOrBelow && !ring.points().is_empty() {
            // Each arc goes to the point before it, and the last entry repeats the first.
            ring.owners.pop();
            ring.owners.insert(0, ring.owners[ring.owners.len() - 1]);
            *ring.owners.last_mut().expect("there is a point") = ring.owners[0];
        }
        ring
    }

    /// Forgets rivals if the original sorts its nodes, since their listed order then decides nothing.
    pub fn of_sorted_nodes(self, sorted: bool) -> Self {
        Self { rivals: self.rivals.filter(|_| !sorted), ..self }
    }

    /// Where each arc ends, ascending.
    pub fn points(&self) -> &[P] {
        &self.points[..self.points.len() - WINDOW]
    }

    /// How many points lie below a position.
    #[inline(always)]
    fn rank(&self, position: P) -> usize {
        let bucket = position.bucket(self.shift);
        let first = self.buckets[bucket] as usize;
        let below: usize = self.points[first..first + WINDOW].iter().map(|&point| usize::from(point < position)).sum();
        if below < WINDOW { first + below } else { self.rank_in_crowded(bucket, position) }
    }

    #[cold]
    fn rank_in_crowded(&self, bucket: usize, position: P) -> usize {
        let first = self.buckets[bucket] as usize;
        let end = self.buckets[bucket + 1] as usize;
        first + self.points[first..end].partition_point(|&point| point < position)
    }

    #[inline(always)]
    pub fn owner(&self, position: P) -> Owner {
        self.after_ranking(position, |rank| self.owners[rank])
    }

    /// The owner is nearly always in its bucket's first cache line, which so loads alongside the points and not after.
    #[inline(always)]
    fn after_ranking<R>(&self, position: P, read: impl FnOnce(usize) -> R) -> R {
        let nearby = self.owners[self.buckets[position.bucket(self.shift)] as usize];
        let found = read(self.rank(position));
        core::hint::black_box(nearby);
        found
    }

    /// The point that decides a position, unless the ring is empty.
    pub fn point(&self, position: P) -> Option<P> {
        let ends = self.points();
        let rank = self.rank(position);
        match self.search {
            Search::AtOrAbove => ends.get(rank).or(ends.first()).copied(),
            Search::Above => Some(ends.get(rank).or(ends.first())?.plus(1)),
            Search::AtOrBelow => Some(ends[..rank].last().or(ends.last())?.plus(1)),
        }
    }

    /// The owner of every point, in the order that a search from this position meets them.
    #[inline]
    pub fn walk(&self, position: P) -> impl Iterator<Item = Owner> {
        let count = self.points().len();
        let mut next = self.after_ranking(position, |rank| rank);
        let stride = if self.search == Search::AtOrBelow { count.saturating_sub(1) } else { 1 };
        (0..count).map(move |_| {
            let owner = self.owners[next];
            next = (next + stride).checked_sub(count).unwrap_or(next + stride);
            owner
        })
    }

    pub fn runs(&self) -> impl Iterator<Item = (u64, Owner)> {
        self.points.iter().zip(&self.owners).map(|(&last, &owner)| (last.into(), owner))
    }
}

/// The entries in the order of their points, and otherwise as they were made.
///
/// Three counting sorts order them by their top 32 bits, which leaves little or nothing to compare.
fn sorted<P: Point>(mut made: Vec<(P, Owner)>) -> Vec<(P, Owner)> {
    let [low, middle, high] = [0, 1, 2].map(|digit| P::BITS - 32 + digit * DIGIT_BITS);
    let mut sorted = vec![(P::low_bits(0), 0); made.len()];
    if made.len() <= MAX_CACHED {
        sort_by_digit(&made, low, &mut sorted);
        sort_by_digit(&sorted, middle, &mut made);
        sort_by_digit(&made, high, &mut sorted);
    } else {
        // The highest digit first, which cuts the ring into parts that do fit.
        sort_by_digit(&made, high, &mut sorted);
        for part in sorted.chunk_by_mut(|a, b| a.0.bucket(high) == b.0.bucket(high)) {
            sort_by_digit(part, low, &mut made);
            sort_by_digit(&made[..part.len()], middle, part);
        }
    }
    if low > 0 {
        for close in sorted.chunk_by_mut(|a, b| a.0.bucket(low) == b.0.bucket(low)) {
            close.sort_by_key(|entry| entry.0);
        }
    }
    sorted
}

/// A stable counting sort by the digit above the lowest `shift` bits.
fn sort_by_digit<P: Point>(from: &[(P, Owner)], shift: u32, to: &mut [(P, Owner)]) {
    let digit = |&(point, _): &(P, Owner)| point.bucket(shift) % (1 << DIGIT_BITS);
    let mut cursors = starts(from.iter().map(digit), 1 << DIGIT_BITS);
    for entry in from {
        let cursor = &mut cursors[digit(entry)];
        to[*cursor as usize] = *entry;
        *cursor += 1;
    }
}

/// How many of the numbers are less than each of `0..=limit`.
fn starts(numbers: impl Iterator<Item = usize>, limit: usize) -> Vec<u32> {
    let mut starts = vec![0; limit + 1];
    numbers.for_each(|number| starts[number] += 1);
    starts.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(made: &[(u32, Owner)], position: u32) -> Owner {
        let next = made.iter().filter(|(point, _)| *point >= position).min_by_key(|(point, _)| point);
        next.or(made.iter().min_by_key(|(point, _)| point)).map_or(NO_OWNER, |&(_, owner)| owner)
    }

    #[test]
    fn small_and_large_rings_are_sorted_stably() {
        fn check<P: Point + fmt::Debug>(mut made: Vec<(P, Owner)>) {
            let ours = sorted(made.clone());
            made.sort_by_key(|entry| entry.0);
            assert!(ours == made, "{} points of {} bits", made.len(), P::BITS);
        }
        let mut rng = fastrand::Rng::with_seed(2);
        for count in [5000, MAX_CACHED as Owner + 1] {
            // A few bits of each digit, so that many points are equal, or equal in their top half.
            check((0..count).map(|owner| (rng.u32(..) & 0xc060_0c03, owner)).collect());
            check((0..count).map(|owner| (rng.u64(..) & 0xc060_0c03_8000_0001, owner)).collect());
        }
    }

    #[test]
    fn the_index_agrees_with_a_scan_on_even_and_crowded_rings() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (count, spread) in [(0, 1), (1, u32::MAX), (3, 2), (200, u32::MAX), (200, 300), (500, 1 << 24)] {
            for base in [0, u32::MAX - spread] {
                let made: Vec<_> = (0..count).map(|_| (base + rng.u32(..=spread), rng.i32(0..7))).collect();
                let reversed: Vec<_> = made.iter().rev().copied().collect();
                let rings =
                    [Ring::new(made.clone(), OnCollision::FirstWins), Ring::new(reversed, OnCollision::LastWins)];
                let near = made.iter().flat_map(|&(point, _)| [point.wrapping_sub(1), point, point.wrapping_add(1)]);
                for position in near.chain([0, u32::MAX]) {
                    rings.iter().for_each(|ring| assert_eq!(ring.owner(position), scan(&made, position)));
                }
            }
        }
    }
}
