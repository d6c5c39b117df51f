//! Edits, failures and the diffs that they give.

mod common;

use common::{addrs, edit, router};
use serde_json::{Value, json};
use shardroute::{CountedDiff, Diff, ErrorKind, Method, Router, State, diff};

fn modulo(count: usize) -> Router {
    router(json!({"scheme": "modulo", "nodes": addrs(count)}))
}

fn named_pool(options: Value) -> Router {
    let nodes: Vec<_> = (0..4).map(|i| json!({"addr": format!("n{i}:1"), "name": format!("s{i}")})).collect();
    edit(&router(json!({"scheme": "twemproxy", "hash": "md5", "nodes": nodes})), json!({"options": options})).unwrap()
}

fn cluster() -> Router {
    let master = |name: &str, slots| json!({"addr": name, "name": name.repeat(40), "replicas": [format!("{name}2")], "slots": [slots]});
    router(
        json!({"scheme": "redis-cluster", "nodes": [master("a", [0, 4095]), master("b", [4096, 8191]), master("c", [8192, 16383])]}),
    )
}

fn counted(before: &Router, after: &Router, keys: usize) -> Diff {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut diff = CountedDiff::new(before, after);
    diff.add(&(0..keys).map(|_| rng.u128(..).to_string()).collect::<Vec<_>>());
    diff.finish().unwrap()
}

#[test]
fn modulo_keeps_a_fifth_from_four_to_five_and_half_when_doubled() {
    let fifth = diff(&modulo(4), &modulo(5));
    assert_eq!((fifth.method, fifth.flows.len()), (Method::Exact, 16));
    assert!((fifth.moved - 0.8).abs() < 1e-9);
    assert!(fifth.flows.iter().all(|flow| (flow.share - 0.05).abs() < 1e-9));
    assert_eq!(diff(&modulo(4), &modulo(8)).moved, 0.5);
}

#[test]
fn huge_coprime_modulo_pools_are_sampled() {
    let diff = diff(&modulo(30_000), &modulo(30_001));
    assert_eq!(diff.method, Method::Sampled);
    assert!(diff.moved > 0.999);
}

#[test]
fn a_new_address_for_a_named_server_is_readdressed_not_moved() {
    let before = named_pool(json!({}));
    let diff = diff(&before, &edit(&before, json!({"replace": {"s1": "new:1"}})).unwrap());
    assert_eq!((diff.moved, diff.flows.len(), diff.readdressed), (0.0, 0, before.shares()[1]));
    assert_eq!((diff.readdresses[0].from.as_deref(), diff.readdresses[0].to.as_deref()), (Some("n1:1"), Some("new:1")));
}

#[test]
fn two_servers_that_swap_addresses_move_their_keys() {
    let before = named_pool(json!({}));
    let diff = diff(&before, &edit(&before, json!({"replace": {"s0": "n1:1", "s1": "n0:1"}})).unwrap());
    assert_eq!((diff.moved, diff.readdressed), (before.shares()[0] + before.shares()[1], 0.0));
}

#[test]
fn exact_figures_agree_with_counting_keys() {
    let jedis = router(json!({"scheme": "jedis", "nodes": addrs(5)}));
    let changes = [
        (named_pool(json!({})), json!({"add": [{"addr": "x:1", "name": "x", "weight": 2}], "remove": ["s0"]})),
        (named_pool(json!({})), json!({"options": {"distribution": "modula"}})),
        (
            named_pool(json!({"hash": "crc32", "distribution": "modula"})),
            json!({"weights": {"s1": 20_000, "s2": 9_000}}),
        ),
        (named_pool(json!({"hash": "crc32"})), json!({"options": {"distribution": "modula"}})),
        (named_pool(json!({"hash": "crc16"})), json!({"weights": {"s3": 3}})),
        (jedis, json!({"remove": ["n1:1"]})),
    ];
    for (before, change) in changes {
        let after = edit(&before, change.clone()).unwrap();
        let (exact, counted) = (diff(&before, &after), counted(&before, &after, 100_000));
        assert_eq!((exact.method, counted.method), (Method::Exact, Method::Counted));
        assert!(exact.moved > 0.1 && (exact.moved - counted.moved).abs() < 0.006, "{change}");
        for flow in &counted.flows {
            let twin = exact.flows.iter().find(|twin| (&twin.from, &twin.to) == (&flow.from, &flow.to)).unwrap();
            assert!((twin.share - flow.share).abs() < 0.006, "{change}");
        }
    }
}

#[test]
fn a_new_hash_is_sampled_with_its_margin() {
    let (before, after) = (named_pool(json!({})), named_pool(json!({"hash": "murmur"})));
    let sampled = diff(&before, &after);
    let independent = 1.0 - before.shares().iter().map(|share| share * share).sum::<f64>();
    assert_eq!(sampled.method, Method::Sampled);
    assert!((sampled.moved - independent).abs() < 2.0 * sampled.margin.unwrap());
    assert!(sampled.classes.is_empty());
}

#[test]
fn a_new_tag_rule_gives_a_figure_for_each_class_of_key() {
    for tag in ["{}", "::", "a1"] {
        let diff = diff(&named_pool(json!({})), &named_pool(json!({"hash_tag": tag})));
        assert_eq!((diff.method, diff.moved, diff.classes[0].moved), (Method::Sampled, 0.0, 0.0));
        assert!(diff.classes[1].moved > 0.7 && diff.notes[0].contains("tag rule changes"));
    }
}

#[test]
fn counting_no_keys_is_an_error() {
    assert_eq!(CountedDiff::new(&modulo(1), &modulo(2)).finish().unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_dead_twemproxy_server_keeps_its_keys_unless_it_is_ejected() {
    let keys = common::keys("text");
    let fixed = named_pool(json!({}));
    let expected: Vec<_> =
        fixed.route_indexes(&keys).into_iter().map(|index| if index == 1 { -1 } else { index }).collect();
    assert_eq!(fixed.without(&["s1"]).unwrap().route_indexes(&keys), expected);

    let ejecting = named_pool(json!({"auto_eject_hosts": true, "distribution": "modula"}));
    let (ejected, deleted) =
        (ejecting.without(&["n1:1"]).unwrap(), edit(&ejecting, json!({"remove": ["s1"]})).unwrap());
    assert_eq!(ejected.route_indexes(&keys), deleted.route_indexes(&keys));
    assert_eq!((ejected.nodes()[1].state, deleted.nodes()[1].state), (State::Down, State::Removed));
    assert_eq!(ejecting.without(&["s0", "s1", "s2", "s3"]).unwrap().route("key"), None);
}

#[test]
fn removing_an_unnamed_jedis_shard_renames_the_rest_and_keeps_every_index() {
    let keys = common::keys("text");
    let removed =
        edit(&router(json!({"scheme": "jedis", "nodes": ["a", "b", "c"]})), json!({"remove": ["a"]})).unwrap();
    let rewritten = router(json!({"scheme": "jedis", "nodes": ["b", "c"]}));
    let shifted: Vec<_> = rewritten.route_indexes(&keys).into_iter().map(|index| index + 1).collect();
    assert_eq!(removed.route_indexes(&keys), shifted);
    assert_eq!(removed.fingerprint(), rewritten.fingerprint());
    assert_eq!(Router::from_json(&removed.to_json()).unwrap().route_indexes(&keys), shifted);
}

#[test]
fn a_replica_takes_over_while_a_majority_of_masters_is_left() {
    let before = cluster();
    let failed_over = before.without(&["c"]).unwrap();
    assert_eq!(failed_over.route("foo").map(|node| (node.index, node.addr.as_str())), Some((3, "c2")));
    let change = diff(&before, &failed_over);
    assert_eq!((change.moved, change.readdressed, change.failed_over), (0.0, 0.0, 0.5));
    assert_eq!(before.without(&["c", "c2"]).unwrap().route("foo"), None);
    let minority = before.without(&["b", "c"]).unwrap();
    assert_eq!(minority.route("foo"), None);
    assert!(minority.warnings().iter().any(|warning| warning.contains("no majority")));
}

#[test]
fn a_replaced_master_is_readdressed_although_it_keeps_its_replica() {
    let change = diff(&cluster(), &edit(&cluster(), json!({"replace": {"a": "z"}})).unwrap());
    assert_eq!((change.moved, change.readdressed, change.failed_over), (0.0, 0.25, 0.0));
}

#[test]
fn an_edit_that_would_preview_something_else_is_refused() {
    let memcached = |ketama| router(json!({"scheme": "libmemcached", "ketama": ketama, "nodes": addrs(3)}));
    let refusals = [
        (named_pool(json!({})), json!({"add": ["x:1"]}), ErrorKind::InvalidEdit, "has no name"),
        (modulo(2), json!({"add": ["n1:1"]}), ErrorKind::InvalidEdit, "already a node"),
        (memcached(false), json!({"weights": {"n0:1": 2}}), ErrorKind::InvalidEdit, "would read as 1"),
        (memcached(true), json!({"weights": {"n0:1": 0}}), ErrorKind::InvalidEdit, "to empty a node, remove it"),
        (modulo(2), json!({"remove": ["n2:1"]}), ErrorKind::UnknownNode, "expected \"n0:1\" or \"n1:1\""),
        (modulo(1), json!({"remove": ["n0:1"]}), ErrorKind::InvalidTopology, "no nodes"),
    ];
    for (router, change, kind, words) in refusals {
        let error = edit(&router, change).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(words), "{error}");
    }
}

#[test]
fn setting_an_option_changes_the_defaults_that_follow_from_it() {
    let written = Router::from_json(&router(json!({"scheme": "libmemcached", "nodes": addrs(3)})).to_json()).unwrap();
    let direct = router(json!({"scheme": "libmemcached", "ketama_weighted": true, "nodes": addrs(3)}));
    assert_eq!(edit(&written, json!({"options": {"ketama_weighted": true}})).unwrap().to_json(), direct.to_json());
}
