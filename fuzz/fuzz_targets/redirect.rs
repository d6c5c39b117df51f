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
            // The listed node keeps its own spelling, whatever the reply's brackets and letter case.
            let expected = if addr.replace(['[', ']'], "").eq_ignore_ascii_case("a:1") { "a:1" } else { &addr };
            assert_eq!(router.owner(redirect.slot.unwrap()).unwrap().unwrap().addr, expected);
        }
        _ => assert_eq!(router.nodes(), ROUTER.nodes()),
    }
});
