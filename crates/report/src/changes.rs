//! How two topologies differ, in the terms of their configuration. A diff says what follows from that.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec::Vec,
};

use shardroute::{Node, Router, State, Topology, document::Value};
use shardroute_core::address::{
    credentials::{hide, is_address_like},
    is_node_id,
};

use crate::{
    table::{Cell, Kind, Table},
    views::configured,
    words::few,
};

/// The options come first, and then the nodes. Slots are left to the lists of those that change hands.
pub fn table<'a>(before: &'a Router, after: &'a Router) -> Table<'a> {
    let keeps_tables = before.packed_tables() == after.packed_tables();
    if before.outline() == after.outline() && keeps_tables {
        return Table::default();
    }
    let (pairs, removed) = matched(before, after);
    let mut general = options(before.outline(), after.outline());
    if !keeps_tables && before.scheme().name == after.scheme().name {
        general.push("tables: changed".into());
    }
    let is_reordered = !pairs.iter().filter_map(|(old, _)| Some((*old)?.index)).is_sorted();
    if is_reordered && after.slot_count().is_none() {
        general.push("The nodes are listed in another order".into());
    }
    let replicas: BTreeSet<_> = configured(before).flat_map(|node| &node.replicas).collect();
    let removed = removed.into_iter().map(|node| (node, described("Removed", node)));
    let others = pairs.into_iter().map(|(old, new)| match old {
        Some(old) => (new, differences(old, new)),
        None if replicas.contains(&new.addr) => (new, "Promoted from replica to master".into()),
        None => (new, described("Added", new)),
    });
    let nodes = removed.chain(others).filter(|(_, text)| !text.is_empty());
    let nodes = nodes.map(|(node, text)| (Some(node.addr.as_str()), text));
    let rows: Vec<_> = general.into_iter().map(|text| (None, text)).chain(nodes).collect();
    Table::indexed(rows.len(), move |index| rows[index].clone())
        .words("Node", |(addr, _)| addr.map(|addr| Cell::Owner(Some(addr))))
        .column(Kind::Prose, "Change", |(_, text)| text)
        .build(usize::MAX)
}

/// A node of the second topology, after its counterpart in the first.
type Pair<'a> = (Option<&'a Node>, &'a Node);

/// Pairs nodes by address and name, then by address, and then by name. Also gives the old nodes that are left over.
fn matched<'a>(before: &'a Router, after: &'a Router) -> (Vec<Pair<'a>>, Vec<&'a Node>) {
    type Key = fn(&Node) -> [Option<&str>; 2];
    let keys: [Key; 3] = [
        |node| [Some(&node.addr), node.name.as_deref()],
        |node| [Some(&node.addr), None],
        |node| [None, Some(node.name_or_addr())],
    ];
    let mut pairs: Vec<Pair<'a>> = configured(after).map(|new| (None, new)).collect();
    let mut left: Vec<_> = configured(before).collect();
    for key in keys {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        left.into_iter().rev().for_each(|old| by_key.entry(key(old)).or_default().push(old));
        for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
            *old = by_key.get_mut(&key(new)).and_then(Vec::pop);
        }
        left = by_key.into_values().flatten().collect();
        left.sort_by_key(|node| node.index);
    }
    (pairs, left)
}

fn options(before: &Topology, after: &Topology) -> Vec<String> {
    let names: BTreeSet<_> = before.options.iter().chain(&after.options).map(|(name, _)| name).collect();
    let is_same_scheme = before.scheme == after.scheme;
    let options = names.into_iter().filter_map(|name| match [before.option(name), after.option(name)] {
        [old, new] if old == new => None,
        // The old scheme's options go with it.
        [_, None] if !is_same_scheme => None,
        // Ranges and layers would fill the page.
        [_, Some(Value::Array(_) | Value::Object(_))] | [Some(Value::Array(_) | Value::Object(_)), _] => {
            Some(format!("{name}: changed"))
        }
        [old, new] => Some(arrow(name, [old, new].map(|value| value.map(scalar)))),
    });
    let scheme = (!is_same_scheme).then(|| format!("scheme: {} → {}", before.scheme, after.scheme));
    scheme.into_iter().chain(options).collect()
}

fn scalar(value: &Value) -> String {
    value.as_str().filter(|text| !text.is_empty()).map_or_else(|| value.to_string(), |text| hide(text).into())
}

/// `weight: 1 → 3`.
fn arrow(field: &str, sides: [Option<String>; 2]) -> String {
    let [old, new] = sides.map(|side| side.unwrap_or_else(|| "(none)".into()));
    format!("{field}: {old} → {new}")
}

/// A node's fields, as they are shown. A row may be cut, so credentials are hidden before that.
fn fields(node: &Node) -> [(&'static str, Option<String>); 3] {
    let name = node.name.as_deref().filter(|name| *name != node.addr).map(|name| match name {
        id if is_node_id(id) => format!("{}…", &id[..8]),
        addr if is_address_like(addr) => hide(addr).into(),
        name => name.into(),
    });
    let replicas = (!node.replicas.is_empty()).then(|| few(node.replicas.iter().map(|addr| hide(addr))));
    [("name", name), ("weight", node.weight.as_ref().map(ToString::to_string)), ("replicas", replicas)]
}

/// `Added (name server3, weight 1)`.
fn described(what: &str, node: &Node) -> String {
    let fields = fields(node).into_iter().filter_map(|(field, value)| Some(format!("{field} {}", value?)));
    let fields: Vec<_> = fields.chain((node.state == State::Down).then(|| "down".into())).collect();
    if fields.is_empty() { what.into() } else { format!("{what} ({})", fields.join(", ")) }
}

/// Empty if there are none.
fn differences(old: &Node, new: &Node) -> String {
    let state = match (old.state, new.state) {
        (State::Up, State::Down) => return "Goes down".into(),
        (State::Down, State::Up) => Some("Comes back up".into()),
        _ => None,
    };
    let addr = (old.addr != new.addr).then(|| format!("Replaces {}", hide(&old.addr)));
    let fields = fields(old).into_iter().zip(fields(new)).filter(|(old, new)| old != new);
    let fields = fields.map(|((field, old), (_, new))| arrow(field, [old, new]));
    addr.into_iter().chain(state).chain(fields).collect::<Vec<_>>().join("; ")
}
