//! Routes of commands and transactions. `foo` is in slot 12182, `bar` in 5061 and `b` in 3300, as Redis has them.

use shardroute::{
    Error, ErrorKind, Router,
    command::{CommandRoute, Merge, RouteKind, RouteKind::*, pattern_slot},
    slot,
};

const HALVES: &str = r#"{"scheme": "redis-cluster",
    "nodes": [{"addr": "a:1", "slots": [[0, 8191]]}, {"addr": "b:1", "slots": [[8192, 16383]]}]}"#;
const HALF: &str = r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 8191]]}]}"#;
const RING: &str = r#"{"scheme": "twemproxy", "nodes": ["a:1", "b:1", "c:1"]}"#;

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn route_in(topology: &str, line: &str) -> Result<CommandRoute, Error> {
    let router = Router::from_json(topology).unwrap();
    router.route_command(&words(line)).map(|route| route.describe(&router))
}

fn route(line: &str) -> CommandRoute {
    route_in(HALVES, line).unwrap()
}

fn parts(line: &str) -> Vec<(String, Vec<usize>)> {
    route(line).parts.into_iter().map(|part| (part.args.unwrap().join(" "), part.positions)).collect()
}

#[test]
fn each_kind_of_command_has_its_route() {
    let expected: &[(&str, RouteKind, Option<u16>, Merge, bool)] = &[
        ("gEt foo", Node, Some(12182), Merge::None, true),
        ("SET bar 1", Node, Some(5061), Merge::None, false),
        ("MGET {foo}a {foo}b", Node, Some(12182), Merge::None, true),
        ("object ENCODING foo", Node, Some(12182), Merge::None, true),
        ("SPUBLISH foo hello", Node, Some(12182), Merge::None, false),
        ("SSUBSCRIBE {bar}1 {bar}2", Node, Some(5061), Merge::None, false),
        ("CLUSTER COUNTKEYSINSLOT 42", Node, Some(42), Merge::None, false),
        ("KEYS {foo}*", Node, Some(12182), Merge::None, true),
        ("SCAN 0 TYPE match MATCH a{bar}*", Node, Some(5061), Merge::None, true),
        ("SCAN 0 MATCH {bar}* MATCH *", Cursor, None, Merge::Special, true),
        ("SCAN 0", Cursor, None, Merge::Special, true),
        ("PUBLISH foo hello", AnyNode, None, Merge::None, false),
        ("EVAL script 0 foo", AnyNode, None, Merge::None, false),
        ("COMMAND", AnyNode, None, Merge::None, false),
        ("KEYS *", AllMasters, None, Merge::Concatenate, true),
        ("DBSIZE", AllMasters, None, Merge::Sum, true),
        ("WAIT 1 0", AllMasters, None, Merge::Min, false),
        ("SCRIPT EXISTS a", AllMasters, None, Merge::LogicalAnd, false),
        ("SCRIPT LOAD a", AllNodes, None, Merge::AllSucceeded, false),
        ("MGET foo bar", Split, None, Merge::KeyOrder, true),
        ("MSET foo 1 bar 2", Split, None, Merge::AllSucceeded, false),
        ("DEL foo bar", Split, None, Merge::Sum, false),
        ("UNLINK foo bar", Split, None, Merge::Sum, false),
        ("TOUCH foo bar", Split, None, Merge::Sum, true),
    ];
    for &(line, kind, slot, merge, read_only) in expected {
        let got = route(line);
        assert_eq!((got.kind, got.slot, got.merge, got.read_only), (kind, slot, merge, read_only), "{line}");
        assert_eq!(got.node, slot.map(|slot| usize::from(slot >= 8192)), "{line}");
        assert_eq!(serde_json::json!([kind, merge]), serde_json::json!([kind.name(), merge.name()]));
    }
    let publish = route("SPUBLISH foo hello");
    assert_eq!((publish.keys, publish.channels), (vec![], vec![1]));
}

#[test]
fn a_cluster_splits_by_slot_even_on_one_node_and_keeps_duplicates() {
    assert_eq!(parts("EXISTS bar b bar"), [("EXISTS bar bar".into(), vec![0, 2]), ("EXISTS b".into(), vec![1])]);
    let expected = [("MSETEX 2 foo 1 foo 3 EX 9".into(), vec![0, 2]), ("MSETEX 1 bar nx EX 9".into(), vec![1])];
    assert_eq!(parts("MSETEX 3 foo 1 bar nx foo 3 EX 9"), expected);
}

#[test]
fn other_schemes_split_by_node_and_the_parts_merge_in_order() {
    let (router, mut rng) = (Router::from_json(RING).unwrap(), fastrand::Rng::with_seed(1));
    let keys: Vec<_> = (0..200).map(|_| rng.u32(..).to_string().repeat(3)).collect();
    let args = [&["MGET".into()], &keys[..]].concat();
    let (route, mut merged) = (router.route_command(&args).unwrap(), vec![String::new(); keys.len()]);
    assert_eq!(route.parts.len(), 3);
    for part in route.parts {
        for (key, position) in part.args[1..].iter().zip(part.positions) {
            assert_eq!((router.route_index(key), part.slot), (Some(part.node), None));
            merged[position] = String::from_utf8(key.to_vec()).unwrap();
        }
    }
    assert_eq!(merged, keys);
    assert_eq!(route_in(RING, "KEYS {foo}*").unwrap().kind, AllMasters);
    assert_eq!(route_in(RING, "PUBLISH a b").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn what_must_be_atomic_is_refused_with_its_keys_and_slots() {
    for line in [
        "MSETNX foo 1 bar 2",
        "MSETEX 2 foo 1 bar 2 NX",
        "MSETEX 2 foo 1 bar 2 EX 9 xx",
        "RENAME foo bar",
        "SSUBSCRIBE foo bar",
        "EVAL s 2 foo bar",
        "WATCH foo bar",
        &format!("SUNION {}bar", "foo ".repeat(100)),
    ] {
        let error = route_in(HALVES, line).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CrossSlot, "{line}");
        assert!([r#""foo" (slot 12182)"#, r#""bar" (slot 5061)"#].iter().all(|key| error.message().contains(key)));
    }
}

#[test]
fn sort_may_read_only_keys_that_must_be_beside_its_own() {
    let tagged = r#"{"scheme": "twemproxy", "hash": "md5", "hash_tag": "{}", "nodes": ["a:1", "b:1", "c:1"]}"#;
    let last_tag = r#"{"scheme": "django-redis", "nodes": ["a:1", "b:1"]}"#;
    let alone = r#"{"scheme": "twemproxy", "nodes": ["a:1"]}"#;
    for (topology, line) in [
        (RING, "SORT foo BY nosort GET #"),
        (HALVES, "SORT {foo} BY {foo}w_* GET {foo}:*->name"),
        (tagged, "SORT_RO {foo} BY w{foo}*"),
        (tagged, "SORT {foo} BY get STORE {foo}*"),
        (alone, "SORT foo BY w_*"),
    ] {
        assert_eq!(route_in(topology, line).unwrap().kind, Node, "{line}");
    }
    for (topology, line) in [
        (RING, "SORT foo BY w_*"),
        (RING, "SORT foo BY foo*"),
        (RING, "sort_ro {foo} LIMIT 0 1 GET # get {foo}*"),
        (HALVES, "SORT foo BY {bar}*"),
        (tagged, "SORT {foo} BY *{foo}"),
        (tagged, "SORT {foo} BY {foo*}"),
        (last_tag, "SORT {foo} BY {foo}*"),
    ] {
        let error = route_in(topology, line).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CrossSlot, "{line}");
        assert!(error.message().contains("may be on other nodes"), "{error}");
        let router = Router::from_json(topology).unwrap();
        assert_eq!(router.route_transaction(&[words(line)]).unwrap_err().kind(), ErrorKind::CrossSlot, "{line}");
    }
}

#[test]
fn a_bad_command_says_what_is_wrong() {
    for (line, kind, says) in [
        ("GTE foo", ErrorKind::UnknownCommand, r#""GTE" is no known command"#),
        ("OBJECT ENCODIG foo", ErrorKind::UnknownCommand, "subcommand of OBJECT (nearest: ENCODING)"),
        ("object|encoding x foo", ErrorKind::UnknownCommand, "is no known command"),
        ("GET a b", ErrorKind::InvalidCommand, "GET got 2 arguments, expected 1"),
        ("SET a", ErrorKind::InvalidCommand, "SET got 1 argument, expected 2 or more"),
        ("XINFO GROUPS", ErrorKind::InvalidCommand, "XINFO GROUPS got 0 arguments, expected 1"),
        ("MSET a 1 b", ErrorKind::InvalidCommand, "groups of 2"),
        ("XREAD STREAMS a b 0", ErrorKind::InvalidCommand, "an ID for each key"),
        ("GET foo", ErrorKind::Unowned, r#"no node owns "foo" (slot 12182)"#),
        ("DEL bar foo", ErrorKind::Unowned, r#"no node owns "foo" (slot 12182)"#),
    ] {
        let error = route_in(HALF, line).unwrap_err();
        assert_eq!(error.kind(), kind, "{line}");
        assert!(error.message().contains(says), "{error}");
    }
    assert!(Router::from_json(HALF).unwrap().route_command::<&str>(&[]).is_err());
}

#[test]
fn a_pattern_names_a_slot_only_if_every_match_is_in_it() {
    for (pattern, key) in [("{u}*", "u"), ("a{u}?", "u"), ("k5", "k5"), ("{}{u}", "{}{u}"), ("}{u}[a]", "u")] {
        assert_eq!(pattern_slot(pattern), Some(slot(key)), "{pattern}");
    }
    for pattern in ["*", "*{u}*", "{u*}", "{}{u}*", r"\{u}*", "{u?", "a[b]"] {
        assert_eq!(pattern_slot(pattern), None, "{pattern}");
    }
}

#[test]
fn a_transaction_is_routed_whole() {
    let router = Router::from_json(HALVES).unwrap();
    let route = |lines: &str| router.route_transaction(&lines.split("; ").map(words).collect::<Vec<_>>());
    let reads = route("WATCH bar; MULTI; PING; GET {bar}1; EXEC").unwrap();
    assert_eq!((reads.kind, reads.node, reads.slot, reads.read_only), (Node, Some(0), Some(5061), true));
    assert!(!route("GET bar; INCR bar").unwrap().read_only);
    assert_eq!(route("MULTI; TIME; EXEC").unwrap().kind, AnyNode);
    let apart = route("SET bar 1; SET b 2").unwrap_err().to_string();
    assert!(apart.starts_with(r#"commands[1]: the transaction has "bar" (slot 5061) and "b" (slot 3300)"#), "{apart}");
    assert_eq!(route("MSET foo 1 bar 2").unwrap_err().kind(), ErrorKind::CrossSlot);
    assert_eq!(route("GET foo; FLUSHALL").unwrap_err().kind(), ErrorKind::InvalidCommand);
}
