//! A workload on a topology.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Router,
    analyze::{Analysis, HeavyTag, NodeLoad},
    units,
    workload::Measure,
};

use crate::{
    Report, Section,
    draw::{map, nodes},
    html::{
        self,
        Column::{Bars, Figures, Words},
    },
    palette::Palette,
    words::{counted, grouped, writer},
};

/// Hot keys that are marked on the map, unless the caller marks others.
const MARKED: usize = 3;

impl Report {
    /// An analysis of a workload on this topology. The map marks these keys or, with none, the hottest.
    pub fn analysis(router: &Router, analysis: &Analysis, marks: &[&[u8]]) -> Self {
        let measures: Vec<_> = Measure::ALL.into_iter().rev().filter(|&by| analysis.measures.has(by)).collect();
        let main = analysis.measures.most_telling();
        let palette = Palette::new(analysis.nodes.iter().map(|node| (node.addr.as_str(), amount(node, main) as f64)));
        let skew = analysis.skew.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio));
        let unranked = if analysis.uncovered.is_empty() {
            "No node owns this workload"
        } else {
            "This workload covers only some nodes"
        };
        let title = skew.map_or(unranked.into(), |skew| {
            format!("The busiest node has {:.2}× its due of {}", skew.ratio, skew.measure.name())
        });
        let basis = format!("{} · {}", super::described(router), counted(analysis.rows, "row"));
        let tiles = [
            (Some(grouped(analysis.keys)), if analysis.keys_margin > 0.0 { "keys, estimated" } else { "keys" }),
            (analysis.measures.bytes.then(|| units::bytes(analysis.bytes)), "of data"),
            (analysis.measures.requests.then(|| grouped(analysis.requests)), "requests"),
            ((analysis.unowned.keys > 0).then(|| grouped(analysis.unowned.keys)), "keys with no owner"),
        ];

        let mut report = Self::new("Workload", title, &basis, &tiles);
        report.add(Section::Notes, "Advice", html::notes(analysis.advice.iter().chain(&analysis.notes)));
        report.add(Section::Nodes, "Load by node", loads(analysis, &measures, main, &palette));
        report.add(Section::Nodes, "Skew", skews(analysis, &palette));
        let hottest = analysis.hot_keys.iter().filter(|hot| !hot.truncated).filter_map(|hot| hot.key.as_deref());
        let hottest: Vec<_> = hottest.take(MARKED).map(str::as_bytes).collect();
        let (heading, marks) = match (map::heading(&[router]), marks) {
            (heading, []) if !hottest.is_empty() => (format!("{heading}, and the hottest keys"), &hottest[..]),
            (heading, _) => (heading.into(), marks),
        };
        report.add(Section::Map, &heading, map::one(router, &palette, marks));
        report.add_heaviest(analysis, &palette);
        report
    }

    fn add_heaviest(&mut self, analysis: &Analysis, palette: &Palette<'_>) {
        let errors = &analysis.top_errors;
        let hot =
            analysis.hot_keys.iter().map(|hot| (name(&hot.key, &hot.key_hex), &hot.addr, hot.requests, hot.share));
        self.add(Section::Keys, "Hottest keys", ranking("Key", Measure::Requests, hot, errors.hot_keys, palette));
        let big = analysis.big_keys.iter().map(|big| (name(&big.key, &big.key_hex), &big.addr, big.bytes, big.share));
        self.add(Section::Keys, "Biggest keys", ranking("Key", Measure::Bytes, big, errors.big_keys, palette));
        let tags = |tags: &[HeavyTag], error| {
            let rows = tags.iter().map(|tag| (name(&tag.tag, &tag.tag_hex), &tag.addr, tag.amount, tag.share));
            ranking("Tag", tags.first().map_or(Measure::Keys, |tag| tag.measure), rows, error, palette)
        };
        self.add(Section::Keys, "Hottest tags", tags(&analysis.hot_tags, errors.hot_tags));
        self.add(Section::Keys, "Biggest tags", tags(&analysis.big_tags, errors.big_tags));

        let by = analysis.measures.most_telling();
        let slots = analysis.hot_slots.iter().map(|slot| {
            let amount = [slot.keys.unwrap_or(0), slot.bytes, slot.requests][by as usize];
            (format!("{}", slot.slot), &slot.addr, amount, slot.share)
        });
        self.add(Section::Keys, "Heaviest slots", ranking("Slot", by, slots, 0, palette));
        let cached = analysis.local_cache.iter().map(|cache| {
            let taken = format!("{} ({})", grouped(cache.requests), html::share(cache.share));
            [counted(cache.keys, "key"), taken, palette.label(Some(&cache.busiest)), format!("{:.2}×", cache.ratio)]
        });
        let columns =
            [Words("Cached"), Words("Requests off the busiest node"), Words("Busiest then"), Figures("Over its due")];
        self.add(Section::Keys, "If clients cached the hottest keys", html::table(columns, cached));
    }
}

fn amount(node: &NodeLoad, measure: Measure) -> u64 {
    [node.keys, node.bytes, node.requests][measure as usize]
}

fn heading(measure: Measure) -> &'static str {
    ["Keys", "Bytes", "Requests"][measure as usize]
}

fn name(text: &Option<String>, hex: &Option<String>) -> String {
    text.as_deref()
        .map_or_else(|| format!("<small>hex</small> {}", html::code(hex.as_deref().unwrap_or_default())), html::code)
}

fn loads(analysis: &Analysis, measures: &[Measure], main: Measure, palette: &Palette<'_>) -> String {
    let largest = |measure| html::largest(analysis.nodes.iter().map(|node| amount(node, measure) as f64));
    let (mut listed, mut charts): (Vec<_>, _) = (analysis.nodes.iter().collect(), String::new());
    if nodes::is_many(listed.len()) {
        listed.sort_by_key(|node| core::cmp::Reverse(amount(node, main)));
        let chart = |&measure| {
            let amounts = listed.iter().map(|node| (node.addr.as_str(), amount(node, measure) as f64));
            nodes::spread(
                heading(measure),
                amounts,
                largest(measure),
                &|amount| writer(measure)(amount as u64),
                palette,
            )
        };
        charts = html::wrap("<div class=\"spreads\">", measures.iter().map(chart), "</div>");
    }
    let scales = Measure::ALL.map(|measure| (measure, largest(measure)));
    let rows = listed.iter().map(|node| {
        let [(keys, key_bar), (bytes, byte_bar), (requests, request_bar)] = scales.map(|(measure, largest)| {
            let (amount, colour) = (amount(node, measure), palette.colour(Some(&node.addr)));
            let cells = || (writer(measure)(amount), html::bar(amount as f64, largest, colour));
            (largest > 0.0).then(cells).unwrap_or_default()
        });
        [palette.label(Some(&node.addr)), keys, key_bar, bytes, byte_bar, requests, request_bar]
    });
    let columns = [Words("Node"), Figures("Keys"), Bars(""), Figures("Bytes"), Bars(""), Figures("Requests"), Bars("")];
    charts + &html::table(columns, rows)
}

fn skews(analysis: &Analysis, palette: &Palette<'_>) -> String {
    let rows = analysis.skew.iter().map(|skew| {
        let verdict = if skew.beyond_chance { "<b>more than chance</b>" } else { "within chance" };
        [
            heading(skew.measure).into(),
            palette.label(Some(&skew.busiest)),
            format!("{:.2}×", skew.ratio),
            verdict.into(),
        ]
    });
    html::table([Words("By"), Words("Busiest node"), Figures("Over its due"), Words("Skew")], rows)
}

/// Each row is a name as markup, its owner, its amount and its share.
fn ranking<'a>(
    what: &'static str,
    measure: Measure,
    rows: impl ExactSizeIterator<Item = (String, &'a Option<String>, u64, f64)>,
    error: u64,
    palette: &Palette<'_>,
) -> String {
    let mut largest = None;
    let rows = rows.map(|(name, addr, amount, share)| {
        let bar = html::bar(share, *largest.get_or_insert(share), palette.colour(addr.as_deref()));
        [name, palette.label(addr.as_deref()), writer(measure)(amount), html::share(share), bar]
    });
    let table = html::table([Words(what), Words("Node"), Figures(heading(measure)), Figures("Share"), Bars("")], rows);
    if error == 0 || table.is_empty() {
        return table;
    }
    table + &html::caption(&format!("Each figure may be too low by up to {}.", writer(measure)(error)))
}
