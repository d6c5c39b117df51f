//! The `upstream` blocks of an nginx.conf. Nothing else in the file is looked at, or quoted.

mod directives;
mod server;

use alloc::{format, string::String, vec::Vec};

use directives::{Directive, Directives};
use hashbrown::HashMap;
use server::{NO_SEMICOLON, Server};
use shardroute::{ErrorKind, Node, Result, Router, Topology, limits};
use shardroute_core::text::{nearest, quote};

use crate::{
    pools,
    text::{self, invalid},
};

/// nginx's own ways to balance, and then those of common modules.
const BALANCERS: &[&str] = &[
    "hash",
    "ip_hash",
    "least_conn",
    "least_time",
    "random",
    "sticky",
    "balancer_by_lua_block",
    "balancer_by_lua_file",
    "consistent_hash",
    "fair",
    "session_sticky",
    "vnswrr",
];
/// The other directives of an upstream, which leave placement alone.
const SETTINGS: &[&str] = &[
    "zone",
    "keepalive",
    "keepalive_requests",
    "keepalive_time",
    "keepalive_timeout",
    "ntlm",
    "queue",
    "resolver",
    "resolver_timeout",
];

const EXPECTED_HASH: &str = "expected nginx's own `hash` directive";

pub(crate) fn recognises(text: &str) -> bool {
    let opens_block = |rest: &str| {
        let name = rest.find(|c: char| c == '{' || c.is_whitespace()).filter(|&length| length > 0);
        name.is_some_and(|length| rest[length..].trim_start().starts_with(['{', '#']))
    };
    text.match_indices("upstream").any(|(at, word)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        let after = &text[at + word.len()..];
        // In this order, no byte is searched more than twice.
        (before.is_empty() || before.ends_with(['\n', '\r', ';', '{', '}']))
            && after.starts_with(char::is_whitespace)
            && opens_block(after.trim_start())
    })
}

pub(crate) struct Upstream {
    pub name: String,
    line: usize,
    body: Vec<Directive>,
}

pub(crate) fn upstreams(text: &str) -> Result<Vec<Upstream>> {
    let syntax = |line, message: &str| ErrorKind::Syntax.error(message).at_line(line);
    let mut directives = Directives::new(text);
    let mut upstreams = Vec::new();
    let mut open = None::<Upstream>;
    let mut kept = 0;
    let mut servers = 0;
    while let Some(directive) = directives.next()? {
        let line = directive.line;
        let words = directive.words.len();
        match (&mut open, directive.end, &directive.words[..]) {
            (None, '{', [word, name]) if word == "upstream" => {
                open = Some(Upstream { name: name.clone(), line, body: Vec::new() });
                servers = 0;
            }
            (None, ..) => continue,
            (Some(_), ';', []) => return Err(syntax(line, "nginx refuses a `;` with no directive; remove it")),
            (Some(upstream), ';', [name, ..]) => {
                servers += usize::from(name == "server");
                upstream.body.push(directive);
            }
            (Some(_), '}', []) => upstreams.extend(open.take()),
            (Some(_), ..) => return Err(syntax(line, &format!("{NO_SEMICOLON}, or `}}` before it"))),
        }
        kept += 1 + words;
        limits::VALUES.check(kept).and(limits::NODES.check(servers)).map_err(|error| error.at_line(line))?;
    }
    match open {
        Some(upstream) => Err(syntax(upstream.line, "this upstream has no closing `}`")),
        None if upstreams.is_empty() => Err(ErrorKind::Syntax.error("found no `upstream NAME { ... }` block")),
        None => Ok(upstreams),
    }
}

pub(crate) fn read(upstreams: &[Upstream], pool: Option<&str>) -> Result<Router> {
    let names: Vec<_> = upstreams.iter().map(|upstream| upstream.name.as_str()).collect();
    let chosen = pools::choose(&names, pool)?;
    let upstream = &upstreams[chosen];
    if let Some(twin) = upstreams[chosen + 1..].iter().find(|other| other.name == upstream.name) {
        let name = quote(&twin.name);
        return Err(invalid(twin.line, format!("a second upstream is called {name}; give each its own file")));
    }
    // Where there are several, nginx takes the last.
    let balancer = upstream.body.iter().rposition(|directive| BALANCERS.contains(&&*directive.words[0]));
    let consistent = is_consistent(upstream, balancer.map(|at| &upstream.body[at]))?;

    let mut nodes = Vec::new();
    let mut lines = Vec::new();
    let mut warnings = Vec::new();
    let mut indexes = HashMap::new();
    let mut counts_addresses = !consistent;
    for (at, &Directive { line, ref words, .. }) in upstream.body.iter().enumerate() {
        let mut warn = |warning| warnings.push(format!("line {line}: {warning}"));
        if words[0] != "server" {
            pass_over(words).map_err(|problem| invalid(line, problem))?.into_iter().for_each(warn);
            continue;
        }
        let server = Server::read(&words[1..]).map_err(|problem| invalid(line, problem))?;
        // nginx checks this only if it has read `hash` already. Otherwise the server is just never used.
        if server.is_backup && balancer < Some(at) {
            return Err(invalid(line, "nginx refuses `backup` with `hash`"));
        } else if server.is_backup {
            continue;
        }
        if server.has_host_name() && core::mem::take(&mut counts_addresses) {
            let addr = quote(&server.node.addr);
            warn(format!("if {addr} resolves to several addresses, nginx counts each as a server"));
        }
        server.warnings.into_iter().for_each(warn);
        let earlier = if consistent { indexes.get(&server.node.addr).copied() } else { None };
        if let Some(index) = earlier {
            join_repeated(&mut nodes[index], &server.node);
            continue;
        }
        indexes.insert(server.node.addr.clone(), nodes.len());
        nodes.push(server.node);
        lines.push(line);
    }
    let router = Router::new(Topology::new("nginx", nodes).with("consistent", consistent));
    // `${uri}` is another way to write `$uri`.
    let hash_key = balancer.map(|at| upstream.body[at].words[1].replace(['{', '}'], ""));
    Ok(text::with_node_lines(router, &lines)?.with_warnings(warnings).with_hash_key(hash_key))
}

/// On the ring a repeated server makes the same points again, and any of its lines that is not `down` serves them.
fn join_repeated(node: &mut Node, repeat: &Node) {
    let weight = |node: &Node| node.weight.as_ref().and_then(|weight| weight.as_u64()).unwrap_or(1);
    if weight(repeat) > weight(node) {
        node.weight = repeat.weight.clone();
    }
    if repeat.is_up() {
        node.state = repeat.state;
    }
}

fn is_consistent(upstream: &Upstream, balancer: Option<&Directive>) -> Result<bool> {
    match balancer.map(|directive| (&directive.words[..], directive.line)) {
        Some(([hash, _], _)) if hash == "hash" => Ok(false),
        Some(([hash, _, mode], _)) if hash == "hash" && mode == "consistent" => Ok(true),
        Some(([hash, ..], line)) if hash == "hash" => {
            Err(invalid(line, "expected `hash KEY;` or `hash KEY consistent;`"))
        }
        Some((words, line)) => {
            let name = quote(&upstream.name);
            let message = format!("upstream {name} balances by `{}`, which is not modelled; {EXPECTED_HASH}", words[0]);
            Err(ErrorKind::Unsupported.error(message).at_line(line))
        }
        None => {
            let is_known = |word: &str| word == "server" || SETTINGS.contains(&word);
            let unknown = upstream.body.iter().map(|directive| &directive.words[0]).find(|word| !is_known(word));
            let unless = unknown.map(|word| format!(", unless {} changes that", quote(word))).unwrap_or_default();
            let name = quote(&upstream.name);
            let message =
                format!("upstream {name} balances by round-robin{unless}, so a key has no owner; {EXPECTED_HASH}");
            Err(ErrorKind::Unsupported.error(message).at_line(upstream.line))
        }
    }
}

/// Checks that no server is lost with a directive that is not `server`. One that a module may have added is a warning.
fn pass_over(words: &[String]) -> Result<Option<String>, String> {
    let name = words[0].as_str();
    let could_be_a_modules = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        && (name.contains('_') || nearest(name, ["server"]).is_none());
    // A zone may have any name.
    if words.iter().skip(1 + usize::from(name == "zone")).any(|word| word == "server") {
        Err(NO_SEMICOLON.into())
    } else if name == "include" || name == "state" {
        Err("servers may be in the included file; paste it in its place".into())
    } else if BALANCERS.contains(&name) || SETTINGS.contains(&name) {
        Ok(None)
    } else if could_be_a_modules {
        Ok(Some(format!("{} is not one of nginx's own directives, and is passed over", quote(name))))
    } else {
        Err(format!("{} is not a directive; expected `server ADDRESS;`", quote(name)))
    }
}
