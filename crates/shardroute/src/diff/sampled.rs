//! A diff from generated keys, for two sides that find positions in different ways.

use alloc::{format, string::String, vec::Vec};

use super::{Diff, KeyClass, Method, tally::Tally};
use crate::{Router, hash::BATCH, text::quote_bytes};

/// Enough for a margin under 0.2 points.
const SAMPLE: usize = 1 << 18;

pub(super) fn diff(before: &Router, after: &Router) -> Diff {
    let (ours, theirs) = (&before.lookup().locator, &after.lookup().locator);
    let mut pairs: Vec<_> = [ours, theirs].iter().filter_map(|locator| locator.tag.delimiters()).collect();
    pairs.dedup();
    let alphabet: Vec<u8> =
        (b'0'..=b'9').chain(b'a'..=b'z').filter(|byte| !pairs.as_flattened().contains(byte)).collect();

    let mut diff = sample(before, after, &alphabet, None);
    if pairs.len() == 2 || ours.tag.delimiters() != theirs.tag.delimiters() {
        let class = |name: String, diff: &Diff| KeyClass { name, moved: diff.moved, margin: margin(diff.moved) };
        diff.classes.push(class("keys with no tag".into(), &diff));
        for pair in pairs {
            let name = format!("keys with a tag in {}", quote_bytes(&pair));
            diff.classes.push(class(name, &sample(before, after, &alphabet, Some(pair))));
        }
    }
    if !ours.same_tags(theirs) {
        let note = "The tag rule changes, so what moves depends on what your keys look like. The main figure is for \
                    keys with no tag; count your own keys for the real one.";
        diff.notes.push(note.into());
    }
    diff
}

/// The same keys every time, so that a diff can be repeated.
fn sample(before: &Router, after: &Router, alphabet: &[u8], tag: Option<[u8; 2]>) -> Diff {
    let mut tally = Tally::new(before, after);
    let mut keys = [[0; 24]; BATCH];
    for first in (0..SAMPLE as u64).step_by(BATCH) {
        for (number, key) in (first..).zip(&mut keys) {
            for (seed, part) in (0..).zip(key.as_chunks_mut::<8>().0) {
                let random = twox_hash::XxHash64::oneshot(seed, &number.to_le_bytes());
                *part = random.to_le_bytes().map(|byte| alphabet[(usize::from(byte) * alphabet.len()) >> 8]);
            }
            if let Some([open, close]) = tag {
                (key[4], key[17]) = (open, close);
            }
        }
        tally.add_keys(&keys);
    }
    let diff = tally.finish(Method::Sampled);
    Diff { margin: Some(margin(diff.moved)), ..diff }
}

/// The normal approximation, and at the extremes, where that gives nothing, the rule of three.
fn margin(share: f64) -> f64 {
    (1.96 * libm::sqrt(share * (1.0 - share) / SAMPLE as f64)).max(3.0 / SAMPLE as f64)
}
