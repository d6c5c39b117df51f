//! A ring of points: a position belongs to the node of the next point.

use alloc::{vec, vec::Vec};
use core::fmt;

use super::{NO_OWNER, Owner};

/// How many points a lookup compares without branching. Buckets hold one on average, and seldom more than this.
const WINDOW: usize = 4;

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
    pub fn new(made: &[(P, Owner)], on_collision: OnCollision) -> Self {
        let mut rivals = None;
        let bucket_bits = made.len().next_power_of_two().ilog2().max(1);
        let shift = P::BITS - bucket_bits;
        let (mut points, mut owners) = sorted_without_repeats(made, bucket_bits, |first, last| {
            if first != last {
                rivals.get_or_insert([first, last]);
            }
            if on_collision == OnCollision::FirstWins { first } else { last }
        });
        let buckets = starts(points.iter().map(|point| point.bucket(shift)), 1 << bucket_bits);
        owners.push(owners.first().copied().unwrap_or(NO_OWNER));
        points.extend([P::MAX; WINDOW]);
        Self { points, owners, buckets, shift, search: Search::AtOrAbove, rivals, is_secret: false }
    }

    /// Builds a ring that is searched in any way. Only the arcs differ, so every ring has the same lookup.
    pub fn searched(search: Search, mut made: Vec<(P, Owner)>, on_collision: OnCollision) -> Self {
        if search != Search::AtOrAbove {
            made.iter_mut().for_each(|(point, _)| *point = point.plus(-1));
        }
        let mut ring = Self { search, ..Self::new(&made, on_collision) };
        if search == Search::AtOrBelow && !made.is_empty() {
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

/// The points in order, and their owners. `settle` picks between the first and the last to make the same point.
///
/// It compares hardly any. One counting sort cuts the ring into parts that fit the fastest cache, and two more order
/// each part by a few more bits than a bucket has.
fn sorted_without_repeats<P: Point>(
    made: &[(P, Owner)],
    bucket_bits: u32,
    mut settle: impl FnMut(Owner, Owner) -> Owner,
) -> (Vec<P>, Vec<Owner>) {
    let part_bits = bucket_bits.saturating_sub(10).max(1);
    let digit_bits = (bucket_bits - part_bits) / 2 + 3;
    let shift = P::BITS - part_bits - 2 * digit_bits;
    let mut points = vec![P::MAX; made.len() + WINDOW];
    let mut owners = vec![NO_OWNER; made.len() + 1];
    let ends = sort_by_digit(made, P::BITS - part_bits, part_bits, |at, entry| (points[at], owners[at]) = entry);
    let mut part = Vec::new();
    let mut scratch = Vec::new();
    let mut start = 0;
    let mut kept = 0;
    for end in ends {
        let span = core::mem::replace(&mut start, end as usize)..end as usize;
        part.clear();
        part.extend(points[span.clone()].iter().copied().zip(owners[span].iter().copied()));
        scratch.resize(part.len(), (P::MAX, NO_OWNER));
        sort_by_digit(&part, shift, digit_bits, |at, entry| scratch[at] = entry);
        sort_by_digit(&scratch, shift + digit_bits, digit_bits, |at, entry| part[at] = entry);
        for close in part.chunk_by_mut(|a, b| a.0.bucket(shift) == b.0.bucket(shift)) {
            close.sort_by_key(|entry| entry.0);
            for equal in close.chunk_by(|a, b| a.0 == b.0) {
                points[kept] = equal[0].0;
                owners[kept] = settle(equal[0].1, equal[equal.len() - 1].1);
                kept += 1;
            }
        }
    }
    points.truncate(kept);
    owners.truncate(kept);
    (points, owners)
}

/// A stable counting sort by the `bits` bits above the lowest `shift`. Gives where each digit's points end.
#[inline]
fn sort_by_digit<P: Point>(
    from: &[(P, Owner)],
    shift: u32,
    bits: u32,
    mut put: impl FnMut(usize, (P, Owner)),
) -> Vec<u32> {
    let digit = |&(point, _): &(P, Owner)| point.bucket(shift) & ((1 << bits) - 1);
    let mut cursors = starts(from.iter().map(digit), 1 << bits);
    for entry in from {
        let cursor = &mut cursors[digit(entry)];
        put(*cursor as usize, *entry);
        *cursor += 1;
    }
    cursors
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
    fn the_index_agrees_with_a_scan_on_even_and_crowded_rings() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (count, spread) in [(0, 1), (1, u32::MAX), (3, 2), (200, u32::MAX), (200, 300), (500, 1 << 24)] {
            for base in [0, u32::MAX - spread] {
                let made: Vec<_> = (0..count).map(|_| (base + rng.u32(..=spread), rng.i32(0..7))).collect();
                let reversed: Vec<_> = made.iter().rev().copied().collect();
                let rings = [Ring::new(&made, OnCollision::FirstWins), Ring::new(&reversed, OnCollision::LastWins)];
                let near = made.iter().flat_map(|&(point, _)| [point.wrapping_sub(1), point, point.wrapping_add(1)]);
                for position in near.chain([0, u32::MAX]) {
                    rings.iter().for_each(|ring| assert_eq!(ring.owner(position), scan(&made, position)));
                }
            }
        }
    }
}
