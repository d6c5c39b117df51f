//! What the vectors cannot hold: keys with no owner, refused options, secrets, and each system's traps in a diff.

mod common;

use common::{build, edit, router};
use serde_json::{Value, json};
use shardroute::{Router, diff};

fn pool(mut options: Value, nodes: usize) -> Router {
    options["nodes"] = (1..=nodes).map(|n| format!("10.0.0.{n}:6379")).collect();
    router(options)
}

fn without_first(router: &Router, count: usize) -> Router {
    router.without(&router.nodes()[..count].iter().map(|node| &node.addr).collect::<Vec<_>>()).unwrap()
}

fn unowned(router: &Router) -> f64 {
    let keys = common::keys("text");
    router.route_indexes(&keys).iter().filter(|&&owner| owner < 0).count() as f64 / keys.len() as f64
}

#[test]
fn without_failover_only_the_dead_nodes_keys_change() {
    let keys = common::keys("text");
    for options in [
        json!({"scheme": "mcrouter"}),
        json!({"scheme": "memcached-proxy", "dist": "dist_ring_hash"}),
        json!({"scheme": "redis-rb"}),
        json!({"scheme": "django-redis"}),
        json!({"scheme": "memjs"}),
        json!({"scheme": "php-memcache", "allow_failover": false}),
        json!({"scheme": "gomemcache"}),
    ] {
        let whole = pool(options, 4);
        let expected: Vec<_> =
            whole.route_indexes(&keys).into_iter().map(|owner| if owner == 0 { -1 } else { owner }).collect();
        assert_eq!(without_first(&whole, 1).route_indexes(&keys), expected);
    }
}

#[test]
fn clients_that_retry_give_up_as_often_as_their_shares_say() {
    for (options, lost) in [
        (json!({"scheme": "python-memcached"}), 0.9f64.powi(10)),
        (json!({"scheme": "php-memcache", "hash_strategy": "standard", "max_failover_attempts": 3}), 0.9f64.powi(4)),
    ] {
        let failed = without_first(&pool(options.clone(), 10), 9);
        assert!((unowned(&failed) - lost).abs() < 0.03 && (1.0 - failed.shares()[9] - lost).abs() < 0.03);
        assert_eq!(unowned(&without_first(&pool(options, 3), 3)), 1.0);
    }
    assert_eq!(pool(json!({"scheme": "php-memcache"}), 2).route(""), None);
}

#[test]
fn envoy_panics_only_when_under_half_are_healthy() {
    for policy in ["RING_HASH", "MAGLEV"] {
        let four = pool(json!({"scheme": "envoy", "lb_policy": policy}), 4);
        assert_eq!(unowned(&without_first(&four, 2)), 0.0);
        let panicking = without_first(&four, 3);
        assert!((panicking.shares()[3] - four.shares()[3]).abs() < 1e-12 && unowned(&panicking) > 0.7);
        assert!(panicking.warnings()[0].contains("panics"));
    }
}

#[test]
fn mcrouters_last_try_stands_even_at_weight_zero() {
    let nodes = json!([{"addr": "a:1", "weight": 0}, {"addr": "b:1", "weight": 0}]);
    let idle = router(json!({"scheme": "mcrouter", "hash_func": "WeightedCh3", "nodes": nodes}));
    assert_eq!((unowned(&idle), idle.shares()), (0.0, vec![0.5, 0.5]));
}

#[test]
fn php_memcache_knows_a_socket_by_each_of_its_spellings() {
    let beside_b = |addr| router(json!({"scheme": "php-memcache", "nodes": [addr, "b:1"]}));
    let keys: Vec<_> = (0..100).map(|n| format!("key{n}")).collect();
    for addr in ["unix:///run/a.sock", "unix:///run/a.sock:0"] {
        assert_eq!(beside_b(addr).route_indexes(&keys), beside_b("/run/a.sock").route_indexes(&keys));
    }
}

#[test]
fn options_that_the_original_could_not_follow_are_refused() {
    for (mut document, words) in [
        (json!({"scheme": "envoy"}), "round robin"),
        (json!({"scheme": "envoy", "lb_policy": "MAGLEV", "table_size": 49}), "a prime"),
        (json!({"scheme": "envoy", "lb_policy": "MAGLEV", "minimum_ring_size": 8}), "not a field"),
        (json!({"scheme": "envoy", "lb_policy": "RING_HASH", "maximum_ring_size": 8}), "from 1024"),
        (json!({"scheme": "mcrouter", "hash_func": "WeightedCh3"}), "from 0 to 1"),
        (json!({"scheme": "memcached-proxy", "filter": "tags"}), "filter_conf: missing"),
        (json!({"scheme": "memcached-proxy", "filter": "stop", "filter_conf": ":"}), "2 to 5 bytes"),
        (
            json!({"scheme": "memcached-proxy", "dist": "dist_ring_hash", "omode": "ketama", "obuckets": 6}),
            "multiple of 4",
        ),
        (json!({"scheme": "redis-rb", "nodes": ["redis://a:6379/0"]}), "no URL"),
    ] {
        document.as_object_mut().unwrap().entry("nodes").or_insert(json!(["10.0.0.1:1"]));
        let error = build(&document).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let lopsided =
        (0..2000).map(|n| json!({"addr": format!("10.0.0.1:{n}"), "weight": if n == 0 { 1 << 30 } else { 1 }}));
    let maglev =
        json!({"scheme": "envoy", "lb_policy": "MAGLEV", "table_size": 5000011, "nodes": lopsided.collect::<Vec<_>>()});
    assert_eq!(build(&maglev).unwrap_err().kind(), shardroute::ErrorKind::Limit);
}

#[test]
fn a_diff_names_each_systems_trap() {
    let envoy = pool(json!({"scheme": "envoy", "lb_policy": "RING_HASH"}), 4);
    let ruby = |version| pool(json!({"scheme": "redis-rb", "version": version}), 5);
    let mcrouter = pool(json!({"scheme": "mcrouter"}), 5);
    for (before, after, least, words) in [
        (&envoy, edit(&envoy, json!({"add": ["10.0.0.5:6379"]})).unwrap(), 0.03, "the hosts that stay trade keys"),
        (&ruby("4"), ruby("5"), 0.7, "upgrading either gem"),
        (&ruby("5-early"), ruby("5"), 0.7, "redis-client 0.21"),
        (&django("${OLD}"), django("${NEW}"), 0.7, "a new password"),
        (&mcrouter, edit(&mcrouter, json!({"remove": ["10.0.0.2:6379"]})).unwrap(), 0.3, "at the end"),
    ] {
        let change = diff(before, &after);
        assert!(change.between_unchanged > least && change.notes.iter().any(|note| note.contains(words)), "{words}");
    }
    assert!(diff(&mcrouter, &edit(&mcrouter, json!({"add": ["x:1"]})).unwrap()).notes.is_empty());
}

#[test]
fn another_database_makes_every_key_cold() {
    for scheme in ["redis-rb", "django-redis"] {
        let [one, two] = [1, 2].map(|db| pool(json!({"scheme": scheme, "db": db}), 1));
        assert_eq!(diff(&one, &two).cold, 1.0);
    }
}

#[test]
fn a_key_that_goes_to_another_database_of_its_server_moves() {
    let databases = |count: usize| {
        let nodes = (1..=count).map(|db| json!({"addr": "a:1", "name": format!("redis://a:1/{db}")}));
        json!({"scheme": "django-redis", "nodes": nodes.collect::<Vec<_>>()})
    };
    for count in [1, 2] {
        let [before, after] = [count, count + 1].map(|count| router(databases(count)));
        let change = diff(&before, &after);
        assert!((change.moved - after.shares()[count]).abs() < 1e-9 && change.cold == change.moved);
        assert_eq!(change.flows[0].to.as_deref(), Some(&*format!("a:1/{}", count + 1)));

        let ramp =
            json!({"scheme": "ramp", "before": databases(count), "after": databases(count + 1), "step": 1, "steps": 2});
        assert!((2.0 * diff(&before, &router(ramp)).moved - change.moved).abs() < 1e-9);
    }
}

fn django_document(password: &str) -> Value {
    shardroute::read_variables_from(|name| (name != "UNSET").then(|| format!("hunter%40{}", name.to_lowercase())));
    let node = |n| json!({"addr": format!("c{n}:6379"), "name": format!("redis://app:{password}@c{n}:6379/1")});
    json!({"scheme": "django-redis", "nodes": (1..=5).map(node).collect::<Vec<_>>()})
}

fn django(password: &str) -> Router {
    router(django_document(password))
}

#[test]
fn a_django_password_is_hashed_as_django_redis_hashes_it() {
    // From django-redis 7.0.0's HashRing, with LOCATIONs such as redis://app:hunter%40old@c1:6379/1.
    let keys: Vec<_> = (0..12).map(|n| format!(":1:key{n}")).collect();
    assert_eq!(django("${OLD}").route_indexes(&keys), [4, 4, 4, 1, 0, 4, 3, 0, 2, 4, 1, 0]);
}

#[test]
fn a_django_password_and_its_ring_are_never_shown() {
    let [old, new] = ["${OLD}", "${NEW}"].map(|password| django(password).hide_credentials());
    let change = diff(&old, &new);
    assert!(change.arcs.is_empty() && old.ring_arcs().is_none() && old.explain("key").point.is_none());
    let shown =
        format!("{} {:?} {change:?} {old:?} {:?}", old.to_json(), old.explain("key"), old.without(&["c1:6379"]));
    assert!(!shown.contains("hunter") && old.warnings().iter().any(|warning| warning.contains("sensitive")));
    assert_eq!(Router::from_json(&old.to_json()).unwrap().fingerprint(), old.fingerprint());

    let in_query =
        json!({"scheme": "django-redis", "nodes": [{"addr": "a:1", "name": "redis://a:1/1?password=hunter2"}]});
    let in_addr = json!({"scheme": "django-redis", "nodes": [":hunter2@a:1"]});
    for document in
        [django_document("hunter2"), django_document("hunter${OLD}"), django_document("hunter/2?x"), in_query, in_addr]
    {
        let error = build(&document).unwrap_err().to_string();
        assert!(error.contains("${REDIS_PASSWORD}") && !error.contains("hunter"), "{error}");
    }
    assert!(build(&django_document("${UNSET}")).unwrap_err().message().contains("UNSET is not set"));
}

#[test]
fn a_variable_is_only_hashed_so_a_document_cannot_have_it_shown_or_sent() {
    let named = |name: &str| {
        let mut document = django_document("${OLD}");
        document["nodes"] = json!([{"addr": "a:1", "name": name}]);
        build(&document)
    };
    for (name, url) in [
        ("redis://:${OLD}@a:1/1", "redis://a:1/1"),
        ("rediss://app:${OLD}@a:1/1", "rediss://app@a:1/1"),
        ("redis://a:1/1?password=${OLD}&socket_timeout=5", "redis://a:1/1?socket_timeout=5"),
    ] {
        assert_eq!(named(name).unwrap().redis_urls(None).unwrap(), [Some(url.into())]);
    }
    for name in
        ["${OLD}", "redis://${OLD}@a:1", "redis://:${OLD}@a:1/${NEW}", "redis://a:1?client_name=${OLD}", "redis://a${"]
    {
        assert!(named(name).unwrap_err().message().contains("outside the password"), "{name}");
    }
}

#[test]
fn a_django_user_is_not_hidden_since_the_document_needs_it() {
    let named = router(json!({"scheme": "django-redis", "nodes": [{"addr": "a:1", "name": "redis://app@a:1/1"}]}));
    assert_eq!(named.clone().hide_credentials().to_json(), named.to_json());
}

#[test]
fn a_caller_that_goes_to_the_servers_is_refused_where_it_would_find_other_keys() {
    let proxy = router(common::prefix_routes());
    assert!(proxy.redis_urls(None).unwrap_err().message().contains("removes the prefix"));
    assert!(proxy.only_database().is_err());
    assert_eq!(pool(json!({"scheme": "redis-rb", "db": 3}), 2).only_database().unwrap(), Some(3));
    let nodes = [1, 2].map(|db| json!({"addr": "a:1", "name": format!("redis://a:1/{db}")}));
    let two = router(json!({"scheme": "django-redis", "nodes": nodes}));
    assert!(two.only_database().unwrap_err().message().contains("different databases"));
}
