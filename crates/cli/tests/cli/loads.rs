//! Workloads that come one server at a time.

use std::{io::Read, net::TcpListener, thread};

use crate::run::{CLUSTER, Ran, Saved, feed, run};

/// What MONITOR shows on the sample cluster's master of these slots, with the requests spread over `seconds`.
fn log(master: u16, requests: usize, seconds: f64) -> Saved {
    let slots = [0..=5460, 5461..=10922, 10923..=16383][usize::from(master)].clone();
    let keys = (0..).map(|n| format!("k{n}")).filter(|key| slots.contains(&shardroute::slot(key).get()));
    let line =
        |(n, key)| format!("{:.6} [0 10.0.0.9:5000] \"get\" \"{key}\"\n", 1.7e9 + seconds * n as f64 / requests as f64);
    Saved::new(format!("OK\n{}", keys.take(requests).enumerate().map(line).collect::<String>()))
}

fn with(command: &[&str], logs: &[&Saved]) -> Ran {
    let loads = logs.iter().flat_map(|log| ["--load", log.path()]);
    run(&[command[0], CLUSTER].into_iter().chain(command[1..].iter().copied()).chain(loads).collect::<Vec<_>>())
}

#[test]
fn one_masters_log_is_neither_ranked_nor_planned_from() {
    let coolest = log(0, 500, 10.0);
    let ran = with(&["analyze"], &[&coolest]);
    assert!(ran.exits(1).starts_with("500 keys and 500 requests, from only 1 of 3 nodes"));
    assert!(ran.exits(1).matches("not covered").count() == 2 && !ran.exits(1).contains("3.00x"));
    with(&["plan", "--by", "requests"], &[&coolest]).refuses(&["127.0.0.1:7121", "127.0.0.1:7122", "--whole-load"]);
    with(&["diff", "--remove", "127.0.0.1:7122", "--max-moved", "1%"], &[&coolest]).refuses(&["only some nodes"]);
    assert!(with(&["analyze", "--whole-load"], &[&coolest]).text().contains("3.00x"));
}

#[test]
fn every_masters_log_adds_up_to_the_whole() {
    let logs = [&log(0, 500, 10.0), &log(1, 1000, 10.0), &log(2, 3000, 10.0)];
    let found = with(&["analyze", "--json"], &logs).json();
    assert_eq!((&found["skew"][1]["busiest"], &found["skew"][1]["ratio"]), (&"127.0.0.1:7122".into(), &2.0.into()));
    let plan = with(&["plan", "--json"], &logs).json();
    let flows = plan["flows"].as_array().unwrap();
    assert!(flows.len() == 2 && flows.iter().all(|flow| flow["from"] == "127.0.0.1:7122"));
    with(&["plan"], &logs[1..]).refuses(&["leaves out \"127.0.0.1:7120\"."]);
}

#[test]
fn logs_of_clearly_unequal_times_are_refused() {
    let [first, second] = [log(0, 1000, 10.0), log(1, 1000, 10.0)];
    with(&["analyze"], &[&first, &second, &log(2, 1000, 2.0)]).refuses(&["spans 2.0 s", "for the same time"]);
    for short in [log(2, 300, 2.0), log(2, 30, 2.0)] {
        let logs = [&first, &second, &short];
        with(&["plan"], &logs).refuses(&["for the same time", "--whole-load"]);
        assert!(with(&["analyze", "--whole-load"], &logs).text().contains("The logs differ in length"));
    }
    assert!(!with(&["analyze", "--whole-load"], &[&first, &second, &log(2, 2, 10.0)]).text().contains("differ in"));
}

#[test]
fn loads_must_be_of_one_kind_and_each_given_once() {
    let first = log(0, 10, 1.0);
    with(&["analyze"], &[&first, &Saved::new("key,requests\na,1\n")])
        .refuses(&["got keys and requests, expected requests"]);
    with(&["plan"], &[&first, &first]).refuses(&["twice"]);
    let log = "tests/samples/keys/monitor.txt";
    with(&["plan", "--load", log, "--load", &format!("./{log}")], &[]).refuses(&["twice"]);
    feed(&["analyze", CLUSTER, "--load", "-", "--load", "-"], "a\n").refuses(&["standard input"]);
}

#[test]
fn a_plan_says_what_its_prediction_rests_on() {
    let plan = |requests: usize| {
        with(&["plan"], &[&log(0, requests, 1.0), &log(1, requests, 1.0), &log(2, requests + 5, 1.0)])
    };
    let thin = plan(20);
    assert!(thin.text().starts_with("The sample is too thin to support any move"));
    assert!(thin.stderr.contains("too thin: with 65 requests") && thin.stderr.contains("requests are needed"));
    let enough = plan(2000);
    assert!(
        enough.text().starts_with("Nothing to move")
            && enough.text().contains("6,005 requests. Their margin of error is ±")
    );
}

fn text(log: &Saved) -> String {
    std::fs::read_to_string(log.path()).unwrap()
}

#[test]
fn concatenated_logs_are_compared_too() {
    let joined = |seconds| {
        Saved::new([log(0, 300, 10.0), log(1, 400, 10.0), log(2, 500, seconds)].map(|log| text(&log)).concat())
    };
    with(&["analyze"], &[&joined(10.0)]).exits(0);
    with(&["analyze"], &[&joined(2.0)]).refuses(&["from line 703 spans 2.0 s"]);
    with(&["analyze", "--whole-load"], &[&joined(10.0), &log(1, 400, 10.0)]).refuses(&["twice"]);
}

#[test]
fn a_log_that_was_split_is_still_one_log() {
    let whole = text(&log(0, 1000, 10.0));
    let (head, tail) = whole.split_at(whole.match_indices('\n').nth(100).unwrap().0 + 1);
    with(&["analyze"], &[&Saved::new(tail), &Saved::new(head), &log(1, 900, 10.0), &log(2, 800, 10.0)]).exits(0);
}

#[test]
fn logs_with_one_number_of_lines_are_taken_to_be_cut() {
    let logs = [&log(0, 500, 0.05), &log(1, 500, 0.05), &log(2, 500, 0.05)];
    with(&["plan"], &logs).refuses(&["`head`", "--whole-load"]);
    with(&["plan", "--whole-load"], &logs).exits(0);
    let brief = with(&["analyze"], &[logs[0], logs[1], &log(2, 100, 0.01)]);
    assert!(brief.text().contains("9.9 ms"));
}

#[test]
fn a_replicas_log_is_not_its_masters() {
    let replica = Saved::new(text(&log(0, 300, 10.0)).replace("10.0.0.9:5000", "127.0.0.1:7120"));
    let logs = [&replica, &log(1, 400, 10.0), &log(2, 500, 10.0)];
    with(&["plan"], &logs).refuses(&["from a replica", "--whole-load"]);
    with(&["plan", "--whole-load"], &logs).exits(0);
}

#[test]
fn an_idle_masters_log_needs_whole_load() {
    let logs = [&log(0, 300, 10.0), &Saved::new("OK\n"), &Saved::new("OK\n")];
    with(&["analyze"], &logs).refuses(&["idle", "--whole-load"]);
    with(&["analyze", "--whole-load"], &logs).exits(0);
    with(&["analyze", "--whole-load"], &logs[1..]).refuses(&["got no keys"]);
}

#[test]
fn a_copy_of_a_table_is_not_counted_again() {
    with(&["analyze"], &[&Saved::new("key,bytes\na,1\n"), &Saved::new("key,bytes\na,1\n")]).refuses(&["twice"]);
}

#[test]
fn several_files_after_one_load_get_advice() {
    for command in ["analyze", "plan"] {
        run(&[command, CLUSTER, "--load", "1.log", "2.log"]).refuses(&["repeat it"]);
    }
}

#[test]
fn recordings_that_share_one_file_are_one_log() {
    let all = [log(0, 300, 10.0), log(1, 400, 10.0), log(2, 500, 10.0)].map(|log| text(&log)).concat();
    let mut lines: Vec<_> = all.lines().filter(|line| *line != "OK").collect();
    lines.sort();
    [0, 0, 20].into_iter().for_each(|index| lines.insert(index, "OK"));
    with(&["plan"], &[&Saved::new(lines.join("\n"))]).exits(0);
}

#[test]
fn a_server_that_hangs_up_may_be_a_proxy() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", proxy.local_addr().unwrap());
    thread::spawn(move || proxy.incoming().flatten().for_each(|mut client| _ = client.read(&mut [0; 1024])));
    run(&["analyze", CLUSTER, "--load", &url]).refuses(&["cannot be sampled"]);
}
