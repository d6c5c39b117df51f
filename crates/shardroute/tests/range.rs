//! The `range` scheme.

mod common;

use common::{edit, ranges, router};
use serde_json::{Value, json};
use shardroute::{Edit, ErrorKind, Method, Router, Topology, diff};

fn table(prefix: &str, ranges: Value) -> Value {
    json!({"prefix": prefix, "ranges": ranges})
}

fn with_tables(tables: Value) -> Value {
    json!({"scheme": "range", "nodes": ["R0", "R1", "R2"], "tables": tables})
}

fn owners<const N: usize>(router: &Router, keys: [&str; N]) -> [i32; N] {
    router.route_indexes(&keys).try_into().unwrap()
}

#[test]
fn tables_from_text_are_read_as_tables_from_values_are() {
    let whole = |prefix, node| table(prefix, json!([{"node": node}]));
    for tables in [
        json!([whole("z\n", "R1"), whole("a", "R0")]),
        json!([whole("a", "R0"), whole("b", "R9")]),
        json!([whole("a", "R0"), whole("a", "R1")]),
        json!([whole("a", "R0"), null]),
        json!([]),
        json!("a"),
    ] {
        let document = with_tables(tables);
        let from_values = Topology::from_value(&document).and_then(Router::new);
        let [from_text, from_values] = [Router::from_json(&document.to_string()), from_values]
            .map(|built| built.map(|router| router.topology().clone()).map_err(|error| error.to_string()));
        assert_eq!(from_text, from_values);
    }
}

#[test]
fn an_edit_of_the_tables_keeps_none_of_the_old_ones() {
    let set = |tables| router(ranges()).edit(&Edit { options: vec![("tables".into(), tables)], ..Edit::default() });
    let edited = set(json!([table("new:", json!([{"node": "R1"}]))])).unwrap();
    assert_eq!(owners(&edited, ["new:1", "user:1"]), [1, -1]);
    assert_eq!(set(json!([])).unwrap_err().to_string(), "tables: got a list of 0, expected at least one table");
}

#[test]
fn the_digits_after_the_prefix_pick_the_range() {
    let router = router(ranges());
    assert_eq!(
        owners(&router, ["user:1", "user:33", "user:34", "user:99", "user:007", "user:50:cart"]),
        [0, 0, 1, 2, 0, 1]
    );
    assert_eq!(
        owners(&router, ["user:0", "user:100", "user:", "user:x1", "user:-1", "use", "user:18446744073709551617"]),
        [-1; 7]
    );
    assert_eq!(owners(&router, ["w:", "w:lzz", "w:m", "w:\u{e9}"]), [1, 1, 2, 2]);
}

#[test]
fn the_longest_prefix_picks_the_table() {
    let all = |prefix, node| table(prefix, json!([{"node": node}]));
    let router = router(with_tables(json!([all("a:", "R0"), all("a:1", "R1"), all("", "R2"), all("a:1b", "R2")])));
    assert_eq!(owners(&router, ["a:2", "a:15", "a:1", "7", "a:1b3", "a:1c3", "b"]), [0, 1, -1, 2, 2, -1, -1]);
}

#[test]
fn bounds_reach_the_largest_id_and_are_written_so_that_javascript_keeps_them() {
    let router = router(with_tables(json!([table(
        "",
        json!([{"first": "18446744073709551615", "last": u64::MAX, "node": "R1"}])
    )])));
    assert_eq!(owners(&router, ["18446744073709551615", "18446744073709551614"]), [1, -1]);
    assert!(router.to_json().contains(r#""last":"18446744073709551615""#));
}

#[test]
fn a_span_gives_the_nodes_that_it_touches_in_order() {
    let router = router(ranges());
    let shown = |parts: Vec<shardroute::OwnedSpan>| {
        parts.iter().map(|part| format!("{} {}", part.node.addr, part.span)).collect::<Vec<_>>()
    };
    assert_eq!(shown(router.route_span("user:", 33, 66).unwrap()), ["R0 \"user:\" 33 to 33", "R1 \"user:\" 34 to 66"]);
    assert_eq!(shown(router.route_span("user:", 90, u64::MAX).unwrap()), ["R2 \"user:\" 90 to 99"]);
    assert_eq!(
        shown(router.route_byte_span("w:", b"k", None).unwrap()),
        [r#"R1 "w:" from "k" up to "m""#, r#"R2 "w:" from "m" on"#]
    );
    assert!(router.route_span("user:", 100, 200).unwrap().is_empty());
    assert!(router.route_span("user:", 2, 1).is_err() && router.route_span("users:", 1, 2).is_err());
}

#[test]
fn a_diff_is_exact_and_lists_the_spans_that_move() {
    let split = |at: u64, last: u64| {
        router(with_tables(json!([table(
            "u",
            json!([{"first": 1, "last": at, "node": "R0"}, {"first": at + 1, "last": last, "node": "R1"}])
        )])))
    };
    let change = diff(&split(30, 90), &split(40, 100));
    assert_eq!((change.method, change.moved), (Method::Exact, 0.2));
    let spans: Vec<_> =
        change.spans.iter().map(|moved| format!("{} {:?} {:?}", moved.span, moved.from, moved.to)).collect();
    assert_eq!(spans, [r#""u" 31 to 40 Some("R1") Some("R0")"#, r#""u" 91 to 100 None Some("R1")"#]);
}

#[test]
fn a_diff_with_another_scheme_samples_keys_from_the_ranges() {
    let change = diff(&router(ranges()), &router(json!({"scheme": "modulo", "nodes": ["R0", "R1", "R2"]})));
    assert_eq!(change.method, Method::Sampled);
    assert!(change.flows.iter().all(|flow| flow.from.is_some()) && (0.55..0.8).contains(&change.moved));
}

#[test]
fn a_replaced_node_keeps_its_ranges_and_an_added_one_needs_some() {
    let before = router(ranges());
    let after = edit(&before, json!({"replace": {"R1": "10.0.0.1:6379"}})).unwrap();
    assert_eq!(after.route("user:50").unwrap().addr, "10.0.0.1:6379");
    assert_eq!(edit(&before, json!({"add": ["R3"]})).unwrap_err().kind(), ErrorKind::InvalidEdit);
    assert_eq!(before.without(&["R1"]).unwrap().route("user:50"), None);
}

#[test]
fn the_fingerprint_ignores_how_a_range_is_cut_up() {
    let fingerprint = |ranges| router(with_tables(json!([table("u", ranges)]))).fingerprint();
    let whole = fingerprint(json!([{"first": 1, "last": 9, "node": "R0"}]));
    assert_eq!(
        whole,
        fingerprint(json!([{"first": 5, "last": 9, "node": "R0"}, {"first": 1, "last": 4, "node": "R0"}]))
    );
    assert_ne!(
        whole,
        fingerprint(json!([{"first": 6, "last": 9, "node": "R0"}, {"first": 1, "last": 4, "node": "R0"}]))
    );
}

#[test]
fn bad_ranges_say_where_they_are() {
    let faults = [
        (
            json!([{"last": 5, "node": "R0"}, {"first": 5, "node": "R1"}]),
            "tables[0].ranges[1]: overlaps tables[0].ranges[0]",
        ),
        (json!([{"first": 5, "last": 4, "node": "R0"}]), "tables[0].ranges[0]: this range ends before it starts"),
        (json!([{"node": "R3"}]), "tables[0].ranges[0].node: \"R3\" is not in `nodes`"),
        (json!([{"first": -1, "node": "R0"}]), "tables[0].ranges[0].first: got -1"),
        (json!([{"start": "a", "node": "R0"}]), "tables[0].ranges[0].start: not a field of a range by number"),
    ];
    for (ranges, start) in faults {
        let error = common::build(&with_tables(json!([table("u", ranges)]))).unwrap_err();
        assert!(error.to_string().starts_with(start), "{error}");
    }
}
