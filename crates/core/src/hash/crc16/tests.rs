use std::vec::Vec;

use super::*;
use crate::cpu::testing::{Fenced, for_every_length_and_alignment, random_bytes};

/// The public entries run the best kernel that this processor has; the tables are called by name.
fn assert_kernels_agree(key: &[u8]) {
    let expected = (plain::xmodem(key), plain::of_hash_tag(key));
    assert_eq!((xmodem(key), of_hash_tag(key)), expected, "{key:?}");
    assert_eq!((portable::xmodem(key), portable::of_hash_tag(key)), expected, "{key:?}");
    // Enough for the widest kernel, with one left over.
    let mut crcs = [0; 5];
    of_hash_tags(&[key; 5], &mut crcs);
    assert_eq!(crcs, [expected.1; 5], "{key:?}");
}

fn without_braces(len: usize, seed: u64) -> Vec<u8> {
    random_bytes(len, seed).into_iter().map(|byte| if b"{}".contains(&byte) { !byte } else { byte }).collect()
}

#[test]
fn the_check_value_is_the_cluster_specifications() {
    assert_eq!(xmodem(b"123456789"), 0x31c3);
}

#[test]
fn kernels_agree_on_every_length_and_alignment() {
    for_every_length_and_alignment(assert_kernels_agree);
}

#[test]
fn kernels_agree_wherever_the_braces_are() {
    let mut fenced = Fenced::new();
    for len in 0..=82 {
        // An offset of `len` leaves that brace out.
        for (open, close) in (0..=len).flat_map(|open| (0..=len).map(move |close| (open, close))) {
            let mut key = without_braces(len + 1, (open * 100 + close) as u64);
            key[open] = b'{';
            key[close] = b'}';
            assert_kernels_agree(fenced.after_start(0, &key[..len]));
            assert_kernels_agree(fenced.before_end(0, &key[..len]));
        }
    }
}

#[test]
fn batches_of_every_size_agree_on_keys_rich_in_braces() {
    let mut random = fastrand::Rng::with_seed(1);
    for size in 0..300 {
        let mut key = || {
            let mut key = without_braces(random.usize(1..if size % 4 == 0 { 200 } else { 70 }), random.u64(..));
            for _ in 0..random.usize(..8).saturating_sub(2) {
                let index = random.usize(..key.len());
                key[index] = if random.bool() { b'{' } else { b'}' };
            }
            key
        };
        let keys: Vec<Vec<u8>> = (0..size).map(|_| key()).collect();
        keys.iter().for_each(|key| assert_kernels_agree(key));
        for batch in [of_hash_tags, of_hash_tags_narrow] {
            let mut crcs = std::vec![0; size];
            batch(&keys, &mut crcs);
            assert_eq!(crcs, keys.iter().map(|key| plain::of_hash_tag(key)).collect::<Vec<_>>());
        }
    }
}
