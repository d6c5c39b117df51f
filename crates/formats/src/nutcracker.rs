//! nutcracker.yml, as twemproxy 0.5.0's `nc_conf.c` reads it.
//!
//! What the proxy would refuse is an error wherever it leaves the meaning in doubt, and otherwise a warning.
//! No message quotes a value that could be `redis_auth`, or could have run together with it.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Node, Result, Router, Topology, document::Value};
use shardroute_core::text::{self, quote};

use crate::{
    pools::choose,
    text::invalid,
    yaml::{Document, Entry, Yaml},
};

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Text,
    Number,
    Flag,
    Servers,
}

/// Each directive, what it holds, and whether it is an option of the topology.
const DIRECTIVES: &[(&str, Holds, bool)] = &[
    ("listen", Holds::Text, false),
    ("servers", Holds::Servers, false),
    ("hash", Holds::Text, true),
    ("hash_tag", Holds::Text, true),
    ("distribution", Holds::Text, true),
    ("auto_eject_hosts", Holds::Flag, true),
    ("redis", Holds::Flag, true),
    ("redis_db", Holds::Number, true),
    ("redis_auth", Holds::Text, false),
    ("timeout", Holds::Number, false),
    ("backlog", Holds::Number, false),
    ("client_connections", Holds::Number, false),
    ("tcpkeepalive", Holds::Flag, false),
    ("reuseport", Holds::Flag, false),
    ("preconnect", Holds::Flag, false),
    ("server_connections", Holds::Number, false),
    ("server_retry_timeout", Holds::Number, false),
    ("server_failure_limit", Holds::Number, false),
];

pub(crate) fn recognises(document: &Document) -> bool {
    let is_pool = |entry: &Entry| ["servers", "listen"].iter().any(|key| entry.value.get(key).is_some());
    document.root.entries().iter().any(is_pool)
}

/// Refuses a pool whose directives stand level with its name, as they do after a paste into a chat or a ticket.
pub(crate) fn refuse_lost_indentation(text: &str) -> Result<()> {
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with(['#', '-']);
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| is_content(line)).peekable();
    let top = lines.peek().map_or(0, |(_, line)| indentation(line));
    while let Some((number, line)) = lines.next() {
        let name = line.trim_start().split(':').next().unwrap_or_default();
        // A pool may have a directive's name, and then its own directives are further in.
        let opens_pool = lines.peek().is_some_and(|(_, next)| indentation(next) > top);
        if indentation(line) == top && !opens_pool && ["listen", "servers"].contains(&name) {
            let expected = "expected a pool's name, with its directives indented below it";
            return Err(invalid(number, format!("`{name}` has lost its indentation; {expected}")));
        }
    }
    Ok(())
}

pub(crate) fn pools(document: &Document) -> Result<&[Entry]> {
    let pools = document.root.entries();
    match pools.iter().find(|pool| pool.value.entries().is_empty()) {
        Some(stray) => Err(invalid(stray.line, "expected a pool's name, with its directives indented below it")),
        None => Ok(pools),
    }
}

pub(crate) fn read(document: &Document, pool: Option<&str>) -> Result<Router> {
    let pools = pools(document)?;
    let names: Vec<_> = pools.iter().map(|pool| pool.key.as_str()).collect();
    let pool = &pools[choose(&names, pool)?];

    let mut topology = Topology::new("twemproxy", []).with("redis", false);
    for entry in pool.value.entries() {
        if let Some(value) = directive(entry)? {
            topology = topology.with(&entry.key, value);
        }
    }
    let servers = listed_servers(pool);
    if servers.is_empty() {
        let expected = "expected `servers:` and a list of `- host:port:weight`";
        return Err(invalid(pool.line, format!("pool {} has no servers; {expected}", quote(&pool.key))));
    }
    topology.nodes = servers.iter().map(server).collect::<Result<_>>()?;

    let router = Router::new(topology).map_err(|error| {
        let directive = error.location().and_then(|name| pool.value.get(name));
        match error.node().map(|index| &servers[index]).or(directive) {
            Some(culprit) => error.within(format_args!("line {}", culprit.line)),
            None => error.within(format_args!("pool {}", quote(&pool.key))),
        }
    })?;
    let flourish = document.flourish.map(|(what, line)| format!("line {line}: twemproxy refuses a file with {what}"));
    let deaf = pool.value.get("listen").is_none().then(|| "twemproxy refuses a pool with no `listen`".into());
    let others = pools.iter().filter(|other| other.key != pool.key);
    let spoilt = others.flat_map(listed_servers).find(|entry| server(entry).is_err());
    let spoilt = spoilt.map(|entry| format!("line {}: twemproxy refuses the whole file for this server", entry.line));
    // A socket's path may be followed by its permissions.
    let listen = pool.value.get("listen").and_then(|listen| listen.text()?.split(' ').next());
    Ok(router.with_listen(listen.map(String::from)).with_warnings([flourish, deaf, spoilt].into_iter().flatten()))
}

fn listed_servers(pool: &Entry) -> &[Yaml] {
    pool.value.get("servers").map_or(&[], Yaml::items)
}

/// Checks a directive, and gives its value if it is an option of the topology.
fn directive(Entry { key, line, value }: &Entry) -> Result<Option<Value>> {
    let Some(&(_, holds, is_option)) = DIRECTIVES.iter().find(|(name, ..)| name == key) else {
        // With the space after its colon missing, a value becomes part of the name.
        let name = key.split([':', ' ', '=']).next().unwrap_or_default();
        let expected = text::expected(name, DIRECTIVES.iter().map(|(name, ..)| *name));
        return Err(invalid(*line, format!("{} is not a directive; {expected}", quote(name))));
    };
    let refuse = |expected: &str| {
        let found = match value.text() {
            Some("" | "~") => "nothing".into(),
            Some(text) if key != "redis_auth" && !text.contains("redis_auth") => quote(text),
            Some(_) => "two lines run together".into(),
            None => "a list or map".into(),
        };
        invalid(*line, format!("{key}: got {found}, expected {expected}"))
    };
    let read = match (holds, value.text().filter(|text| key == "redis_auth" || !text.contains("redis_auth"))) {
        (Holds::Servers, _) => return Ok(None),
        (Holds::Text, Some(text)) => text.into(),
        (Holds::Text, None) if key == "hash_tag" => return Err(refuse("two bytes in quotes, such as \"{}\"")),
        (Holds::Text, None) => return Err(refuse("one value")),
        (Holds::Number, text) => text.and_then(number).ok_or_else(|| refuse("a whole number"))?.into(),
        (Holds::Flag, text) => {
            text.and_then(|text| text.parse::<bool>().ok()).ok_or_else(|| refuse("true or false"))?.into()
        }
    };
    Ok(is_option.then_some(read))
}

/// `host:port:weight` or `/path:weight`, then optionally one space and a name. It is split from the right.
fn server(entry: &Yaml) -> Result<Node> {
    const EXPECTED: &str = "expected host:port:weight or /path:weight, then optionally one space and a name";
    let Some(text) = entry.text().filter(|text| !text.contains("redis_auth")) else {
        return Err(invalid(entry.line, format!("this is not one server; {EXPECTED}")));
    };
    let refuse = |problem| invalid(entry.line, format!("server {} {problem}; {EXPECTED}", quote(text)));
    let (server, name) = text.rsplit_once(' ').map_or((text, None), |(server, name)| (server, Some(name)));
    if server.contains(char::is_whitespace) {
        return Err(refuse("has more than one space, or a tab"));
    }
    let parts = server.rsplit_once(':').filter(|(addr, _)| addr.starts_with('/') != addr.contains(':'));
    let (addr, weight) = parts.ok_or_else(|| refuse("lacks its port or weight"))?;
    let weight = number(weight).filter(|&n| n > 0).ok_or_else(|| refuse("needs a weight from 1 to 2147483647"))?;
    if !addr.starts_with('/') && !matches!(addr.rsplit(':').next().and_then(number), Some(1..=65535)) {
        return Err(refuse("needs a port from 1 to 65535"));
    }
    Ok(Node { name: name.map(String::from), ..Node::new(addr).weighing(weight) })
}

/// Digits alone, up to C's largest `int`.
fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&number| !text.starts_with('+') && number <= i32::MAX as u64)
}
