//! Any text is an error, or a plan that reads back as itself and can be written as a script.

#![no_main]

use shardroute::plan::Plan;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(plan) = shardroute_formats::decode(bytes).and_then(Plan::from_json) {
        assert_eq!(Plan::from_json(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
        plan.routers().unwrap();
        _ = plan.script();
    }
});
