//! Lists of servers, against what the original program's own check said of each.

use std::collections::BTreeMap;

use serde_json::Value;
use shardroute::{Result, Router};
use shardroute_formats::{ParseOptions, parse};

/// twemproxy takes these, though one weight overflows and the other host cannot exist.
const REFUSED_BY_US_ALONE: [&str; 2] = ["127.0.0.2:1:99999999999", "127.0.0.2:1:1:1"];

fn entries(verdict: &str) -> Vec<(String, Result<Router>)> {
    let recorded = include_str!("../../../tests/samples/server-entries.json");
    let mut found = Vec::new();
    for program in serde_json::from_str::<BTreeMap<String, Value>>(recorded).unwrap().values() {
        for entry in program[verdict].as_array().unwrap() {
            let pieces = [&program["before"], entry, &program["after"]].map(|piece| piece.as_str().unwrap());
            let router = parse(pieces.concat().as_bytes(), &ParseOptions { pool: Some("pool"), host: None });
            found.push((pieces[1].into(), router));
        }
    }
    assert!(found.len() > 40);
    found
}

#[test]
fn what_the_original_refuses_is_an_error_or_a_warning_with_its_line() {
    for (entry, router) in entries("refuses") {
        let said = router.map_or_else(|error| error.to_string(), |router| router.warnings().concat());
        assert!(said.starts_with("line "), "{entry:?}: {said}");
    }
}

#[test]
fn what_the_original_accepts_is_read() {
    for (entry, router) in entries("accepts") {
        assert_eq!(router.is_err(), REFUSED_BY_US_ALONE.contains(&&*entry), "{entry:?}: {router:?}");
        assert!(router.iter().flat_map(Router::warnings).all(|warning| !warning.starts_with("line ")), "{entry:?}");
    }
}
