//! A workload on a topology.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Router,
    analyze::{Analysis, NodeLoad},
    units,
    workload::Measure,
};
use shardroute_core::text::{list, percent};

use crate::{
    Report,
    Section::{Keys, Map, Nodes, Notes},
    Style::{Faint, Plain, Strong, Warning},
    View,
    draw::{charts, map},
    escape::key_bytes,
    page::Page,
    palette::Palette,
    table::{Cell, Medium, Table, bars, largest, numbers, words},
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
        view.section(Nodes, "Load by node").figure(|palette| charts::loads(analysis, amounts, palette));
        view.table(nodes(analysis));
        view.section(Nodes, "Skew").table(skews(analysis));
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
        let main = analysis.measures.most_telling() as usize;
        let palette = Palette::new(analysis.nodes.iter().map(|node| (node.addr.as_str(), amounts(node)[main] as f64)));
        let title = match analysis.skew.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)) {
            Some(skew) => format!("The busiest node has {:.2}× its fair share of {}", skew.ratio, skew.measure.name()),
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
            order: &[Notes, Nodes, Map, Keys],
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
    let row = |index| analysis.nodes.get(index).map_or([unowned.keys, unowned.bytes, unowned.requests], amounts);
    let main = measures.most_telling();
    let amount = move |index, measure: Measure| row(index)[measure as usize] as f64;
    let max = Measure::ALL.map(|measure| largest((0..len).map(|index| amount(index, measure))));
    let total = [analysis.keys, analysis.bytes, analysis.requests][main as usize].max(1) as f64;
    let is_complete = uncovered.is_empty();
    let columns = [
        words("Node"),
        numbers("Keys"),
        bars().only(Medium::Page),
        numbers("Bytes"),
        bars().only(Medium::Page),
        numbers("Requests"),
        bars().only(Medium::Page),
        numbers("Share"),
        numbers("Fair share"),
        words(""),
        bars().only(Medium::Terminal),
    ];
    let table = Table::indexed(columns, len, move |index| {
        let node = analysis.nodes.get(index);
        let [keys, bytes, requests] = row(index);
        let bar = |measure: Measure| match max[measure as usize] {
            0.0 => Cell::Empty,
            max => Cell::Bar { amount: amount(index, measure), max },
        };
        [
            Cell::Owner(node.map(|node| node.addr.as_str())),
            Cell::text(grouped(keys)),
            bar(Measure::Keys),
            Cell::optional(measures.bytes.then(|| units::bytes(bytes))),
            bar(Measure::Bytes),
            Cell::optional(measures.requests.then(|| grouped(requests))),
            bar(Measure::Requests),
            Cell::optional(is_complete.then(|| percent(amount(index, main) / total))),
            Cell::optional(node.filter(|_| is_complete).map(|node| percent(node.due))).styled(Faint),
            Cell::optional(node.filter(|node| uncovered.contains(&node.addr)).map(|_| "not covered")).styled(Warning),
            if is_complete { bar(main) } else { Cell::Empty },
        ]
    });
    table.limit(MAX_NODES).ranked((0..len).map(|index| amount(index, main)))
}

fn skews(analysis: &Analysis) -> Table<'_> {
    let columns = [words("Skew"), words("Busiest"), numbers(RATIO_HEADING), words("More than chance")];
    Table::new(columns, &analysis.skew, |skew| {
        let verdict = match skew.p_value {
            _ if !skew.beyond_chance => Plain.of("no"),
            ..0.001 => Warning.of("yes, p < 0.001"),
            _ => Warning.of("yes, p < 0.01"),
        };
        [Cell::text(skew.measure.name()), Cell::addr(&skew.busiest), times(skew.ratio), Cell::Text(verdict)]
    })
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
    let name = |text, hex, truncated| Cell::Value { bytes: key_bytes(text, hex), truncated };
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
    let measure = analysis.measures.most_telling();
    add_ranking(view.section(Keys, "Heaviest slots"), "Hot slot", measure, 0, &analysis.hot_slots, move |slot| {
        let amount = [slot.keys.unwrap_or(0), slot.bytes, slot.requests][measure as usize];
        Heavy { name: Cell::text(slot.slot), addr: &slot.addr, amount, error: 0, share: slot.share }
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
    let Some(max) = items.first().map(|item| heavy(item).share) else { return };
    let written = writer(measure);
    let columns = [
        words(heading),
        words("Node"),
        numbers(measure_heading(measure)),
        numbers("At most"),
        numbers("Share"),
        bars(),
    ];
    view.table(Table::new(columns, items, move |item| {
        let Heavy { name, addr, amount, error, share } = heavy(item);
        [
            name,
            Cell::Owner(addr.as_deref()),
            Cell::text(written(amount)),
            Cell::optional((error > 0).then(|| format!("+{}", written(error)))).styled(Faint),
            Cell::text(percent(share)),
            Cell::Bar { amount: share, max },
        ]
    }));
    if max_error > 0 {
        view.sentence([Faint.of(format!("Each figure may be too low by up to {}.", written(max_error)))]);
    }
}

fn local_cache(analysis: &Analysis) -> Table<'_> {
    let columns =
        [words("Caching locally"), numbers("Takes off the busiest"), words("Busiest then"), numbers(RATIO_HEADING)];
    Table::new(columns, &analysis.local_cache, |cache| {
        [
            Cell::text(if cache.keys == 1 { "the hottest key".into() } else { format!("the hottest {}", cache.keys) }),
            Cell::text(format!("{} ({})", counted(cache.requests, "request"), percent(cache.share))),
            Cell::addr(&cache.busiest),
            times(cache.ratio),
        ]
    })
}

fn times<'a>(ratio: f64) -> Cell<'a> {
    Cell::text(format!("{ratio:.2}x"))
}
