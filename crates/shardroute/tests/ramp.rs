//! The `ramp` topology.

mod common;

use common::{addrs, build, router};
use serde_json::{Value, json};
use shardroute::{CountedDiff, Method, Router, diff};

fn ramp(before: &Value, after: &Value, step: u64, steps: u64) -> Router {
    router(json!({"scheme": "ramp", "before": before, "after": after, "step": step, "steps": steps}))
}

fn owners(router: &Router, keys: &[String]) -> Vec<Option<String>> {
    router.route_many(keys).into_iter().map(|node| node.map(|node| node.addr.clone())).collect()
}

fn keys() -> Vec<String> {
    (0..30_000).map(|n| format!("user:{n}")).collect()
}

fn pool(scheme: &str, nodes: usize) -> Value {
    json!({"scheme": scheme, "nodes": addrs(nodes)})
}

#[test]
fn each_step_moves_an_equal_part_and_no_key_moves_twice() {
    let keys = keys();
    let cluster = json!({"scheme": "redis-cluster", "nodes": [{"addr": "n0:1", "slots": [[0, 99]]}, {"addr": "x:1", "slots": [[100, 16383]]}]});
    let halfway =
        json!({"scheme": "ramp", "before": pool("jump", 2), "after": pool("modulo", 5), "step": 1, "steps": 2});
    for (before, after) in [
        (pool("libketama", 4), pool("libketama", 5)),
        (pool("jump", 4), pool("go-redis", 3)),
        (pool("twemproxy", 3), cluster),
        (halfway, pool("jump", 2)),
    ] {
        let placements: Vec<_> = (0..=6).map(|step| owners(&ramp(&before, &after, step, 6), &keys)).collect();
        assert_eq!(placements[0], owners(&router(before.clone()), &keys));
        assert_eq!(placements[6], owners(&router(after.clone()), &keys));
        let moved =
            |from: usize, to: usize| placements[from].iter().zip(&placements[to]).filter(|(a, b)| a != b).count();
        let each: Vec<_> = (0..6).map(|step| moved(step, step + 1)).collect();
        assert_eq!(each.iter().sum::<usize>(), moved(0, 6));
        let equal = moved(0, 6) as f64 / 6.0;
        assert!(each.iter().all(|&count| (count as f64 - equal).abs() < 4.0 * equal.sqrt()), "{each:?}");
    }
}

#[test]
fn keys_that_share_a_tag_on_either_side_change_over_together() {
    let tagged = json!({"scheme": "twemproxy", "hash": "md5", "hash_tag": "[]", "nodes": ["a:1"]});
    let plain = json!({"scheme": "modulo", "nodes": ["b:1"]});
    for halfway in [ramp(&tagged, &plain, 1, 2), ramp(&plain, &tagged, 1, 2)] {
        let owner = |key: String| halfway.route_index(key).unwrap();
        let firsts: Vec<_> = (0..200).map(|tag| owner(format!("[{tag}]:a"))).collect();
        assert_eq!(firsts, (0..200).map(|tag| owner(format!("b:[{tag}]"))).collect::<Vec<_>>());
        assert!(firsts.contains(&0) && firsts.contains(&1));
    }
}

#[test]
fn the_ends_have_their_sides_fingerprints_and_only_the_ratio_counts() {
    let [before, after] = [pool("dalli", 3), pool("memjs", 4)];
    let fingerprint = |step, steps| ramp(&before, &after, step, steps).fingerprint();
    assert_eq!(fingerprint(0, 4), router(before.clone()).fingerprint());
    assert_eq!(fingerprint(4, 4), router(after.clone()).fingerprint());
    assert_eq!(fingerprint(1, 3), fingerprint(3, 9));
    assert_ne!(fingerprint(1, 3), fingerprint(2, 3));
    assert_eq!(owners(&ramp(&before, &after, 1, 3), &keys()), owners(&ramp(&before, &after, 3, 9), &keys()));
}

#[test]
fn a_diff_of_two_steps_gives_that_steps_cost() {
    let [before, after] = [pool("libketama", 4), pool("libketama", 5)];
    let [start, end] = [&before, &after].map(|side| router(side.clone()));
    let whole = diff(&start, &end).moved;
    let step = |step| ramp(&before, &after, step, 8);
    for (from, to, steps) in [(start, step(1), 1), (step(2), step(3), 1), (step(7), step(4), 3), (step(6), end, 2)] {
        let cost = diff(&from, &to);
        assert_eq!(cost.method, Method::Exact);
        assert!((cost.moved - whole * f64::from(steps) / 8.0).abs() < 1e-12 && !cost.needs_keys);
        assert_eq!(cost.notes.iter().any(|note| note.contains("stale")), steps == 3);
        let mut counted = CountedDiff::new(&from, &to);
        counted.add(&keys());
        let counted = counted.finish().unwrap();
        assert!((counted.moved - cost.moved).abs() < 0.005);
        assert!(counted.nodes.iter().zip(&cost.nodes).all(|(a, b)| (a.after - b.after).abs() < 0.01));
    }
}

#[test]
fn a_step_between_unlike_schemes_is_sampled_and_needs_no_keys() {
    let [before, after] = [pool("jump", 4), pool("modulo", 4)];
    let cost = diff(&ramp(&before, &after, 1, 5), &ramp(&before, &after, 2, 5));
    assert!(cost.method == Method::Sampled && !cost.needs_keys && (cost.moved - 0.15).abs() < 0.005);
}

#[test]
fn a_failure_follows_each_sides_own_scheme() {
    let [before, after] = [pool("go-redis", 3), pool("jump", 4)];
    let keys = keys();
    let halfway = ramp(&before, &after, 1, 2);
    let failed = Router::from_json(&halfway.without(&["n1:1"]).unwrap().to_json()).unwrap();
    let [before, after] =
        [before, after].map(|side| serde_json::to_value(router(side).without(&["n1:1"]).unwrap().topology()).unwrap());
    assert_eq!(owners(&failed, &keys), owners(&ramp(&before, &after, 1, 2), &keys));
    assert!(owners(&failed, &keys).contains(&None));
}

#[test]
fn the_step_can_be_edited_and_the_nodes_cannot() {
    let [before, after] = [pool("modulo", 2), pool("modulo", 3)];
    let first = ramp(&before, &after, 1, 4);
    assert_eq!(first.nodes().iter().map(|node| node.addr.clone()).collect::<Vec<_>>(), addrs(3));
    let next = common::edit(&first, json!({"options": {"step": 2}})).unwrap();
    assert_eq!(next.fingerprint(), ramp(&before, &after, 2, 4).fingerprint());
    assert!(common::edit(&first, json!({"add": ["x:1"]})).unwrap_err().message().contains("`before` and `after`"));

    let mut document = serde_json::to_value(first.topology()).unwrap();
    document["after"] = pool("modulo", 4);
    assert!(build(&document).unwrap_err().message().contains("leave `nodes` out"));
    document["step"] = 5.into();
    assert_eq!(build(&document).unwrap_err().to_string(), "step: got 5, expected a whole number from 0 to 4");
}

#[test]
fn ramps_nest_only_in_a_few_others() {
    let wrap = |inner| json!({"scheme": "ramp", "before": inner, "after": pool("jump", 2), "step": 1, "steps": 2});
    let four = (0..4).fold(pool("modulo", 2), |inner, _| wrap(inner));
    assert_eq!(build(&wrap(four.clone())).unwrap_err().kind(), shardroute::ErrorKind::Limit);
    let layered = json!({"scheme": "layered", "fields": ["key"], "route": {"topology": router(four).topology()}});
    assert!(build(&layered).unwrap_err().message().contains("holds others"));
}
