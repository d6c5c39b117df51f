//! The `layered` scheme.

mod common;

use common::{edit, pinned_tenant, router, tenants};
use serde_json::json;
use shardroute::{ErrorKind, diff};

#[test]
fn each_level_picks_part_of_the_name() {
    let crc = |text: &str| crc16::State::<crc16::XMODEM>::calculate(text.as_bytes());
    let router = router(tenants());
    assert_eq!(router.nodes().len(), 80);
    for n in 0..500 {
        let (tenant, rest) = (format!("t{n}"), format!("{n}:a::b"));
        let (p, q) = (crc(&tenant) % 16, crc(&rest) % 4);
        assert_eq!(router.route(format!("{tenant}:session:{rest}")).unwrap().addr, format!("shard-{p}-session"));
        assert_eq!(router.route(format!("{tenant}:sessions:{rest}")).unwrap().addr, format!("shard-{p}-data-{q}"));
        assert_eq!(
            router.route_fields(&[&tenant, "cart", &rest]).unwrap().unwrap().addr,
            format!("shard-{p}-data-{q}")
        );
    }
    assert!(router.route("t:session").is_none() && router.route("::").is_some());
    assert_eq!(router.route_fields(&["t"]).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_pinned_tenant_goes_where_its_own_ring_would_put_it() {
    let topology = pinned_tenant();
    let (ring, whole) = (router(topology["route"]["cases"]["acme"]["topology"].clone()), router(topology));
    let (ring_down, whole_down) = (ring.without(&["n1:1"]).unwrap(), whole.without(&["n1:1"]).unwrap());
    for key in (0..200).map(|n| format!("acme:cart:{n}")) {
        assert_eq!(whole.route(&key).unwrap().addr, ring.route(&key).unwrap().addr);
        assert_eq!(whole.route_fields(&key.split(':').collect::<Vec<_>>()).unwrap(), whole.route(&key));
        assert_eq!(whole_down.route(&key).unwrap().addr, ring_down.route(&key).unwrap().addr);
    }
    let steps: Vec<_> = whole.explain("acme:cart:1").steps.into_iter().map(|step| step.name).collect();
    assert_eq!(steps, ["key", "fields", "match", "topology", "tag", "hash", "point", "node"]);
}

#[test]
fn pinning_a_tenant_moves_that_class_of_key_alone() {
    let change = diff(&router(tenants()), &router(pinned_tenant()));
    let moving: Vec<_> =
        change.classes.iter().filter(|class| class.moved > 0.0).map(|class| (&*class.name, class.moved)).collect();
    assert_eq!((change.moved, moving), (0.0, vec![("keys with tenant \"acme\"", 1.0)]));
}

#[test]
fn listed_nodes_give_every_name_its_address() {
    let route = json!({"hash": "t", "with": "crc16", "buckets": 2, "as": "p", "then": "s{p}"});
    let with_nodes =
        |nodes| common::build(&json!({"scheme": "layered", "fields": ["t"], "route": route, "nodes": nodes}));
    assert_eq!(with_nodes(json!(["s1", {"name": "s0", "addr": "a:1"}])).unwrap().route("foo").unwrap().addr, "a:1");
    assert!(with_nodes(json!(["s0"])).unwrap_err().to_string().starts_with("route.then: \"s1\" is not in `nodes`"));
}

#[test]
fn a_leaf_can_be_readdressed_and_a_nested_pools_node_cannot() {
    let before = router(pinned_tenant());
    let change = diff(&before, &edit(&before, json!({"replace": {"shard-0-data-0": "x:1"}})).unwrap());
    assert!(change.moved == 0.0 && change.readdressed > 0.01);
    assert_eq!(edit(&before, json!({"replace": {"n0:1": "x:1"}})).unwrap_err().kind(), ErrorKind::InvalidEdit);
}

#[test]
fn bad_levels_say_where_they_are() {
    let level = |then| json!({"hash": "t", "with": "crc16", "buckets": 60_000, "as": "p", "then": then});
    let faults = [
        (level(json!("s{q}")), "route.then: no level above has `as: \"q\"`"),
        (json!({"match": "x", "cases": {}}), "route.match: got \"x\""),
        (json!({"match": "t", "cases": {"a": "s"}, "otherwise": "s"}), "route.otherwise: not a field of a match level"),
        (json!({"topology": {"scheme": "modulo"}}), "route.topology: nodes: got no nodes"),
        (level(level(json!("s"))), "route.then.then: more than the limit"),
    ];
    for (route, start) in faults {
        let error = common::build(&json!({"scheme": "layered", "fields": ["t"], "route": route})).unwrap_err();
        assert!(error.to_string().starts_with(start), "{error}");
    }
}
