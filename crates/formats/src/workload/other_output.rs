//! Other programs' output, which would pass for a list of keys.
//!
//! No message quotes a line, since a report or a configuration file can hold a secret.

use alloc::format;

use shardroute::Error;

use super::{invalid, metadump, monitor, records::Header};
use crate::cluster;

const SCAN: &str = "list the keys with `redis-cli --scan --raw`";
const SAMPLE: &str = "give --load a redis:// URL, or list the keys with `redis-cli --scan --raw`";
const METADUMP: &str = "give --load the reply to `lru_crawler metadump all`";
const AS_LOAD: &str = "give it as --load, which reads it";

/// What some text is, and how to get keys instead.
#[derive(Clone, Copy)]
pub(super) struct Found {
    what: &'static str,
    remedy: &'static str,
}

impl Found {
    /// `if_keys` is how the user can insist that the lines are keys.
    pub fn error(self, if_keys: &str) -> Error {
        let Self { what, remedy } = self;
        invalid(format!("this looks like {what}, not a list of keys; {remedy}. If these are keys, {if_keys}"))
    }
}

/// What a line near the top of a file gives away by itself.
pub(super) fn by_line(line: &[u8], is_first: bool) -> Option<Found> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix.as_bytes()));
    let has = |part: &str| memchr::memmem::find(line, part.as_bytes()).is_some();
    let text = str::from_utf8(line).unwrap_or_default();
    let (what, remedy) = if starts(&["# Scanning the entire keyspace", "-------- summary", "-------- Summary"])
        || (starts(&["["]) && has("found so far"))
    {
        ("a report of `redis-cli --bigkeys`, --memkeys, --hotkeys or --keystats, which names only a few keys", SAMPLE)
    } else if is_slot_stat(text) {
        ("the reply to CLUSTER SLOT-STATS, which has slots and no keys", SAMPLE)
    } else if monitor::arguments(line).is_some() {
        ("a MONITOR log", AS_LOAD)
    } else if has("] \\\"") {
        ("a MONITOR log inside quotes", "record it again without --csv or --json")
    } else if metadump::is_item(line) {
        ("memcached's metadump", AS_LOAD)
    } else if starts(&["STAT "]) || (starts(&["ITEM "]) && line.ends_with(b" s]")) {
        ("the reply to one of memcached's `stats` commands", METADUMP)
    } else if ["# Server", "# Memory", "# Keyspace", "# Commandstats", "cluster_state:ok"].contains(&text) {
        ("the reply to INFO or CLUSTER INFO", SAMPLE)
    } else if starts(&["id="]) && has(" addr=") {
        ("the reply to CLIENT LIST", SAMPLE)
    } else if cluster::is_node_line(text) || has(">>> ") && starts(&[">>> ", "\x1b["]) || has(" keys | ") {
        ("a cluster's topology, or a report of `redis-cli --cluster`", SCAN)
    } else if cluster::is_notice(text) {
        ("a notice from redis-cli or kubectl", "remove the line, and keep standard error out of the file")
    } else if !is_first {
        return None;
    } else if cluster::error_reply(text).is_some() || starts(&["Could not connect to "]) {
        ("an error in place of a reply", "run the command again")
    } else if starts(&["1) \"", " 1) \"", "  1) \"", "1) 1) ", " 1) 1) ", "(empty array)"]) {
        ("redis-cli's numbered output", SCAN)
    } else if text == "[" || starts(&["[\"", "[[", "[{\""]) && line.ends_with(b"]") {
        ("a JSON list", "write one key a line, as `jq -r '.[]'` does")
    } else if text.strip_prefix('*').is_some_and(|count| is_number(count.as_bytes())) {
        ("Redis's protocol, as in an append-only file", SAMPLE)
    } else if Header::is_of_workload(line) {
        ("the header of a table", AS_LOAD)
    } else {
        return None;
    };
    Some(Found { what, remedy })
}

fn is_slot_stat(line: &str) -> bool {
    line.strip_prefix("key-count").is_some_and(|count| count.is_empty() || is_number(count.trim_start().as_bytes()))
}

pub(super) const QUOTED: Found = Found {
    what: "keys in quotes, as redis-cli prints them on a terminal",
    remedy: "list them without quotes, as `redis-cli --scan --raw` does",
};

pub(super) fn is_quoted(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [b'"', .., b'"'])
}

/// What the first lines suggest together. Real keys could look so, which is why only a workload is held to this.
pub(super) fn by_shape(lines: &[&[u8]]) -> Option<Found> {
    let all = |test: &dyn Fn(&[u8]) -> bool| lines.iter().all(|line| test(line));
    let most = |test: &dyn Fn(&[u8]) -> bool| 2 * lines.iter().filter(|line| test(line)).count() > lines.len();
    let has_figure = |line: &[u8]| words(line).count() > 1 && words(line).any(is_number);
    let numbers = lines.iter().filter(|line| is_number(line)).count();
    let (what, remedy) = if all(&is_quoted) {
        return Some(QUOTED);
    } else if most(&|line| line.iter().any(|byte| byte.is_ascii_control() && *byte != b'\t')) {
        ("a binary file", "write binary keys as hex, and give --hex")
    } else if all(&|line| matches!(line, [b'{', b'"', .., b'}'])) || matches!(lines, [b"{", ..]) {
        ("JSON", "write one key a line, or a CSV with the header key,bytes,requests")
    } else if all(&has_figure) {
        ("columns with blanks between them", "write a CSV with a header such as key,bytes,requests")
    } else if most(&|line| words(line).count() > 3 || line.starts_with(b"  ")) {
        ("a report, a log or a configuration file", SAMPLE)
    } else if lines.len() > 2 && numbers == 1 && is_number(lines[0]) {
        ("one page of SCAN, which starts with its cursor", SCAN)
    } else if lines.len() > 3 && (lines.len() / 2..=2 * lines.len() / 3).contains(&numbers) {
        ("a reply with figures in it, such as SLOWLOG GET's", SAMPLE)
    } else {
        return None;
    };
    Some(Found { what, remedy })
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn is_number(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}
