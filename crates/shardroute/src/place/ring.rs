//! A ring of points: a position belongs to the node of the next point.

use alloc::{vec, vec::Vec};

use super::{NO_OWNER, Owner};

/// How many points a lookup compares without branching. Buckets hold one on average, and seldom more than this.
const WINDOW: usize = 4;

/// An unsigned number that a ring can be made of.
pub(crate) trait Point: Copy + Ord + Into<u64> {
    const BITS: u32;
    const MAX: Self;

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

#[derive(Clone, Debug)]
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
}

impl<P: Point> Ring<P> {
    /// Builds the usual ring, from points in the order that the original makes them.
    pub fn new(made: &[(P, Owner)], on_collision: OnCollision) -> Self {
        let mut rivals = None;
        let bucket_bits = made.len().next_power_of_two().ilog2().max(1);
        let shift = P::BITS - bucket_bits;
        let (mut sorted, mut buckets) = sort_into_buckets(made, bucket_bits);
        let mut points = Vec::with_capacity(made.len() + WINDOW);
        let mut owners = Vec::with_capacity(made.len() + 1);
        let mut start = 0;
        for bucket in &mut buckets {
            let end = core::mem::replace(bucket, points.len() as u32) as usize;
            let inside = &mut sorted[core::mem::replace(&mut start, end)..end];
            inside.sort_by_key(|&(point, _)| point);
            for equal in inside.chunk_by(|a, b| a.0 == b.0) {
                let ((point, first), (_, last)) = (equal[0], equal[equal.len() - 1]);
                let owner = if on_collision == OnCollision::FirstWins { first } else { last };
                if first != last {
                    rivals.get_or_insert([first, last]);
                }
                points.push(point);
                owners.push(owner);
            }
        }
        buckets.push(points.len() as u32);
        owners.push(owners.first().copied().unwrap_or(NO_OWNER));
        points.extend([P::MAX; WINDOW]);
        Self { points, owners, buckets, shift, search: Search::AtOrAbove, rivals }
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
    #[inline]
    fn rank(&self, position: P) -> usize {
        let bucket = position.bucket(self.shift);
        let first = self.buckets[bucket] as usize;
        let below: usize = self.points[first..first + WINDOW].iter().map(|&point| usize::from(point < position)).sum();
        if below < WINDOW { first + below } else { self.rank_in_crowded(bucket, position) }
    }

    #[cold]
    fn rank_in_crowded(&self, bucket: usize, position: P) -> usize {
        let (first, end) = (self.buckets[bucket] as usize, self.buckets[bucket + 1] as usize);
        first + self.points[first..end].partition_point(|&point| point < position)
    }

    #[inline]
    pub fn owner(&self, position: P) -> Owner {
        // The owner is nearly always in this cache line, which now loads alongside the points and not after them.
        core::hint::black_box(self.owners[self.buckets[position.bucket(self.shift)] as usize]);
        self.owners[self.rank(position)]
    }

    /// The point that decides a position, unless the ring is empty.
    pub fn point(&self, position: P) -> Option<P> {
        let (ends, rank) = (self.points(), self.rank(position));
        match self.search {
            Search::AtOrAbove => ends.get(rank).or(ends.first()).copied(),
            Search::Above => Some(ends.get(rank).or(ends.first())?.plus(1)),
            Search::AtOrBelow => Some(ends[..rank].last().or(ends.last())?.plus(1)),
        }
    }

    /// The owner of every point, in the order that a search from this position meets them.
    pub fn walk(&self, position: P) -> impl Iterator<Item = Owner> {
        let (count, rank) = (self.points().len(), self.rank(position));
        let stride = if self.search == Search::AtOrBelow { count.saturating_sub(1) } else { 1 };
        core::iter::successors(Some(rank), move |at| (at + stride).checked_rem(count))
            .take(count)
            .map(|at| self.owners[at])
    }

    pub fn runs(&self) -> impl Iterator<Item = (u64, Owner)> {
        self.points.iter().zip(&self.owners).map(|(&last, &owner)| (last.into(), owner))
    }
}

/// A stable counting sort by the top `bits` bits. Gives the points, and where each bucket ends.
fn sort_into_buckets<P: Point>(made: &[(P, Owner)], bits: u32) -> (Vec<(P, Owner)>, Vec<u32>) {
    let shift = P::BITS - bits;
    let mut cursors = Vec::with_capacity((1 << bits) + 1);
    cursors.resize(1 << bits, 0u32);
    made.iter().for_each(|(point, _)| cursors[point.bucket(shift)] += 1);
    cursors.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
    let mut sorted = vec![(P::MAX, NO_OWNER); made.len()];
    for &entry in made {
        let cursor = &mut cursors[entry.0.bucket(shift)];
        sorted[*cursor as usize] = entry;
        *cursor += 1;
    }
    (sorted, cursors)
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
