//! A workload on a topology.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Router,
    analyze::{Analysis, NodeLoad},
    units,
    workload::Measure,
};
use shardroute_core::text::{list, percent};

use super::tenants;
use crate::{
    Report,
    Section::{Keys, Map, Nodes, Notes, Prefixes},
    Style::{Faint, Plain, Strong, Warning},
    View,
    draw::{charts, map},
    escape::key_bytes,
    page::Page,
    palette::Palette,
    table::{Cell, Medium, Table},
    view::Block,
    words::{counted, grouped, measure_heading, writer},
};

const MAX_NODES: usize = 30;

/// Hot keys that are marked on the map, unless the caller marks others.
const MARKED_KEYS: usize = 3;

const RATIO_HEADING: &str = "Load vs fair share";

impl<'a> View<'a> {
    /// How a workload falls on the nodes.
    pub fn analysis(analysis: &'a Analysis) -> Self {
        let mut view = Self::new();
        view.add(headline(analysis));
        tenants::add_findings(&mut view, analysis);
        view.section(Nodes, "Load by node").figure(|palette| charts::loads(analysis, amounts, palette));
        view.table(nodes(analysis));
        view.section(Nodes, "Skew").table(skews(analysis));
        tenants::add_tables(&mut view, analysis);
        add_rankings(&mut view, analysis);
        view.section(Keys, "If clients cached the hottest keys").table(local_cache(analysis)).blank_line();
        for advice in &analysis.advice {
            view.add(Block::Advice(advice));
        }
        view.notes(Faint, &analysis.notes);
        view
    }
}

impl Report {
    /// An analysis of a workload on this topology. The map marks these keys or, with none, the hottest.
    pub fn analysis(router: &Router, analysis: &Analysis, marks: &[&[u8]]) -> Self {
        let main = analysis.measures.most_informative() as usize;
        let palette = Palette::new(analysis.nodes.iter().map(|node| (node.addr.as_str(), amounts(node)[main] as f64)));
        let title = match analysis.skew.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)) {
            Some(skew) => format!(
                "The busiest node, {}, has {:.2}× its fair share of {}",
                skew.busiest,
                skew.ratio,
                skew.measure.name()
            ),
            None if analysis.uncovered.is_empty() => "No node owns this workload".into(),
            None => "This workload covers only some nodes".into(),
        };
        let hottest = analysis.hot_keys.iter().filter(|hot| !hot.truncated).filter_map(|hot| hot.key.as_deref());
        let hottest: Vec<_> = hottest.take(MARKED_KEYS).map(str::as_bytes).collect();
        let (heading, marks) = match (map::heading(&[router]), marks) {
            (heading, []) if !hottest.is_empty() => (format!("{heading}, and the hottest keys"), &hottest[..]),
            (heading, _) => (heading.into(), marks),
        };
        let page = Page {
            kind: "Workload",
            routers: &[router],
            title,
            subtitle: format!("{} · {}", super::described(router), counted(analysis.rows, "row")),
            tiles: &[
                (Some(grouped(analysis.keys)), if analysis.keys_margin > 0.0 { "keys, estimated" } else { "keys" }),
                (analysis.measures.bytes.then(|| units::bytes(analysis.bytes)), "of data"),
                (analysis.measures.requests.then(|| grouped(analysis.requests)), "requests"),
                ((analysis.unowned.keys > 0).then(|| grouped(analysis.unowned.keys)), "keys with no owner"),
            ],
            notes_heading: "Advice",
            map: (heading, map::one(router, &palette, marks)),
            palette: &palette,
            order: &[Notes, Nodes, Prefixes, Map, Keys],
        };
        page.render(View::analysis(analysis))
    }
}

/// Indexed by `Measure`.
fn amounts(node: &NodeLoad) -> [u64; 3] {
    [node.keys, node.bytes, node.requests]
}

fn headline(analysis: &Analysis) -> Block<'_> {
    let totals = [
        Some(counted(analysis.keys, "key")),
        analysis.measures.bytes.then(|| units::bytes(analysis.bytes)),
        analysis.measures.requests.then(|| counted(analysis.requests, "request")),
    ];
    let totals = Strong.of(list(totals.into_iter().flatten(), "and"));
    let nodes = counted(analysis.nodes.len() as u64, "node");
    let covered = analysis.nodes.len().saturating_sub(analysis.uncovered.len());
    let source = match analysis.uncovered.is_empty() {
        true => Plain.of(format!(" on {nodes}")),
        false => Warning.of(format!(", from only {covered} of {nodes}")),
    };
    Block::Headline([totals, source].into())
}

/// Keys with no owner get a row after the nodes.
fn nodes(analysis: &Analysis) -> Table<'_> {
    let Analysis { measures, unowned, uncovered, .. } = analysis;
    let len = analysis.nodes.len() + usize::from(unowned.keys > 0);
    let main = measures.most_informative() as usize;
    let total = [analysis.keys, analysis.bytes, analysis.requests][main].max(1) as f64;
    let is_complete = uncovered.is_empty();
    let mut table = Table::indexed(len, |index| {
        let node = analysis.nodes.get(index);
        (node, node.map_or([unowned.keys, unowned.bytes, unowned.requests], amounts))
    });
    table = table.owner("Node", |(node, _)| Some(&node?.addr));
    for measure in Measure::ALL.into_iter().filter(|&measure| measure == Measure::Keys || measures.has(measure)) {
        table = table.numbers(measure_heading(measure), move |(_, amounts)| writer(measure)(amounts[measure as usize]));
        table = table.bars(move |(_, amounts)| Some(amounts[measure as usize] as f64)).only(Medium::Page);
    }
    table
        .numbers("Share", move |(_, amounts)| is_complete.then(|| percent(amounts[main] as f64 / total)))
        .numbers("Fair share", move |(node, _)| node.filter(|_| is_complete).map(|node| Faint.of(percent(node.due))))
        .words("", |(node, _)| uncovered.contains(&node?.addr).then(|| Warning.of("not covered")))
        .bars(move |(_, amounts)| is_complete.then_some(amounts[main] as f64))
        .only(Medium::Terminal)
        .rank_by(move |(_, amounts)| amounts[main] as f64)
        .build(MAX_NODES)
}

fn skews(analysis: &Analysis) -> Table<'_> {
    Table::of(&analysis.skew)
        .words("Skew", |skew| Plain.of(skew.measure.name()))
        .owner("Busiest", |skew| Some(&skew.busiest))
        .numbers(RATIO_HEADING, |skew| format!("{:.2}x", skew.ratio))
        .words("More than chance", |skew| match skew.p_value {
            _ if !skew.beyond_chance => Plain.of("no"),
            ..0.001 => Warning.of("yes, p < 0.001"),
            _ => Warning.of("yes, p < 0.01"),
        })
        .build(usize::MAX)
}

/// A row of a list of the heaviest keys, tags or slots.
struct Heavy<'a> {
    name: Cell<'a>,
    addr: &'a Option<String>,
    amount: u64,
    error: u64,
    share: f64,
}

fn add_rankings<'a>(view: &mut View<'a>, analysis: &'a Analysis) {
    let errors = &analysis.top_errors;
    let name = |text, hex, truncated| Cell::Value(key_bytes(text, hex), truncated);
    view.section(Keys, "Hottest keys");
    add_ranking(view, "Hot key", Measure::Requests, errors.hot_keys, &analysis.hot_keys, move |hot| {
        let name = name(&hot.key, &hot.key_hex, hot.truncated);
        Heavy { name, addr: &hot.addr, amount: hot.requests, error: hot.error, share: hot.share }
    });
    view.section(Keys, "Biggest keys");
    add_ranking(view, "Big key", Measure::Bytes, errors.big_keys, &analysis.big_keys, move |big| {
        let name = name(&big.key, &big.key_hex, big.truncated);
        Heavy { name, addr: &big.addr, amount: big.bytes, error: big.error, share: big.share }
    });
    for (title, heading, tags, max_error) in [
        ("Hottest tags", "Hot tag", &analysis.hot_tags, errors.hot_tags),
        ("Biggest tags", "Big tag", &analysis.big_tags, errors.big_tags),
    ] {
        let measure = tags.first().map_or(Measure::Keys, |tag| tag.measure);
        add_ranking(view.section(Keys, title), heading, measure, max_error, tags, move |tag| {
            let name = name(&tag.tag, &tag.tag_hex, tag.truncated);
            Heavy { name, addr: &tag.addr, amount: tag.amount, error: tag.error, share: tag.share }
        });
    }
    let measure = analysis.measures.most_informative();
    add_ranking(view.section(Keys, "Heaviest slots"), "Hot slot", measure, 0, &analysis.hot_slots, move |slot| {
        let amount = [slot.keys.unwrap_or(0), slot.bytes, slot.requests][measure as usize];
        Heavy { name: Plain.of(slot.slot).into(), addr: &slot.addr, amount, error: 0, share: slot.share }
    });
}

fn add_ranking<'a, T>(
    view: &mut View<'a>,
    heading: &'static str,
    measure: Measure,
    max_error: u64,
    items: &'a [T],
    heavy: impl Fn(&'a T) -> Heavy<'a> + 'a,
) {
    let written = writer(measure);
    let table = Table::indexed(items.len(), move |index| heavy(&items[index]))
        .words(heading, |row| row.name)
        .owner("Node", |row| row.addr.as_deref())
        .numbers(measure_heading(measure), move |row| written(row.amount))
        .numbers("At most", move |row| (row.error > 0).then(|| Faint.of(format!("+{}", written(row.error)))))
        .numbers("Share", |row| percent(row.share))
        .bars(|row| Some(row.share));
    view.table(table.build(usize::MAX));
    if max_error > 0 && !items.is_empty() {
        view.sentence([Faint.of(format!("Each figure may be too low by up to {}.", written(max_error)))]);
    }
}

fn local_cache(analysis: &Analysis) -> Table<'_> {
    let hottest = |keys| if keys == 1 { "the hottest key".into() } else { format!("the hottest {keys}") };
    let relief = |requests, share| format!("{} ({})", counted(requests, "request"), percent(share));
    Table::of(&analysis.local_cache)
        .words("Caching locally", move |cache| hottest(cache.keys))
        .numbers("Takes off the busiest", move |cache| relief(cache.requests, cache.share))
        .owner("Busiest then", |cache| Some(&cache.busiest))
        .numbers(RATIO_HEADING, |cache| format!("{:.2}x", cache.ratio))
        .build(usize::MAX)
}
