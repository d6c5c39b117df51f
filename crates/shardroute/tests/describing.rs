//! What a router says about itself: its document, fingerprint, warnings and explanations.

mod common;

use common::{addrs, router};
use serde_json::{Value, json};

#[test]
fn the_document_spells_out_every_option_and_keeps_weights_as_written() {
    let pool = router(json!({"scheme": "twemproxy", "nodes": ["a:1", {"addr": "b:1", "weight": 2.0}]}));
    let expected = concat!(
        r#"{"format":1,"scheme":"twemproxy","hash":"fnv1a_64","distribution":"ketama","hash_tag":null,"#,
        r#""auto_eject_hosts":false,"redis":null,"redis_db":0,"nodes":[{"addr":"a:1"},{"addr":"b:1","weight":2.0}]}"#,
    );
    assert_eq!(pool.to_json(), expected);
}

#[test]
fn the_fingerprint_covers_placement_and_nothing_else() {
    let fingerprint = |mut document: Value, nodes: Value| {
        document["scheme"] = "twemproxy".into();
        document["nodes"] = nodes;
        router(document).fingerprint()
    };
    let plain = fingerprint(json!({}), json!(["a:1", "b:1"]));
    let spelt = json!({"hash": "fnv1a_64", "auto_eject_hosts": true, "redis_db": 3});
    assert_eq!(plain, fingerprint(spelt, json!([{"addr": "b:1", "replicas": ["r:1"], "weight": 1}, "a:1"])));
    for options in [json!({"hash": "md5"}), json!({"hash_tag": "{}"}), json!({"distribution": "modula"})] {
        assert_ne!(plain, fingerprint(options, json!(["a:1", "b:1"])));
    }
    assert_ne!(plain, fingerprint(json!({}), json!(["a:1", {"addr": "c:1", "name": "b:1"}])));
}

/// Snapshots of our own output. Users store fingerprints, so these must never change.
#[test]
fn fingerprints_match_their_snapshots() {
    let snapshots: Value = serde_json::from_str(include_str!("../../../tests/snapshots/fingerprints.json")).unwrap();
    let cases = snapshots["cases"].as_array().unwrap();
    for case in cases {
        assert_eq!(router(case["topology"].clone()).fingerprint(), case["fingerprint"], "{}", case["topology"]);
    }
    for scheme in shardroute::schemes() {
        assert!(cases.iter().any(|case| case["topology"]["scheme"] == scheme), "no snapshot for {scheme}");
    }
}

#[test]
fn traps_get_a_warning() {
    let weighted = json!([{"addr": "a:1", "weight": 1}, {"addr": "b:1", "weight": 1000}]);
    let traps = [
        (json!({"scheme": "twemproxy", "hash": "crc32", "nodes": addrs(3)}), "gets every key"),
        (
            json!({"scheme": "libmemcached", "ketama_weighted": true, "hash": "crc", "nodes": addrs(3)}),
            "gets every key",
        ),
        (json!({"scheme": "twemproxy", "hash": "fnv1_64", "nodes": addrs(3)}), "close together"),
        (json!({"scheme": "libmemcached", "ketama": true, "hash": "fnv1a_64", "nodes": addrs(20)}), "spread unevenly"),
        (json!({"scheme": "twemproxy", "nodes": weighted}), "no key goes to \"a:1\""),
        (json!({"scheme": "libmemcached", "nodes": weighted}), "ignores them"),
        (json!({"scheme": "libmemcached", "ketama_weighted": true, "nodes": addrs(101)}), "aborts"),
        (json!({"scheme": "modulo", "nodes": ["a", "b", "a"]}), "listed more than once"),
        (
            json!({"scheme": "redis-cluster", "nodes": [{"addr": "a", "slots": [[1, 16000]]}]}),
            "384 of 16384 slots have no owner: 0 and 16001-16383",
        ),
    ];
    let colliding = common::cases().into_iter().filter(|case| case.name.contains("colliding points"));
    for (topology, words) in
        traps.into_iter().chain(colliding.map(|case| (case.topology.unwrap(), "depend on the order")))
    {
        let warnings = router(topology).warnings();
        assert!(warnings.iter().any(|warning| warning.contains(words)), "{words}: {warnings:?}");
    }
}

#[test]
fn sound_topologies_get_no_warning() {
    let sound = [
        json!({"scheme": "twemproxy", "hash": "crc16", "nodes": addrs(100)}),
        json!({"scheme": "twemproxy", "hash": "crc32", "distribution": "modula", "nodes": addrs(5)}),
        json!({"scheme": "libmemcached", "hash": "crc", "ketama": true, "nodes": addrs(5)}),
        json!({"scheme": "jedis", "nodes": ["a", {"addr": "b", "weight": 0}]}),
        json!({"scheme": "redis-cluster", "nodes": [{"addr": "a", "slots": [[0, 16383]]}, "empty"]}),
    ];
    for topology in sound {
        assert_eq!(router(topology).warnings(), [""; 0]);
    }
}

#[test]
fn explain_gives_the_tag_hash_and_slot() {
    let cluster =
        router(json!({"scheme": "redis-cluster", "nodes": [{"addr": "a", "replicas": ["r"], "slots": [[0, 16383]]}]}));
    let why = cluster.explain("x{123456789}");
    assert_eq!(
        (why.tag.as_deref(), why.position.as_deref(), why.slot),
        (Some("123456789"), Some("12739"), Some(12739))
    );
    let steps: Vec<_> = why.steps.iter().map(|step| step.name.as_str()).collect();
    assert_eq!(steps, ["key", "tag", "hash", "slot", "node", "replicas"]);
    assert_eq!(cluster.explain(b"\xFF").key_hex.as_deref(), Some("ff"));
}

#[test]
fn a_tag_can_be_found_for_any_slot_or_node() {
    let cluster = router(json!({"scheme": "redis-cluster", "nodes": [{"addr": "a", "slots": [[0, 16383]]}, "empty"]}));
    for slot in (0..16384).step_by(257).chain([16383]) {
        assert_eq!(shardroute::slot(format!("x{}y", cluster.tag_for_slot(slot).unwrap().delimited)).get(), slot);
    }
    let pool = router(json!({"scheme": "twemproxy", "hash_tag": "[]", "nodes": addrs(20)}));
    for node in pool.nodes() {
        assert_eq!(pool.route(format!("x[{}]y", pool.tag_for_node(&node.addr).unwrap().tag)), Some(node));
    }
    assert!(cluster.tag_for_slot(16384).is_err() && cluster.tag_for_node("empty").is_err());
    assert!(router(json!({"scheme": "modulo", "nodes": ["a"]})).tag_for_node("a").is_err());
}
