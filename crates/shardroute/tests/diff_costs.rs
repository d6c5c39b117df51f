//! What a change costs besides the share that moves: the least possible, the notes, and the database's load.

mod common;

use common::{addrs, edit, router};
use serde_json::{Value, json};
use shardroute::{
    CountedDiff, DatabaseEffect, Diff, Router, Traffic, diff,
    workload::{Entry, Measure, Measures},
};

fn pool(scheme: &str, count: usize) -> Router {
    router(json!({"scheme": scheme, "nodes": addrs(count)}))
}

fn changed(before: &Router, change: Value) -> Diff {
    diff(before, &edit(before, change).unwrap())
}

/// Each master has this many slots, and the last has the rest.
fn cluster(count: usize) -> Router {
    let size = 16384 / count;
    let slots = |at: usize| [at * size, if at + 1 == count { 16383 } else { (at + 1) * size - 1 }];
    let nodes: Vec<_> = (0..count).map(|at| json!({"addr": format!("n{at}:1"), "slots": [slots(at)]})).collect();
    router(json!({"scheme": "redis-cluster", "nodes": nodes}))
}

fn says(diff: &Diff, words: &str) -> bool {
    diff.notes.iter().any(|note| note.contains(words))
}

fn database(mut diff: Diff, hit_rate: f64, capacity: f64) -> DatabaseEffect {
    diff.estimate_database(Traffic { qps: 10_000.0, reads_per_request: 10.0, hit_rate, db_capacity: Some(capacity) })
        .unwrap();
    diff.database.unwrap()
}

#[test]
fn a_fifth_modulo_node_wastes_three_fifths_and_doubling_none() {
    let fifth = diff(&pool("modulo", 4), &pool("modulo", 5));
    assert!((fifth.least - 0.2).abs() < 1e-9 && (fifth.between_unchanged - 0.6).abs() < 1e-9);
    assert_eq!(fifth.ideal, Some(0.2));
    assert!(says(&fifth, "60.00% of keys move between nodes") && says(&fifth, "from 4 to 8 nodes"));
    assert_eq!(diff(&pool("modulo", 4), &pool("modulo", 8)).notes, [""; 0]);
    assert!(!says(&diff(&pool("modulo", 5), &pool("modulo", 4)), "Doubling"));
}

#[test]
fn a_ring_moves_the_least_that_reaches_its_shares() {
    let grown = diff(&pool("twemproxy", 4), &pool("twemproxy", 5));
    assert_eq!((grown.least, grown.between_unchanged, grown.notes.len()), (grown.moved, 0.0, 0));
    assert!(says(&changed(&pool("jedis", 4), json!({"remove": ["n0:1"]})), "nodes that did not change"));
}

#[test]
fn a_slot_table_lists_the_slots_that_move() {
    let change = diff(&cluster(2), &cluster(4));
    let listed: Vec<_> = change.slots.iter().map(|slots| (slots.first, slots.last, slots.to.as_deref())).collect();
    assert_eq!(listed, [(4096, 8191, Some("n1:1")), (8192, 12287, Some("n2:1")), (12288, 16383, Some("n3:1"))]);
    assert_eq!((change.moved, change.least), (0.75, 0.5));
}

#[test]
fn a_long_list_of_arcs_is_cut_and_says_by_how_much() {
    let others: Vec<_> = (0..100).map(|at| format!("other{at}:1")).collect();
    let change = diff(&pool("libketama", 100), &router(json!({"scheme": "libketama", "nodes": others})));
    assert!(change.arcs.len() == 10_000 && change.arcs_left_out > 20_000);
}

#[test]
fn moving_to_a_cluster_names_what_else_breaks() {
    let before = router(json!({"scheme": "twemproxy", "hash_tag": "[]", "redis_db": 3, "nodes": addrs(2)}));
    let after = cluster(2);
    let mut change = diff(&before, &after);
    assert!(["\"[]\" stop keeping", "database 3", "CROSSSLOT"].iter().all(|words| says(&change, words)));
    assert_eq!(change.cold, 1.0);
    assert!(change.check_limit(1.0).is_err());

    let mut counted = CountedDiff::new(&before, &after);
    counted.add(&["a[1]", "b[1]", "{a}[1]", "{1}[1]", "{[1]}", "plain", "{a}", "[]"]);
    let mut counted = counted.finish().unwrap();
    assert!(counted.untagged_keys == Some(3) && says(&counted, "3 of your keys"));
    assert!(counted.check_limit(1.0).is_ok());
}

#[test]
fn a_limit_needs_keys_only_where_their_look_matters() {
    let (tenants, pinned) = (router(common::tenants()), router(common::pinned_tenant()));
    assert!(diff(&tenants, &pinned).needs_keys && !diff(&pinned, &pinned).needs_keys);
    assert!(diff(&pool("twemproxy", 3), &cluster(3)).needs_keys);
    assert!(!changed(&pool("twemproxy", 3), json!({"options": {"hash": "md5"}})).needs_keys);
}

#[test]
fn one_point_of_hit_rate_is_a_thousand_reads_a_second() {
    let hundred = pool("modulo", 100);
    let effect = database(changed(&hundred, json!({"replace": {"n7:1": "new:1"}})), 1.0, 1000.0);
    assert!((effect.hit_rate_after - 0.99).abs() < 1e-9);
    assert_eq!((effect.extra_reads, effect.fits, effect.steps), (1000.0, Some(true), Some(1)));
}

#[test]
fn steps_share_the_room_that_the_database_has() {
    let doubled = || diff(&pool("modulo", 4), &pool("modulo", 8));
    let steps =
        [55_000.0, 54_999.0, 25_000.0, 24_999.0, 10_000.0].map(|capacity| database(doubled(), 0.9, capacity).steps);
    assert_eq!(steps, [Some(1), Some(2), Some(3), Some(4), None]);
}

#[test]
fn a_new_host_is_cold_and_a_promoted_replica_is_not() {
    let nodes = json!([{"addr": "a:1", "name": "a"}, {"addr": "b:1", "name": "b"}]);
    let named = router(json!({"scheme": "twemproxy", "distribution": "modula", "nodes": nodes}));
    let replaced = changed(&named, json!({"replace": {"a": "c:1"}}));
    assert_eq!((replaced.moved, replaced.least, replaced.ideal), (0.0, 0.0, Some(0.0)));
    assert_eq!(database(replaced, 0.9, 0.0).extra_reads, 45_000.0);

    let mut topology = cluster(4).topology().clone();
    topology.nodes[0].replicas.push("spare:1".into());
    let before = Router::new(topology).unwrap();
    let promoted = diff(&before, &before.without(&["n0:1"]).unwrap());
    assert_eq!((promoted.failed_over, promoted.cold, promoted.least), (0.25, 0.0, 0.0));
}

#[test]
fn keys_with_no_owner_miss_for_as_long_as_the_outage_lasts() {
    let (before, after) = (cluster(4), cluster(4).without(&["n0:1"]).unwrap());
    let outage = diff(&before, &after);
    assert!(says(&outage, "cluster-require-full-coverage"));
    let effect = database(outage, 0.9, 20_000.0);
    assert_eq!((effect.extra_reads, effect.lasting_reads, effect.steps), (22_500.0, 22_500.0, None));
    assert_eq!(diff(&after, &before).cold, 0.0);
}

#[test]
fn requests_decide_what_goes_cold_where_they_are_known() {
    let (before, after) = (cluster(1), cluster(2));
    // `foo` is in slot 12182, and `bar` in 5061.
    let rows =
        [(b"foo", 100, 9), (b"bar", 300, 1)].map(|(key, bytes, requests)| Entry { bytes, requests, ..Entry::key(key) });
    let (mut counted, mut listed) = (CountedDiff::new(&before, &after), Vec::new());
    counted.add_load(&rows, |key, [_, to]| listed.push((key, to.unwrap().index)));
    assert_eq!(listed, [(&b"foo"[..], 1)]);

    let change = counted.clone().finish_load(Measures { keys: true, bytes: true, requests: true }).unwrap();
    assert_eq!((change.moved, change.cold, change.moved_bytes, change.bytes), (0.5, 0.9, Some(100), Some(400)));
    assert_eq!((change.flows[0].requests, change.nodes[0].load_after.unwrap().bytes), (Some(9), Some(300)));
    assert_eq!(change.slots.len(), 1);
    let log = counted.finish_load(Measures { keys: false, bytes: false, requests: true }).unwrap();
    assert_eq!((log.measure, log.moved, log.keys), (Measure::Requests, 0.9, None));
}
