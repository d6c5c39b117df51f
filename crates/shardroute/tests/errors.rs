//! Bad topologies get one error that says where, what was found and what would work.

mod common;

use serde_json::{Value, json};
use shardroute::{ErrorKind, ErrorKind::*, Router};

#[track_caller]
fn refused(document: Value, kind: ErrorKind, start: &str) {
    let error = common::build(&document).unwrap_err();
    assert!(error.to_string().starts_with(start), "{error}");
    assert_eq!(error.kind(), kind, "{error}");
}

fn nodes(scheme: &str, nodes: Value) -> Value {
    json!({"scheme": scheme, "nodes": nodes})
}

#[test]
fn a_misspelling_suggests_the_nearest_right_word() {
    let pool = |name: &str, value: &str| json!({"scheme": "twemproxy", name: value, "nodes": ["a:1"]});
    let field = "not a field of a twemproxy topology; did you mean";
    refused(pool("hashtag", "{}"), InvalidTopology, &format!("hashtag: {field} \"hash_tag\"?"));
    refused(pool("hsah", "md5"), InvalidTopology, &format!("hsah: {field} \"hash\"?"));
    refused(pool("hash", "MD5"), InvalidTopology, "hash: got \"MD5\"; did you mean \"md5\"?");
    refused(
        json!({"scheme": "modulo", "node": ["a"]}),
        InvalidTopology,
        "node: not a field of a modulo topology; did you mean \"nodes\"?",
    );
    refused(
        nodes("twemproxi", json!(["a:1"])),
        InvalidTopology,
        "scheme: got \"twemproxi\"; did you mean \"twemproxy\"?",
    );
    refused(json!({"schema": "modulo"}), InvalidTopology, "scheme: missing (is \"schema\" meant for it?)");
    let weighty = nodes("jedis", json!([{"addr": "a", "wieght": 2}]));
    refused(weighty, InvalidTopology, "nodes[0].wieght: not a field of a node; did you mean \"weight\"?");
}

#[test]
fn a_weight_that_needs_another_option_names_it() {
    let weighted = json!([{"addr": "a:1", "weight": 2}]);
    let start = "nodes[0].weight: got 2, expected none, since";
    refused(
        nodes("mcrouter", weighted.clone()),
        InvalidTopology,
        &format!("{start} weights need hash_func WeightedCh3"),
    );
    refused(nodes("jump", weighted), InvalidTopology, &format!("{start} jump has no weights"));
}

#[test]
fn another_schemes_option_is_refused() {
    refused(
        json!({"scheme": "libketama", "hash": "md5", "nodes": ["a"]}),
        InvalidTopology,
        "hash: not a field of a libketama",
    );
    refused(
        nodes("modulo", json!([{"addr": "a", "slots": [[0, 1]]}])),
        InvalidTopology,
        "nodes[0].slots: modulo has no slots",
    );
}

#[test]
fn every_scheme_refuses_no_nodes() {
    for scheme in shardroute::schemes() {
        assert_eq!(common::build(&nodes(scheme, json!([]))).unwrap_err().kind(), InvalidTopology, "{scheme}");
    }
    refused(json!({"scheme": "modulo"}), InvalidTopology, "nodes: got no nodes, expected at least one");
}

#[test]
fn duplicates_are_what_the_scheme_cannot_tell_apart() {
    let named = |a: &str, b: &str| json!([{"addr": "x:1", "name": a}, {"addr": "x:1", "name": b}]);
    refused(nodes("twemproxy", named("s", "s")), InvalidTopology, "nodes[1].name: a duplicate of nodes[0]");
    let alias = json!([{"addr": "x:1", "name": "cache"}, "cache:11211"]);
    refused(nodes("twemproxy", alias), InvalidTopology, "nodes[1].addr: a duplicate of nodes[0]");
    refused(nodes("libketama", named("s", "t")), InvalidTopology, "nodes[1].addr: a duplicate of nodes[0]");
    let ring = json!({"scheme": "libmemcached", "ketama": true, "nodes": ["a", "a:11211"]});
    refused(ring, InvalidTopology, "nodes[1].addr: a duplicate of nodes[0]");
    assert!(common::router(nodes("twemproxy", named("s", "t"))).warnings().is_empty());
}

#[test]
fn a_weight_must_be_one_that_the_scheme_takes() {
    let weighing = |scheme, weight: Value| nodes(scheme, json!(["a:1", {"addr": "b:1", "weight": weight}]));
    for weight in [json!(0), json!(-1), json!(1.5), json!(2_147_483_648u64)] {
        let start = format!("nodes[1].weight: got {weight}, expected a whole number from 1 to 2147483647");
        refused(weighing("twemproxy", weight), InvalidTopology, &start);
    }
    refused(weighing("twemproxy", json!("2")), InvalidTopology, "nodes[1].weight: got \"2\", expected a number");
    refused(weighing("modulo", json!(2)), InvalidTopology, "nodes[1].weight: got 2, expected none");
    refused(weighing("jedis", json!(2_000_000)), Limit, "nodes: more than the limit of 16777216 ring points");
    let heavy = ["a:1", "b:1", "c:1"].map(|addr| json!({"addr": addr, "weight": i32::MAX}));
    refused(nodes("twemproxy", json!(heavy)), InvalidTopology, "nodes: the weights add up to 6442450941");
    let named = json!({"scheme": "jedis", "version": 4, "nodes": [{"addr": "a", "name": "s"}]});
    refused(named, InvalidTopology, "nodes[0].name: got \"s\", expected none");
}

#[test]
fn a_twemproxy_address_is_a_host_and_port_or_a_path() {
    for addr in ["host", "host:0", "host:6379:1", "host:6379:1 name"] {
        refused(nodes("twemproxy", json!([addr])), InvalidTopology, &format!("nodes[0].addr: got {addr:?}, expected"));
    }
}

#[test]
fn slots_must_be_listed_in_range_and_owned_once() {
    let cluster =
        |slots: Value| nodes("redis-cluster", json!([{"addr": "a", "slots": [[0, 9]]}, {"addr": "b", "slots": slots}]));
    let overlap = "nodes[1].slots[1]: got [9, 12], which overlaps nodes[0] (\"a\") at slot 9";
    refused(cluster(json!([[20, 30], [9, 12]])), InvalidTopology, overlap);
    refused(cluster(json!([[12, 10]])), InvalidTopology, "nodes[1].slots[0]: got [12, 10], expected [first, last]");
    refused(cluster(json!([[10, 16384]])), InvalidTopology, "nodes[1].slots[0][1]: got 16384, expected a whole number");
    refused(cluster(json!([10, 20])), InvalidTopology, "nodes[1].slots[0]: got 10, expected a range");
    let error = common::build(&nodes("redis-cluster", json!(["a", "b"]))).unwrap_err();
    assert!(error.message().contains("shardroute new redis-cluster"), "{error}");
}

#[test]
fn what_cannot_be_reproduced_is_declined_with_its_reason() {
    let random = json!({"scheme": "twemproxy", "distribution": "random", "nodes": ["a:1"]});
    refused(random, Unsupported, "distribution: \"random\" picks a server afresh for each request");
    refused(json!({"format": 2, "scheme": "future"}), Unsupported, "format: got format 2, and this release reads only");
}

#[test]
fn json_text_is_read_strictly_and_within_the_limits() {
    let error =
        |text: &str| Router::from_json(text).map(drop).map_err(|error| (error.kind(), error.to_string())).unwrap_err();
    let twice = error("{\"scheme\": \"modulo\",\n\"scheme\": \"jedis\"}");
    assert_eq!(twice, (Syntax, "line 2, column 8: \"scheme\" appears twice; keep one".into()));
    assert_eq!(error("{\"scheme\": 1,}"), (Syntax, "line 1, column 14: not valid JSON: trailing comma".into()));
    assert_eq!(error(&"[".repeat(100_000)).0, Limit);
    assert_eq!(error(&nodes("modulo", json!(common::addrs(65_537))).to_string()).0, Limit);
    assert_eq!(common::router(nodes("modulo", json!(common::addrs(65_536)))).nodes().len(), 65_536);
}
