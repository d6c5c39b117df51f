use serde_json::{Value, json};

use crate::run::{CLUSTER, POOL, ROOT, Saved, feed, run};

fn sample(name: &str) -> String {
    format!("tests/samples/cluster/{name}")
}

/// The healthy sample, with each server on a host of its own: port 712N is on 10.0.0.N, and N + 3 replicates N.
fn spread() -> String {
    std::fs::read_to_string(format!("{ROOT}/{CLUSTER}"))
        .unwrap()
        .replace("127.0.0.1:712", "10.0.0.")
        .replace('@', ":1@")
}

fn check(view: &str, args: &[&str], status: i32) -> Value {
    serde_json::from_str(feed(&[&["check", "--json", "-"], args].concat(), view).exits(status)).unwrap()
}

fn checks<'a>(report: &'a Value, list: &str) -> Vec<&'a str> {
    report[list].as_array().unwrap().iter().map(|item| item["check"].as_str().unwrap()).collect()
}

#[test]
fn a_healthy_cluster_has_no_finding() {
    assert_eq!(check(&spread(), &[], 0)["findings"], json!([]));
    assert!(feed(&["check", "-"], spread()).text().contains("nothing found"));
}

#[test]
fn each_recorded_fault_is_found() {
    for (name, expected) in [
        ("failed-master-redis8.nodes.txt", &["failed", "no_replica"][..]),
        ("failed-over-redis8.shards-tty.txt", &["failed", "no_replica"]),
        ("migrating-redis8.nodes.txt", &["open_migration"]),
        ("migrating-replica-valkey9.nodes.txt", &["open_migration"]),
        ("noaddr-handshake-valkey9.nodes.txt", &["failed", "address", "no_replica"]),
        ("empty-master-redis7.nodes.txt", &["imbalance"]),
        ("uncovered-redis8.slots-json2.json", &["unowned_slots"]),
    ] {
        let ran = run(&["check", &sample(name), "--json", "--skip", "same_host"]);
        let report = serde_json::from_str(ran.exits(1)).unwrap();
        assert!(expected.iter().all(|check| checks(&report, "findings").contains(check)), "{name}: {report}");
    }
    assert!(run(&["check", CLUSTER]).exits(1).contains("is on the same host as its replica 127.0.0.1:7123"));
}

#[test]
fn warnings_alone_may_be_allowed() {
    assert!(run(&["check", CLUSTER, "--allow-warnings"]).text().contains("[same_host]"));
    run(&["check", CLUSTER, "--allow-warnings", "--fail", "127.0.0.1"]).exits(1);
    run(&["check", &sample("migrating-redis8.nodes.txt"), "--allow-warnings"]).exits(1);
}

#[test]
fn a_suspicion_is_not_an_agreed_failure() {
    let report = check(&spread().replace("17121 master", "17121 master,fail?"), &[], 1);
    assert_eq!(checks(&report, "findings"), ["suspected"]);
    assert_eq!(report["findings"][0]["nodes"], json!(["10.0.0.1:1"]));
}

#[test]
fn views_that_disagree_are_named_with_the_slots() {
    let moved = spread().replace("2 connected 5461-", "9 connected 5400-").replace("0-5460", "0-5399");
    let report = check(&spread(), &[Saved::new(moved).path()], 1);
    assert_eq!(report["findings"][0]["check"], "disagreement");
    assert_eq!(report["findings"][0]["slots"], json!([[5400, 5460]]));
    assert!(
        report["findings"][0]["message"].as_str().unwrap().contains("according to standard input, 10.0.0.0:1 owns")
    );
}

#[test]
fn it_says_what_its_input_cannot_show() {
    let ran = run(&["check", &sample("healthy-redis7.slots-raw.txt"), "--skip", "same_host"]);
    assert!(ran.text().contains("CLUSTER SLOTS shows no failures"));
    assert!(!checks(&check(&spread(), &[], 0), "unchecked").contains(&"failed"));
}

#[test]
fn a_failure_is_predicted_for_nodes_and_hosts() {
    let outage = |fail: &[&str], status| check(&spread(), fail, status)["outage"].take();
    assert_eq!(outage(&["--fail", "10.0.0.1"], 0)["shards"][0]["promotable"], json!(["10.0.0.4:1"]));
    assert_eq!(outage(&["--fail", "10.0.0.4:1"], 0)["unprotected"], json!(["10.0.0.1:1"]));
    assert_eq!(outage(&["--fail", "10.0.0.1", "--fail", "10.0.0.4:1"], 1)["dark_slots"], json!([[5461, 10922]]));
    assert_eq!(outage(&["--fail", "10.0.0.1", "--fail", "10.0.0.2"], 1)["majority"], false);
    assert!(run(&["check", CLUSTER, "--fail", "127.0.0.1"]).exits(1).contains("no majority remains: 0 of 3"));
}

#[test]
fn a_document_is_checked_alone() {
    let document = Saved::new(feed(&["show", "-", "--json"], spread()).text());
    assert!(run(&["check", document.path(), "--fail", "10.0.0.0"]).text().contains("10.0.0.3:1 is promoted"));
    run(&["check", CLUSTER, document.path()]).refuses(&["expected it alone"]);
}

#[test]
fn bad_input_is_refused() {
    run(&["check", POOL]).refuses(&["expected a Redis Cluster"]);
    run(&["check", CLUSTER, "--fail", "127.0.0.1:712"]).refuses(&["--fail: got", "127.0.0.1:7120"]);
    run(&["check", CLUSTER, "--skip", "samehost"]).refuses(&["did you mean \"same_host\""]);
}
