//! `shardroute split`. `foo` is in slot 12182, `bar` in 5061 and `b` in 3300.

use std::{collections::HashSet, fs, path::Path};

use serde_json::json;
use tempfile::TempDir;

use crate::run::{HALF, Ran, Saved, feed};

const HALVES: &str = r#"{"scheme": "redis-cluster",
    "nodes": [{"addr": "a:1", "slots": [[0, 8191]]}, {"addr": "b:1", "slots": [[8192, 16383]]}]}"#;

/// Commands apart by `; `, and their arguments by spaces.
fn resp(commands: &str) -> String {
    let encode = |command: &str| {
        let args: Vec<_> = command.split(' ').map(|arg| format!("${}\r\n{arg}\r\n", arg.len())).collect();
        format!("*{}\r\n{}", args.len(), args.concat())
    };
    commands.split("; ").map(encode).collect()
}

fn split_into(folder: &Path, topology: &str, input: impl AsRef<[u8]>, more: &[&str]) -> Ran {
    feed(&[&["split", Saved::new(topology).path(), "--json", "--out", folder.to_str().unwrap()], more].concat(), input)
}

/// What each file holds, once it is checked that they are all that the folder has.
fn split(topology: &str, input: impl AsRef<[u8]>) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    let summary = split_into(folder.path(), topology, input, &[]).json();
    let files = summary["files"].as_array().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), files.len());
    files.iter().map(|file| fs::read_to_string(file["path"].as_str().unwrap()).unwrap()).collect()
}

#[track_caller]
fn refuses(topology: &str, input: impl AsRef<[u8]>, says: &[&str]) {
    let folder = TempDir::new().unwrap();
    split_into(folder.path(), topology, input, &[]).refuses(says);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn each_node_gets_its_commands_in_order() {
    let input = "SELECT 0; SET foo 1; MSET bar 2 foo 3 b 4; FLUSHALL; MULTI; PING; INCR foo; EXEC; SCRIPT LOAD x";
    let first = "SELECT 0; MSET bar 2; MSET b 4; FLUSHALL; SCRIPT LOAD x";
    let second = "SELECT 0; SET foo 1; MSET foo 3; FLUSHALL; MULTI; PING; INCR foo; EXEC; SCRIPT LOAD x";
    assert_eq!(split(HALVES, resp(input)), [resp(first), resp(second)]);
    let lines = format!("\u{FEFF}\r\n {} \t", input.replace("; ", " \r\n\n"));
    assert_eq!(split(HALVES, lines), [resp(first), resp(second)]);
}

#[test]
fn json_lists_every_node() {
    let folder = TempDir::new().unwrap();
    let out = folder.path().join("new/parts");
    let files = json!([
        {"addr": "a:1", "path": out.join("a_1.resp"), "commands": 0},
        {"addr": "b:1", "path": out.join("b_1.resp"), "commands": 2},
    ]);
    assert_eq!(split_into(&out, HALVES, "INCR foo\nINCR foo\n", &[]).json(), json!({ "files": files }));
}

#[test]
fn a_stream_cut_anywhere_inside_a_command_is_refused() {
    let (first, second) = (resp("SET a 1"), resp("SET b 0123456789"));
    for cut in 1..second.len() {
        refuses(HALVES, format!("{first}{}", &second[..cut]), &["command 2, byte 27: truncated"]);
    }
}

#[test]
fn what_would_lose_its_meaning_is_refused_with_its_position() {
    for (lines, says) in [
        ("MSETNX foo 1 bar 2", "slot 12182"),
        ("NOSUCH a", "no known command"),
        ("SELECT 1", "only database 0"),
        ("EVAL script 0", "no key"),
        ("AUTH secret", "log in"),
        ("WATCH foo", "connection"),
        ("SCAN 0", "cursor"),
        ("CONFIG SET a b", "replicas"),
        ("SORT foo BY w_* STORE foo", "other nodes"),
        ("EXEC", "no MULTI"),
        ("MULTI\nSET foo 1", "no EXEC"),
        ("SET a \"b", "not closed"),
        ("SET a 'b'c", "closing quote"),
        ("SET a 1\rSET b 2", "CR inside"),
    ] {
        refuses(HALVES, format!("SET a 1\n\n{lines}\n"), &["command 2, byte 9, line 3: ", says]);
    }
    refuses(HALVES, "MULTI\nINCR bar\nINCR b\nEXEC", &["command 3", "slot 5061", "slot 3300"]);
    refuses(HALVES, "MULTI\nFLUSHALL\nEXEC", &["command 2", "every master"]);
    refuses(HALVES, "\n", &["no commands"]);
    refuses(HALF, "SET foo 1", &["command 1", "no node owns"]);
    refuses(HALVES, "*1\n$4\nPING\n", &["only LF"]);
    refuses(HALVES, "*1\r\n$04\r\nPING\r\n", &["expected $"]);
    refuses(HALVES, "*2\r\n$3\r\nGET\r\n$1\r\né\r\n", &["counts bytes"]);
    refuses(HALVES, "*1\r\n$600000000\r\n", &["limit"]);
    refuses(HALVES, b"\xFF\xFEP\0", &["UTF-16"]);
}

#[test]
fn commands_larger_than_any_buffer_arrive_whole() {
    let many = |word: &str| format!(" {word}").repeat(40_000);
    let whole = format!("SET foo {}; RPUSH foo{}; MSETNX{}", "x".repeat(700_000), many("é"), many("foo 1"));
    assert!(split(HALVES, resp(&whole)) == [String::new(), resp(&whole)]);
    let files = split(HALVES, resp(&format!("MSET{}", many("foo 1 bar 2"))));
    assert_eq!([files[0].matches("bar\r\n$1\r\n2").count(), files[1].matches("foo\r\n$1\r\n1").count()], [40_000; 2]);
    for name in ["MSETNX", "SUNION"] {
        refuses(HALVES, resp(&format!("{name}{} bar bar", many("foo foo"))), &["slot 5061"]);
    }
}

#[test]
fn a_million_arguments_that_could_each_be_a_key_are_refused_before_they_are_listed() {
    let command = |name: &str| format!("*{}\r\n$6\r\n{name}\r\n{}", (1 << 20) + 1, "$1\r\nk\r\n".repeat(1 << 20));
    refuses(HALVES, command("SUNION"), &["limit of 1048576 arguments"]);
    refuses(HALVES, command("MY.ADD"), &["no known command"]);
}

#[test]
fn names_stay_inside_the_folder_and_apart() {
    let long = "x".repeat(400);
    let addrs = ["../../up", "/etc/a", "..", "A:1", "a:1", "a_1", "a:1+2", "-rf", "NUL", "c:\\a", "é\n", &long];
    let (folder, topology) = (TempDir::new().unwrap(), json!({"scheme": "modulo", "nodes": addrs}).to_string());
    let summary = split_into(folder.path(), &topology, "SELECT 3", &[]).json();
    let mut names = HashSet::new();
    for file in summary["files"].as_array().unwrap() {
        let path = Path::new(file["path"].as_str().unwrap());
        assert_eq!((path.parent().unwrap(), fs::read_to_string(path).unwrap()), (folder.path(), resp("SELECT 3")));
        let name = path.file_name().unwrap().to_str().unwrap().to_lowercase();
        assert!(!name.starts_with(['.', '-']) && names.insert(name));
    }
    assert_eq!(names.len(), addrs.len());
}

#[test]
fn nothing_is_overwritten_or_mixed_with_an_earlier_run() {
    for (name, is_input) in [("old_1.resp", false), ("A_1.RESP", false), ("a_1.resp", true)] {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, "PING\n").unwrap();
        let input = if is_input { path.to_str().unwrap() } else { "-" };
        split_into(folder.path(), HALVES, "PING\n", &[input]).refuses(&[name, "exists"]);
        assert_eq!(fs::read(&path).unwrap(), b"PING\n");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_saved_reply_adds_the_commands_of_modules() {
    let wire = "*1\r\n*6\r\n$8\r\nJSON.SET\r\n:-4\r\n*0\r\n:1\r\n:1\r\n:1\r\n";
    for reply in [r#"[["JSON.SET", -4, ["write"], 1, 1, 1]]"#, wire] {
        let (folder, reply) = (TempDir::new().unwrap(), Saved::new(reply));
        let summary = split_into(folder.path(), HALVES, "JSON.SET foo $ 1", &["--commands", reply.path()]).json();
        assert_eq!(summary["files"][1]["commands"], 1);
    }
}

#[test]
fn a_damaged_stream_is_split_or_refused_and_never_half_done() {
    let (mut rng, clean) = (fastrand::Rng::with_seed(1), resp("MSET foo 1 bar 2") + "SET \"a\\x41\" 'b'\n");
    for _ in 0..100 {
        let (folder, mut input) = (TempDir::new().unwrap(), clean.clone().into_bytes());
        for _ in 0..2 {
            input[rng.usize(..clean.len())] = *rng.choice(b"*$019-\r\n\"'\\ \0\xFF").unwrap();
        }
        let status = split_into(folder.path(), HALVES, &input, &[]).status;
        assert!(matches!((status, folder.path().read_dir().unwrap().count()), (0, 2) | (2, 0)), "{input:?}");
    }
}
