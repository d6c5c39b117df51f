//! Sorting, for the code that builds and asks a router.
//!
//! Each use of a standard sort compiles to some kilobytes of its own. Without the `tuned` feature all uses share one.

use alloc::vec::Vec;
use core::{cmp::Ordering, ops::Range};

const TUNED: bool = cfg!(feature = "tuned");
/// So few are quicker to pick out one by one than all are to sort.
const FEW: usize = 16;

/// A stable sort.
pub fn by<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    if TUNED { items.sort_by(order) } else { by_shared_code(items, order) }
}

/// The least `count` items, in order.
pub fn least<T>(mut items: Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) -> impl Iterator<Item = T> {
    keep_least(&mut items, count, &order);
    if TUNED {
        items.sort_unstable_by(order);
    }
    items.into_iter()
}

/// Drops all but the least `count` items. A tuned build leaves those in any order.
pub fn keep_least<T>(items: &mut Vec<T>, count: usize, order: impl Fn(&T, &T) -> Ordering) {
    if TUNED {
        if count < items.len() {
            items.select_nth_unstable_by(count, order);
        }
    } else if count <= FEW {
        for place in 0..count.min(items.len()) {
            let least = (place..items.len()).min_by(|&a, &b| order(&items[a], &items[b]));
            items.swap(place, least.unwrap_or(place));
        }
    } else {
        by_shared_code(items, order);
    }
    items.truncate(count);
}

fn by_shared_code<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    if items.len() > 1 {
        let swaps = swaps(items.len(), &|a, b| order(&items[a], &items[b]));
        swaps.iter().enumerate().for_each(|(place, &other)| items.swap(place, other));
    }
}

/// The place to swap each place with, in turn, to put `count` items in order.
fn swaps(count: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources = merge_sorted(0..count, order);
    for place in 0..count {
        // An item from an earlier place has been swapped away by now.
        while sources[place] < place {
            sources[place] = sources[sources[place]];
        }
    }
    sources
}

fn merge_sorted(places: Range<usize>, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    if places.len() < 2 {
        return places.collect();
    }
    let middle = places.start.midpoint(places.end);
    let (left, right) = (merge_sorted(places.start..middle, order), merge_sorted(middle..places.end, order));
    let (mut merged, mut right) = (Vec::with_capacity(places.len()), right.as_slice());
    for earlier in left {
        while let [later, ref rest @ ..] = *right
            && order(later, earlier).is_lt()
        {
            merged.push(later);
            right = rest;
        }
        merged.push(earlier);
    }
    merged.extend_from_slice(right);
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shared_sort_agrees_with_the_standard_one() {
        let mut rng = fastrand::Rng::with_seed(7);
        for count in (0..100).chain([5000]) {
            let mut items: Vec<_> = (0..count).map(|place| (rng.u8(..20), place)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            by_shared_code(&mut items, |a, b| a.0.cmp(&b.0));
            assert_eq!(items, expected);
        }
    }
}
