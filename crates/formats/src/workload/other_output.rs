//! Other programs' output, which would pass for a list of keys, known by one of its lines.
//!
//! No message quotes a line, since a report or a configuration file can hold a secret.

use alloc::format;

use shardroute::{Error, cluster::parse_redirect};
use shardroute_core::address::split_port;

use super::{invalid, metadump, monitor, records::Header};
use crate::cluster;

pub(super) const SCAN: &str = "list the keys with `redis-cli --scan --raw`";
pub(super) const SAMPLE: &str = "give `load` a redis:// URL, or list the keys with `redis-cli --scan --raw`";
const METADUMP: &str = "give `load` the reply to `lru_crawler metadump all`";
const AS_LOAD: &str = "give it as `load`, which reads it";

/// What some text is, and how to get keys instead.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub what: &'static str,
    pub remedy: &'static str,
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
    } else if monitor::Command::of(line).is_some() {
        ("a MONITOR log", AS_LOAD)
    } else if has("] \\\"") {
        ("a MONITOR log inside quotes", "record it again without redis-cli's --csv or --json")
    } else if metadump::is_item(line) {
        ("memcached's metadump", AS_LOAD)
    } else if starts(&["STAT "]) || (starts(&["ITEM "]) && line.ends_with(b" s]")) {
        ("the reply to one of memcached's `stats` commands", METADUMP)
    } else if is_info(text) {
        ("the reply to INFO or CLUSTER INFO", SAMPLE)
    } else if ["peak.allocated", "total.allocated"].contains(&text) {
        ("the reply to MEMORY STATS", SAMPLE)
    } else if starts(&["id="]) && has(" addr=") {
        ("the reply to CLIENT LIST", SAMPLE)
    } else if cluster::is_node_line(text) || has(">>> ") && starts(&[">>> ", "\x1b["]) || has(" keys | ") {
        ("a cluster's topology, or a report of `redis-cli --cluster`", SCAN)
    } else if is_topology(text) {
        ("a topology document", SCAN)
    } else if cluster::is_notice(text) {
        ("a notice from redis-cli or kubectl", "remove the line, and keep standard error out of the file")
    } else if is_prompt(text) {
        ("a prompt or a command, copied from a terminal", SCAN)
    } else if is_numbered(text, is_first) || (is_first && text == "(empty array)") {
        ("redis-cli's numbered output", SCAN)
    } else if !is_first {
        return None;
    } else if cluster::error_reply(text)
        .is_some_and(|reply| reply.starts_with("NOAUTH") || reply.starts_with("WRONGPASS"))
    {
        ("an error in place of a reply", "log in, as by setting REDISCLI_AUTH, and run the command again")
    } else if parse_redirect(line, None).is_some_and(|redirect| redirect.slot.is_some()) {
        ("a redirect in place of a reply", SCAN)
    } else if cluster::error_reply(text).is_some() || starts(&["Could not connect to "]) {
        ("an error in place of a reply", "run the command again")
    } else if is_markup(text) {
        ("HTML or XML", "save the keys as plain text, one a line")
    } else if is_python_collection(text) {
        ("a collection as Python prints it", "print one key a line, with `key.decode()`")
    } else if text == "[" || starts(&["[\"", "[[", "[{\""]) && line.ends_with(b"]") {
        ("a JSON list", "write one key a line, as `jq -r '.[]'` does")
    } else if text.strip_prefix('*').is_some_and(|count| is_number(count.as_bytes())) {
        ("Redis's protocol, as in an append-only file", SAMPLE)
    } else if Header::of(line).names_columns() {
        ("the header of a table", AS_LOAD)
    } else {
        return None;
    };
    Some(Found { what, remedy })
}

/// A field of a document, in YAML or JSON, or one of its nodes.
fn is_topology(line: &str) -> bool {
    let field = line.trim_start_matches([' ', '-', '{', '"']);
    ["scheme: ", "nodes: [", "addr: ", "scheme\": ", "nodes\":"].iter().any(|name| field.starts_with(name))
        || line.starts_with("  - ")
        || (line.starts_with('{') && line.contains("\"scheme\":") && line.contains("\"nodes\":"))
}

fn is_slot_stat(line: &str) -> bool {
    line.strip_prefix("key-count").is_some_and(|count| count.is_empty() || is_number(count.trim_start().as_bytes()))
}

/// A heading such as `# Replication`, or a field that only those replies have.
fn is_info(line: &str) -> bool {
    const FIELDS: [&str; 6] =
        ["redis_version:", "used_memory:", "connected_clients:", "cluster_slots_assigned:", "db0:keys=", "cmdstat_"];
    let is_section = |name: &str| name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphabetic);
    line.strip_prefix("# ").is_some_and(is_section)
        || ["cluster_state:ok", "cluster_state:fail"].contains(&line)
        || FIELDS.iter().any(|field| line.starts_with(field))
}

/// redis-cli's prompt, such as `127.0.0.1:6379[1]>`, or a shell's command that runs it.
fn is_prompt(line: &str) -> bool {
    let is_host = |host: &str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:".contains(&byte));
    let is_server = |name: &str| {
        ["redis", "valkey"].contains(&name)
            || split_port(name).is_some_and(|(host, port)| is_host(host) && port.len() > 3)
    };
    let prompt = line.split_once('>').filter(|(_, command)| command.is_empty() || command.starts_with(' '));
    let server = prompt.and_then(|(prompt, _)| prompt.trim_start_matches("redis ").split(['[', '(']).next());
    let runs_cli = |word: &str| ["redis-cli", "valkey-cli"].contains(&word.rsplit('/').next().unwrap_or(word));
    server.is_some_and(is_server) || (line.contains(' ') && line.split(' ').any(runs_cli))
}

/// `1) user:1`, with as many blanks before it as the last number needs.
fn is_numbered(line: &str, is_first: bool) -> bool {
    let numbered = line.trim_start().split_once(") ").filter(|(number, _)| is_number(number.as_bytes()));
    numbered.is_some_and(|(number, item)| item.starts_with('"') || (is_first && number == "1"))
}

fn is_markup(line: &str) -> bool {
    const TAGS: [&str; 8] = ["!doctype", "?xml", "html", "head", "body", "table", "div", "pre"];
    let tag = line.trim_start().strip_prefix('<').and_then(|rest| rest.split([' ', '>']).next());
    tag.is_some_and(|tag| TAGS.iter().any(|known| tag.eq_ignore_ascii_case(known)))
}

/// A list, a set, or `scan`'s cursor and list.
fn is_python_collection(line: &str) -> bool {
    let list = line.strip_prefix('(').and_then(|pair| pair.split_once(", ")).map_or(line, |(_, list)| list);
    let item = list.strip_prefix(['[', '{']);
    item.is_some_and(|item| item.starts_with("b'") || (item.starts_with('\'') && line.ends_with([',', ']', ')'])))
}

pub(super) fn is_number(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}
