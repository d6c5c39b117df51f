//! A diff from generated keys, for two sides whose positions cannot be laid over each other.

use alloc::{format, vec, vec::Vec};

use super::{
    Diff, KeyClass, Method,
    shapes::{Random, Shape, ends, shapes},
    tally::Tally,
};
use crate::{Router, hash::BATCH, lookup::Lookup, placement::Placement};

/// Enough for a margin under 0.2 points.
const SAMPLE: usize = 1 << 18;

pub(super) fn diff(before: &Router, after: &Router) -> Diff {
    let routers = [before, after];
    let shapes = shapes(routers);
    let size = routers.into_iter().flat_map(ends).map(sample_size).fold(SAMPLE, usize::min);
    let mut diff = sample(routers, &shapes[0], size);
    if shapes.len() > 1 {
        let class = |shape: &Shape<'_>, diff: &Diff| KeyClass {
            name: shape.name.clone(),
            moved: diff.moved,
            margin: margin(diff),
        };
        diff.classes.push(class(&shapes[0], &diff));
        diff.classes.extend(shapes[1..].iter().map(|shape| class(shape, &sample(routers, shape, size / 8))));
    }
    let ends: Vec<_> = routers.into_iter().flat_map(ends).collect();
    let rules: Vec<_> = ends.iter().map(|end| end.lookup().tag_rule()).collect();
    let cause = if ends.iter().any(|end| end.refers_to_nodes()) {
        Some("Keys are placed by what they say")
    } else {
        rules.iter().any(|rule| !rule.agrees_with(rules[0])).then_some("The tag rule changes")
    };
    diff.needs_keys = cause.is_some() && before.fingerprint() != after.fingerprint();
    diff.notes.extend(cause.filter(|_| diff.needs_keys).map(|cause| {
        let main = &shapes[0].name;
        format!(
            "{cause}, so what moves depends on what your keys look like. The main figure is for {main}; \
             count your own keys for the real one."
        )
    }));
    diff
}

/// Fewer keys where every node has to score each one, so that the time stays near a second.
fn sample_size(router: &Router) -> usize {
    let scores = match (router.lookup(), router.lookup().as_hashed().map(|hashed| &hashed.placement)) {
        (Lookup::Rehashed(_), _) => 1 << 25,
        (_, Some(Placement::Rendezvous(_) | Placement::Xorshift(_))) => 1 << 28,
        _ => return SAMPLE,
    };
    (scores / router.nodes().len()).clamp(8 * BATCH, SAMPLE)
}

fn sample(routers @ [before, after]: [&Router; 2], shape: &Shape<'_>, size: usize) -> Diff {
    let mut tally = Tally::new(before, after);
    let mut random = Random::new(routers);
    let mut keys = vec![Vec::new(); BATCH];
    for _ in 0..size / BATCH {
        for key in &mut keys {
            key.clear();
            (shape.write)(&mut random, key);
        }
        tally.add_keys(&keys);
    }
    let diff = tally.finish(Method::Sampled);
    Diff { margin: Some(margin(&diff)), ..diff }
}

/// The normal approximation, and at the extremes, where that gives nothing, the rule of three.
fn margin(diff: &Diff) -> f64 {
    let keys = diff.keys.unwrap_or(1) as f64;
    (1.96 * libm::sqrt(diff.moved * (1.0 - diff.moved) / keys)).max(3.0 / keys)
}
