//! Each node's share or load.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use core::fmt::Write;

use shardroute_core::text::percent;

use crate::{
    html::{
        self,
        Column::{Bars, Figures, Words},
        SHOWN_ROWS, Text,
    },
    palette::{GREY, Palette},
    words::{self, grouped},
};

/// Columns in a chart. Past this, each stands for several nodes.
const MOST_COLUMNS: usize = 400;

/// An address's share on both sides of a change.
pub struct Shift<'a> {
    pub addr: &'a str,
    pub shares: [f64; 2],
    /// Up to two more figures, for the columns that [`shifts`] is given.
    pub figures: [String; 2],
}

impl Shift<'_> {
    pub fn size(&self) -> f64 {
        (self.shares[1] - self.shares[0]).abs()
    }
}

/// Whether there are too many nodes to list at a glance.
pub fn is_many(count: usize) -> bool {
    count > SHOWN_ROWS + 4
}

/// `before → after`, or the one figure if they are equal.
pub fn pair(figures: [Option<u64>; 2], written: fn(u64) -> String) -> String {
    match figures {
        [Some(before), Some(after)] if before != after => format!("{} → {}", written(before), written(after)),
        [_, after] => after.map(written).unwrap_or_default(),
    }
}

pub fn shifts(mut nodes: Vec<Shift<'_>>, headings: [&'static str; 2], palette: &Palette<'_>) -> String {
    let (largest, mut html) = (html::largest(nodes.iter().flat_map(|node| node.shares)), String::new());
    if is_many(nodes.len()) {
        nodes.sort_by(|a, b| b.size().total_cmp(&a.size()));
        let charts = [(0, "Before"), (1, "After")].map(|(side, name)| {
            let shares = nodes.iter().map(|node| (node.addr, node.shares[side])).filter(|&(_, share)| share > 0.0);
            spread(name, shares, largest, &percent, palette)
        });
        html = html::wrap("<div class=\"spreads\">", charts, "</div>")
            + &html::caption("The nodes that change most come first.");
    }
    let rows = nodes.into_iter().map(|Shift { addr, shares: [before, after], figures: [first, second] }| {
        let bars = html::bar(before, largest, "was") + &html::bar(after, largest, palette.colour(Some(addr)));
        let change = html::value(&words::change(before, after));
        [palette.label(Some(addr)), html::share(before), html::share(after), change, first, second, bars]
    });
    let [first, second] = headings.map(Figures);
    let columns =
        [Words("Node"), Figures("Before"), Figures("After"), Figures("Change"), first, second, Bars("Before, after")];
    html + &html::table(columns, rows)
}

/// Every node as a column, tallest first, with a line at the mean. `largest` fills the chart.
pub fn spread<'a>(
    name: &str,
    amounts: impl Iterator<Item = (&'a str, f64)>,
    largest: f64,
    written: &dyn Fn(f64) -> String,
    palette: &Palette<'_>,
) -> String {
    let mut amounts: Vec<_> = amounts.collect();
    amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (Some(most), Some(least), true) = (amounts.first(), amounts.last(), largest > 0.0) else {
        return String::new();
    };
    let mean = amounts.iter().map(|node| node.1).sum::<f64>() / amounts.len() as f64;
    let columns = amounts.chunks(amounts.len().div_ceil(MOST_COLUMNS));
    let (width, mut paths) = (columns.len(), BTreeMap::<_, String>::new());
    for (at, nodes) in columns.enumerate() {
        let picked = nodes.iter().find(|node| palette.picked.contains(&node.0));
        let colour = picked.map_or(GREY, |node| palette.colour(Some(node.0)));
        let height = picked.unwrap_or(&nodes[0]).1 / largest * 100.0;
        _ = write!(paths.entry((picked.is_some(), colour)).or_default(), "M{at}.5 100v-{height:.1}");
    }
    let paths = paths.iter().map(|((picked, colour), path)| {
        format!("<path class=\"{colour}{}\" d=\"{path}\"/>", if *picked { " picked" } else { "" })
    });
    let [most, middle, least] = [most.1, mean, least.1].map(|amount| html::value(&written(amount)));
    format!(
        "<figure class=\"spread\"><figcaption>{name}: {} nodes, largest first</figcaption><svg viewBox=\"0 0 {width} 100\" \
         preserveAspectRatio=\"none\" role=\"img\" aria-label=\"{name}\">{}<path class=\"mean\" d=\"M0 {:.1}H{width}\"/></svg>\
         <div class=\"ends\"><span>{most}</span><span>mean {middle}</span><span>{least}</span></div></figure>",
        grouped(amounts.len() as u64),
        paths.collect::<String>(),
        100.0 - mean / largest * 100.0,
        name = Text(name),
    )
}
