//! The vector files, and routers from JSON literals.

#![allow(dead_code, reason = "each test file uses a part")]

use std::{fs, path::Path};

use serde::Deserialize;
use serde_json::Value;
use shardroute::{Result, Router, Topology};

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
