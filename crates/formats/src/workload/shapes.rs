//! Other programs' output, which would pass for a list of keys, known by its first lines together.

use alloc::{collections::BTreeSet, vec::Vec};

use shardroute_core::address::is_node_id;

use super::other_output::{Found, SAMPLE, SCAN, is_number};

/// What Java's serialisation starts with. Spring's default serialiser puts it before every key.
const JAVA_MAGIC: &[u8] = b"\xAC\xED";
/// Common directives of redis.conf and sentinel.conf.
const DIRECTIVES: &str = "appendfsync appendonly bind cluster-config-file cluster-enabled cluster-node-timeout daemonize \
    databases dbfilename dir include loadmodule logfile loglevel masterauth maxclients maxmemory maxmemory-policy \
    pidfile port protected-mode rdbchecksum rdbcompression replicaof requirepass save sentinel slaveof supervised \
    tcp-backlog tcp-keepalive timeout tls-port unixsocket";
const COUNTED: &str = "give the keys as they were before counting, or write a CSV with the header requests,key";
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// The shapes that no list of keys is expected to have.
pub(super) fn sure(lines: &[&[u8]]) -> Option<Found> {
    let all = |test: fn(&[u8]) -> bool| !lines.is_empty() && lines.iter().all(|line| test(line.trim_ascii()));
    let (what, remedy) = if all(|line| matches!(line, [b'"', .., b'"']) && has_quoted_arguments(line)) {
        ("the commands of a MONITOR log, without their times", "give `load` the log as MONITOR prints it")
    } else if all(|line| matches!(line, [b'"', .., b'"'])) {
        (
            "keys in quotes, as redis-cli prints them on a terminal",
            "list them without quotes, as `redis-cli --scan --raw` does",
        )
    } else if all(|line| matches!(line, [b'b', b'\'', .., b'\''] | [b'b', b'"', .., b'"'] | [b'\'', .., b'\''])) {
        ("keys in quotes, as Python's `repr` prints them", "print each as `key.decode()`")
    } else if is_configuration(lines) {
        ("a configuration file such as redis.conf", SAMPLE)
    } else if is_config_reply(lines) {
        ("the reply to CONFIG GET", SAMPLE)
    } else if matches!(lines, [b"slots", b"nodes", b"id", ..])
        || matches!(lines, [b"slots", a, b, ..] if is_number(a) && is_number(b))
    {
        ("the reply to CLUSTER SHARDS", SCAN)
    } else if is_slow_log(lines) {
        ("the reply to SLOWLOG GET", SAMPLE)
    } else if is_cluster_slots(lines) {
        ("the reply to CLUSTER SLOTS", SCAN)
    } else if lines.first().is_some_and(|first| *first == b"0") && may_be_scan_page(lines) {
        ("one page of SCAN, which starts with its cursor", SCAN)
    } else if all(starts_with_count) && lines.iter().any(|line| line.starts_with(b"   ")) {
        ("the output of `uniq -c`, whose first column is a count", COUNTED)
    } else if lines.iter().any(|line| line.starts_with(b"   ") && !line.trim_ascii().is_empty()) {
        ("indented text", "write one key a line, with no blanks before it")
    } else {
        return None;
    };
    Some(Found { what, remedy })
}

/// The shapes that real keys could have, which is why only a workload is held to them.
pub(super) fn likely(lines: &[&[u8]]) -> Option<Found> {
    let is_json = |line: &&[u8]| matches!(line, [b'{', b'"', .., b'}']);
    let (what, remedy) = if majority(lines, |line| is_noise(line, lines)) {
        ("a binary file", "write binary keys as hex, and give `hex`")
    } else if lines.iter().all(is_json) || matches!(lines, [b"{", ..]) {
        ("JSON or JSON Lines (neither is read)", "write one key a line, or a CSV with the header key,bytes,requests")
    } else if has_columns(lines) {
        ("columns with blanks between them", "write a CSV with a header such as key,bytes,requests")
    } else if majority(lines, |line| is_prose(line) || line.starts_with(b"  ")) {
        ("a report, a log or a configuration file", SAMPLE)
    } else {
        return None;
    };
    Some(Found { what, remedy })
}

/// A cursor other than 0 cannot be told from a key that is a number, so it only gets a note.
pub(super) fn note(lines: &[&[u8]]) -> Option<&'static str> {
    may_be_scan_page(lines).then_some(
        "The first line is a number, and is read as a key. If it is the cursor of one page of SCAN, \
         list every key with `redis-cli --scan --raw`.",
    )
}

pub(super) fn is_serialised(line: &[u8]) -> bool {
    line.starts_with(JAVA_MAGIC)
}

fn may_be_scan_page(lines: &[&[u8]]) -> bool {
    matches!(lines, [cursor, keys @ ..] if is_number(cursor) && !keys.is_empty() && !keys.iter().any(|key| is_number(key)))
}

fn starts_with_count(line: &[u8]) -> bool {
    words(line).next().is_some_and(is_number) && words(line).nth(1).is_some()
}

/// Several settings, each with its name on one line and its value on the next.
fn is_config_reply(lines: &[&[u8]]) -> bool {
    let is_setting = |&&[name, value]: &&[&[u8]; 2]| {
        name.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'-')
            && (matches!(value, b"yes" | b"no") || (name.contains(&b'-') && is_number(value)))
    };
    lines.array_windows().filter(is_setting).count() >= 3
}

fn has_quoted_arguments(line: &[u8]) -> bool {
    memchr::memmem::find(line, b"\" \"").is_some()
}

/// An entry's ID, its Unix time, its duration and its command.
fn is_slow_log(lines: &[&[u8]]) -> bool {
    let [id, time, duration, command, ..] = lines else { return false };
    let is_count = |line: &[u8]| is_number(line) && line.len() < 10;
    is_count(id)
        && is_number(time)
        && time.len() == 10
        && is_count(duration)
        && command.iter().all(u8::is_ascii_alphabetic)
}

fn is_cluster_slots(lines: &[&[u8]]) -> bool {
    let [first, last, _host, port, id, ..] = lines else { return false };
    [first, last, port].iter().all(|line| is_number(line)) && str::from_utf8(id).is_ok_and(is_node_id)
}

/// Mostly comments and directives, or else two different directives.
fn is_configuration(lines: &[&[u8]]) -> bool {
    let directive = |line: &[u8]| {
        DIRECTIVES.split(' ').find(|name| line.strip_prefix(name.as_bytes()).is_some_and(|rest| rest.starts_with(b" ")))
    };
    let is_comment = |line: &[u8]| matches!(line, [b'#'] | [b'#', b' ' | b'#', ..]);
    let directives: BTreeSet<_> = lines.iter().filter_map(|line| directive(line)).collect();
    let comments = lines.iter().filter(|line| is_comment(line)).count();
    directives.len() > 1 || (lines.len() > 1 && 2 * (comments + directives.len()) > lines.len())
}

/// Binary keys share a prefix, or are text apart from a separator. The lines of a binary file do neither.
fn is_noise(line: &[u8], lines: &[&[u8]]) -> bool {
    let is_binary = line.iter().any(u8::is_ascii_control) && str::from_utf8(line).is_err();
    is_binary && !is_serialised(line) && lines.iter().filter(|other| other.get(..2) == line.get(..2)).count() == 1
}

/// A different key on each line, with a figure at the other end of the line.
fn has_columns(lines: &[&[u8]]) -> bool {
    fn key(line: &[u8]) -> Option<&[u8]> {
        let is_date = MONTHS.iter().any(|month| words(line).any(|word| ends_with_month(word, month)));
        match Vec::from_iter(words(line))[..] {
            _ if is_date || is_serialised(line) => None,
            [key, _, _, _, ..] if is_namespaced(key) && !words(line).skip(2).all(is_number) => None,
            [key, .., figure] if is_number(figure) => Some(key),
            [figure, key] if is_number(figure) => Some(key),
            _ => None,
        }
    }
    let keys: Option<BTreeSet<_>> = lines.iter().map(|line| key(line)).collect();
    keys.is_some_and(|keys| keys.len() == lines.len())
}

/// `stats:Jan` or `January`.
fn ends_with_month(word: &[u8], month: &str) -> bool {
    word.rsplit(|byte| !byte.is_ascii_alphabetic()).next().is_some_and(|last| last.starts_with(month.as_bytes()))
}

/// A key may hold a query or a phrase, but then it has a prefix, or is SQL.
fn is_prose(line: &[u8]) -> bool {
    let is_sql = words(line).take(2).any(|word| word.eq_ignore_ascii_case(b"select"));
    words(line).count() > 3 && !is_sql && !is_serialised(line) && !words(line).next().is_some_and(is_namespaced)
}

/// `q:SELECT`, and neither `Error:` nor a log's time or process ID.
fn is_namespaced(word: &[u8]) -> bool {
    matches!(word, [b'a'..=b'z' | b'A'..=b'Z' | b'{' | b':' | b'_', inside @ .., _] if inside.iter().any(|byte| b":|\x1f".contains(byte)))
}

fn majority(lines: &[&[u8]], test: impl Fn(&[u8]) -> bool) -> bool {
    2 * lines.iter().filter(|line| test(line)).count() > lines.len()
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
