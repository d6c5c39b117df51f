//! Analyses, checked against exact counts.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use shardroute::{
    Router,
    analyze::{Analysis, Analyzer, PartialAnalysis},
    workload::{Entry, Measure, Measures},
};

const TABLE: Measures = Measures { keys: true, bytes: true, requests: true };

/// A key, its bytes and its requests.
type Row = (String, u64, u64);

fn cluster(ends: &[u16]) -> Router {
    let firsts = [0].into_iter().chain(ends.iter().map(|end| end + 1));
    let node = |(first, last)| format!(r#"{{"addr": "n{first}:1", "slots": [[{first}, {last}]]}}"#);
    let nodes: Vec<_> = firsts.zip(ends).map(node).collect();
    Router::from_json(&format!(r#"{{"scheme": "redis-cluster", "nodes": [{}]}}"#, nodes.join(","))).unwrap()
}

fn even() -> Router {
    cluster(&[4095, 8191, 12287, 16383])
}

fn count(router: &Router, rows: impl IntoIterator<Item = Row>, measures: Measures) -> Analyzer {
    let (mut analyzer, mut rows) = (Analyzer::new(router), rows.into_iter().peekable());
    while rows.peek().is_some() {
        let batch: Vec<_> = rows.by_ref().take(1000).collect();
        let entries =
            batch.iter().map(|&(ref key, bytes, requests)| Entry { bytes, requests, ..Entry::key(key.as_bytes()) });
        analyzer.add(&entries.collect::<Vec<_>>(), measures).unwrap();
    }
    analyzer
}

fn list(router: &Router, keys: impl IntoIterator<Item = String>) -> Analysis {
    count(router, keys.into_iter().map(|key| (key, 0, 0)), Measures::KEYS).finish(10).unwrap()
}

/// Rows with a long tail, in which keys repeat.
fn trace(rows: usize, keys: f64) -> Vec<Row> {
    let mut rng = Rng::with_seed(1);
    (0..rows).map(|_| (format!("k{}", keys.powf(rng.f64()) as u64), rng.u64(1..500), rng.u64(1..4))).collect()
}

fn assert_bounds_hold(analysis: &Analysis, rows: &[Row]) {
    let mut exact = BTreeMap::<&str, u64>::new();
    rows.iter().for_each(|(key, _, requests)| *exact.entry(key).or_default() += requests);
    let bound = analysis.top_errors.hot_keys;
    assert!(bound > 0 && bound <= analysis.requests / 8192, "{bound}");
    for hot in &analysis.hot_keys {
        let truth = exact.remove(hot.key.as_deref().unwrap()).unwrap();
        assert!((hot.requests..=hot.requests + hot.error).contains(&truth) && hot.error <= bound, "{hot:?} {truth}");
    }
    assert!(analysis.hot_keys.is_sorted_by(|a, b| a.requests >= b.requests));
    assert!(*exact.values().max().unwrap() <= analysis.hot_keys.last().unwrap().requests + bound);
}

#[test]
fn totals_are_exact_and_top_keys_are_within_their_bounds() {
    let (router, rows) = (cluster(&[4000, 9000, 15000]), trace(150_000, 1e7));
    let analysis = count(&router, rows.clone(), TABLE).finish(1000).unwrap();
    let exact = |addr: Option<&str>| {
        let own: Vec<_> = rows.iter().filter(|row| router.route(&row.0).map(|node| &*node.addr) == addr).collect();
        let keys = own.iter().map(|row| &row.0).collect::<BTreeSet<_>>().len() as u64;
        [keys, own.iter().map(|row| row.1).sum(), own.iter().map(|row| row.2).sum()]
    };
    for node in &analysis.nodes {
        assert_eq!([node.keys, node.bytes, node.requests], exact(Some(&node.addr)));
    }
    assert_eq!([analysis.unowned.keys, analysis.unowned.bytes, analysis.unowned.requests], exact(None));
    assert!(analysis.advice[0].starts_with("No node owns"));
    assert_bounds_hold(&analysis, &rows);
    let slot = &analysis.hot_slots[0];
    let in_slot = rows.iter().filter(|row| router.slot(&row.0) == Some(slot.slot));
    assert_eq!(slot.requests, in_slot.map(|row| row.2).sum::<u64>());
}

#[test]
fn parts_merge_to_the_totals_of_one_pass() {
    let (router, rows) = (even(), trace(400_000, 1e12));
    let mut merged = Analyzer::new(&router);
    for part in rows.chunks(150_000).chain([&[][..]]) {
        let sent = serde_json::to_string(&count(&router, part.to_vec(), TABLE).partial()).unwrap();
        merged.merge(&serde_json::from_str(&sent).unwrap()).unwrap();
    }
    let (merged, whole) = (merged.finish(500).unwrap(), count(&router, rows.clone(), TABLE).finish(500).unwrap());
    assert_eq!((&merged.nodes, &merged.skew, &merged.hot_slots), (&whole.nodes, &whole.skew, &whole.hot_slots));
    assert_bounds_hold(&merged, &rows);
    let distinct = rows.iter().map(|row| &row.0).collect::<BTreeSet<_>>().len() as f64;
    assert!(merged.keys_margin > 0.0 && (merged.keys as f64 / distinct - 1.0).abs() < merged.keys_margin);
}

#[test]
fn a_part_that_does_not_belong_is_refused() {
    let part = |router: &Router, measures| count(router, trace(10, 1e3), measures).partial();
    let mut analyzer = count(&even(), trace(10, 1e3), TABLE);
    let (before, good) = (analyzer.finish(10).unwrap(), part(&even(), TABLE));
    for (part, says) in [
        (part(&cluster(&[8191, 16383]), TABLE), "another topology"),
        (part(&even(), Measures::KEYS), "as earlier in the workload"),
        (PartialAnalysis { state: good.state.replacen("[0,", "[1,", 1), ..good.clone() }, "damaged"),
        (PartialAnalysis { format: 1, ..good }, "format 1"),
    ] {
        assert!(analyzer.merge(&part).unwrap_err().message().contains(says), "{says}");
    }
    assert_eq!(analyzer.finish(10).unwrap(), before);
}

fn find_late_hot_key(others: u64) {
    let late =
        (others - others / 10..others).flat_map(|n| [Some(format!("user:{n}")), (n % 200 == 0).then(|| "hot".into())]);
    let analysis = list(&even(), (0..others - others / 10).map(|n| format!("user:{n}")).chain(late.flatten()));
    let hot = &analysis.hot_keys[0];
    assert_eq!((hot.key.as_deref(), hot.requests), (Some("hot"), others / 2000));
    assert_eq!((analysis.keys, analysis.requests), (others + 1, others + others / 2000));
}

#[test]
fn a_hot_key_is_found_when_it_comes_late_and_a_row_at_a_time() {
    find_late_hot_key(400_000);
}

#[test]
#[ignore = "takes several seconds"]
fn a_late_hot_key_is_found_among_ten_million() {
    find_late_hot_key(10_000_000);
}

#[test]
fn a_list_with_no_repeats_has_every_key_and_no_requests() {
    let analysis = list(&even(), (0..300_000).map(|n| format!("user:{n}")));
    assert_eq!((analysis.keys, analysis.requests, analysis.hot_keys.len()), (300_000, 0, 0));
    assert!(!analysis.skew[0].beyond_chance && analysis.advice[0].contains("nothing to rebalance"));
}

#[test]
fn the_biggest_of_single_rows_are_found_far_below_the_error_bound() {
    let rows = (0..100_000).map(|n| (format!("k{n}"), if n % 10_000 == 7 { 2000 + n / 10_000 } else { 1000 }, 0));
    let analysis = count(&even(), rows, TABLE).finish(10).unwrap();
    let found: Vec<_> = analysis.big_keys.iter().map(|big| (big.bytes, big.error)).collect();
    assert_eq!(found, (2000..2010).rev().map(|bytes| (bytes, 0)).collect::<Vec<_>>());
}

#[test]
fn lumpy_load_on_a_fair_hash_is_seldom_called_more_than_chance() {
    let (router, mut rng) = (even(), Rng::with_seed(2));
    let (mut alarms, mut skewed) = (0, 0);
    for _ in 0..100 {
        let tags: Vec<_> = (0..40).map(|_| rng.u64(..)).collect();
        let row = |n| (format!("{{{}}}{n}", tags[40f64.powf(rng.f64()) as usize]), 1 << rng.u8(..16), rng.u64(..99));
        let analysis = count(&router, (0..1500).map(row), TABLE).finish(1).unwrap();
        alarms += analysis.skew.iter().filter(|skew| skew.beyond_chance).count();
        skewed += analysis.skew.iter().filter(|skew| skew.ratio > 1.2).count();
    }
    assert!(alarms <= 3 && skewed > 200, "{alarms} alarms, {skewed} skewed");
}

#[test]
fn a_small_real_imbalance_is_more_than_chance_even_where_keys_repeat() {
    for copies in [1, 3] {
        let keys = (0..50_000 * copies).map(|n| format!("user:{}", n / copies));
        let analysis = list(&cluster(&[4399, 8395, 12390, 16383]), keys);
        assert!(analysis.skew.iter().all(|skew| skew.beyond_chance && skew.busiest == "n0:1"), "{:?}", analysis.skew);
        assert!(analysis.advice[0].contains("The topology itself gives it 26.86%"), "{:?}", analysis.advice);
    }
}

#[test]
fn a_heavier_node_is_due_more() {
    let nodes = r#"[{"addr": "a:1", "weight": 3}, {"addr": "b:1", "weight": 1}]"#;
    let router = Router::from_json(&format!(r#"{{"scheme": "rendezvous", "nodes": {nodes}}}"#)).unwrap();
    let analysis = list(&router, (0..20_000).map(|n| format!("user:{n}")));
    assert!(analysis.nodes[0].due == 0.75 && analysis.skew[0].ratio < 1.05 && !analysis.skew[0].beyond_chance);
}

#[test]
fn a_heavy_tag_is_named_and_caching_is_measured_on_the_busiest_node() {
    let rows = (0..700).map(|n| (format!("k{n}"), 1, 10)).chain((0..30).map(|n| (format!("{{acme}}{n}"), 1, 100)));
    let analysis = count(&even(), rows, TABLE).finish(10).unwrap();
    let tag = &analysis.hot_tags[0];
    assert_eq!((tag.tag.as_deref(), tag.measure, tag.amount, tag.share), (Some("acme"), Measure::Requests, 3000, 0.3));
    assert!(analysis.advice[0].starts_with("One tag, \"acme\", holds 30.00% of requests"), "{:?}", analysis.advice);
    assert!(analysis.advice[0].contains("no rebalance will help"));
    assert_eq!(analysis.local_cache.iter().map(|cache| cache.requests).take(2).collect::<Vec<_>>(), [100, 1000]);
}

#[test]
fn sums_that_would_overflow_are_refused() {
    let row = Entry { bytes: u64::MAX, ..Entry::key(b"a") };
    assert!(Analyzer::new(&even()).add(&[row, row], TABLE).unwrap_err().message().contains("2^62"));
}
