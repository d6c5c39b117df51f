//! One topology.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use shardroute::{Node, Router, State, document::Value};
use shardroute_core::{address::is_node_id, text::percent};

use super::configured;
use crate::{
    Report,
    Section::{Map, Nodes, Notes},
    Style::{Faint, Plain, Strong, Warning},
    View,
    draw::{charts, map},
    escape,
    page::Page,
    palette::Palette,
    table::{Cell, Kind::Extras, Table, largest},
    view::Block,
    words::{counted, few, grouped, slot_ranges},
};

const MAX_NODES: usize = 100;

/// Among many nodes, one that is less than this far over its fair share does not stand out.
const NOTABLE_EXCESS: f64 = 0.03;

impl<'a> View<'a> {
    /// A topology's settings and nodes.
    pub fn topology(router: &'a Router) -> Self {
        topology(router, router.shares())
    }
}

impl Report {
    /// A topology, with these keys marked on its map.
    pub fn topology(router: &Router, marks: &[&[u8]]) -> Self {
        Self::edited_topology(router, router, marks)
    }

    /// The same, with a list of how it differs from the one that it was edited from.
    pub fn edited_topology(original: &Router, router: &Router, marks: &[&[u8]]) -> Self {
        let shares = router.shares();
        let fair_shares = router.fair_shares();
        let share = |node: &Node| shares[node.index];
        let excess = |node: &Node| match fair_shares[node.index] {
            0.0 => 0.0,
            fair_share => share(node) / fair_share - 1.0,
        };
        let notable = |node| Some(excess(node)).filter(|&excess| excess > NOTABLE_EXCESS).unwrap_or(0.0);
        let palette = Palette::new(configured(router).map(|node| (node.addr.as_str(), notable(node))));
        let max = largest(shares.iter().copied());
        let min = configured(router).filter(|node| node.is_up()).map(share).fold(max, f64::min);
        let max_ratio = 1.0 + largest(configured(router).map(excess));

        let mut view = topology(router, shares);
        view.notes(Plain, router.warnings());
        let page = Page {
            kind: "Topology",
            routers: &[original, router],
            title: super::described(router),
            subtitle: String::new(),
            tiles: &[
                (Some(percent(max)), "largest share"),
                (Some(percent(min)), "smallest share"),
                (Some(format!("{max_ratio:.2}×")), "the fair share, on the fullest node"),
            ],
            notes_heading: "Warnings",
            map: (map::heading(&[router]).into(), map::one(router, &palette, marks)),
            palette: &palette,
            order: &[Notes, Map, Nodes],
        };
        page.render(view)
    }
}

fn topology(router: &Router, shares: Vec<f64>) -> View<'_> {
    let mut view = View::new();
    view.add(facts(router));
    let amounts = configured(router).map(|node| (node.addr.as_str(), shares[node.index])).collect();
    view.section(Nodes, "Nodes").figure(|palette| charts::shares(amounts, palette)).table(nodes(router, shares));
    view
}

fn facts(router: &Router) -> Block<'_> {
    let topology = router.outline();
    let options = topology.options.iter().filter(|(_, value)| !value.is_null()).map(|(option, value)| match value {
        Value::String(text) => format!("{option}={}", escape::value(text.as_bytes())),
        // Ranges and layers would fill the screen. An outline has no tables to measure.
        Value::Array(_) | Value::Object(_) if option == "tables" || value.to_string().len() > 60 => {
            format!("{option}=(too long to show)")
        }
        other => format!("{option}={other}"),
    });
    let mut nodes = counted(configured(router).count() as u64, "node");
    if let replicas @ 1.. = configured(router).map(|node| node.replicas.len() as u64).sum() {
        nodes += &format!(" and {}", counted(replicas, "replica"));
    }
    let slots = router.slot_count().map(|all| {
        let owned = router.nodes().iter().filter(|node| node.is_up()).filter_map(slot_count).sum();
        format!("{} of {} owned", grouped(owned), grouped(all as u64))
    });
    let facts = [
        ("scheme", Strong.of(&topology.scheme)),
        ("options", Plain.of(options.collect::<Vec<_>>().join(" "))),
        ("nodes", Plain.of(nodes)),
        ("slots", Plain.of(slots.unwrap_or_default())),
        ("fingerprint", Plain.of(router.fingerprint())),
    ];
    Block::Facts { indent: 0, label_width: 11, facts: facts.into() }
}

fn nodes(router: &Router, shares: Vec<f64>) -> Table<'_> {
    let table = Table::indexed(shares.len(), move |index| (&router.nodes()[index], shares[index]))
        .numbers("#", |(node, _)| Faint.of(node.index))
        .owner("Address", |(node, _)| Some(&node.addr))
        .words("Name", |(node, _)| node.name.as_deref().filter(|name| !name.is_empty()).map(short_name))
        .words("State", |(node, _)| match node.state {
            State::Up => None,
            State::Down => Some(Warning.of("down")),
            State::Removed => Some(Warning.of("removed")),
        })
        .numbers("Weight", |(node, _)| node.weight.as_ref().map(ToString::to_string))
        .numbers("Slots", |(node, _)| slot_count(node).map(grouped))
        .column(Extras, "Ranges", |(node, _)| node.slots.as_deref().map(slot_ranges))
        .column(Extras, "Replicas", |(node, _)| few(node.replicas.iter().map(|addr| escape::owner(Some(addr)))))
        .numbers("Share", |(_, share)| percent(share))
        .bars(|(_, share)| Some(share))
        .rank_by(|(_, share)| share);
    // Placement can depend on the order of the nodes, and `show` is where users read it.
    Table { keeps_order: true, ..table.build(MAX_NODES) }
}

fn slot_count(node: &Node) -> Option<u64> {
    node.slots.as_ref().map(|_| node.slot_count().into())
}

/// A cluster's node IDs would fill half of the line.
fn short_name(name: &str) -> Cell<'_> {
    let shown = if is_node_id(name) { &name[..8] } else { name };
    Cell::Value(shown.as_bytes().into(), shown != name)
}
