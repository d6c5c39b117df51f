//! A diff.

use alloc::{format, string::String, vec::Vec};

use shardroute::{DatabaseEffect, Diff, Holding, NodeShare, Router, units};
use shardroute_core::text::percent;

use super::described;
use crate::{
    Report, Section,
    draw::{
        flows, map,
        nodes::{self, Shift},
    },
    html::{
        self,
        Column::{Bars, Figures, Words},
        Text, Tile,
    },
    palette::Palette,
    words::{self, grouped, rate},
};

impl Report {
    /// The diff between two topologies, with these keys marked on their maps.
    pub fn diff(before: &Router, after: &Router, diff: &Diff, marks: &[&[u8]]) -> Self {
        let shifts: Vec<_> = diff.nodes.iter().map(shift).collect();
        let palette = Palette::new(shifts.iter().map(|node| (node.addr, node.size())));
        let subject = diff.classes.first().filter(|_| diff.needs_keys).map_or(diff.measure.name(), |class| &class.name);
        let title = words::headline(diff, subject);
        let basis = format!("{} → {} · {}", described(before), described(after), words::basis(diff));

        let mut report = Self::new("Diff", title, &basis, &tiles(diff));
        let aftermath: Vec<_> = diff.outage.iter().flat_map(|outage| words::aftermath(outage, subject)).collect();
        report.add(Section::Notes, "Notes", html::notes(aftermath.iter().chain(&diff.notes)));
        report.add(
            Section::Database,
            "The database, just after a cold change",
            diff.database.iter().map(database).collect(),
        );
        let maps = map::change([before, after], map::handovers(diff), &palette, marks);
        report.add(Section::Map, map::heading(&[before, after]), maps + &spans(diff, &palette));
        report.add(Section::Flows, "Flows", flows::draw(&diff.flows, &palette));
        report.add(
            Section::Flows,
            "Readdressed, to a host that may be empty",
            flows::table(&diff.readdresses, &palette),
        );
        report.add(
            Section::Flows,
            "Failed over, to a replica that has the data",
            flows::table(&diff.failovers, &palette),
        );
        report.add(Section::Nodes, "Nodes", nodes::shifts(shifts, ["Keys", "Bytes"], &palette));
        let classes = diff.classes.iter().map(|class| {
            [
                html::value(&class.name),
                html::share(class.moved),
                words::margin(class.margin),
                html::bar(class.moved, 1.0, "was"),
            ]
        });
        let columns = [Words("Class"), Figures("Moves"), Figures("Margin"), Bars("")];
        report.add(Section::Keys, "By class of key", html::table(columns, classes));
        report
    }
}

fn shift(node: &NodeShare) -> Shift<'_> {
    let both = |figure: fn(Holding) -> Option<u64>| [node.load_before, node.load_after].map(|load| figure(load?));
    let figures = [nodes::pair(both(|load| load.keys), grouped), nodes::pair(both(|load| load.bytes), units::bytes)];
    Shift { addr: &node.addr, shares: [node.before, node.after], figures }
}

fn tiles(diff: &Diff) -> [Tile; 11] {
    let any = |share: f64| (share > 0.0).then(|| percent(share));
    let slots = diff.slots.iter().map(|run| u64::from(run.last - run.first) + 1).sum();
    let is_move = diff.outage.is_none();
    let ideal = diff.ideal.and_then(any).filter(|ideal| is_move && *ideal != percent(diff.least));
    let [slots_label, bytes_label, requests_label] = match is_move {
        true => ["slots move", "of data moves", "requests are for keys that move"],
        false => ["slots lose their node", "of data loses its node", "requests are for keys that lose their node"],
    };
    [
        (words::colder(diff), "of reads go cold"),
        (any(diff.moved).filter(|_| is_move).map(|_| percent(diff.least)), "the least that reaches these shares"),
        (ideal, "with a perfectly even scheme"),
        ((slots > 0).then(|| grouped(slots)), slots_label),
        (diff.moved_bytes.map(units::bytes), bytes_label),
        (diff.moved_requests.map(grouped), requests_label),
        (any(diff.between_unchanged), "between unchanged nodes"),
        (any(diff.orphaned), "left with no owner"),
        (any(diff.readdressed), "readdressed"),
        (any(diff.failed_over), "failed over"),
        (
            diff.within_limit.map(|within| if within { "Within" } else { "Over" }.into()),
            "the limit on what may move or go cold",
        ),
    ]
}

fn database(effect: &DatabaseEffect) -> String {
    let tiles = html::tiles(&[
        (Some(format!("{} → {}", percent(effect.hit_rate_before), percent(effect.hit_rate_after))), "hit rate"),
        (Some(format!("+{}", rate(effect.extra_reads))), "database reads a second"),
    ]);
    let verdict = if effect.fits == Some(true) { "fits" } else { "lost" };
    let loads = [
        ("Today", Some(effect.reads_before), "was"),
        ("Just after", Some(effect.reads_after), if effect.fits.is_some() { verdict } else { "c0" }),
        ("Capacity", effect.capacity, "was"),
    ];
    let largest = html::largest(loads.iter().filter_map(|load| load.1));
    let gauges = loads.iter().filter_map(|&(name, reads, colour)| {
        Some(format!("<span>{name}</span><b>{}</b><span>{}</span>", rate(reads?), html::bar(reads?, largest, colour)))
    });
    let said = words::verdict(effect).map(|said| format!("<p class=\"verdict {verdict}\">{}</p>", Text(&said)));
    let lasting = words::lasting(effect).map(|lasting| html::caption(&lasting));
    [tiles, html::wrap("<div class=\"gauges\">", gauges, "</div>")].into_iter().chain(said).chain(lasting).collect()
}

/// The parts of range tables that change hands.
pub(super) fn spans(diff: &Diff, palette: &Palette<'_>) -> String {
    let rows = diff.spans.iter().map(|moved| {
        [
            html::code(&format!("{}", moved.span)),
            palette.label(moved.from.as_deref()),
            palette.label(moved.to.as_deref()),
        ]
    });
    html::table([Words("Span that moves"), Words("From"), Words("To")], rows)
}
