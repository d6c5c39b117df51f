//! Cluster replies against what the same node's `CLUSTER SLOTS` said at the same moment.

use std::fs;

use serde_json::{Value, json};
use shardroute::{Router, diff};
use shardroute_formats::{ParseOptions, parse};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/cluster");

fn sample(name: &str) -> String {
    fs::read_to_string(format!("{SAMPLES}/{name}")).unwrap()
}

fn read(text: &str) -> Router {
    parse(text.as_bytes(), &ParseOptions::default()).unwrap()
}

fn summary(router: &Router) -> Value {
    let ranges = router.nodes().iter().flat_map(|node| node.slots.iter().flatten().map(|&[a, b]| (a, b, &node.addr)));
    let mut owners: Vec<_> = ranges.collect();
    owners.sort();
    let serving = router.nodes().iter().filter(|node| owners.iter().any(|owner| *owner.2 == node.addr));
    json!({"owners": owners, "replicas": serving.map(|node| (node.addr.clone(), json!(node.replicas))).collect::<Value>()})
}

#[test]
fn every_sample_gives_its_expected_owners_and_replicas() {
    let names = fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.ends_with(".nodes.txt") || name.ends_with(".conf")).collect();
    assert!(names.len() > 10);
    for name in names {
        let expected: Value =
            serde_json::from_str(&sample(&format!("{}.expected.json", name.split('.').next().unwrap()))).unwrap();
        let text = sample(&name);
        for text in
            [format!("\u{FEFF}127.0.0.1:7000> CLUSTER NODES\n{text}\n127.0.0.1:7000> ").replace('\n', " \r\n"), text]
        {
            let router = read(&text);
            assert_eq!(summary(&router), expected, "{name}");
            assert!(router.nodes().is_sorted_by_key(|node| &node.addr));
        }
    }
}

#[test]
fn the_host_that_was_asked_fills_an_empty_address() {
    let options = ParseOptions { host: Some("db"), pool: None };
    assert_eq!(parse(sample("lone-redis7.nodes.txt").as_bytes(), &options).unwrap().nodes()[0].addr, "db:7120");
}

#[test]
fn a_recorded_failover_moves_nothing() {
    let diff = diff(&read(&sample("failed-master-redis8.nodes.txt")), &read(&sample("failed-over-redis8.nodes.txt")));
    assert_eq!((diff.moved, diff.failovers.len()), (0.0, 1));
}

#[test]
fn a_damaged_line_is_an_error_with_its_number() {
    let text = sample("lone-redis7.nodes.txt");
    for damaged in
        [text.replace("16383", "16384"), text.replace(":7120", ""), text.replace(" connected", ""), "junk".into()]
    {
        let error = parse(format!("{text}{damaged}").as_bytes(), &ParseOptions::default()).unwrap_err();
        assert_eq!(error.location(), Some("line 2"), "{error}");
    }
}
