//! Any text is an error, or a router whose own document gives the same router.

#![no_main]

use shardroute::Router;
use shardroute_formats::{ParseOptions, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(router) = parse(bytes, &ParseOptions::default()) {
        let again = Router::from_json(&router.to_json()).unwrap();
        assert_eq!(again.route(bytes), router.route(bytes));
    }
});
