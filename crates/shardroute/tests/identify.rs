//! Telling a scheme from where its keys were seen.

mod common;

use common::{addrs, router};
use serde_json::json;
use shardroute::{Identification, Identifier, Router, Topology, Verdict};

fn identify(secret: &Router, keys: &[Vec<u8>], hint: Option<&Topology>) -> Identification {
    let mut identifier = Identifier::default();
    keys.iter().for_each(|key| identifier.observe(key, &secret.route(key).unwrap().addr).unwrap());
    identifier.identify(hint).unwrap()
}

#[test]
fn recorded_pools_are_found_from_their_nodes_alone() {
    // These options take free text or numbers, which are not guessed.
    let free = [
        "namespace",
        "seed",
        "vnodes",
        "vnode_count",
        "replicas",
        "hash_with_prefix_key",
        "sort_hosts",
        "key_type",
        "default_port",
        "salt",
        "db",
        "ssl",
        "obuckets",
        "filter",
        "table_size",
        "minimum_ring_size",
    ];
    let keys = &common::keys("text")[..500];
    // Picked by name, so that a new file of vectors leaves the choice among the others as it is.
    let picked = common::cases().into_iter().filter(|case| shardroute::slot(&case.name).get().is_multiple_of(7));
    for topology in picked.filter_map(|case| case.topology) {
        let nodes = topology["nodes"].as_array().unwrap();
        if nodes.len() > 12
            || nodes.iter().any(|node| node["state"] == "down")
            || free.iter().any(|option| topology.get(option).is_some())
            || topology["hash_tag"] == "}{"
        {
            continue;
        }
        let secret = router(topology);
        let found = identify(&secret, keys, Some(&Topology::new("modulo", secret.nodes().to_vec())));
        assert_eq!(found.matches[0].share, 1.0, "{}", secret.to_json());
        assert!(
            found.matches.iter().any(|m| m.share == 1.0 && m.topology.scheme == secret.topology().scheme),
            "{}",
            secret.to_json()
        );
    }
}

#[test]
fn an_order_that_is_not_the_natural_one_is_worked_out() {
    let secret = router(json!({"scheme": "jedis", "nodes": ["c:1", "a:1", "d:1", "b:1"]}));
    let found = identify(&secret, &common::keys("text")[..400], None);
    assert_eq!(found.verdict, Verdict::One);
    assert_eq!(Router::new(found.matches[0].topology.clone()).unwrap().fingerprint(), secret.fingerprint());
}

#[test]
fn a_clusters_slots_are_traced() {
    let secret = router(json!({"scheme": "redis-cluster", "nodes": [
        {"addr": "a:1", "slots": [[0, 999], [9000, 16383]]}, {"addr": "b:1", "slots": [[1000, 8999]]}]}));
    let found = identify(&secret, &common::keys("text")[..1000], None);
    assert_eq!((found.verdict, found.matches[0].share), (Verdict::One, 1.0));
    assert!(shardroute::diff(&secret, &Router::new(found.matches[0].topology.clone()).unwrap()).moved < 0.01);
}

#[test]
fn it_says_when_several_fit_and_when_nothing_does() {
    let keys = &common::keys("text")[..400];
    let several = identify(&router(json!({"scheme": "libketama", "nodes": addrs(5)})), keys, None);
    assert!(several.verdict == Verdict::Several && several.summary.contains("fit equally"));
    let named: Vec<_> = addrs(5).iter().map(|addr| json!({"addr": addr, "name": format!("secret-{addr}")})).collect();
    let nothing = identify(&router(json!({"scheme": "twemproxy", "nodes": named})), keys, None);
    assert!(nothing.verdict == Verdict::Nothing && nothing.summary.starts_with("Nothing fits"));
}

#[test]
fn keys_and_addresses_the_wrong_way_round_are_refused() {
    let mut identifier = Identifier::default();
    (0..20_000).for_each(|n| identifier.observe(b"10.0.0.1:6379", &format!("user:{n}")).unwrap());
    assert!(identifier.identify(None).unwrap_err().message().contains("does the key come first"));
}

/// The best match for keys that are stored with `prefix`, and placed without it.
fn infer(secret: &Router, prefix: &str, strays: usize) -> Option<Router> {
    let mut identifier = Identifier::default();
    for n in 0..3000 {
        let key = format!("user:{}", n * 7919);
        let node = if n < strays { &secret.nodes()[n % 2] } else { secret.route(&key).unwrap() };
        identifier.observe(format!("{prefix}{key}").as_bytes(), &node.addr).unwrap();
    }
    let found = identifier.identify(None).unwrap();
    (found.verdict != Verdict::Nothing).then(|| Router::new(found.matches[0].topology.clone()).unwrap())
}

#[test]
fn weights_and_an_unhashed_prefix_are_inferred() {
    for (mut document, weights, prefix, strays) in [
        (json!({"scheme": "libmemcached", "ketama_weighted": true}), &[1, 2, 1][..], "myapp", 0),
        (json!({"scheme": "libmemcached"}), &[1, 1, 1], "app:", 60),
        (json!({"scheme": "twemproxy", "hash": "md5"}), &[10, 11, 10], "", 0),
        (json!({"scheme": "libketama"}), &[1, 5, 2, 2, 3, 1], "", 60),
        (json!({"scheme": "jedis"}), &[2, 4, 2], "", 0),
    ] {
        let node = |(n, weight)| json!({"addr": format!("10.0.0.{n}:11211"), "weight": weight});
        document["nodes"] = weights.iter().enumerate().map(node).collect();
        let secret = router(document.clone());
        let found = infer(&secret, prefix, strays).unwrap_or_else(|| panic!("nothing fits {document}"));
        for key in (0..3000).map(|n| format!("unseen:{n}")) {
            let owner = &secret.route(&key).unwrap().addr;
            assert_eq!(&found.route(&key).unwrap().addr, owner, "{document}");
            assert_eq!(&found.route(format!("{prefix}{key}")).unwrap().addr, owner, "{document}");
        }
    }
}

#[test]
fn one_full_server_is_not_explained_by_a_large_weight() {
    let mut identifier = Identifier::default();
    for n in 0..3000 {
        identifier.observe(format!("user:{n}").as_bytes(), if n % 40 == 0 { "a:1" } else { "b:1" }).unwrap();
    }
    assert_eq!(identifier.identify(None).unwrap().verdict, Verdict::Nothing);
}
