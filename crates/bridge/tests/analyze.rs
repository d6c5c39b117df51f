//! The calls for workloads and capacity.

use serde_json::{Value, json};

fn call(name: &str, request: Value) -> Result<Value, String> {
    let reply = shardroute_bridge::call(name, &request.to_string(), Default::default());
    reply.map(|reply| serde_json::from_str(&reply).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn text_rows_and_parts_give_the_same_analysis() {
    let router = json!({"scheme": "modulo", "nodes": ["a:1", "b:1"]});
    let rows = [json!({"key": "a", "requests": 2}), json!({"key_hex": "62", "requests": 5})];
    let whole = call("analyze", json!({"router": router, "load": "key,requests\na,2\nb,5"})).unwrap();
    assert_eq!(whole["hot_keys"][0]["key"], "b");
    assert_eq!(call("analyze", json!({"router": router, "load": rows})).unwrap(), whole);
    let parts = rows.map(|row| call("analyze_part", json!({"router": router, "load": [row]})).unwrap());
    assert_eq!(call("analyze", json!({"router": router, "parts": parts})).unwrap(), whole);

    let misspelt = call("analyze", json!({"router": router, "load": [{"key": "a", "request": 1}]}));
    assert!(misspelt.unwrap_err().starts_with("load[0].request: not a field"));
}

#[test]
fn capacity_takes_numbers_or_text() {
    let size = call("capacity", json!({"data": "40GB", "qps": "120k"})).unwrap();
    assert_eq!(size["shards"], 6);
    assert_eq!(call("capacity", json!({"data": 40e9, "qps": 120_000})).unwrap(), size);
}
