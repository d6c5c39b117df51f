//! Any text is an error, or a router whose own document gives the same router.

#![no_main]

use shardroute::Router;
use shardroute_formats::{ParseOptions, parse, pools};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(pools) = pools(bytes) else { return };
    if let Ok(router) = parse(bytes, &ParseOptions { pool: pools.last().map(String::as_str), host: None }) {
        let again = Router::from_json(&router.to_json()).unwrap();
        assert_eq!(again.nodes(), router.nodes());
        assert_eq!(again.route(bytes), router.route(bytes));
        router.warnings();
    }
});
