//! What our rendezvous scheme promises.

mod common;

use common::{edit, router};
use serde_json::{Value, json};
use shardroute::Router;

fn pool(weights: &[f64]) -> Value {
    let nodes = weights.iter().enumerate().map(|(i, weight)| json!({"addr": format!("n{i}:1"), "weight": weight}));
    json!({"scheme": "rendezvous", "nodes": nodes.collect::<Vec<_>>()})
}

fn keys(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("user:{n}")).collect()
}

/// Pearson's statistic, in standard deviations from what chance would give.
fn surprise(counts: &[usize], shares: &[f64]) -> f64 {
    let (total, freedom) = (counts.iter().sum::<usize>() as f64, counts.len() as f64 - 1.0);
    let statistic: f64 =
        counts.iter().zip(shares).map(|(&count, share)| (count as f64 - total * share).powi(2) / (total * share)).sum();
    (statistic - freedom) / (2.0 * freedom).sqrt()
}

#[test]
fn loads_are_within_sampling_noise_of_the_weights() {
    let keys = keys(300_000);
    let many: Vec<_> = (0..40).map(|i| 0.5 + f64::from(i) / 7.0).collect();
    for weights in [&[1.0; 2][..], &[1.0; 300], &[1.0, 2.0, 3.0, 100.0], &[0.001, 1.0], &many] {
        let router = router(pool(weights));
        let counts: Vec<_> = router.group(&keys).iter().map(|group| group.positions.len()).collect();
        let shares: Vec<_> = weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
        assert!(counts.len() == weights.len() && surprise(&counts, &shares) < 4.0, "{weights:?}: {counts:?}");
    }
}

#[test]
fn a_nodes_keys_fall_evenly_on_the_rest() {
    let (router, mut counts) = (router(pool(&[1.0; 12])), [0; 144]);
    for key in keys(100_000) {
        let pair = router.candidates(key, 2);
        counts[pair[0].index * 12 + pair[1].index] += 1;
    }
    let counts: Vec<_> = counts.into_iter().filter(|&count| count > 0).collect();
    assert!(surprise(&counts, &[1.0 / 132.0; 132]) < 4.0);
}

#[test]
fn node_order_does_not_matter() {
    let mut topology = pool(&[1.0, 2.0, 1.0, 3.5, 1.0, 2.0]);
    let addrs =
        |router: &Router| keys(5_000).iter().map(|key| router.route(key).unwrap().addr.clone()).collect::<Vec<_>>();
    let listed = router(topology.clone());
    fastrand::Rng::with_seed(8).shuffle(topology["nodes"].as_array_mut().unwrap());
    let shuffled = router(topology);
    assert_eq!((addrs(&listed), listed.fingerprint()), (addrs(&shuffled), shuffled.fingerprint()));
}

#[test]
fn a_change_to_one_node_moves_no_key_between_others() {
    let (before, keys) = (router(pool(&[&[1.0; 20][..], &[2.0, 0.5, 7.0]].concat())), keys(50_000));
    let changes = [
        (json!({"add": [{"addr": "x:1", "weight": 1.5}]}), 23),
        (json!({"remove": ["n3:1"]}), 3),
        (json!({"weights": {"n4:1": 2}}), 4),
        (json!({"weights": {"n22:1": 1}}), 22),
        (json!({"weights": {"n20:1": 0}}), 20),
    ];
    for (change, node) in changes {
        let after = edit(&before, change).unwrap();
        let pairs = before.route_indexes(&keys).into_iter().zip(after.route_indexes(&keys));
        let moved: Vec<_> = pairs.filter(|(from, to)| from != to).collect();
        assert!(
            !moved.is_empty()
                && (moved.iter().all(|&(from, _)| from == node) || moved.iter().all(|&(_, to)| to == node))
        );
    }
}
