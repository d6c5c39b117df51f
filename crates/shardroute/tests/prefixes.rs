//! Who is using the space and the traffic, checked against exact counts.

use shardroute::{
    Node, Router, Topology,
    analyze::{Analysis, Analyzer, Culprit},
    workload::{Detail, Entry, Measure, Measures},
};

fn cluster() -> Router {
    Router::create(Topology::new("redis-cluster", ["a:1", "b:1", "c:1"].map(Node::new)), 0).unwrap()
}

fn count(rows: &[(String, u64)]) -> Analyzer {
    let mut analyzer = Analyzer::new(&cluster());
    let entries: Vec<_> =
        rows.iter().map(|(key, bytes)| Entry { bytes: *bytes, ..Entry::key(key.as_bytes()) }).collect();
    analyzer.add(&entries, Measures::SIZES).unwrap();
    analyzer
}

/// Takes a pattern with `#` for a number, how many keys it has, and the bytes of each.
fn analyze(kinds: &[(&str, u64, u64)]) -> Analysis {
    let keys = |&(pattern, keys, bytes): &(&str, u64, u64)| -> Vec<_> {
        (0..keys).map(|n| (pattern.replace('#', &n.to_string()), bytes)).collect()
    };
    count(&kinds.iter().flat_map(keys).collect::<Vec<_>>()).finish(10).unwrap()
}

/// A word of letters alone, which no rule can tell from a name.
fn word(number: u64) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'g')).collect()
}

#[test]
fn a_tenant_is_named_even_if_none_of_its_keys_is_big() {
    let found =
        analyze(&[("prod:acme:cart:#", 4000, 100), ("prod:acme:user:#:name", 2200, 100), ("prod:zeta:#", 950, 400)]);
    let prefixes: Vec<_> = found.prefixes.iter().map(|each| (&*each.prefix, each.keys.unwrap(), each.bytes)).collect();
    let expected =
        [("prod:acme:cart:*", 4000, 400_000), ("prod:zeta:*", 950, 380_000), ("prod:acme:user:*:name", 2200, 220_000)];
    assert_eq!(prefixes, expected);
    assert_eq!((&*found.findings[0].name, found.findings[0].share), ("prod:acme:*", 0.62));
    for (index, node) in found.nodes.iter().enumerate() {
        assert_eq!(found.namespaces.iter().map(|each| each.by_node[index]).sum::<u64>(), node.bytes);
    }
}

#[test]
fn a_tenant_that_is_only_a_number_is_named_too() {
    let found = analyze(&[("tenant:42:cart:#", 3000, 200), ("tenant:10#:cart:1", 2000, 200)]);
    assert_eq!((&*found.prefixes[0].prefix, found.prefixes.len()), ("tenant:*:cart:*", 1));
    assert_eq!((&*found.findings[0].name, found.findings[0].share), ("tenant:42:*", 0.6));
}

#[test]
fn the_narrowest_cause_of_a_skew_is_named_with_what_is_left_without_it() {
    let even = ("user:#", 3000, 100);
    let ratio_without = analyze(&[even]).skew[1].ratio;
    for (cause, kind, name) in [
        (&[("{acme}:cart:#", 900, 100), ("{acme}:user:#", 900, 100)][..], Culprit::Tag, "acme"),
        (&[("user:huge", 1, 200_000)], Culprit::Key, "user:huge"),
        // All three tags are on the first node.
        (
            &[("feed:{3}:#", 500, 100), ("feed:{7}:#", 500, 100), ("feed:{11}:#", 500, 100)],
            Culprit::Prefix,
            "feed:{*}:*",
        ),
    ] {
        let found = analyze(&[&[even], cause].concat());
        let finding = &found.findings[0];
        assert_eq!((finding.kind, &*finding.name, finding.ratio_without), (kind, name, Some(ratio_without)));
        assert_eq!(finding.overloads.as_ref(), Some(&found.skew[1].busiest));
    }
}

#[test]
fn no_prefix_is_blamed_for_a_lopsided_topology() {
    let nodes = r#"[{"addr": "a:1", "slots": [[0, 11999]]}, {"addr": "b:1", "slots": [[12000, 16383]]}]"#;
    let mut analyzer =
        Analyzer::new(&Router::from_json(&format!(r#"{{"scheme": "redis-cluster", "nodes": {nodes}}}"#)).unwrap());
    let keys: Vec<_> = (0..9000).map(|n| format!("{}:{n}", word(n % 3))).collect();
    analyzer.add(&keys.iter().map(|key| Entry::key(key.as_bytes())).collect::<Vec<_>>(), Measures::KEYS).unwrap();
    let found = analyzer.finish(10).unwrap();
    assert!(found.skew[0].ratio > 1.4 && found.findings.iter().all(|finding| finding.overloads.is_none()));
}

#[test]
fn among_countless_patterns_the_figures_stay_within_their_error() {
    let row = |n: u64| match n % 10 {
        0 if n > 80_000 => (format!("late:comer:{n}"), 50),
        1 => (format!("steady:{n}"), 20),
        _ => (format!("user:{}:cart", word(n)), 10),
    };
    let rows: Vec<_> = (0..120_000).map(row).collect();
    let exact = |start: &str| rows.iter().filter(|row| row.0.starts_with(start)).map(|row| row.1).sum::<u64>();
    let mut merged = count(&rows[..50_000]);
    merged.merge(&count(&rows[50_000..]).partial()).unwrap();
    for found in [count(&rows), merged].map(|analyzer| analyzer.finish(1000).unwrap()) {
        let error = found.top_errors.prefixes;
        assert!(error > 0 && error < found.bytes / 1000, "{error}");
        assert_eq!(found.prefixes.iter().map(|each| each.bytes).sum::<u64>(), found.bytes);
        for (prefix, start) in found.prefixes.iter().zip(["user:", "steady:", "late:comer:"]) {
            assert_eq!(prefix.prefix.trim_end_matches('*'), start);
            assert!((prefix.bytes..=prefix.bytes + error).contains(&exact(start)), "{prefix:?}");
        }
    }
}

#[test]
fn a_log_adds_requests_to_sizes_and_no_keys() {
    let log: Vec<_> = (0..500).map(|n| format!("hot:{}", n % 50)).collect();
    let log: Vec<_> = log.iter().map(|key| Entry { key: key.as_bytes(), requests: 1, ..Entry::default() }).collect();
    let mut analyzer =
        count(&(0..300).map(|n| (format!("{}:{n}", if n < 50 { "hot" } else { "big" }), 10)).collect::<Vec<_>>());
    analyzer.add(&log, Measures::LOG).unwrap();
    assert!(analyzer.add(&log, Measures::KEYS).is_err());
    let found = analyzer.finish(10).unwrap();
    assert_eq!((found.keys, found.bytes, found.requests), (300, 3000, 500));
    let prefixes: Vec<_> = found.prefixes.iter().map(|each| (each.keys, each.bytes, each.requests)).collect();
    assert_eq!(prefixes, [(Some(50), 500, 500), (Some(250), 2500, 0)]);
    assert!(found.findings.iter().any(|finding| (finding.measure, &*finding.name) == (Measure::Bytes, "big:*")));
}

#[test]
fn requests_that_are_known_only_by_slot_leave_the_prefixes_ranked_by_bytes() {
    let mut analyzer = count(&[("a:1".into(), 100), ("b:1".into(), 300)]);
    let slot = Entry { key: b"7", requests: 50, detail: Detail::Slot, ..Entry::default() };
    analyzer.add(&[slot], Measures::LOG).unwrap();
    let found = analyzer.finish(10).unwrap();
    let shares: Vec<_> = found.prefixes.iter().map(|each| (&*each.prefix, each.share)).collect();
    assert_eq!((found.requests, shares), (50, vec![("b:*", 0.75), ("a:*", 0.25)]));
}
