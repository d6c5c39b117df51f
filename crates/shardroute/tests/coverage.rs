//! Workloads that cover only some nodes.

mod common;

use common::{addrs, router};
use fastrand::Rng;
use serde_json::json;
use shardroute::{
    CountedDiff, Edit, ErrorKind, Node, Router, Topology,
    analyze::{Analysis, Analyzer},
    plan::{Options, Planner},
    workload::{Covers, Entry, Measures},
};

const LOG: Measures = Measures { keys: false, bytes: false, requests: true };

fn cluster(masters: usize) -> Router {
    Router::create(Topology::new("redis-cluster", addrs(masters).into_iter().map(Node::new)), 0).unwrap()
}

fn pool(scheme: &str, nodes: usize) -> Router {
    router(json!({"scheme": scheme, "nodes": addrs(nodes)}))
}

fn random_keys(seed: u64, count: usize) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| format!("user:{}", rng.u32(..))).collect()
}

/// Those of the keys that the first `nodes` nodes own.
fn on_first(nodes: usize, router: &Router, mut keys: Vec<String>) -> Vec<String> {
    keys.retain(|key| router.route_index(key).is_some_and(|owner| owner < nodes));
    keys
}

fn logged(keys: &[String]) -> Vec<Entry<'_>> {
    keys.iter().map(|key| Entry { key: key.as_bytes(), requests: 1, ..Entry::default() }).collect()
}

fn listed(keys: &[String]) -> Vec<Entry<'_>> {
    keys.iter().map(|key| Entry::key(key.as_bytes())).collect()
}

fn analyze(router: &Router, rows: &[Entry<'_>], measures: Measures) -> Analysis {
    let mut analyzer = Analyzer::new(router);
    analyzer.add(rows, measures).unwrap();
    analyzer.finish(10).unwrap()
}

#[test]
fn the_nodes_that_are_left_out_are_named_and_none_is_ranked() {
    for router in [cluster(3), cluster(40), pool("twemproxy", 4), pool("modulo", 5), pool("rendezvous", 8)] {
        let all = addrs(router.nodes().len());
        for covered in [1, 2, all.len() - 1] {
            let keys = on_first(covered, &router, random_keys(1, 3000));
            for found in [analyze(&router, &logged(&keys), LOG), analyze(&router, &listed(&keys), Measures::KEYS)] {
                assert_eq!(found.uncovered, all[covered..]);
                assert!(found.skew.is_empty() && found.local_cache.is_empty());
                assert!(found.advice.len() == 1 && found.advice[0].contains("not ranked"), "{:?}", found.advice);
            }
        }
    }
}

#[test]
fn stray_keys_do_not_hide_a_gap() {
    let router = cluster(3);
    let keys = [on_first(1, &router, random_keys(1, 6000)), random_keys(2, 40)].concat();
    assert_eq!(analyze(&router, &listed(&keys), Measures::KEYS).uncovered, ["n1:1", "n2:1"]);
}

#[test]
fn one_figure_may_cover_fewer_nodes_than_the_others() {
    let router = cluster(3);
    let keys = random_keys(1, 900);
    let mut rows = listed(&keys);
    rows.iter_mut().for_each(|row| row.requests = u64::from(router.route_index(row.key) == Some(2)));
    assert_eq!(analyze(&router, &rows, Measures { requests: true, ..Measures::KEYS }).uncovered, ["n0:1", "n1:1"]);
}

#[test]
fn a_long_log_of_one_node_is_a_part_in_any_scheme() {
    let ranges = router(common::ranges());
    let keys: Vec<_> = (0..300).map(|n| format!("user:{}", 1 + n % 3)).collect();
    assert_eq!(analyze(&ranges, &logged(&keys), LOG).uncovered, ["R1", "R2"]);
    let ids: Vec<_> = (1..=33).map(|id| format!("user:{id}")).collect();
    assert!(analyze(&ranges, &listed(&ids), Measures::KEYS).uncovered.is_empty(), "the later ids may be unused");
}

#[test]
fn whole_workloads_are_seldom_taken_for_parts() {
    let mut mistaken = 0;
    for router in [cluster(3), cluster(50), pool("twemproxy", 6)] {
        for seed in 0..200 {
            let keys = random_keys(seed, [2, 5, 12, 40, 300][seed as usize % 5]);
            mistaken += usize::from(!analyze(&router, &listed(&keys), Measures::KEYS).uncovered.is_empty());
        }
    }
    assert!(mistaken <= 1, "{mistaken} of 600");
}

#[test]
fn a_hash_that_clumps_keys_is_skew_and_no_gap() {
    let router = pool("twemproxy", 4);
    let keys: Vec<_> = (100..200).map(|id| format!("user:{id}")).collect();
    let found = analyze(&router, &listed(&keys), Measures::KEYS);
    assert!(found.nodes.iter().any(|node| node.keys == 0));
    assert!(found.uncovered.is_empty() && found.skew[0].beyond_chance);
}

#[test]
fn parts_that_cover_a_node_each_merge_into_a_whole() {
    let router = cluster(3);
    let keys = random_keys(1, 900);
    let mut whole = Analyzer::new(&router);
    for node in 0..3 {
        let mut part = Analyzer::new(&router);
        let mut rows = logged(&keys);
        rows.retain(|row| router.route_index(row.key) == Some(node));
        part.add(&rows, LOG).unwrap();
        whole.merge(&part.partial()).unwrap();
        assert_eq!(whole.finish(1).unwrap().uncovered.len(), 2 - node);
    }
}

#[test]
fn a_part_is_not_planned_from_unless_it_is_said_to_be_whole() {
    let router = cluster(3);
    let keys = on_first(1, &router, random_keys(1, 9000));
    let plan = |covers| {
        let mut planner = Planner::new(&router, None, &Edit::default(), Options::default()).unwrap();
        planner.add(&logged(&keys));
        planner.covers(covers);
        planner.finish()
    };
    let refusal = plan(Covers::Unknown).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::InvalidWorkload);
    assert!(refusal.message().contains(r#"leaves out "n1:1" and "n2:1""#));
    assert!(plan(Covers::EveryNode).unwrap().moves().all(|step| step.from == "n0:1"));
}

#[test]
fn a_part_cannot_vouch_for_a_limit() {
    let before = pool("libketama", 3);
    let after = before.edit(&Edit { remove: vec!["n2:1".into()], ..Edit::default() }).unwrap();
    let mut counted = CountedDiff::new(&before, &after);
    counted.add(&on_first(1, &before, random_keys(1, 900)));
    let mut change = counted.finish().unwrap();
    assert_eq!((change.moved, change.uncovered.len()), (0.0, 2));
    assert_eq!(change.check_limit(0.01).unwrap_err().kind(), ErrorKind::InvalidWorkload);
}

#[test]
fn a_long_log_of_a_few_keys_has_to_reach_every_node() {
    let router = cluster(3);
    let log = |nodes| {
        let hot = &on_first(nodes, &router, random_keys(1, 100))[..8];
        hot.iter().cycle().take(2000).cloned().collect::<Vec<_>>()
    };
    assert_eq!(analyze(&router, &logged(&log(2)), LOG).uncovered, ["n2:1"]);
    assert!(analyze(&router, &logged(&log(3)), LOG).uncovered.is_empty());
}
