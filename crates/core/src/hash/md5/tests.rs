use std::vec::Vec;

use super::*;
use crate::cpu::testing::{for_every_length_and_alignment, random_bytes};

fn assert_batches_agree(inputs: &[&[u8]]) {
    let expected: Vec<[u32; 4]> = inputs.iter().map(|bytes| digest_of_pieces([bytes])).collect();
    let expected = (expected.iter().map(|digest| digest[0]).collect::<Vec<_>>(), expected);
    let lengths: Vec<usize> = inputs.iter().map(|bytes| bytes.len()).collect();
    let blank = || (std::vec![0; inputs.len()], std::vec![[0; 4]; inputs.len()]);

    let mut found = blank();
    first_words(inputs, &mut found.0);
    digests(inputs, &mut found.1);
    assert_eq!(found, expected, "lengths {lengths:?}");

    #[cfg(feature = "tuned")]
    for level in crate::cpu::simd::available() {
        let mut found = blank();
        lanes::hash(level, inputs, lanes::Output::FirstWords(&mut found.0));
        lanes::hash(level, inputs, lanes::Output::Digests(&mut found.1));
        assert_eq!(found, expected, "{level:?}, lengths {lengths:?}");
    }
}

#[test]
fn words_are_little_endian() {
    // RFC 1321 gives 900150983cd24fb0d6963f7d28e17f72.
    assert_eq!(digest(b"abc"), [0x9850_0190, 0xb04f_d23c, 0x7d3f_96d6, 0x727f_e128]);
}

#[test]
fn pieces_hash_as_their_whole() {
    let bytes = random_bytes(200, 0);
    for size in 1..=bytes.len() {
        assert_eq!(digest_of_pieces(bytes.chunks(size)), digest(&bytes));
    }
}

#[test]
fn kernels_agree_on_every_length_and_alignment() {
    for_every_length_and_alignment(|bytes| {
        let expected = digest_of_pieces([bytes]);
        assert_eq!((digest(bytes), first_word(bytes)), (expected, expected[0]), "{bytes:?}");
        assert_batches_agree(&[bytes; 5]);
    });
}

#[test]
fn batches_of_every_size_agree_on_mixed_lengths() {
    let mut random = fastrand::Rng::with_seed(1);
    let bytes = random_bytes(2000, 1);
    for size in (0..=70).chain([255, 256, 257]) {
        for longest in [20, 56, 70, 130, 300, 1000] {
            let inputs: Vec<&[u8]> = (0..size).map(|start| &bytes[start..][..random.usize(..=longest)]).collect();
            assert_batches_agree(&inputs);
        }
    }
}
