//! `analyze`

use serde_json::json;

use crate::run::{CLUSTER, HALF, Saved, feed, run};

const TABLE: &str = "key,bytes,requests\nfoo,100,7\nbar,20,90\nfoo,1,1\n";

#[test]
fn json_has_each_node_and_the_hottest_keys_first() {
    let found = feed(&["analyze", CLUSTER, "--load", "-", "--json"], TABLE).json();
    let owner = run(&["route", CLUSTER, "foo", "--json"]).json()["addr"].clone();
    let node = found["nodes"].as_array().unwrap().iter().find(|node| node["addr"] == owner).unwrap();
    assert_eq!(json!([node["keys"], node["bytes"], node["requests"]]), json!([1, 101, 8]));
    let hot: Vec<_> = found["hot_keys"].as_array().unwrap().iter().map(|hot| [&hot["key"], &hot["requests"]]).collect();
    assert_eq!(json!(hot), json!([["bar", 90], ["foo", 8]]));
}

#[test]
fn a_key_with_no_owner_is_a_finding() {
    let ran = feed(&["analyze", Saved::new(HALF).path(), "--load", "-"], TABLE);
    assert!(ran.exits(1).contains("(no owner)") && ran.stderr.is_empty());
}

#[test]
fn keys_cannot_act_on_the_terminal() {
    let ran = feed(&["analyze", CLUSTER, "--load", "-"], "key,requests\n{\x1b[2J}a,99\nb,1\nc,1\n");
    assert!(ran.text().contains("\\u{1b}[2J") && !ran.text().contains('\x1b'));
}

#[test]
fn a_doubtful_file_is_named_and_can_be_settled() {
    feed(&["analyze", CLUSTER, "--load", "-"], "key\na\n").refuses(&["standard input: line 1", "--load-format keys"]);
    let settled = feed(&["analyze", CLUSTER, "--load", "-", "--load-format", "keys", "--json"], "key\na\n");
    assert_eq!(settled.json()["keys"], 2);
    run(&["analyze", CLUSTER]).refuses(&["--load"]);
    run(&["analyze", "-", "--load", "-"]).refuses(&["both come from standard input"]);
}
