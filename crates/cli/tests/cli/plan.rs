//! `shardroute plan`

use std::{fs, process::Command};

use shardroute::plan::Plan;

use crate::run::{CLUSTER, POOL, ROOT, Saved, feed, run, words};

const TWO: &str = r#"{"scheme": "redis-cluster", "nodes": [
    {"addr": "a:1", "slots": [[0, 8191]], "replicas": ["a:2"]}, {"addr": "b:1", "slots": [[8192, 16383]]}]}"#;

/// A snapshot of our own output, with every field of format 1. It must open in every release.
#[test]
fn a_stored_plan_of_format_1_opens() {
    let plan = Plan::from_json(&fs::read_to_string(format!("{ROOT}/tests/snapshots/plan-format-1.json")).unwrap());
    let plan = plan.unwrap();
    assert!(plan.balance.is_some() && plan.summary.seconds.is_some());
    assert!(!plan.batches.is_empty() && !plan.replacements.is_empty());
}

#[test]
fn json_is_the_plan_file_and_is_the_same_each_time() {
    let args = ["plan", CLUSTER, "--add", "new:1", "--batch", "1000", "--json"];
    let ran = run(&args);
    let plan = Plan::from_json(ran.text()).unwrap();
    assert_eq!((plan.summary.slots, plan.batches.len()), (Some(4096), 5));
    assert!(ran.stderr.contains("fewer replicas than its peers"));
    assert_eq!(run(&args).text(), ran.text());
}

#[test]
fn the_table_says_what_moves() {
    assert!(feed(&words("plan - --add c:1"), TWO).text().starts_with("Move 5,461 slots (33.33%) in 11 batches\n"));
    assert!(feed(&words("plan -"), TWO).text().starts_with("Nothing to move\n"));
    assert!(feed(&words("plan - --replace b:1=c:1"), TWO).text().contains("3. Fail over to c:1 (CLUSTER FAILOVER)."));
    assert!(run(&["plan", POOL, "--add", "c:1,name=c"]).text().contains("MOVES FROM"));
}

#[test]
fn a_workload_gives_sizes_and_times() {
    let load = Saved::new("key,bytes\nfoo,4000000\na,4000000\n");
    let plan = feed(&["plan", "-", "--load", load.path(), "--bandwidth", "8Mbit/s", "--json"], TWO).json();
    assert_eq!((&plan["summary"]["bytes"], &plan["batches"][0]["seconds"]), (&4_000_000.into(), &4.0.into()));
    feed(&["plan", "-", "--load", load.path(), "--by", "requests"], TWO).refuses(&["gives no requests"]);
}

#[test]
fn bad_requests_name_their_flag() {
    feed(&words("plan - --batch 0"), TWO).refuses(&["--batch: got 0"]);
    feed(&words("plan - --bandwidth fast"), TWO).refuses(&["--bandwidth"]);
    feed(&words("plan - --remove z:1"), TWO).refuses(&["--remove", "z:1"]);
    feed(&words("plan - --add a:2"), TWO).refuses(&["--add", "is a replica of"]);
    run(&["plan", POOL]).refuses(&["no slots to rebalance"]);
    run(&["plan", POOL, "--add", "c:1,name=c", "--script"]).refuses(&["shardroute migrate"]);
    feed(&words("plan - --add c:1 --script"), TWO).refuses(&["shardroute migrate"]);
}

#[test]
fn a_plan_that_only_changes_replicas_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let after = folder.path().join("after.json");
    std::fs::write(&after, TWO.replace("a:2", "a:3")).unwrap();
    assert!(
        feed(&["plan", "-", after.to_str().unwrap()], TWO).text().starts_with("No slot moves, but replicas change")
    );
}

const CODIS: &str = r#"{"scheme": "codis", "nodes": [{"addr": "a:1", "name": "1", "slots": [[0, 1023]]}]}"#;

#[test]
#[cfg(unix)]
fn an_address_stays_one_word_in_a_script() {
    let odd = "it's $(echo a) `echo b`; \"c\"\n\u{1b}:1";
    let script = feed(&["plan", "-", "--add", &format!("{odd},name=2"), "--script"], CODIS);
    assert!(!script.text().contains('\u{1b}'));
    let add = script.text().lines().find(|line| line.starts_with("admin --group-add")).unwrap();
    let echo = r#"admin() { printf %s "${3#--addr=}"; }"#;
    let echoed = Command::new("sh").arg("-c").arg(format!("{echo}\n{add}")).output().unwrap();
    assert_eq!(String::from_utf8(echoed.stdout).unwrap(), r#"it's $(echo a) `echo b`; "c"\n\u{1b}:1"#);
}

#[test]
fn codis_gets_commands_for_its_dashboard() {
    let script = feed(&words("plan - --add b:1,name=2 --batch 512 --script"), CODIS);
    assert!(script.text().contains("admin --group-add --gid=2 --addr='b:1'\n"));
    assert!(script.text().ends_with("admin --slot-action --create-range --beg=512 --end=1023 --gid=2\n"));
    feed(&words("plan - --add b:1 --script"), CODIS).refuses(&["no group ID"]);
}

#[test]
fn masters_that_share_an_address_are_shown_but_not_planned_for() {
    let path = "tests/samples/reported/one-address.nodes.txt";
    run(&["plan", path, "--add", "b:1"]).refuses(&["several masters have the address \"192.0.2.1:6379\""]);
    let nodes = fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    let shown = feed(&["show", "-"], nodes.replace(" master ", " master,fail "));
    assert!(shown.stderr.contains("has failed and still owns slots 8192-16383"), "{}", shown.stderr);
}

#[test]
fn groups_that_are_named_as_in_a_dashboards_export_have_a_script() {
    let script = feed(&words("plan - --add b:1,name=group-2 --script"), CODIS);
    assert!(script.text().contains("admin --group-add --gid=2 --addr='b:1'\n"));
}

#[test]
fn steps_are_written_as_files_that_open_and_replace_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("steps");
    let out = out.to_str().unwrap();
    let plan =
        |steps| run(&["plan", POOL, "--add", "redis3:6379,name=server3", "--steps", steps, "--out", out, "--json"]);
    let made = plan("10").json();
    for (number, step) in (1..).zip(made["steps"].as_array().unwrap()) {
        assert_eq!(run(&["show", &format!("{out}/step-{number:02}.json"), "--json"]).json(), *step);
    }
    assert_eq!(fs::read_dir(out).unwrap().count(), 10);
    plan("10").exits(0);
    plan("3").refuses(&["--out", "from another plan"]);
    run(&["plan", POOL, "--remove", "server1", "--out", out]).refuses(&["--steps"]);
}

#[test]
fn steps_that_overload_the_database_are_a_finding() {
    let line = format!("plan {POOL} --add redis3:6379,name=server3 --qps 10000 --hit-rate 99% --db-capacity 1000");
    assert!(run(&words(&line)).text().contains("Every step fits"));
    let too_few = run(&words(&format!("{line} --steps 2")));
    assert!(too_few.exits(1).contains("Not every step fits") && too_few.stderr.contains("above --db-capacity 1,000"));
    run(&["plan", CLUSTER, "--add", "new:1", "--steps", "3"]).refuses(&["one cluster", "without steps"]);
}
