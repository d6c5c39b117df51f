//! Envoy's and mcrouter's configurations.

use serde_json::{Value, json};
use shardroute::{ErrorKind, Result, Router, diff};
use shardroute_formats::{ParseOptions, parse, pools};

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(text: &str, pool: Option<&str>) -> Result<Router> {
    parse(text.as_bytes(), &ParseOptions { pool, host: None })
}

fn edited(name: &str, from: &str, to: &str) -> String {
    let text = sample(name);
    assert!(text.contains(from), "{from}");
    text.replacen(from, to, 1)
}

#[test]
fn every_key_goes_where_envoy_sent_it() {
    for name in ["ring-hash.yaml", "maglev-typed.yaml", "prefix-routes.yaml", "config-dump.json"] {
        let router = read(&sample(&format!("envoy/{name}")), None).unwrap();
        let reopened = Router::from_json(&router.to_json()).unwrap();
        let recorded = sample(&format!("envoy/{}.tsv", name.split('.').next().unwrap()));
        assert!(recorded.lines().count() > 100 && router.warnings().is_empty());
        for (key, addr) in recorded.lines().map(|line| line.rsplit_once('\t').unwrap()) {
            assert_eq!(
                [&router, &reopened].map(|router| &*router.route(key).unwrap().addr),
                [addr; 2],
                "{name}: {key}"
            );
        }
    }
}

#[test]
fn an_envoy_cluster_can_be_picked_and_takes_keys_as_it_stores_them() {
    let text = sample("envoy/prefix-routes.yaml");
    assert_eq!(pools(text.as_bytes()).unwrap(), ["sessions", "carts", "general", "listener:redis"]);
    let [whole, sessions] = ["listener:redis", "sessions"].map(|pool| read(&text, Some(pool)).unwrap());
    for n in 0..50 {
        assert_eq!(whole.route(format!("session:{n}")).unwrap().addr, sessions.route(n.to_string()).unwrap().addr);
    }
    let steps = whole.explain("session:7").steps;
    assert!(steps[1].text.contains("\"sessions\"") && steps[2].text.ends_with("stored as \"7\""));
}

#[test]
fn prefixes_may_ignore_case_and_a_key_may_match_none() {
    let text = edited(
        "envoy/prefix-routes.yaml",
        "catch_all_route:\n                    cluster: general",
        "case_insensitive: true",
    );
    let router = read(&text, None).unwrap();
    assert_eq!(router.route("SESSION:7"), router.route("session:7"));
    assert!(router.route("session:7").is_some() && router.route("other").is_none());
}

#[test]
fn a_diff_of_prefix_routes_has_a_figure_for_each_prefix() {
    let before = read(&sample("envoy/prefix-routes.yaml"), None).unwrap();
    let change = diff(&before, &before.without(&["127.0.0.1:7811"]).unwrap());
    let moved = |name: &str| change.classes.iter().find(|class| class.name.ends_with(name)).unwrap().moved;
    assert!(change.needs_keys && moved("no prefix") == 0.0 && (moved("\"session:\"") - 1.0 / 3.0).abs() < 0.03);
}

#[test]
fn other_spellings_of_an_envoy_file_give_the_same_ring() {
    let name = "envoy/ring-hash.yaml";
    let expected = read(&sample(name), None).unwrap().fingerprint();
    let indented: String = sample(name).lines().map(|line| format!("    {line}\n")).collect();
    for text in [
        edited(name, "lb_policy: RING_HASH", "lbPolicy: ring_hash"),
        edited(name, "static_resources", "staticResources"),
        edited(name, "2048", "\"2048\""),
        edited(name, "type: STATIC", "common_lb_config: {healthy_panic_threshold: {value: 50}}"),
        edited(
            name,
            "load_balancing_weight: 2",
            "load_balancing_weight: 2\n                metadata: {filter_metadata: {envoy.lb: {hash_key: 7}}}",
        ),
        format!("apiVersion: v1\nkind: ConfigMap\ndata:\n  envoy.yaml: |\n{indented}"),
    ] {
        assert_eq!(read(&text, None).unwrap().fingerprint(), expected, "{text}");
    }
    let ipv6 = read(&edited(name, "127.0.0.1, port_value: 7811", "'0:0:0::01', port_value: 7811"), None).unwrap();
    assert_eq!(ipv6.nodes()[0].addr, "[::1]:7811");
}

#[test]
fn envoy_may_hash_host_names() {
    let text = sample("envoy/ring-hash.yaml").replace("127.0.0.1, port_value: 781", "redis, port_value: 781");
    assert!(read(&text, None).unwrap_err().message().contains("/config_dump?include_eds"));
    let by_hostname = "common_lb_config: {consistent_hashing_lb_config: {use_hostname_for_hashing: true}}";
    let text = (1..=3)
        .fold(text.replace("type: STATIC", by_hostname), |text, n| text.replacen("redis, ", &format!("r{n}, "), 1));
    assert_eq!(read(&text, None).unwrap().nodes()[2].name.as_deref(), Some("r3"));
}

#[test]
fn what_envoy_does_and_we_do_not_model_is_declined_by_name() {
    let route = "    cluster: cache\n";
    let in_route = |setting| format!("{route}                    {setting}\n");
    for (from, to, name) in [
        ("lb_policy: RING_HASH", "lb_policy: LEAST_REQUEST".into(), "LEAST_REQUEST"),
        ("lb_policy: RING_HASH", String::new(), "ROUND_ROBIN"),
        ("type: STATIC", "cluster_type: {name: envoy.clusters.redis}".into(), "CLUSTER NODES"),
        ("type: STATIC", "lb_subset_config: {subset_selectors: [{keys: [a]}]}".into(), "lb_subset_config"),
        ("type: STATIC", "common_lb_config: {locality_weighted_lb_config: {}}".into(), "locality_weighted_lb_config"),
        ("type: STATIC", "common_lb_config: {healthy_panic_threshold: {}}".into(), "healthy_panic_threshold"),
        (
            "type: STATIC",
            "common_lb_config: {consistent_hashing_lb_config: {hash_balance_factor: 150}}".into(),
            "hash_balance_factor",
        ),
        ("- lb_endpoints:", "- priority: 1\n            lb_endpoints:".into(), "priority"),
        ("load_balancing_weight: 2", "health_status: DEGRADED".into(), "DEGRADED"),
        (route, in_route("key_formatter: '{%KEY%}'"), "key_formatter"),
        (route, in_route("read_command_policy: {cluster: other}"), "read_command_policy"),
    ] {
        let error = read(&edited("envoy/ring-hash.yaml", from, &to), None).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(name), "{error}");
    }
}

#[test]
fn a_file_that_lacks_the_endpoints_says_how_to_get_them() {
    let mut dump: Value = serde_json::from_str(&sample("envoy/config-dump.json")).unwrap();
    let bootstrap = dump["configs"][0]["bootstrap"].clone();
    dump["configs"].as_array_mut().unwrap().retain(|section| section.get("dynamic_endpoint_configs").is_none());
    for document in [dump, bootstrap, json!({"dynamic_resources": {}})] {
        assert!(read(&document.to_string(), None).unwrap_err().message().contains("/config_dump?include_eds"));
    }
}

#[test]
fn an_mcrouter_pool_is_read_with_its_comments_weights_and_salt() {
    let router = read(&sample("mcrouter/weighted.json"), None).unwrap();
    let addrs = ["10.0.0.1:11211", "10.0.0.2:11211", "[2001:db8::3]:11211", "/run/memcached.sock"];
    let nodes: Vec<_> =
        addrs.iter().zip([1.0, 1.0, 1.0, 0.25]).map(|(addr, weight)| json!({"addr": addr, "weight": weight})).collect();
    let expected = json!({"scheme": "mcrouter", "hash_func": "WeightedCh3", "salt": "a//b", "nodes": nodes});
    assert_eq!(router.fingerprint(), Router::from_json(&expected.to_string()).unwrap().fingerprint());
    assert!(router.warnings().is_empty());

    let short = read(&edited("mcrouter/weighted.json", ", 0.25]", "]"), None).unwrap();
    assert!(short.nodes()[3].weight.as_ref().unwrap().as_f64() == 0.5 && short.warnings()[0].contains("0.5"));
    let unweighted = read(&edited("mcrouter/weighted.json", "{\"salt\": \"a//b\"}", "\"Ch3\""), None).unwrap();
    assert_eq!(unweighted.shares(), [0.25; 4]);
}

#[test]
fn every_way_to_write_one_mcrouter_route_gives_the_same_pool() {
    let expected = Router::from_json(r#"{"scheme": "mcrouter", "nodes": ["a:1", "b:1"]}"#).unwrap().fingerprint();
    let pools = json!({"A": {"servers": ["a:1", "b:1"]}, "unused": {"servers": []}});
    for config in [
        json!({"pools": pools, "route": "PoolRoute|A"}),
        json!({"pools": pools, "route": "HashRoute|Pool|A"}),
        json!({"pools": pools, "route": {"type": "HashRoute", "children": ["Pool|A"]}}),
        json!({"pools": pools, "route": "main", "named_handles": [{"name": "main", "type": "PoolRoute", "pool": "A"}]}),
        json!({"route": {"type": "PoolRoute", "pool": {"name": "A", "servers": ["a:1", "b:1"]}}}),
    ] {
        assert_eq!(read(&config.to_string(), None).unwrap().fingerprint(), expected, "{config}");
    }
}

#[test]
fn an_mcrouter_route_tree_is_declined_by_name_unless_a_pool_is_picked() {
    let text = sample("mcrouter/prefixes.json");
    let error = read(&text, None).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("PrefixSelectorRoute"));
    assert_eq!(pools(text.as_bytes()).unwrap(), ["sessions", "pages"]);
    let sessions = read(&text, Some("sessions")).unwrap();
    assert_eq!(sessions.topology().option("hash_func").unwrap(), "Crc32");
    assert!(sessions.warnings()[0].contains("not modelled"));

    let pools = json!({"A": {"servers": ["a:1", "b:1"]}});
    for (route, name) in [
        (json!("AllSyncRoute|Pool|A"), "AllSyncRoute"),
        (json!("@mine(A)"), "macros"),
        (json!({"type": "PoolRoute", "pool": "A", "hash": "ConstShard"}), "ConstShard"),
        (json!({"type": "PoolRoute", "pool": "A", "bucketize": true}), "bucketize"),
    ] {
        let error = read(&json!({"pools": pools, "route": route}).to_string(), None).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(name), "{error}");
    }
    let cycle = json!({"pools": {"A": {"inherit": "A"}}, "route": "PoolRoute|A"});
    assert_eq!(read(&cycle.to_string(), None).unwrap_err().kind(), ErrorKind::Limit);
}
