//! `capacity`

use crate::run::{run, words};

#[test]
fn json_has_the_shards_and_their_memory() {
    let size = run(&words("capacity --data 40GB --qps 120k --copies 3 --buffer 20GB --overhead 1GB --json")).json();
    assert_eq!((size["shards"].as_u64(), size["shard_memory_bytes"].as_u64()), (Some(6), Some(31_000_000_000)));
}

#[test]
fn larger_instances_come_first_and_the_working_follows() {
    let ran = run(&words("capacity --data 40GB --qps 120000 --shards 3"));
    assert!(ran.text().starts_with("Larger instances alone would do"));
    assert!(
        ran.text().contains("(40.0 GB + 10.0 GB) x 2 / 6 + 2.00 GB = 18.7 GB") && ran.text().contains("rule of thumb")
    );
}

#[test]
fn impossible_input_is_refused() {
    run(&words("capacity --data 1GB --qps 1 --overhead 100GB")).refuses(&["--overhead", "no shard count fits"]);
    run(&words("capacity --data 1GB --qps -5")).refuses(&["--qps", "whole number"]);
}
