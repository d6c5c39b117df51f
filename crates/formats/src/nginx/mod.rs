//! The `upstream` blocks of an nginx.conf. Nothing else in the file is looked at, or quoted.

mod directives;

use alloc::{format, string::String, vec::Vec};
use core::net::IpAddr;

use directives::{Directive, Directives};
use shardroute::{
    Error, ErrorKind, Node, Result, Router, State, Topology, address, limits,
    text::{expected, quote},
};

use crate::{pools, text};

const BALANCERS: &[&str] =
    &["hash", "ip_hash", "least_conn", "least_time", "random", "sticky", "balancer_by_lua_block"];
const PARAMETERS: [&str; 11] = [
    "weight",
    "down",
    "backup",
    "max_fails",
    "fail_timeout",
    "max_conns",
    "resolve",
    "service",
    "route",
    "slow_start",
    "drain",
];

pub(crate) fn recognises(text: &str) -> bool {
    text.match_indices("upstream").any(|(at, word)| {
        let (before, after) = (text[..at].trim_end_matches([' ', '\t']), &text[at + word.len()..]);
        let opens = after.trim_start().split_once(|c: char| c == '{' || c.is_whitespace()).is_some_and(|(name, _)| {
            !name.is_empty() && after.trim_start()[name.len()..].trim_start().starts_with(['{', '#'])
        });
        opens
            && after.starts_with(char::is_whitespace)
            && (before.is_empty() || before.ends_with(['\n', '\r', ';', '{', '}']))
    })
}

struct Upstream {
    name: String,
    line: usize,
    body: Vec<Directive>,
}

pub(crate) fn read(text: &str, pool: Option<&str>) -> Result<Router> {
    let upstreams = upstreams(text)?;
    let names: Vec<_> = upstreams.iter().map(|upstream| upstream.name.as_str()).collect();
    let Upstream { name, line, body } = &upstreams[pools::choose(&names, pool)?];
    if let Some(twin) = upstreams.iter().find(|other| other.name == *name && other.line != *line) {
        return Err(invalid(twin.line, format!("a second upstream is called {}; give each its own file", quote(name))));
    }
    // Where there are several, nginx takes the last.
    let balancer = body.iter().rposition(|directive| BALANCERS.contains(&&*directive.words[0]));
    let consistent = match balancer.map(|at| (&body[at].words[..], body[at].line)) {
        Some(([hash, _], _)) if hash == "hash" => false,
        Some(([hash, _, mode], _)) if hash == "hash" && mode == "consistent" => true,
        Some(([hash, ..], line)) if hash == "hash" => {
            return Err(invalid(line, "expected `hash KEY;` or `hash KEY consistent;`".into()));
        }
        other => {
            let how = other.map_or("round-robin", |(words, _)| &words[0]);
            let message = format!(
                "upstream {} balances by {how}, so a key has no owner; expected a `hash` directive",
                quote(name)
            );
            return Err(ErrorKind::Unsupported.error(message).at_line(*line));
        }
    };

    let (mut nodes, mut lines, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (at, Directive { line, words, .. }) in body.iter().enumerate() {
        match words[0].as_str() {
            "include" => {
                return Err(invalid(*line, "servers may be in the included file; paste it in its place".into()));
            }
            "server" if !words.iter().any(|word| word == "backup") => {
                let node = server(words).map_err(|problem| invalid(*line, problem))?;
                if !consistent && warnings.is_empty() && is_host_name(&node.addr) {
                    warnings.push(format!(
                        "line {line}: if {} resolves to several addresses, nginx counts each as a server",
                        quote(&node.addr)
                    ));
                }
                nodes.push(node);
                lines.push(*line);
            }
            // nginx checks this only if it has read `hash` already. Otherwise the server is just never used.
            "server" if balancer < Some(at) => return Err(invalid(*line, "nginx refuses `backup` with `hash`".into())),
            _ => {}
        }
    }
    let router = Router::new(Topology::new("nginx", nodes).with("consistent", consistent));
    Ok(text::with_node_lines(router, &lines)?.with_warnings(warnings))
}

fn upstreams(text: &str) -> Result<Vec<Upstream>> {
    let syntax = |line, message: &str| ErrorKind::Syntax.error(message).at_line(line);
    let (mut directives, mut upstreams, mut open) = (Directives::new(text), Vec::new(), None::<Upstream>);
    let mut kept = 0;
    while let Some(directive) = directives.next()? {
        let line = directive.line;
        match (&mut open, directive.end, &directive.words[..]) {
            (None, '{', [word, name]) if word == "upstream" => {
                open = Some(Upstream { name: name.clone(), line, body: Vec::new() })
            }
            (None, ..) | (Some(_), ';', []) => continue,
            (Some(upstream), ';', _) => upstream.body.push(directive),
            (Some(_), '}', []) => upstreams.extend(open.take()),
            (Some(_), ..) => return Err(syntax(line, "expected `;` at the end of this directive, or `}` before it")),
        }
        kept = limits::VALUES.check(kept + 4).map_err(|error| error.at_line(line))?;
    }
    match open {
        Some(upstream) => Err(syntax(upstream.line, "this upstream has no closing `}`")),
        None if upstreams.is_empty() => Err(ErrorKind::Syntax.error("found no `upstream NAME { ... }` block")),
        None => Ok(upstreams),
    }
}

fn server(words: &[String]) -> Result<Node, String> {
    let mut node = Node::new(words.get(1).ok_or("expected `server ADDRESS;`")?);
    for word in &words[2..] {
        match word.split_once('=').unwrap_or((word, "")) {
            ("weight", weight) => {
                let number = weight.parse().ok().filter(|&number| number > 0 && !weight.starts_with('+'));
                node = node
                    .weighing(number.ok_or_else(|| format!("got the weight {}, expected 1 or more", quote(weight)))?);
            }
            ("down", "") => node.state = State::Down,
            ("server", _) => return Err("expected `;` at the end of this directive".into()),
            (name, _) if PARAMETERS.contains(&name) => {}
            (name, _) => {
                return Err(format!("{} is not a parameter of `server`; {}", quote(name), expected(name, PARAMETERS)));
            }
        }
    }
    Ok(node)
}

fn is_host_name(addr: &str) -> bool {
    !addr.to_ascii_lowercase().starts_with("unix:")
        && address::host(addr).trim_matches(['[', ']']).parse::<IpAddr>().is_err()
}

fn invalid(line: usize, message: String) -> Error {
    ErrorKind::InvalidTopology.error(message).at_line(line)
}
