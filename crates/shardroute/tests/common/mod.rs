//! The vector files, and routers from JSON literals.

#![allow(dead_code, reason = "each test file uses a part")]

use std::{fs, path::Path};

use serde::Deserialize;
use serde_json::{Value, json};
use shardroute::{Edit, ErrorKind, Result, Router, Topology};
use shardroute_core::document::Field;

const VECTORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/vectors");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The file's stem, which is the scheme.
    #[serde(skip)]
    pub scheme: String,
    pub name: String,
    pub topology: Option<Value>,
    pub keys: String,
    #[serde(alias = "slots")]
    pub owners: Vec<i32>,
    #[serde(default)]
    pub extra: Vec<Extra>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Extra {
    pub key_hex: String,
    #[serde(alias = "slot")]
    pub owner: i32,
    pub why: String,
}

/// Every case of every vector file.
pub fn cases() -> Vec<Case> {
    let mut paths: Vec<_> = fs::read_dir(VECTORS).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().flat_map(|path| cases_in(path)).collect()
}

fn cases_in(path: &Path) -> Vec<Case> {
    #[derive(Deserialize)]
    struct File {
        cases: Vec<Case>,
    }
    let File { mut cases } = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    cases.iter_mut().for_each(|case| case.scheme = path.file_stem().unwrap().to_str().unwrap().into());
    cases
}

/// The keys that a case's `keys` field names.
pub fn keys(set: &str) -> Vec<Vec<u8>> {
    let read = |name| fs::read_to_string(format!("{VECTORS}/keys/{name}")).unwrap();
    match set {
        "text" => read("text.txt").split_terminator('\n').map(Vec::from).collect(),
        "binary" => read("binary.hex").lines().map(|line| hex::decode(line).unwrap()).collect(),
        other => panic!("unknown key set {other}"),
    }
}

pub fn build(document: &Value) -> Result<Router> {
    Router::new(Topology::from_value(document)?)
}

pub fn router(document: Value) -> Router {
    build(&document).unwrap()
}

/// `n0:1`, `n1:1` and so on.
pub fn addrs(count: usize) -> Vec<String> {
    (0..count).map(|i| format!("n{i}:1")).collect()
}

/// Every recorded topology, and one or two for each scheme that has none.
pub fn topologies() -> Vec<Value> {
    let slots = |scheme| json!({"scheme": scheme, "nodes": [{"addr": "a", "slots": [[0, 500]]}, {"addr": "b", "slots": [[600, 1023]]}]});
    let recorded = cases().into_iter().filter_map(|case| case.topology);
    recorded
        .chain([slots("redis-cluster"), slots("codis"), ranges(), tenants(), pinned_tenant(), ramp(), prefix_routes()])
        .collect()
}

/// Text, bytes, and keys that our own schemes can read.
pub fn mixed_keys() -> Vec<Vec<u8>> {
    let (text, binary) = (keys("text"), keys("binary"));
    let own = |n: usize| format!("{}:{n}:x", ["user", "acme", "w:a", "order"][n % 4]).into_bytes();
    (0..200).flat_map(|n| [text[n * 20].clone(), binary[n * 3].clone(), own(n)]).collect()
}

pub fn ranges() -> Value {
    json!({"scheme": "range", "nodes": ["R0", "R1", "R2"], "tables": [
        {"prefix": "user:", "ranges": [
            {"first": 1, "last": 33, "node": "R0"}, {"first": 34, "last": 66, "node": "R1"}, {"first": 67, "last": 99, "node": "R2"}]},
        {"prefix": "w:", "by": "bytes", "ranges": [{"end": "m", "node": "R1"}, {"start": "m", "node": "R2"}]},
    ]})
}

pub fn tenants() -> Value {
    let data = json!({"hash": "rest", "with": "crc16", "buckets": 4, "as": "q", "then": "shard-{p}-data-{q}"});
    let kinds = json!({"match": "kind", "cases": {"session": "shard-{p}-session"}, "else": data});
    let route = json!({"hash": "tenant", "with": "crc16", "buckets": 16, "as": "p", "then": kinds});
    json!({"scheme": "layered", "fields": ["tenant", "kind", "rest"], "route": route})
}

pub fn pinned_tenant() -> Value {
    let mut topology = tenants();
    let ring = json!({"topology": {"scheme": "twemproxy", "hash": "md5", "auto_eject_hosts": true, "nodes": addrs(3)}});
    topology["route"] = json!({"match": "tenant", "cases": {"acme": ring}, "else": topology["route"]});
    topology
}

pub fn ramp() -> Value {
    let before = json!({"scheme": "twemproxy", "hash": "md5", "hash_tag": "{}", "nodes": addrs(3)});
    json!({"scheme": "ramp", "step": 2, "steps": 5, "before": before, "after": {"scheme": "go-redis", "nodes": addrs(4)}})
}

pub fn prefix_routes() -> Value {
    let cluster = |addrs: &[&str]| json!({"scheme": "envoy", "lb_policy": "RING_HASH", "nodes": addrs});
    json!({"scheme": "envoy",
        "prefix_routes": {"routes": [{"prefix": "user:", "remove_prefix": true, "cluster": "users"}], "catch_all_route": {"cluster": "rest"}},
        "clusters": {"users": cluster(&["10.0.0.1:1", "10.0.0.2:1"]), "rest": cluster(&["10.0.0.3:1", "10.0.0.4:1"])}})
}

pub fn edit(router: &Router, edit: Value) -> Result<Router> {
    router.edit(&Edit::read(&mut Field::root(&edit, ErrorKind::InvalidArgument).fields()?)?)
}
