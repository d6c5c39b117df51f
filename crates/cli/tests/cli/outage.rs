//! `diff --fail`

use serde_json::{Value, json};

use crate::run::{CLUSTER, Saved, feed, run, words};

fn headline(text: &str) -> &str {
    text.split(" (").next().unwrap()
}

/// Two equal twemproxy nodes, of which the first has a replica.
fn pool(options: &str, [first, second]: [&str; 2]) -> String {
    format!(
        r#"{{"scheme": "twemproxy", {options} "nodes": [
            {{{first} "addr": "a:1", "replicas": ["r:1"]}}, {{{second} "addr": "b:1"}}]}}"#
    )
}

const NAMED: [&str; 2] = [r#""name": "a","#, r#""name": "b","#];
const MODULA: &str = r#""distribution": "modula","#;

#[test]
fn a_failed_master_fails_over_or_is_unreachable() {
    let promoted = run(&["diff", CLUSTER, "--fail", "127.0.0.1:7122"]);
    assert_eq!(headline(promoted.text()), "33.33% of keys fail over to a replica");

    let bare = Saved::new(run(&words("new redis-cluster a:1 b:1 c:1 d:1")).text());
    let dark = run(&["diff", bare.path(), "--fail", "a:1"]);
    assert_eq!(headline(dark.text()), "25.00% of keys are unreachable");
    assert!(dark.text().lines().nth(1).unwrap().contains("refuses every key") && !dark.text().contains("move"));
}

#[test]
fn with_no_majority_every_key_is_unreachable() {
    let line = ["diff", CLUSTER, "--fail", "127.0.0.1:7121", "--fail", "127.0.0.1:7122"];
    assert_eq!(headline(run(&line).text()), "100% of keys are unreachable");
    let diff = run(&[&line[..], &["--json"]].concat()).json();
    assert_eq!(json!([diff["cold"], diff["stays_cold"], diff["outage"]["cluster_down"]]), json!([1.0, 1.0, true]));
}

#[test]
fn a_dead_pool_server_is_unreachable_or_remapped() {
    let fail = |options: &str| feed(&words("diff - --fail b"), pool(options, NAMED));
    assert_eq!(headline(fail(MODULA).text()), "50.00% of keys are unreachable");
    let ejected = fail(&format!(r#"{MODULA} "auto_eject_hosts": true,"#));
    assert_eq!(headline(ejected.text()), "50.00% of keys are remapped to other nodes");
    assert!(!ejected.text().contains("promoted"));
}

#[test]
fn a_pool_with_replicas_also_gets_the_result_after_a_promotion() {
    let named = pool(MODULA, NAMED);
    let ran = feed(&words("diff - --fail a --fail b"), &named);
    let said =
        "Once r:1 is promoted, as under Sentinel: 50.00% of keys are unreachable and 50.00% fail over to a replica.";
    assert_eq!((headline(ran.text()), ran.text().lines().nth(1)), ("100% of keys are unreachable", Some(said)));
    let both_down = feed(&words("diff - --fail a --fail r:1 --json"), &named).json();
    assert_eq!(both_down["outage"]["after_promotion"], Value::Null);
}

#[test]
fn a_promotion_remaps_keys_where_the_address_is_hashed() {
    let unnamed = pool("", ["", ""]);
    for counted in ["", " --keys tests/vectors/keys/text.txt"] {
        let outage = feed(&words(&format!("diff - --fail a:1 --json{counted}")), &unnamed).json();
        let replaced = feed(&words(&format!("diff - --replace a:1=r:1 --json{counted}")), &unnamed).json();
        let after = &outage["outage"]["after_promotion"];
        assert_eq!([&after["remapped"], &after["failed_over"]], [&replaced["moved"], &replaced["failed_over"]]);
        assert!(after["remapped"].as_f64().unwrap() > 0.2);
    }
}

/// Four masters and the first one's replica, with these flags and slots for those two.
fn view([master, replica]: [(&str, &str); 2]) -> Saved {
    let line = |name: &str, (flags, slots): (&str, &str)| {
        let master = if flags == "slave" { "a".repeat(40) } else { "-".into() };
        format!("{} {name}:1@2 {flags} {master} 0 0 1 connected {slots}\n", name.repeat(40))
    };
    let others = [("b", "4096-8191"), ("c", "8192-12287"), ("d", "12288-16383")];
    let others = others.map(|(name, slots)| line(name, ("master", slots))).concat();
    Saved::new(line("a", master) + &line("e", replica) + &others)
}

#[test]
fn a_failed_master_that_still_owns_slots_is_an_outage() {
    let healthy = view([("master", "0-4095"), ("slave", "")]);
    let dead = view([("master,fail", "0-4095"), ("slave", "")]);
    let heir_dead = view([("master,fail", ""), ("master,fail", "0-4095")]);
    let unowned = view([("master,fail", ""), ("master,fail", "")]);
    for after in [&dead, &heir_dead, &unowned] {
        let ran = run(&["diff", healthy.path(), after.path(), "--max-moved", "50%"]);
        assert_eq!(headline(ran.exits(1)), "25.00% of keys are unreachable");
    }
    let ran = run(&["diff", dead.path(), "--fail", "b:1", "--max-moved", "1%"]);
    assert_eq!(headline(ran.exits(1)), "100% of keys are unreachable");
    assert!(run(&["route", dead.path(), "b"]).text().contains("a:1"));
}

#[test]
fn a_new_node_id_at_an_old_address_gets_a_note() {
    let before = view([("master", "0-4095"), ("slave", "")]);
    let after = std::fs::read_to_string(before.path()).unwrap().replace(&"b".repeat(40), &"f".repeat(40));
    assert!(feed(&["diff", before.path(), "-"], after).text().contains("The node ID changes at \"b:1\"."));
}
