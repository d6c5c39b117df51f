//! `CLUSTER NODES` and nodes.conf.

use alloc::{format, string::String, vec::Vec};

use shardroute::{ErrorKind, Result, Slot, address, limits, text::quote};

use super::{Health, Member, View};
use crate::text::lines;

const FIELDS: &str = "id, address, flags, master, ping sent, pong received, epoch, link state, and then slots";

pub(crate) fn is_nodes(text: &str) -> bool {
    lines(text).any(|(_, line)| line.split_once([' ', '\t']).is_some_and(|(id, _)| is_id(id)))
}

fn is_id(word: &str) -> bool {
    word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads the text of `CLUSTER NODES` or nodes.conf. A pasted prompt is passed over.
pub fn read_nodes(text: &str) -> Result<View> {
    let mut members = Vec::new();
    for (number, line) in lines(text) {
        if !is_padding(line) {
            limits::NODES.check(members.len() + 1).map_err(|error| error.at_line(number))?;
            members.push(member(line).map_err(|problem| ErrorKind::Syntax.error(problem).at_line(number))?);
        }
    }
    Ok(View { members })
}

fn is_padding(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    let is_prompt = lower.contains("cluster nodes") || lower.contains("nodes.conf") || line.ends_with(['>', '$', '#']);
    let is_node = line.split_whitespace().next().is_some_and(is_id);
    !is_node && (line.is_empty() || line.starts_with('#') || line.starts_with("vars ") || is_prompt)
}

fn member(line: &str) -> Result<Member, String> {
    let mut words = line.split_whitespace();
    let head: Vec<_> = words.by_ref().take(8).collect();
    // The line is not quoted: a stray one may be a pasted command, with a password in it.
    let &[id, endpoint, flags, master, _, _, epoch, link] = head.as_slice() else {
        return Err(format!("got {} fields, expected a node: {FIELDS}", head.len()));
    };
    if !is_id(id) {
        return Err("this is not a node; expected a line that starts with an ID of 40 hex digits".into());
    }
    if link != "connected" && link != "disconnected" {
        return Err(format!("got {} in the eighth field, expected connected or disconnected", quote(link)));
    }
    let flag = |wanted| flags.split(',').any(|flag| flag == wanted);
    let (host, port) = host_and_port(endpoint)
        .ok_or_else(|| format!("got the address {}, expected ip:port@bus-port", quote(endpoint)))?;
    Ok(Member {
        id: id.into(),
        host: host.into(),
        port,
        is_master: flag("master"),
        master: is_id(master).then(|| master.into()),
        health: match () {
            () if flag("fail") => Health::Failed,
            () if flag("fail?") => Health::Suspected,
            () => Health::Online,
        },
        epoch: epoch.parse().map_err(|_| format!("got the epoch {}, expected a number", quote(epoch)))?,
        // A bracketed item marks an open migration, which does not change who owns the slot.
        slots: words.filter(|item| !item.starts_with('[')).map(slot_range).collect::<Result<_, _>>()?,
    })
}

/// From `ip:port@bus-port,hostname,name=value`. In nodes.conf, a node that speaks only TLS has port 0.
fn host_and_port(endpoint: &str) -> Option<(&str, u16)> {
    let (host, port) = address::split_port(endpoint.split(['@', ',']).next()?)?;
    let tls_port = endpoint.split(',').find_map(|field| field.strip_prefix("tls-port="));
    Some((host, tls_port.filter(|_| port == "0").unwrap_or(port).parse().ok()?))
}

fn slot_range(item: &str) -> Result<[u16; 2], String> {
    let slot = |number: &str| number.parse().ok().and_then(Slot::new).map(Slot::get);
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    match (slot(first), slot(last)) {
        (Some(first), Some(last)) if first <= last => Ok([first, last]),
        _ => Err(format!("got the slots {}, expected a slot or first-last, from 0 to 16383", quote(item))),
    }
}
