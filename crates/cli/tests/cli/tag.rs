//! `shardroute tag`

use crate::run::{CLUSTER, POOL, SHOP, run};

#[test]
fn the_tag_lands_on_the_slot_or_node() {
    let tag = run(&["tag", CLUSTER, "--slot", "100"]);
    assert!(run(&["slot", &format!("a{{{}}}b", tag.text().trim())]).text().ends_with("\t100\n"));
    let found = run(&["tag", SHOP, "--pool", "carts", "--node", "cart-c", "--json"]).json();
    let key = format!("cart:{}:items", found["delimited"].as_str().unwrap());
    assert!(run(&["route", SHOP, "--pool", "carts", &key]).text().ends_with("\t127.21.11.2:6379\n"));
}

#[test]
fn a_tag_that_cannot_exist_is_refused() {
    run(&["tag", POOL, "--node", "server1"]).refuses(&["has no hash tags"]);
    run(&["tag", POOL, "--slot", "1"]).refuses(&["has no slots"]);
    run(&["tag", CLUSTER, "--slot", "16384"]).refuses(&["0 to 16383"]);
}
