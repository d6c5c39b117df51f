//! What `--html` may overwrite, and what the command adds to a page.

use std::fs;

use crate::run::{POOL, Saved, run};

#[test]
fn only_a_report_is_overwritten_under_another_name() {
    let page = "<!doctype html>\n<title>Ours</title><body>{{ content }}</body>";
    let template = Saved::new(page);
    run(&["show", POOL, "--html", template.path()]).refuses(&["--html", "not a report"]);
    assert_eq!(fs::read_to_string(template.path()).unwrap(), page);

    let report = Saved::new("");
    run(&["show", POOL, "--html", report.path()]).text();
    run(&["show", POOL, "--add", "redis9:6379,name=server9", "--html", report.path()]).text();
    assert!(fs::read_to_string(report.path()).unwrap().contains("redis9:6379"));
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_old_report_whole() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("report.html");
    fs::write(&report, "the old report").unwrap();
    let limited = r#"trap '' XFSZ; ulimit -f 1; exec "$0" show "$1" --html "$2""#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", limited, env!("CARGO_BIN_EXE_shardroute"), POOL]).arg(&report).current_dir(crate::run::ROOT);
    let stderr = String::from_utf8(shell.output().unwrap().stderr).unwrap();
    assert!(stderr.contains("cannot be written"), "{stderr}");
    assert_eq!(fs::read_to_string(&report).unwrap(), "the old report");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_report_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [report, link] = ["report.html", "latest.html"].map(|name| folder.path().join(name));
    fs::write(&report, "old").unwrap();
    fs::set_permissions(&report, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&report, &link).unwrap();
    run(&["show", POOL, "--html", link.to_str().unwrap()]).text();
    assert!(link.is_symlink());
    assert!(fs::read_to_string(&report).unwrap().contains("redis1:6379"));
    assert_eq!(report.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

/// The page that a command writes, whatever its exit status.
fn page(arguments: &[&str]) -> String {
    let report = Saved::new("");
    run(&[arguments, &["--html", report.path()]].concat());
    fs::read_to_string(report.path()).unwrap()
}

#[test]
fn a_report_names_its_inputs() {
    let keys = Saved::new("foo\nbar\n");
    let traffic = ["--qps", "10000", "--reads-per-request", "3", "--hit-rate", "99%"];
    let diff = page(&[&["diff", POOL, "--set", "hash=md5", "--keys", keys.path()], &traffic[..]].concat());
    let assumed = "10,000 requests a second, 3 cache reads for each and a hit rate of 99.00%";
    for words in [&format!("<dd>{POOL}<"), "<dd>alpha<", keys.path(), assumed, "hash: crc16 → md5"] {
        assert!(diff.contains(words), "{words}");
    }
    let ramp = page(&[&["plan", POOL, "--set", "hash=md5", "--steps", "4"], &traffic[..]].concat());
    assert!(ramp.contains(assumed));
    for command in ["show", "plan"] {
        let page = page(&[command, POOL, "--add", "redis9:6379,name=server9"]);
        assert!(page.contains(POOL) && page.contains("<dd>alpha<") && page.contains("Added (name server9)"));
    }
}
