//! One stable sort for all that is sorted while a router is built.
//!
//! The standard library's is compiled again for each use, at about 1 KB of the download of `shardroute/core` each time.

use alloc::vec::Vec;
use core::cmp::Ordering;

pub(crate) fn sort_by<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps_to_sort(items.len(), &|a, b| order(&items[a], &items[b]));
    swaps.into_iter().enumerate().for_each(|(index, other)| items.swap(index, other));
}

/// For each index in turn, the one to swap with it.
#[inline(never)]
fn swaps_to_sort(len: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<_> = (0..len).collect();
    sources.sort_by(|&a, &b| order(a, b));
    for index in 0..len {
        // What was at an earlier index has been swapped away since.
        while sources[index] < index {
            sources[index] = sources[sources[index]];
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(3);
        for len in 0..200 {
            let mut ours: Vec<_> = (0..len).map(|index| (rng.u8(..20), index)).collect();
            let mut expected = ours.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by(&mut ours, |a, b| a.0.cmp(&b.0));
            assert_eq!(ours, expected);
        }
    }
}
