//! Charts of the database's load, and of the nodes where there are too many to compare in a table.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use core::fmt::Write;

use shardroute::{
    DatabaseEffect,
    analyze::{Analysis, NodeLoad, PrefixLoad},
    workload::Measure,
};
use shardroute_core::text::percent;

use crate::{
    grid::is_many,
    html::{self, Text},
    palette::{GREY, Palette},
    table::largest,
    words::{grouped, measure_heading, rate, writer},
};

/// Columns in a chart. Past this, each stands for several nodes.
const MAX_COLUMNS: usize = 400;

/// The database's reads today and just after a change, beside its capacity.
pub fn gauges(database: &DatabaseEffect) -> String {
    let colour = database.fits.map_or("c0", |fits| if fits { "fits" } else { "lost" });
    let loads = [
        ("Today", Some(database.reads_before), "was"),
        ("Just after", Some(database.reads_after), colour),
        ("Capacity", database.capacity, "was"),
    ];
    let max = largest(loads.iter().filter_map(|load| load.1));
    let gauges = loads.iter().filter_map(|&(name, reads, colour)| {
        Some(format!("<span>{name}</span><b>{}</b><span>{}</span>", rate(reads?), html::bar(reads?, max, colour)))
    });
    html::wrap("<div class=\"gauges\">", gauges, "</div>")
}

/// Takes each address and its share.
pub fn shares(nodes: Vec<(&str, f64)>, palette: &Palette<'_>) -> String {
    if !is_many(nodes.len()) {
        return String::new();
    }
    let max = largest(nodes.iter().map(|node| node.1));
    spread("Shares", nodes.into_iter(), max, &percent, palette)
}

/// Takes each address and its shares before and after.
pub fn change(nodes: Vec<(&str, [f64; 2])>, palette: &Palette<'_>) -> String {
    if !is_many(nodes.len()) {
        return String::new();
    }
    let max = largest(nodes.iter().flat_map(|node| node.1));
    let charts = [(0, "Before"), (1, "After")].map(|(side, name)| {
        let shares = nodes.iter().map(|(addr, shares)| (*addr, shares[side])).filter(|&(_, share)| share > 0.0);
        spread(name, shares, max, &percent, palette)
    });
    html::wrap("<div class=\"spreads\">", charts, "</div>") + &html::caption("The nodes that change most come first.")
}

/// A chart for each measure that the workload has. `amounts` gives a node's, indexed by `Measure`.
pub fn loads(analysis: &Analysis, amounts: fn(&NodeLoad) -> [u64; 3], palette: &Palette<'_>) -> String {
    if !is_many(analysis.nodes.len()) {
        return String::new();
    }
    let charts = Measure::ALL.into_iter().rev().filter(|&measure| analysis.measures.has(measure)).map(|measure| {
        let loads = analysis.nodes.iter().map(|node| (node.addr.as_str(), amounts(node)[measure as usize] as f64));
        let max = largest(loads.clone().map(|node| node.1));
        spread(measure_heading(measure), loads, max, &|amount| writer(measure)(amount as u64), palette)
    });
    html::wrap("<div class=\"spreads\">", charts, "</div>")
}

/// A bar for each of the heaviest prefixes, cut into its part on each node. Nodes of one colour are drawn as one.
pub fn prefixes(analysis: &Analysis, prefixes: &[PrefixLoad], palette: &Palette<'_>) -> String {
    const MAX_BARS: usize = 10;
    let max = largest(prefixes.iter().map(|prefix| prefix.by_node.iter().sum::<u64>() as f64)).max(1.0);
    let bar = |prefix: &PrefixLoad| {
        let mut parts = BTreeMap::<_, f64>::new();
        for (node, &amount) in analysis.nodes.iter().zip(&prefix.by_node).filter(|(_, amount)| **amount > 0) {
            *parts.entry(palette.colour(Some(&node.addr))).or_default() += amount as f64;
        }
        let parts: String = parts.into_iter().map(|(colour, amount)| html::bar(amount, max, colour)).collect();
        let name = html::code(&prefix.prefix);
        format!("<span>{name}</span><b>{}</b><span class=\"stack\">{parts}</span>", percent(prefix.share))
    };
    let bars = html::wrap("<div class=\"gauges\">", prefixes.iter().take(MAX_BARS).map(bar), "</div>");
    if bars.is_empty() { bars } else { bars + &palette.legend(false) }
}

/// Every node as a column, tallest first, with a line at the mean. `largest` fills the chart.
fn spread<'a>(
    name: &str,
    amounts: impl Iterator<Item = (&'a str, f64)>,
    largest: f64,
    written: &dyn Fn(f64) -> String,
    palette: &Palette<'_>,
) -> String {
    let mut amounts: Vec<_> = amounts.collect();
    amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (Some(max), Some(min), true) = (amounts.first(), amounts.last(), largest > 0.0) else {
        return String::new();
    };
    let mean = amounts.iter().map(|node| node.1).sum::<f64>() / amounts.len() as f64;
    let columns = amounts.chunks(amounts.len().div_ceil(MAX_COLUMNS));
    let width = columns.len();
    let mut paths = BTreeMap::<_, String>::new();
    for (at, nodes) in columns.enumerate() {
        let picked = nodes.iter().find(|node| palette.picked.contains(&node.0));
        let colour = picked.map_or(GREY, |node| palette.colour(Some(node.0)));
        let height = picked.unwrap_or(&nodes[0]).1 / largest * 100.0;
        _ = write!(paths.entry((picked.is_some(), colour)).or_default(), "M{at}.5 100v-{height:.1}");
    }
    let paths = paths.iter().map(|((picked, colour), path)| {
        format!("<path class=\"{colour}{}\" d=\"{path}\"/>", if *picked { " picked" } else { "" })
    });
    let [max, middle, min] = [max.1, mean, min.1].map(|amount| html::value(&written(amount)));
    format!(
        "<figure class=\"spread\"><figcaption>{name}: {} nodes, largest first</figcaption><svg viewBox=\"0 0 {width} 100\" \
         preserveAspectRatio=\"none\" role=\"img\" aria-label=\"{name}\">{}<path class=\"mean\" d=\"M0 {:.1}H{width}\"/></svg>\
         <div class=\"ends\"><span>{max}</span><span>mean {middle}</span><span>{min}</span></div></figure>",
        grouped(amounts.len() as u64),
        paths.collect::<String>(),
        100.0 - mean / largest * 100.0,
        name = Text(name),
    )
}
