//! Pipes, terminals, and arguments that are not UTF-8.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::ffi::OsStrExt,
    process::Command,
    thread,
};

use rustix::pty::{self, OpenptFlags};
use serde_json::json;

use crate::run::{CLUSTER, HALF, POOL, ROOT, Saved, command, feed, run};

/// What a command writes to a real terminal.
fn on_terminal(mut command: Command) -> String {
    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&controller).and_then(|()| pty::unlockpt(&controller)).unwrap();
    let name = pty::ptsname(&controller, Vec::new()).unwrap();
    let terminal = File::options().write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
    let mut child = command.stderr(terminal.try_clone().unwrap()).stdout(terminal).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // Linux reports the other end's closing as an error.
    _ = File::from(controller).read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[test]
fn each_key_is_answered_before_the_next_is_sent() {
    let mut child = command(&["route", CLUSTER]).spawn().unwrap();
    let (mut keys, mut answers) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (sent, answer) in [("foo\nb", "foo\t127.0.0.1:7122"), ("ar\r\n", "bar\t127.0.0.1:7120")] {
        keys.write_all(sent.as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), answer);
    }
    drop(keys);
    assert!(child.wait().unwrap().success());
}

#[test]
fn endless_input_ends_quietly_when_the_reader_leaves() {
    for args in [&["slot"][..], &["route", POOL], &["route", POOL, "--json"]] {
        let mut child = command(args).spawn().unwrap();
        let mut keys = child.stdin.take().unwrap();
        thread::spawn(move || while keys.write_all("foo\n".repeat(1000).as_bytes()).is_ok() {});
        assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().contains("foo"));
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}

#[test]
fn a_finding_outlasts_a_reader_that_leaves() {
    let (half, keys) = (Saved::new(HALF), Saved::new((0..50_000).map(|n| format!("{n}:key\n")).collect::<String>()));
    let gate = ["diff", POOL, "--add", "c:1,name=c", "--max-moved", "1%"];
    for args in [
        &["check", CLUSTER][..],
        &["explain", half.path(), "foo"],
        &["route", half.path(), "foo"],
        &["analyze", half.path(), "--load", keys.path()],
        &gate,
        &[&gate[..], &["--keys", keys.path(), "--list"]].concat(),
    ] {
        let (_, closed) = io::pipe().unwrap();
        assert_eq!(command(args).stdout(closed).output().unwrap().status.code(), Some(1), "{args:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_keys() {
    let mut child = command(&["route", POOL]).stdout(std::process::Stdio::null()).spawn().unwrap();
    let megabyte = format!("{:0>255}\n", 1).repeat(4096);
    (0..64).for_each(|_| child.stdin.as_mut().unwrap().write_all(megabyte.as_bytes()).unwrap());
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak_kib: u64 = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(child.wait().unwrap().success());
    assert!(peak_kib < 24 << 10, "{peak_kib} KiB");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_a_command_part_way() {
    for args in [&["slot", "foo"], &["show", POOL]] {
        let output = command(args).stdout(File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert!(output.stderr.starts_with(b"error: cannot write to standard output"));
    }
}

#[test]
fn a_key_need_not_be_utf8() {
    let ran = feed(&[OsStr::new("slot"), OsStr::from_bytes(b"\xff{foo}")], "");
    assert_eq!(ran.stdout, b"\xff{foo}\t12182\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_need_not_be_utf8() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(OsStr::from_bytes(b"caf\xe9.conf"));
    fs::copy(format!("{ROOT}/{CLUSTER}"), &path).unwrap();
    assert_eq!(feed(&["route".as_ref(), path.as_os_str()], "foo").text(), "foo\t127.0.0.1:7122\n");
}

#[test]
fn a_terminal_gets_keys_escaped() {
    let keys = [&b"slot"[..], b"{foo}\x1b[2J\n", b"{foo}\xff", b"{foo}\\n"].map(OsStr::from_bytes);
    let expected = "\"{foo}\\u{1b}[2J\\n\"\t12182\n\"{foo}\\xff\"\t12182\n{foo}\\n\t12182\n";
    assert_eq!(on_terminal(command(&keys)), expected);
}

#[test]
fn nothing_in_a_topology_acts_on_a_terminal() {
    let nasty = "\u{1b}[2J\u{7}\u{9b}\r:1";
    let node = json!({"addr": nasty, "name": nasty, "replicas": [format!("r{nasty}")]});
    let file = Saved::new(json!({"scheme": "twemproxy", "hash_tag": "\u{1b}\u{7}", "nodes": [node]}).to_string());
    let commands = [&["show"][..], &["route", nasty], &["explain", nasty], &["diff", "--add", "b:1,name=b"]];
    for (args, json) in commands.iter().flat_map(|args| [(args, &[][..]), (args, &["--json"])]) {
        let mut command = command(&[&[args[0], file.path()], &args[1..], json].concat());
        command.env("NO_COLOR", "1");
        let shown = on_terminal(command);
        assert!(
            shown.contains("[2J") && !shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
            "{shown:?}"
        );
    }
}

#[test]
fn colour_is_for_terminals_only() {
    assert!(on_terminal(command(&["show", POOL])).contains('\u{1b}'));
    assert!(!run(&["show", POOL]).text().contains('\u{1b}'));
}
