//! `diff` as a check in CI.

use serde_json::json;

use crate::run::{HALF, POOL, Ran, Saved, feed, run, words};

fn pool(name: &str, settings: &str, hosts: &[&str]) -> String {
    let servers: String = hosts.iter().zip(1..).map(|(host, n)| format!("    - {host}:6379:1 s{n}\n")).collect();
    format!("{name}:\n  listen: /tmp/{name}.sock\n  {settings}\n  servers:\n{servers}")
}

fn guard(before: &str, after: &str, options: &str) -> Ran {
    let before = Saved::new(before);
    feed(&words(&format!("diff {} - {options}", before.path())), after)
}

const REDIS: &str = "redis: true";

#[test]
fn another_database_or_protocol_loses_the_whole_cache() {
    let before = pool("a", REDIS, &["x", "y"]);
    for settings in ["redis: true\n  redis_db: 1", "redis: false"] {
        for options in ["--max-moved 99%", "--max-moved 99% --readdressed-keep-data"] {
            let ran = guard(&before, &pool("a", settings, &["x", "z"]), options);
            assert!(ran.exits(1).contains("100% of reads go cold"));
            assert_eq!(ran.stderr, "error: 100% of reads go cold, which is above --max-moved 99.00%\n");
        }
    }
    guard(&before, &before, "--max-moved 0%").exits(0);
}

#[test]
fn readdressed_servers_are_cold_unless_they_keep_their_data() {
    let before = pool("a", REDIS, &["x", "y"]);
    let after = pool("a", REDIS, &["v", "w"]);
    let ran = guard(&before, &after, "--max-moved 1%");
    assert!(ran.status == 1 && ran.stderr.contains("--readdressed-keep-data"), "{}", ran.stderr);
    let kept = "--max-moved 0% --readdressed-keep-data --qps 100 --hit-rate 90% --db-capacity 10 --json";
    assert_eq!(guard(&before, &after, kept).json()["cold"], 0.0);
    guard(&before, &pool("a", REDIS, &["v", "w", "u"]), "--max-moved 1% --readdressed-keep-data").exits(1);
}

#[test]
fn a_new_host_that_keeps_its_replicas_is_still_empty() {
    let cluster =
        r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "replicas": ["r:1"], "slots": [[0, 16383]]}]}"#;
    feed(&words("diff - --replace a:1=b:1 --max-moved 1%"), cluster).exits(1);
    feed(&words("diff - --replace a:1=r:1 --max-moved 1%"), cluster).exits(0);
}

#[test]
fn a_few_hot_keys_that_move_count_by_their_requests() {
    let owner = run(&["route", POOL, "hot", "--json"]).json()["addr"].as_str().unwrap().to_owned();
    let load = format!("key,requests\nhot,99000\n{}", (0..1000).map(|n| format!("k{n},1\n")).collect::<String>());
    let ran = feed(&["diff", POOL, "--remove", &owner, "--load", "-", "--max-moved", "90%"], load);
    assert!(ran.status == 1 && ran.stderr.contains("of reads go cold"), "{}", ran.stderr);
}

#[test]
fn a_bare_one_is_ambiguous() {
    for limit in ["1", "1.0"] {
        run(&["diff", POOL, POOL, "--max-moved", limit]).refuses(&["1% or 100%"]);
    }
    for limit in ["0", "0.25", "1%", "100%"] {
        run(&["diff", POOL, POOL, "--max-moved", limit]).exits(0);
    }
}

#[test]
fn every_pool_is_held_to_the_limit() {
    let first = pool("a", REDIS, &["x", "y"]);
    let before = first.clone() + &pool("b", REDIS, &["p", "q"]);
    let with = |second: &str| guard(&before, &(first.clone() + second), "--all-pools --max-moved 1%");

    let grown = with(&pool("b", REDIS, &["p", "q", "r"]));
    assert!(grown.exits(1).starts_with("Pool \"a\"\n0% of keys move"));
    assert!(grown.stderr.starts_with("error: pool \"b\": ") && grown.stderr.lines().count() == 1);
    assert!(with("").exits(1).contains("Pool \"b\" is removed"));
    assert!(with(&pool("c", REDIS, &["p", "q"])).text().contains("Pool \"b\" is renamed \"c\""));
    with(&pool("b", "redis: true\n  hash_tag: \"{}\"", &["p", "q"])).refuses(&["pool \"b\"", "--keys", "--pool"]);

    let added = guard(&first, &before, "--all-pools --max-moved 0% --json").json();
    assert_eq!(added["pools"][1], json!({"before": null, "after": "b", "diff": null, "within_limit": true}));
    assert_eq!((&added["within_limit"], &added["pools"][0]["diff"]["moved"]), (&json!(true), &json!(0.0)));
    guard(&before, &before, "--all-pools --pool a").refuses(&["cannot be used"]);
    guard(&before, r#"{"scheme": "modulo", "nodes": ["a:1"]}"#, "--all-pools").refuses(&["single topology"]);
}

#[test]
fn a_cluster_that_stops_loses_every_key() {
    let cluster = Saved::new(run(&words("new redis-cluster a:1 b:1 c:1 d:1")).text());
    let failed = run(&["diff", cluster.path(), "--fail", "a:1", "--max-moved", "50%"]);
    let whole = HALF.replace("8191", "16383");
    for ran in [failed, guard(&whole, &HALF.replace("8191", "16382"), "--max-moved 50%")] {
        assert!(ran.status == 1 && ran.stderr.contains("refuse every key"), "{}", ran.stderr);
    }
    guard(HALF, HALF, "--max-moved 0%").exits(0);
}

#[test]
fn a_pool_is_compared_with_the_one_that_takes_its_listen() {
    let file = |[first, second]: [&str; 2]| {
        pool("a", REDIS, &["x", "y"]).replace("/tmp/a.sock", first)
            + &pool("b", REDIS, &["p", "q"]).replace("/tmp/b.sock", second)
    };
    let before = file(["127.0.0.1:1", "127.0.0.1:2"]);
    for swapped in [["127.0.0.1:2", "127.0.0.1:1"], ["0.0.0.0:2", "0.0.0.0:1"]] {
        let ran = guard(&before, &file(swapped), "--all-pools --max-moved 1%");
        assert!(ran.exits(1).starts_with("Pool \"a\": its `listen` passes to pool \"b\""));
    }
    let moved = guard(&before, &file(["127.0.0.1:3", "127.0.0.1:2"]), "--all-pools --max-moved 0%");
    assert!(moved.text().contains("`listen` changes from \"127.0.0.1:1\" to \"127.0.0.1:3\""));
}

#[test]
fn a_new_nginx_hash_key_loses_every_key() {
    let upstream = |key| Saved::new(format!("upstream u {{ hash {key} consistent; server a:1; server b:1; }}"));
    let before = upstream("$request_uri");
    let guard = |key| run(&["diff", before.path(), upstream(key).path(), "--max-moved", "1%"]);
    assert!(guard("$remote_addr").exits(1).contains("The hash key changes"));
    guard("\"${request_uri}\"").exits(0);
}
