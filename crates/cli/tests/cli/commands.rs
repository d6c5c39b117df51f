//! `slot`, `route`, `explain`, `show`, `new` and help. Layouts are snapshots of our own output.

use std::fs;

use serde_json::{Value, json};

use crate::run::{CLUSTER, HALF, POOL, ROOT, SHOP, Saved, feed, run, words};

#[test]
fn slot_prints_each_key_and_its_slot() {
    assert_eq!(run(&["slot", "foo", "{foo}.bar", "", "-"]).text(), "foo\t12182\n{foo}.bar\t12182\n\t0\n-\t13775\n");
    assert_eq!(run(&["slot", "--json", "foo"]).text(), "{\"key\":\"foo\",\"slot\":12182}\n");
    assert_eq!(run(&["slot", "--hex", "666F6f"]).text(), "666f6f\t12182\n");
    assert_eq!(run(&["slot", "--hex", "--json", "666f6f"]).json(), json!({"key_hex": "666f6f", "slot": 12182}));
}

#[test]
fn route_takes_keys_and_topologies_from_anywhere() {
    let expected = "foo\t127.0.0.1:7122\nbar\t127.0.0.1:7120\n";
    let (nodes, keys) = (fs::read(format!("{ROOT}/{CLUSTER}")).unwrap(), Saved::new("foo\nbar\n"));
    assert_eq!(run(&["route", CLUSTER, "foo", "bar"]).text(), expected);
    assert_eq!(feed(&["route", "-", "--keys", keys.path()], nodes).text(), expected);
    for from_stdin in [&[][..], &["-"], &["--keys", "-"]] {
        assert_eq!(feed(&[&["route", CLUSTER], from_stdin].concat(), "foo\nbar\n").text(), expected);
    }
}

#[test]
fn a_key_with_no_owner_is_a_finding() {
    let ran = feed(&words("route - foo bar"), HALF);
    assert_eq!(ran.exits(1), "foo\t-\nbar\ta:1\n");
    assert!(ran.stderr.contains("no node owns 1 of 2 keys"));
    assert_eq!(
        feed(&words("route - foo bar --json"), HALF).exits(1),
        concat!(
            "{\"key\":\"foo\",\"addr\":null,\"name\":null,\"index\":null}\n",
            "{\"key\":\"bar\",\"addr\":\"a:1\",\"name\":null,\"index\":0}\n"
        )
    );
    assert!(feed(&words("explain - foo"), HALF).exits(1).contains("no node owns it"));
}

#[test]
fn pool_and_host_reach_the_parser() {
    assert!(run(&["route", SHOP, "--pool", "carts", "k"]).text().starts_with("k\t127.21.11."));
    let lone = format!("{} :7000@17000 myself,master - 0 0 0 connected 0-16383\n", "a".repeat(40));
    assert_eq!(feed(&words("route - --host cache k"), lone).text(), "k\tcache:7000\n");
}

#[test]
fn no_line_can_be_read_two_ways() {
    let route = |addr: &str| {
        feed(&["route", "-", "a\tb"], json!({"scheme": "modulo", "nodes": [addr]}).to_string()).text().to_owned()
    };
    assert_eq!(route("x\ty\n"), "a\tb\t\"x\\ty\\n\"\n");
    assert_eq!(route("-"), "a\tb\t\"-\"\n");
    assert_eq!(route("\"-\""), "a\tb\t\"\\\"-\\\"\"\n");
    run(&["slot", "fine", "a\nb"]).refuses(&["\"a\\nb\"", "--hex"]);
}

#[test]
fn json_keeps_any_key_intact_and_has_no_control_characters() {
    for key in ["a\nb", "q\"\\", "\u{1b}[2J\u{7f}\u{9b}\u{202e}", "ключ🔑"] {
        let ran = run(&["slot", "--json", key]);
        assert_eq!(ran.json()["key"], key);
        assert!(!ran.text().trim_end().contains(|c: char| c.is_control() || c == '\u{202e}'));
    }
    assert_eq!(feed(&["slot", "--json"], b"a\xff\n").json()["key_hex"], "61ff");
}

#[test]
fn explain_gives_each_step() {
    let ran = run(&["explain", CLUSTER, "{foo}.bar"]);
    let steps: Vec<_> = ran.text().lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(steps, ["key", "tag", "hash", "slot", "node", "replicas"]);
    assert!(ran.text().contains("\nslot      12182,"));

    let explained = run(&["explain", CLUSTER, "--hex", "666f6f", "--json"]).json();
    assert_eq!([&explained["key_hex"], &explained["slot"]], [&json!("666f6f"), &json!(12182)]);
    assert_eq!(explained["node"]["addr"], "127.0.0.1:7122");
}

#[test]
fn show_aligns_wide_characters() {
    let ran = feed(&["show", "-"], r#"{"scheme": "modulo", "nodes": ["缓存一:1", "e\u0301:1"]}"#);
    let table = "\n\n#  ADDRESS    SHARE\n\
                 0  缓存一:1  50.00%  ████████████████████\n\
                 1  e\u{301}:1       50.00%  ████████████████████\n";
    assert!(ran.text().ends_with(table), "{}", ran.text());
}

#[test]
fn show_cuts_a_long_list_and_json_does_not() {
    let nodes: Vec<_> = (0..130).map(|node| format!("n{node}:1")).collect();
    let document = json!({"scheme": "modulo", "nodes": nodes}).to_string();
    assert!(feed(&["show", "-"], &document).text().ends_with("… and 30 more; --json lists them all\n"));
    assert_eq!(feed(&["show", "-", "--json"], &document).json()["nodes"].as_array().unwrap().len(), 130);
}

#[test]
fn a_shown_document_reads_back_with_the_same_fingerprint() {
    for topology in [POOL, CLUSTER] {
        let (document, fingerprint) = (run(&["show", topology, "--json"]), run(&["show", topology, "--fingerprint"]));
        assert_eq!((&fingerprint.text()[..2], fingerprint.text().len()), ("1:", 35));
        assert_eq!(feed(&words("show - --json"), document.text()).text(), document.text());
        let read_back = feed(&words("show - --fingerprint --json"), document.text()).json();
        assert_eq!(read_back, json!({"fingerprint": fingerprint.text().trim_end()}));
    }
}

#[test]
fn show_applies_every_kind_of_edit() {
    let edits = "--add c:1,name=server3,weight=2,replica=d:1,replica=e:1 --remove redis1:6379 \
                 --replace server2=b:1 --weight server2=3 --set hash=md5 --set hash_tag={} --set auto_eject_hosts=true";
    let document = run(&[&["show", POOL, "--json"], &words(edits)[..]].concat()).json();
    let options: Vec<_> = ["hash", "hash_tag", "auto_eject_hosts"].iter().map(|name| document[name].clone()).collect();
    assert_eq!(Value::from(options), json!(["md5", "{}", true]));
    let nodes = json!([
        {"addr": "redis1:6379", "name": "server1", "weight": 1, "state": "removed"},
        {"addr": "b:1", "name": "server2", "weight": 3},
        {"addr": "c:1", "name": "server3", "weight": 2, "replicas": ["d:1", "e:1"]},
    ]);
    assert_eq!(document["nodes"], nodes);
}

#[test]
fn a_trap_is_a_warning_on_standard_error_in_every_command() {
    let created = run(&words("new twemproxy a:1 b:1 --set hash=crc32"));
    let others = ["route - k", "explain - k", "show -", "show - --json", "diff - --set hash=md5"];
    for ran in others.map(|line| feed(&words(line), created.text())).iter().chain([&created]) {
        assert!(ran.stderr.starts_with("warning: ") && ran.stderr.contains("every key"), "{}", ran.stderr);
        assert!(!ran.text().contains("warning"));
    }
}

#[test]
fn new_splits_slots_as_redis_cli_does_with_a_node_a_line() {
    let expected = r#"{
  "format": 1,
  "scheme": "redis-cluster",
  "nodes": [
    {"addr": "a:1", "replicas": ["e:1"], "slots": [[0, 5460]]},
    {"addr": "b:1", "replicas": ["f:1"], "slots": [[5461, 10922]]},
    {"addr": "c:1", "replicas": ["d:1"], "slots": [[10923, 16383]]}
  ]
}
"#;
    for json in ["", " --json"] {
        let line = format!("new redis-cluster a:1 b:1 c:1 d:1 e:1 f:1 --replicas 1{json}");
        assert_eq!(run(&words(&line)).text(), expected);
    }
}

#[test]
fn every_command_has_json_and_help_with_an_example() {
    let help = run(&["--help"]);
    let listed = help.text().lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.len() > 6);
    for command in commands.into_iter().filter(|command| *command != "help") {
        let help = run(&[command, "--help"]);
        let (options, examples) = help.text().split_once("\nExamples:\n").expect(command);
        assert!(options.contains("--json") && examples.contains(&format!("shardroute {command} ")), "{command}");
    }
    assert_eq!(run(&["--version"]).text(), concat!("shardroute ", env!("CARGO_PKG_VERSION"), "\n"));
    assert_eq!(run(&[]).exits(2), "");
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = run(&["--completions", shell]);
        assert!(script.text().contains("migrate") && script.text().contains("on-conflict"), "{shell}");
    }
}
