//! One topology.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Node, Router, State};
use shardroute_core::{
    address::is_node_id,
    text::{percent, slot_range},
};

use crate::{
    Report, Section,
    draw::{map, nodes},
    html::{
        self,
        Column::{Bars, Extras, Figures, Words},
    },
    palette::Palette,
    words::grouped,
};

/// Among many nodes, one that is less than this far over its due does not stand out.
const NOTABLE: f64 = 0.03;

impl Report {
    /// A topology, with these keys marked on its map.
    pub fn topology(router: &Router, marks: &[&[u8]]) -> Self {
        let mut listed: Vec<_> =
            router.nodes().iter().zip(router.shares()).filter(|(node, _)| node.is_configured()).collect();
        let dues = router.dues();
        let excess =
            |node: &Node, share: f64| if dues[node.index] > 0.0 { share / dues[node.index] - 1.0 } else { 0.0 };
        let notable = |node, share| Some(excess(node, share)).filter(|&excess| excess > NOTABLE).unwrap_or(0.0);
        let palette = Palette::new(listed.iter().map(|&(node, share)| (node.addr.as_str(), notable(node, share))));

        let largest = html::largest(listed.iter().map(|node| node.1));
        let smallest = listed.iter().filter(|(node, _)| node.is_up()).map(|node| node.1).fold(largest, f64::min);
        let worst = html::largest(listed.iter().map(|&(node, share)| excess(node, share)));
        let replicas = listed.iter().map(|(node, _)| node.replicas.len() as u64).sum();
        let tiles = [
            (Some(percent(largest)), "largest share"),
            (Some(percent(smallest)), "smallest share"),
            (Some(format!("{:.2}×", 1.0 + worst)), "the fullest node, over its due"),
            ((replicas > 0).then(|| grouped(replicas)), "replicas"),
        ];

        let mut report = Self::new("Topology", super::described(router), &settings(router), &tiles);
        report.add(Section::Notes, "Warnings", html::notes(&router.warnings()));
        report.add(Section::Map, map::heading(&[router]), map::one(router, &palette, marks));
        let mut chart = String::new();
        if nodes::is_many(listed.len()) {
            listed.sort_by(|a, b| b.1.total_cmp(&a.1));
            let shares = listed.iter().map(|&(node, share)| (node.addr.as_str(), share));
            chart = nodes::spread("Shares", shares, largest, &percent, &palette);
        }
        report.add(Section::Nodes, "Nodes", chart + &table(&listed, largest, &palette));
        report
    }
}

/// The options that are a word or a number, since the others are drawn, and the fingerprint.
fn settings(router: &Router) -> String {
    let is_word = |text: &&str| text.starts_with(char::is_alphanumeric);
    let options = router
        .topology()
        .options
        .iter()
        .filter(|(_, value)| !(value.is_null() || value.is_array() || value.is_object()));
    let options = options.map(|(name, value)| {
        format!("{name} {} · ", value.as_str().filter(is_word).map_or_else(|| format!("{value}"), String::from))
    });
    format!("{}fingerprint {}", options.collect::<String>(), router.fingerprint())
}

fn table(listed: &[(&Node, f64)], largest: f64, palette: &Palette<'_>) -> String {
    let rows = listed.iter().map(|&(node, share)| {
        let (addr, ranges) = (Some(node.addr.as_str()), node.slots.as_deref());
        [
            palette.label(addr) + if node.state == State::Down { " <em>down</em>" } else { "" },
            node.name.as_deref().map(|name| html::code(short_name(name))).unwrap_or_default(),
            few(node.replicas.iter().map(|replica| html::code(replica))),
            few(ranges.unwrap_or_default().iter().map(|&range| slot_range(range))),
            ranges.map(|_| grouped(node.slot_count().into())).unwrap_or_default(),
            node.weight.as_ref().map(|weight| format!("{weight}")).unwrap_or_default(),
            html::share(share),
            html::bar(share, largest, palette.colour(addr)),
        ]
    });
    let columns = [
        Words("Node"),
        Words("Name"),
        Extras("Replicas"),
        Extras("Ranges"),
        Figures("Slots"),
        Figures("Weight"),
        Figures("Share"),
        Bars(""),
    ];
    html::table(columns, rows)
}

/// A cluster's node ID is known by its start.
fn short_name(name: &str) -> &str {
    if is_node_id(name) { &name[..8] } else { name }
}

fn few(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().checked_sub(3).filter(|&more| more > 0).map(|more| format!("{more} more"));
    items.take(3).chain(more).collect::<Vec<_>>().join(", ")
}
