//! A diff.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use shardroute::{DatabaseEffect, Diff, Flow, Method, NativeStep, NodeShare, OutageEffect, Router, Traffic, units};
use shardroute_core::text::{list, percent, slot_range};

use super::described;
use crate::{
    Report,
    Section::{Database, Flows, Keys, Map, Nodes, Notes},
    Style::{Faint, Plain, Strong, Warning},
    View,
    draw::{charts, flows, map},
    page::Page,
    palette::Palette,
    table::{Cell, Kind::Bars, Medium, Table},
    view::Block,
    words::{change, colder, counted, fates, grouped, headline, margin, rate},
};

const MAX_ROWS: usize = 20;

/// A change of modulus among 1,000 nodes has a million flows, all alike.
const MAX_PAGE_FLOWS: usize = 200;

impl<'a> View<'a> {
    /// What a change moves, and from where to where.
    pub fn diff(diff: &'a Diff) -> Self {
        let mut view = Self::new();
        add_summary(&mut view, diff);
        if let Some(database) = &diff.database {
            add_database(&mut view, database, diff);
        }
        view.section(Flows, "Flows").figure(|palette| flows::draw(&diff.flows, palette));
        let flows = |heading, flows| flow_table(heading, flows, None, MAX_ROWS);
        view.table(flows(if diff.outage.is_some() { "Lost from" } else { "Moves from" }, &diff.flows));
        view.section(Flows, "Readdressed, to a host that may be empty");
        view.table(flows("Readdressed from", &diff.readdresses));
        view.section(Flows, "Failed over, to a replica that has the data");
        view.table(flows("Fails over from", &diff.failovers));
        add_nodes(&mut view, &diff.nodes);
        add_handovers(&mut view, diff);

        let classes = Table::of(&diff.classes)
            .words("Class", |class| class.name.clone())
            .numbers("Moves", |class| percent(class.moved))
            .numbers("Margin", |class| margin(class.margin))
            .column(Bars, "", |class| Cell::Bar(class.moved, 1.0))
            .only(Medium::Page);
        view.section(Keys, "By class of key").table(classes.build(MAX_ROWS));
        for note in &diff.notes {
            view.blank_line().notes(Plain, [note]);
        }
        view
    }
}

impl Report {
    /// The diff between two topologies, with these keys marked on their maps.
    pub fn diff(before: &Router, after: &Router, diff: &Diff, marks: &[&[u8]]) -> Self {
        let palette = Palette::new(diff.nodes.iter().map(|node| (&*node.addr, size_of_change(node))));
        let subject = diff.classes.first().filter(|_| diff.needs_keys).map_or(diff.measure.name(), |class| &class.name);
        let if_any = |share: f64| (share > 0.0).then(|| percent(share));
        let slots = diff.slots.iter().map(|run| u64::from(run.last - run.first) + 1).sum();
        let is_outage = diff.outage.is_some();
        let limit = diff.within_limit.map(|within| if within { "Within" } else { "Over" }.into());
        let page = Page {
            kind: "Diff",
            routers: &[before, after],
            title: headline(diff, subject),
            subtitle: format!("{} → {} · {}", described(before), described(after), basis(diff)),
            tiles: &[
                ((slots > 0).then(|| grouped(slots)), if is_outage { "slots lose their node" } else { "slots move" }),
                (diff.ideal.and_then(if_any).filter(|_| !is_outage && !is_move(diff)), "with a perfectly even scheme"),
                (if_any(diff.between_unchanged), "between unchanged nodes"),
                (if_any(diff.orphaned).filter(|_| is_outage), "left with no owner"),
                (if_any(diff.failed_over).filter(|_| is_outage), "failed over"),
                (limit, "the limit on what may move or go cold"),
            ],
            notes_heading: "Notes",
            map: map::change([before, after], map::handovers(diff), &palette, marks),
            palette: &palette,
            order: &[Database, Notes, Map, Flows, Nodes, Keys],
        };
        let mut view = View::diff(diff);
        view.section(Map, "Slots that fail over").table(slot_table(failed_over_slots([before, after], diff)));
        page.render(view)
    }
}

fn is_move(diff: &Diff) -> bool {
    diff.outage.is_none() && diff.moved > 0.0
}

pub fn add_summary(view: &mut View<'_>, diff: &Diff) {
    let measure = diff.measure.name();
    view.add(Block::Headline([Strong.of(headline(diff, measure)), Faint.of(format!(" ({})", basis(diff)))].into()));
    view.notes(Plain, diff.outage.iter().flat_map(|outage| aftermath(outage, measure)));
    if let Some(cold) = colder(diff) {
        view.statistic([Warning.of(cold), Plain.of(" of reads go cold, unless the data is copied")]);
    }
    let mut add = |share: f64, words: String| {
        view.statistic([Strong.of(percent(share)), Plain.of(format!(" {words}"))]);
    };
    let verb = if diff.outage.is_some() { "lose their node" } else { "move" };
    let totals = [
        (diff.moved_bytes.zip(diff.bytes), "bytes", units::bytes as fn(u64) -> String),
        (diff.moved_requests.zip(diff.requests), "requests are for keys that", grouped),
    ];
    for (amounts, subject, written) in totals {
        let Some((moved, all)) = amounts else { continue };
        add(moved as f64 / all.max(1) as f64, format!("of {subject} {verb} ({} of {})", written(moved), written(all)));
    }
    if is_move(diff) {
        let even = diff.ideal.map(percent).filter(|ideal| *ideal != percent(diff.least));
        let even = even.map(|ideal| format!(" to reach these shares; a perfectly even one would move {ideal}"));
        add(diff.least, format!("is the least that any scheme could move{}", even.unwrap_or_default()));
    }
    let effects = [
        (is_move(diff), diff.orphaned, "are left with no owner, and count as moved"),
        (true, diff.readdressed, "are readdressed: they stay with their node, but its new host may be empty"),
        (is_move(diff), diff.failed_over, "fail over to a replica, which has their data"),
    ];
    for (applies, share, effect) in effects {
        if applies && share > 0.0 {
            add(share, format!("of {measure} {effect}"));
        }
    }
}

/// How the figures were found.
fn basis(diff: &Diff) -> String {
    let keys = counted(diff.keys.unwrap_or(0), "key");
    match (diff.method, diff.moved_keys) {
        (Method::Exact, _) if !diff.spans.is_empty() => "exact, over the ids in the ranges".into(),
        (Method::Exact, _) => "exact, over every position of the hash".into(),
        (Method::Sampled, _) => {
            format!("sampled from {keys}, {} at 95% confidence", margin(diff.margin.unwrap_or(0.0)))
        }
        (Method::Counted, _) if !diff.uncovered.is_empty() => "counted, from only some of the nodes".into(),
        (Method::Counted, Some(_)) if diff.outage.is_some() => format!("counted from {keys}"),
        (Method::Counted, Some(moved)) => format!("counted: {} of {keys}", grouped(moved)),
        (Method::Counted, None) => "counted".into(),
    }
}

/// What follows an outage's headline: whether the cluster stops, and what a promotion would do.
fn aftermath(outage: &OutageEffect, subject: &str) -> Vec<String> {
    let stops = (outage.cluster_down && outage.unreachable < 1.0)
        .then(|| "With its default settings, the cluster then refuses every key.".into());
    let promotion = outage.after_promotion.as_ref().map(|after| {
        let verb = if after.replicas.len() == 1 { "is" } else { "are" };
        let fates = fates([after.unreachable, after.remapped, after.failed_over], subject);
        format!("Once {} {verb} promoted, as under Sentinel: {fates}.", list(&after.replicas, "and"))
    });
    stops.into_iter().chain(promotion).collect()
}

fn add_database<'a>(view: &mut View<'a>, database: &'a DatabaseEffect, diff: &Diff) {
    view.section(Database, "The database, just after a cold change").blank_line();
    view.add(traffic(&database.traffic));
    if diff.slots.iter().any(|run| run.from.is_some() && run.to.is_some()) {
        view.sentence([Plain.of("These figures are for slots that are reassigned without migrating their keys.")]);
    }
    let [before, after] = [database.hit_rate_before, database.hit_rate_after].map(percent);
    view.sentence([Plain.of(format!("Just after a cold change, the hit rate goes from {before} to {after}."))]);
    view.sentence([
        Plain.of("The database gets "),
        Strong.of(format!("{} more reads a second", rate(database.extra_reads))),
        Plain.of(format!(": {} in place of {}.", rate(database.reads_after), rate(database.reads_before))),
    ]);
    view.figure(|_| charts::gauges(database));
    if database.lasting_reads > 0.0 {
        let lasting = " of the extra reads are for keys with no owner, which miss for as long as the outage lasts.";
        view.sentence([Plain.of(rate(database.lasting_reads) + lasting)]);
    }
    if let Some(capacity) = database.capacity {
        view.add(Block::Verdict(database.fits == Some(true), verdict(database, capacity)));
    }
    if let Some(steps) = database.native_steps.as_ref().filter(|_| database.steps.is_some()) {
        add_native_steps(view, steps);
    }
}

/// `10,000 requests a second, 10 cache reads for each, and a hit rate of 99.00%`.
pub fn traffic<'a>(traffic: &Traffic) -> Block<'a> {
    let Traffic { qps, reads_per_request: reads, hit_rate, db_capacity } = *traffic;
    let capacity = db_capacity.map(|reads| format!("a database that can serve {} reads a second", rate(reads)));
    let figures = [
        format!("{} requests a second", rate(qps)),
        format!("{reads} cache {} for each", if reads == 1.0 { "read" } else { "reads" }),
        format!("a hit rate of {}", percent(hit_rate)),
    ];
    Block::Input("Traffic", list(figures.into_iter().chain(capacity), "and"))
}

/// Whether the database can take a change and, if not, what would do.
fn verdict(database: &DatabaseEffect, capacity: f64) -> String {
    let remedy = match database.steps {
        Some(1) => return format!("That fits its capacity of {}.", rate(capacity)),
        Some(steps) => format!(
            "For clients that route with shardroute, it would in {} steps of a ramp, if the cache warms up after each. \
             `plan` makes them.",
            grouped(steps)
        ),
        None => database.obstacle.clone().unwrap_or_default(),
    };
    format!("That does not fit its capacity of {}. {remedy}", rate(capacity))
}

fn add_native_steps<'a>(view: &mut View<'a>, steps: &'a [NativeStep]) {
    let sentence = match steps.len() {
        0 => "For other clients, the search for native steps found none that fits.".into(),
        count => format!(
            "For other clients, these {count} native steps fit. Together they make {} of reads cold.",
            percent(steps.iter().map(|step| step.cold).sum())
        ),
    };
    let table = Table::indexed(steps.len(), move |index| (index as u64 + 1, &steps[index]))
        .numbers("Step", |(number, _)| grouped(number))
        .numbers("Cold", |(_, step)| percent(step.cold))
        .numbers("Database reads", |(_, step)| rate(step.reads))
        .words("Change", |(_, step)| step.change.clone());
    view.sentence([Plain.of(sentence)]).table(table.build(steps.len()));
}

/// The amounts and the bars are shown only in `details`, if that is given.
pub fn flow_table<'a>(heading: &'static str, flows: &'a [Flow], details: Option<Medium>, max_rows: usize) -> Table<'a> {
    let table = Table::of(flows)
        .owner(heading, |flow| flow.from.as_deref())
        .owner("To", |flow| flow.to.as_deref())
        .numbers("Keys", |flow| flow.keys.map(grouped))
        .only(details)
        .numbers("Bytes", |flow| flow.bytes.map(units::bytes))
        .only(details)
        .numbers("Requests", |flow| flow.requests.map(grouped))
        .only(details)
        .numbers("Share", |flow| percent(flow.share))
        .bars(|flow| Some(flow.share))
        .only(details);
    Table { max_page_rows: MAX_PAGE_FLOWS, ..table.build(max_rows) }
}

fn size_of_change(node: &NodeShare) -> f64 {
    (node.after - node.before).abs()
}

fn add_nodes<'a>(view: &mut View<'a>, nodes: &'a [NodeShare]) {
    let shares = nodes.iter().map(|node| (&*node.addr, [node.before, node.after]));
    let table = Table::of(nodes)
        .owner("Node", |node| Some(&node.addr))
        .numbers("Before", |node| percent(node.before))
        .numbers("After", |node| percent(node.after))
        .numbers("Change", |node| change(node.before, node.after))
        .numbers("Keys before", |node| node.load_before?.keys.map(grouped))
        .only(Medium::Page)
        .numbers("Keys after", |node| node.load_after?.keys.map(grouped))
        .numbers("Bytes before", |node| node.load_before?.bytes.map(units::bytes))
        .only(Medium::Page)
        .numbers("Bytes after", |node| node.load_after?.bytes.map(units::bytes))
        .bar_pairs(|node| [node.before, node.after])
        .rank_by(size_of_change);
    view.section(Nodes, "Nodes").figure(|palette| charts::change(shares.collect(), palette));
    view.table(table.build(MAX_ROWS));
}

/// A first and a last slot, and their owners before and after.
type SlotRun<'a> = ([u16; 2], [Option<&'a str>; 2]);

fn slot_table(runs: Vec<SlotRun<'_>>) -> Table<'_> {
    Table::indexed(runs.len(), move |index| runs[index])
        .words("Slots", |(range, _)| slot_range(range))
        .numbers("Count", |([first, last], _)| grouped(u64::from(last - first) + 1))
        .owner("From", |(_, [from, _])| from)
        .owner("To", |(_, [_, to])| to)
        .build(MAX_ROWS)
}

/// A diff lists only the slots that move, since those that fail over keep their data.
fn failed_over_slots<'a>(routers: [&'a Router; 2], diff: &Diff) -> Vec<SlotRun<'a>> {
    let [Some(before), Some(after)] = routers.map(Router::slot_owners) else { return Vec::new() };
    let failovers: BTreeSet<_> = diff.failovers.iter().map(|flow| [flow.from.as_deref(), flow.to.as_deref()]).collect();
    let addr = |side: usize, owner| routers[side].node(owner).map(|node| node.addr.as_str());
    let slots: Vec<_> = (0..).zip(before.iter().zip(after)).collect();
    let runs = slots.chunk_by(|a, b| a.1 == b.1).map(|run| {
        let (first, (&from, &to)) = run[0];
        ([first, run[run.len() - 1].0], [addr(0, from), addr(1, to)])
    });
    runs.filter(|(_, owners)| failovers.contains(owners)).collect()
}

/// The slots or spans that change hands. Arcs are only counted, since their positions mean little to a reader.
pub fn add_handovers<'a>(view: &mut View<'a>, diff: &'a Diff) {
    let slots = diff.slots.iter().map(|run| ([run.first, run.last], [run.from.as_deref(), run.to.as_deref()]));
    view.section(Map, "Slots that change hands").table(slot_table(slots.collect()));
    let spans = Table::of(&diff.spans)
        .words("Span", |moved| Plain.of(&moved.span))
        .owner("From", |moved| moved.from.as_deref())
        .owner("To", |moved| moved.to.as_deref());
    view.section(Map, "Spans that change hands").table(spans.build(MAX_ROWS));
    let arcs = diff.arcs.len() as u64 + diff.arcs_left_out;
    if arcs > 0 && diff.outage.is_none() {
        let hint = format!("The ring changes hands in {}; --json has their positions.", counted(arcs, "arc"));
        view.blank_line().add(Block::Hint(Plain.of(hint)));
    }
}
