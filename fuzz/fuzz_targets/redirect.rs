//! Any redirect can be applied, and after `MOVED` its slot is where it said.

#![no_main]

use std::sync::LazyLock;

use shardroute::{
    Router,
    cluster::{RedirectKind, parse_redirect},
};

const TOPOLOGY: &str = r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[1, 16000]]}]}"#;
static ROUTER: LazyLock<Router> = LazyLock::new(|| Router::from_json(TOPOLOGY).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(redirect) = parse_redirect(bytes, Some("a")) else { return };
    let router = ROUTER.moved(&redirect).unwrap();
    match (redirect.kind, redirect.addr) {
        (RedirectKind::Moved, Some(addr)) => {
            assert_eq!(router.owner(redirect.slot.unwrap()).unwrap().unwrap().addr, addr);
        }
        _ => assert_eq!(router.nodes(), ROUTER.nodes()),
    }
});
