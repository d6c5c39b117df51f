//! `diff`. Layouts are snapshots of our own output.

use std::collections::BTreeMap;

use serde_json::json;

use crate::run::{CLUSTER, POOL, SHOP, Saved, feed, run, words};

const FOUR: &str = r#"{"scheme": "modulo", "nodes": ["a:1", "b:1", "c:1", "d:1"]}"#;
const KEYS: &str = "tests/vectors/keys/text.txt";

#[test]
fn a_fifth_modulo_node_keeps_a_fifth_in_place() {
    let diff = feed(&words("diff - --add e:1 --json"), FOUR).json();
    assert_eq!(diff["method"], "exact");
    assert!((diff["moved"].as_f64().unwrap() - 0.8).abs() < 1e-6);
}

#[test]
fn doubling_keeps_half() {
    let one = Saved::new(r#"{"scheme": "modulo", "nodes": ["a:1"]}"#);
    let expected = "\
50.00% of keys move (exact, over every position of the hash)
50.00% is the least that any scheme could move

MOVES FROM  TO    SHARE
a:1         b:1  50.00%  ████████████████████

NODE  BEFORE   AFTER   CHANGE
a:1     100%  50.00%  -50.00%  ████████████████████
b:1       0%  50.00%  +50.00%  ████████████████████
";
    assert_eq!(feed(&["diff", one.path(), "-"], r#"{"scheme": "modulo", "nodes": ["a:1", "b:1"]}"#).text(), expected);
}

#[test]
fn a_new_address_for_a_named_server_moves_nothing() {
    let diff = run(&["diff", POOL, "--replace", "server1=new:6379", "--json"]).json();
    assert_eq!((&diff["moved"], &diff["flows"]), (&json!(0.0), &json!([])));
    assert_eq!(diff["readdressed"], diff["nodes"][0]["before"]);
    let ran = run(&["diff", POOL, "--replace", "server1=new:6379"]);
    assert!(ran.text().starts_with("0% of keys move") && ran.text().contains("READDRESSED FROM"));
}

#[test]
fn another_hash_is_sampled_with_a_margin() {
    let ran = run(&["diff", POOL, "--set", "hash=md5"]);
    assert!(ran.text().lines().next().unwrap().ends_with("(sampled from 262,144 keys, ±0.20% at 95% confidence)"));
}

#[test]
fn counted_flows_are_those_of_routing_each_key_twice() {
    let after = Saved::new(run(&["show", POOL, "--add", "c:1,name=server3", "--json"]).text());
    let [old, new] = [POOL, after.path()].map(|topology| run(&["route", topology, "--keys", KEYS]));
    let addr = |line: &str| line.rsplit('\t').next().unwrap().to_owned();
    let mut expected = BTreeMap::new();
    for (from, to) in old.text().lines().zip(new.text().lines()).filter(|(from, to)| from != to) {
        *expected.entry([addr(from), addr(to)]).or_insert(0) += 1;
    }
    let diff = run(&["diff", POOL, after.path(), "--keys", KEYS, "--json"]).json();
    assert_eq!((&diff["method"], &diff["keys"]), (&json!("counted"), &json!(4000)));
    let flows = diff["flows"].as_array().unwrap().iter();
    let flows =
        flows.map(|flow| (["from", "to"].map(|end| addr(flow[end].as_str().unwrap())), flow["keys"].as_u64().unwrap()));
    assert_eq!((expected.len(), flows.collect::<BTreeMap<_, _>>()), (2, expected));
}

#[test]
fn counted_keys_may_be_hex() {
    let ran = feed(&["diff", CLUSTER, "--replace", "127.0.0.1:7122=z:1", "--keys", "-", "--hex", "--json"], "666f6f\n");
    let node = json!({"addr": "127.0.0.1:7122", "before": 1.0, "after": 0.0, "load_before": {"keys": 1}, "load_after": {"keys": 0}});
    assert_eq!(ran.json()["nodes"][2], node);
}

#[test]
fn an_outage_follows_the_real_system() {
    let stranded = run(&["diff", POOL, "--fail", "server1"]);
    assert!(
        stranded.text().contains("redis1:6379  (no owner)") && stranded.text().contains("% of keys are unreachable (")
    );
    let ejected = run(&["diff", POOL, "--set", "auto_eject_hosts=true", "--fail", "server1", "--json"]).json();
    assert_eq!(ejected["flows"][0]["to"], "redis2:6379");
    let promoted = run(&["diff", CLUSTER, "--fail", "127.0.0.1:7122", "--json"]).json();
    assert_eq!((&promoted["moved"], &promoted["failed_over"]), (&json!(0.0), &json!(5461.0 / 16384.0)));
}

#[test]
fn a_pool_can_be_compared_with_a_document_or_with_another_pool() {
    let carts = Saved::new(run(&["show", SHOP, "--pool", "carts", "--json"]).text());
    for [before, after] in [[SHOP, carts.path()], [carts.path(), SHOP], [SHOP, SHOP]] {
        assert_eq!(run(&["diff", before, after, "--pool", "carts", "--json"]).json()["moved"], 0.0);
    }
    assert_eq!(
        run(&["diff", SHOP, SHOP, "--pool", "carts", "--after-pool", "sessions", "--json"]).json()["moved"],
        1.0
    );
    run(&["diff", carts.path(), carts.path(), "--pool", "carts"]).refuses(&["single topology"]);
    run(&["diff", SHOP, POOL, "--pool", "carts"]).refuses(&[POOL, "no pool \"carts\""]);
}

#[test]
fn many_flows_are_cut_with_a_pointer_to_json() {
    let ran = feed(&words("diff - --add e:1 --add f:1 --add g:1"), FOUR);
    assert!(ran.text().contains("… and 4 more; --json lists them all"));
}

#[test]
fn the_list_has_exactly_the_keys_whose_owner_changes() {
    let after = Saved::new(run(&["show", POOL, "--add", "c:1,name=server3", "--json"]).text());
    let [old, new] = [POOL, after.path()].map(|topology| run(&["route", topology, "--keys", KEYS]));
    let moved = old.text().lines().zip(new.text().lines()).filter(|(from, to)| from != to);
    let expected: String = moved.map(|(from, to)| format!("{from}\t{}\n", to.rsplit('\t').next().unwrap())).collect();
    assert!(!expected.is_empty());
    assert_eq!(run(&["diff", POOL, after.path(), "--keys", KEYS, "--list"]).text(), expected);

    let failed =
        feed(&["diff", POOL, "--fail", "server1", "--fail", "server2", "--keys", "-", "--list", "--json"], "a\n");
    assert_eq!((&failed.json()["key"], &failed.json()["to"]), (&json!("a"), &json!(null)));
    run(&["diff", POOL, after.path(), "--list"]).refuses(&["--keys", "--load"]);
}

#[test]
fn a_workload_gives_bytes_and_requests() {
    let (all, load) =
        (Saved::new(r#"{"scheme": "modulo", "nodes": ["z:1"]}"#), "key,bytes,requests\na,1000,3\nb,500,4\n");
    let diff = feed(&["diff", POOL, all.path(), "--load", "-", "--json"], load).json();
    assert_eq!([&diff["moved_keys"], &diff["moved_bytes"], &diff["moved_requests"]], [2, 1500, 7]);
    assert!(feed(&["diff", POOL, all.path(), "--load", "-"], load).text().contains("(1.50 kB of 1.50 kB)"));
    run(&["diff", POOL, all.path(), "--load", KEYS, "--keys", KEYS]).refuses(&["cannot be used"]);
}

#[test]
fn a_limit_guards_a_change() {
    let limited = |limit: &str| feed(&words(&format!("diff - --add e:1 --max-moved {limit}")), FOUR);
    assert!(limited("25%").exits(1).starts_with("80.00% of keys move"));
    limited("80%").exits(0);
    limited("25").refuses(&["25%"]);
    let retagged = ["diff", POOL, "--set", "hash_tag=::", "--max-moved", "100%"];
    run(&retagged).refuses(&["--max-moved", "--keys"]);
    run(&[&retagged[..], &["--keys", KEYS]].concat()).exits(0);
}

#[test]
fn the_database_is_told_in_how_many_steps_a_change_fits() {
    let line = "diff - --add e:1 --qps 10000 --reads-per-request 10 --hit-rate 99% --db-capacity 21000";
    let ran = feed(&words(line), FOUR);
    for said in ["from 99.00% to 19.80%", "79,200 more reads a second: 80,200 in place of 1,000", "in 4 steps"] {
        assert!(ran.exits(1).contains(said), "{said}");
    }
    assert!(ran.stderr.contains("80,200 reads a second, which is above --db-capacity 21,000"));
    feed(&words(&line.replace("21000", "80200")), FOUR).exits(0);
    feed(&words("diff - --add e:1 --qps 10"), FOUR).refuses(&["--hit-rate"]);
    feed(&words("diff - --add e:1 --qps NaN --hit-rate 1"), FOUR).refuses(&["--qps", "a number"]);
}

#[test]
fn a_rate_may_be_written_as_capacity_takes_it() {
    let with = |qps| run(&["diff", POOL, "--remove", "server1", "--hit-rate", "99%", "--json", "--qps", qps]).json();
    assert_eq!(with("10k"), with("10000"));
}
