//! Each mistake gets status 2 and one error, which says where, what was found and what would work.

use crate::run::{CLUSTER, POOL, SHOP, Saved, feed, run, words};

#[test]
fn a_bad_topology_is_refused_by_every_command() {
    let cases: &[(&str, &[&str])] = &[
        (r#"{"scheme": "twemproxy", "hsah": "md5", "nodes": ["a:1"]}"#, &["hsah", "did you mean \"hash\""]),
        (r#"{"scheme": "modulo", "nodes": []}"#, &["nodes", "at least one"]),
        (r#"{"scheme": "twemproxy", "nodes": ["a:1", "a:1"]}"#, &["nodes[1]", "duplicate"]),
        (r#"{"scheme": "twemproxy", "nodes": [{"addr": "a:1", "weight": 0}]}"#, &["nodes[0].weight: got 0, expected"]),
        (
            r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 9]]}, {"addr": "b:1", "slots": [[9, 20]]}]}"#,
            &["nodes[1].slots", "overlap"],
        ),
        (r#"{"scheme": "redis-cluster", "nodes": ["a:1"]}"#, &["shardroute new"]),
        ("p:\n  listen: a:1\n  distribution: random\n  servers:\n   - b:1:1\n", &["line 3", "random"]),
        ("Dear diary", &["no known format", "nutcracker.yml"]),
        ("", &["no text"]),
    ];
    for (text, says) in cases {
        for line in ["route - k", "explain - k", "show -", "diff - --fail a:1"] {
            feed(&words(line), text).refuses(&[&["error: standard input: "], *says].concat());
        }
    }
}

#[test]
fn a_bad_edit_names_its_flag() {
    let cases: &[(&str, &[&str])] = &[
        ("--add c:1", &["--add", "has no name"]),
        ("--add c:1,nmae=c", &["--add", "did you mean \"name\""]),
        ("--add c:1,d:1", &["--add", "expected ADDR[,name=N]"]),
        ("--add name=c", &["--add", "expected ADDR[,name=N]"]),
        ("--add c:6379:1,name=c", &["--add", "weight=1"]),
        ("--add c:1,name=c,name=d", &["--add", "second name"]),
        ("--add c:1,name=c,weight=heavy", &["--add", "\"heavy\", expected a number"]),
        ("--remove server9", &["--remove", "\"server9\"", "\"server1\""]),
        ("--replace server1", &["--replace", "NODE=ADDR"]),
        ("--replace server1=c:1,weight=2", &["--replace", "NODE=ADDR"]),
        ("--weight server1", &["--weight", "NODE=W"]),
        ("--weight server9=2", &["--weight", "\"server9\""]),
        ("--weight server1=1.5", &["after the edits", "whole number"]),
        ("--set hash", &["--set", "OPTION=VALUE"]),
        ("--set hash=sha1", &["\"sha1\"", "fnv1a_64"]),
    ];
    for (edit, says) in cases {
        for command in ["show", "diff"] {
            run(&[&[command, POOL], &words(edit)[..]].concat()).refuses(says);
        }
    }
}

#[test]
fn bad_arguments_are_refused() {
    run(&["rout"]).refuses(&["'route'"]);
    run(&["slot", "--jsno"]).refuses(&["'--json'"]);
    run(&["slot", "k", "--keys", "file"]).refuses(&["--keys"]);
    run(&["slot", "--hex", "00", "abc"]).refuses(&["\"abc\"", "pairs of hex digits"]);
    run(&["slot", "--keys", "missing.txt"]).refuses(&["missing.txt: cannot read it"]);
    run(&["show", "missing.yml"]).refuses(&["missing.yml: cannot read it"]);
    run(&["show", "examples"]).refuses(&["examples: cannot read it"]);
    run(&["show", SHOP]).refuses(&[SHOP, "\"carts\"", "--pool"]);
    run(&["show", CLUSTER, "--pool", "carts"]).refuses(&["single topology"]);
    run(&["diff", POOL]).refuses(&["nothing to compare with"]);
    run(&["diff", POOL, "--fail", "server9"]).refuses(&["--fail", "\"server9\""]);
    run(&words("new twemprox a:1")).refuses(&["did you mean \"twemproxy\""]);
    run(&words("new modulo")).refuses(&["<NODE>"]);
    run(&words("new modulo a:1 b:1 --replicas 1")).refuses(&["replicas"]);
}

#[test]
fn two_inputs_cannot_share_standard_input() {
    for line in ["route -", "route - -", "route - --keys -", "diff - -", "diff - --fail a --keys -"] {
        run(&words(line)).refuses(&["cannot both come from standard input"]);
    }
}

#[test]
fn a_topology_past_the_limit_is_refused_unread() {
    let sparse = Saved::new("");
    sparse.0.as_file().set_len(1 << 33).unwrap();
    run(&["show", sparse.path()]).refuses(&["limit of 67108864 bytes"]);
    feed(&["show", "-"], vec![b' '; 65 << 20]).refuses(&["limit of 67108864 bytes"]);
}

#[test]
fn a_password_in_a_url_is_not_repeated() {
    let ran = run(&["show", "ftp://user:hunter2@cache.invalid"]);
    ran.refuses(&["got a URL"]);
    assert!(!ran.stderr.contains("hunter2"));

    // None of these gets as far as a connection.
    let url = "redis://app:hunter2@127.0.0.1:1";
    let (as_option, as_name) = (format!("--json={url}"), format!("server1={url}"));
    let malformed = [
        "redis://app:hunter2/x@127.0.0.1:1",
        "redis://app:1/hunter2@127.0.0.1:1",
        "redis://app:1#hunter2@127.0.0.1:1",
        "redis://127.0.0.1:1?password=hunter2",
        "redis://:hunter2",
        "redis://:hunter2@::1:1",
        "redis:/:hunter2@127.0.0.1:1",
        "redis//:hunter2@127.0.0.1:1",
        "hunter2@127.0.0.1:1",
    ];
    let misplaced = [
        &[url][..],
        &["show", POOL, url],
        &["show", POOL, &as_option],
        &["show", POOL, "--add", url],
        &["show", POOL, "--replace", &as_name],
        &["show", POOL, "--timeout", url],
        &["show", POOL, "--pool", url],
        &["route", POOL, url],
        &["route", POOL, "--keys", url],
        &["new", "redis-cluster", url],
        &["check", POOL, "--fail", url],
    ];
    for args in malformed.map(|url| vec!["show", url]).into_iter().chain(misplaced.map(Vec::from)) {
        let ran = run(&args);
        ran.refuses(&[]);
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

#[test]
fn errors_never_hold_control_characters() {
    let nasty = "\u{1b}]0;x\u{7}\u{9b}\r";
    let flag = format!("--{nasty}");
    for args in [&["show", nasty][..], &[nasty], &["slot", &flag], &["show", POOL, "--remove", nasty]] {
        let ran = run(args);
        ran.refuses(&[]);
        assert!(!ran.stderr.contains(|c: char| c.is_control() && c != '\n'), "{:?}", ran.stderr);
    }
}

#[test]
fn a_newcomers_slips_are_told_what_would_work() {
    run(&["show", "a:1"]).refuses(&["a:1: cannot read it", "redis://HOST:PORT"]);
    run(&["migrate", POOL, "--dry-run"]).refuses(&["shardroute plan --json"]);
    run(&["tag", POOL, "--slot", "3"]).refuses(&["--slot: "]);
}

#[test]
fn a_bad_number_is_not_explained_in_rusts_words() {
    run(&["analyze", POOL, "--load", "-", "--sample", "0"]).refuses(&["--sample", "expected 1 or more"]);
    run(&["analyze", POOL, "--load", "-", "--sample", "1.5"]).refuses(&["--sample", "expected a whole number"]);
}
