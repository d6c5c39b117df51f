//! Running the binary from the root of the repository.

use std::{
    ffi::OsStr,
    io::Write,
    process::{Command, Stdio},
    thread,
};

use serde_json::Value;
use tempfile::NamedTempFile;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub const POOL: &str = "examples/nutcracker.yml";
pub const SHOP: &str = "tests/samples/twemproxy/web-shop.yml";
pub const CLUSTER: &str = "tests/samples/cluster/healthy-redis7.nodes.txt";
/// Owns the slot of `bar`, 5061, and not that of `foo`, 12182.
pub const HALF: &str = r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 8191]]}]}"#;

pub struct Ran {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub fn command(args: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shardroute"));
    command.args(args).current_dir(ROOT).env("TERM", "xterm");
    command.env_remove("NO_COLOR").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn feed(args: &[impl AsRef<OsStr>], input: impl AsRef<[u8]>) -> Ran {
    let mut child = command(args).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = thread::scope(|scope| {
        // It may refuse its input before reading all of it.
        scope.spawn(move || _ = stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let stderr = String::from_utf8(output.stderr).unwrap();
    Ran { status: output.status.code().unwrap(), stdout: output.stdout, stderr }
}

pub fn run(args: &[&str]) -> Ran {
    feed(args, "")
}

pub fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// A file that lasts as long as the value does.
pub struct Saved(pub NamedTempFile);

impl Saved {
    pub fn new(content: impl AsRef<[u8]>) -> Self {
        let mut file = NamedTempFile::new().unwrap();
        file.write_all(content.as_ref()).unwrap();
        Self(file)
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, status: i32) -> &str {
        assert_eq!(self.status, status, "{}", self.stderr);
        str::from_utf8(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    /// Checks for status 2, no results, and one error that says each of these things.
    #[track_caller]
    pub fn refuses(&self, says: &[&str]) {
        assert_eq!(self.exits(2), "");
        assert!(self.stderr.starts_with("error: "), "{}", self.stderr);
        assert_eq!(self.stderr.matches("error: ").count(), 1, "{}", self.stderr);
        for part in says {
            assert!(self.stderr.contains(part), "no {part:?} in {}", self.stderr);
        }
    }
}
