//! `CLUSTER NODES` and nodes.conf.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;
use shardroute::{
    Error, ErrorKind, Result, Slot,
    cluster::{Direction, Form, Health, Member, OpenSlot, SlotSet, View},
    limits,
};
use shardroute_core::{address, text::quote};

use super::{is_custom_id, is_id, paste::is_prompt, tell_apart_twin};
use crate::text::lines;

const FIELDS: &str = "id, address, flags, master, ping sent, pong received, epoch, link state, and then slots";

pub(super) fn is_nodes(text: &str) -> bool {
    lines(text).any(|(_, line)| line.split_once([' ', '\t']).is_some_and(|(id, _)| is_id(id)) || is_node_line(line))
}

/// Whether a line has a node's fields, whatever its ID is like.
pub(crate) fn is_node_line(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_some_and(is_custom_id)
        && words.next().is_some_and(|endpoint| endpoint.contains(':'))
        && matches!(words.nth(5), Some("connected" | "disconnected"))
}

/// Reads the text of `CLUSTER NODES` or nodes.conf. A pasted prompt is passed over.
pub fn read_nodes(text: &str) -> Result<View> {
    let mut members = Vec::new();
    let mut ids = HashMap::new();
    let mut open_slots = 0;
    let is_padding = |line: &str| line.is_empty() || line.starts_with("vars ") || is_prompt(line);
    for (number, line) in lines(text).filter(|(_, line)| !is_padding(line)) {
        let member = limits::NODES.check(members.len() + 1).and_then(|_| member(line));
        let mut member = member.map_err(|error| error.at_line(number))?;
        tell_apart_twin(&mut member, &ids, &members);
        if ids.insert(member.id.clone(), members.len()).is_some() {
            let message = format!("got the node {} again, expected one node's view, which lists it once", member.id);
            return Err(ErrorKind::Syntax.error(message).at_line(number));
        }
        open_slots = limits::VALUES.check(open_slots + member.open_slots.len())?;
        members.push(member);
    }
    refuse_cut_id(&members)?;
    Ok(View { form: Form::Nodes, members })
}

/// A copy that starts inside the first ID would make a new node of it.
fn refuse_cut_id(members: &[Member]) -> Result<()> {
    let [first, second, ..] = members else { return Ok(()) };
    if is_id(&second.id) && !is_id(&first.id) && first.id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(wrong("first ID", &first.id, "40 hex digits like the next; is its start cut off?"));
    }
    Ok(())
}

pub(super) fn member(line: &str) -> Result<Member> {
    let mut words = line.split_whitespace();
    let head: Vec<_> = words.by_ref().take(8).collect();
    // The line is not quoted: a stray one may be a pasted command, with a password in it.
    let &[id, endpoint, flags, master, _, _, epoch, link] = head.as_slice() else {
        return Err(ErrorKind::Syntax.error(format!("got {} fields, expected a node: {FIELDS}", head.len())));
    };
    if !is_id(id) && !is_node_line(line) {
        return Err(ErrorKind::Syntax.error(format!("this is not a node; expected {FIELDS}")));
    }
    if link != "connected" && link != "disconnected" {
        return Err(wrong("link state", link, "connected or disconnected"));
    }
    if master != "-" && !is_custom_id(master) {
        return Err(wrong("master", master, "a node ID or -"));
    }
    let flag = |wanted| flags.split(',').any(|flag| flag == wanted);
    let mut slots = Vec::new();
    let mut open_slots = Vec::new();
    for item in words {
        match item.starts_with('[') {
            true => open_slots.extend(open_range(item)?),
            false => slots.push(SlotSet::parse_range(item)?),
        }
        if open_slots.len() > 2 * Slot::COUNT {
            return Err(ErrorKind::Syntax.error("got more open slots than there are slots, expected each once"));
        }
    }
    Ok(Member {
        id: id.into(),
        is_myself: flag("myself"),
        is_master: flag("master"),
        master: (master != "-").then(|| master.into()),
        health: match () {
            () if flag("fail") => Health::Failed,
            () if flag("fail?") => Health::Suspected,
            () => Health::Online,
        },
        handshake: flag("handshake"),
        noaddr: flag("noaddr"),
        nofailover: flag("nofailover"),
        disconnected: link == "disconnected",
        epoch: epoch.parse().map_err(|_| wrong("epoch", epoch, "a number"))?,
        slots: SlotSet::from_ranges(&slots)?.ranges(),
        open_slots,
        ..addresses(endpoint).ok_or_else(|| wrong("address", endpoint, "ip:port@bus-port"))?
    })
}

fn wrong(what: &str, found: &str, expected: &str) -> Error {
    ErrorKind::Syntax.error(format!("got the {what} {}, expected {expected}", quote(found)))
}

/// From `ip:port@bus-port,hostname,name=value`. In nodes.conf, a node that speaks only TLS has port 0.
fn addresses(endpoint: &str) -> Option<Member> {
    let mut fields = endpoint.split(',');
    let mut ports = fields.next()?.splitn(2, '@');
    let (ip, port) = address::split_port(ports.next()?)?;
    let bus_port = ports.next().map(str::parse).transpose().ok()?;
    let hostname = fields.next().filter(|name| !name.is_empty());
    let tls_port = fields.find_map(|field| field.strip_prefix("tls-port=")).map(str::parse).transpose().ok()?;
    let port = port.parse().ok()?;
    let tls_port = tls_port.filter(|&port| port != 0);
    Some(Member {
        host: ip.into(),
        port: tls_port.filter(|_| port == 0).unwrap_or(port),
        ip: (!ip.is_empty()).then(|| ip.into()),
        hostname: hostname.map(String::from),
        tls_port,
        bus_port: bus_port.filter(|&port| port != 0),
        ..Member::default()
    })
}

/// Redis marks each slot by itself, and Kvrocks a range at once.
fn open_range(item: &str) -> Result<impl Iterator<Item = OpenSlot>> {
    let read = |(arrow, direction)| {
        let (slots, peer) = item.strip_prefix('[')?.strip_suffix(']')?.split_once::<&str>(arrow)?;
        let [first, last] = SlotSet::parse_range(slots).ok()?;
        is_custom_id(peer).then(|| (first..=last).map(move |slot| OpenSlot { slot, direction, peer: peer.into() }))
    };
    let open = [("->-", Direction::Migrating), ("-<-", Direction::Importing)].into_iter().find_map(read);
    open.ok_or_else(|| wrong("open slot", item, "[slot->-id] or [slot-<-id]"))
}
