//! A plan.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Result, Router,
    document::Value,
    plan::{Balance, Batch, Plan, PlanNode, RampCost},
    units,
    workload::Measure,
};
use shardroute_core::text::{percent, slot_range};

use super::{
    described,
    diff::{add_handovers, flow_table, traffic},
};
use crate::{
    Report,
    Section::{Batches, Flows, Keys, Map, Nodes, Notes},
    Style::{Faint, Plain, Strong},
    View,
    draw::{charts, flows, map},
    page::Page,
    palette::Palette,
    table::{Medium, Table},
    view::Block,
    words::{change, counted, grouped, margin, rate, writer},
};

const MAX_ROWS: usize = 40;
const MAX_PAGE_MOVES: usize = 4000;

impl<'a> View<'a> {
    /// What a plan would do, and in which order.
    pub fn plan(plan: &'a Plan) -> Self {
        let mut view = Self::new();
        add_summary(&mut view, plan);
        view.section(Batches, "Replacements, which come first");
        for replacement in &plan.replacements {
            view.blank_line().sentence([Strong.of(format!("Replace {} with {}", replacement.from, replacement.to))]);
            view.add(Block::Steps { indent: 2, steps: &replacement.steps });
        }
        if let Some(ramp) = &plan.ramp {
            add_ramp(&mut view, ramp);
        }
        add_nodes(&mut view, plan);
        if plan.moves_slots() {
            view.section(Batches, "Batches").table(batches(&plan.batches));
        } else {
            add_flows(&mut view, plan);
        }
        if !plan.is_empty() {
            if plan.after.option("tables").is_some() {
                view.section(Map, "The range tables afterwards").table(ranges(plan));
            }
            let hint = match plan.ramp {
                Some(_) => "Nothing has been changed on any server. --out DIR writes each step's topology.",
                None => "Nothing has been changed. --json prints the file for `shardroute migrate`.",
            };
            view.blank_line().add(Block::Hint(Faint.of(hint)));
        }
        view
    }
}

impl Report {
    /// A plan, with these keys marked on its maps. It fails only if a topology in the plan cannot be built.
    pub fn plan(plan: &Plan, marks: &[&[u8]]) -> Result<Self> {
        let (before, after) = plan.routers()?;
        Ok(Self::plan_between(plan, [&before, &after], marks))
    }

    /// The same, for a caller that has the plan's two routers. Those may hide credentials that the plan lacks.
    pub fn plan_between(plan: &Plan, [before, after]: [&Router; 2], marks: &[&[u8]]) -> Self {
        let diff = (!plan.moves_slots()).then(|| shardroute::diff(before, after));
        let mut view = View::plan(plan);
        view.notes(Plain, &plan.warnings);
        match &diff {
            Some(diff) => add_handovers(&mut view, diff),
            None => add_flows(&mut view, plan),
        }
        if let Some(balance) = &plan.balance {
            view.section(Keys, "Slots too heavy to balance").table(heavy_slots(balance));
        }
        let shares = shares(plan);
        let size_of_change = |[before, after]: [f64; 2]| (after - before).abs();
        let palette = Palette::new(plan.nodes.iter().map(|node| (node.addr.as_str(), size_of_change(shares(node)))));
        let moves = plan.moves().map(|run| (run.first.into(), run.last.into(), Some(run.to.as_str())));
        let handovers = diff.as_ref().map_or_else(|| moves.collect(), map::handovers);
        let page = Page {
            kind: "Plan",
            routers: &[before, after],
            title: headline(plan, ""),
            subtitle: format!("{} → {}", described(before), described(after)),
            tiles: &[(plan.summary.slots.map(|_| percent(plan.summary.moved)), "of slots move")],
            notes_heading: "Warnings",
            map: map::change([before, after], handovers, &palette, marks),
            palette: &palette,
            order: &[Notes, Map, Flows, Nodes, Keys, Batches],
        };
        page.render(view)
    }
}

/// `aside` follows the count of slots.
fn headline(plan: &Plan, aside: &str) -> String {
    let sample = plan.balance.as_ref().and_then(|balance| balance.sample.as_ref());
    let is_thin = sample.is_some_and(|sample| sample.needed.is_some());
    match plan.summary.slots {
        _ if plan.is_empty() && is_thin => "The sample is too thin to support any move".into(),
        _ if plan.is_empty() => "Nothing to move".into(),
        Some(0) if plan.changes_replicas() => "No slot moves, but replicas change".into(),
        Some(0) => "No slot moves".into(),
        Some(slots) => {
            let batches = plan.batches.len() as u64;
            let noun = if batches == 1 { "batch" } else { "batches" };
            format!("Move {}{aside} in {} {noun}", counted(slots.into(), "slot"), grouped(batches))
        }
        None if plan.steps.is_empty() => format!("Move {} of the key space", percent(plan.summary.moved)),
        None => format!(
            "Move {} of the key space in {}",
            percent(plan.summary.moved),
            counted(plan.steps.len() as u64, "step")
        ),
    }
}

fn add_summary(view: &mut View<'_>, plan: &Plan) {
    let summary = &plan.summary;
    view.add(Block::Headline([Strong.of(headline(plan, &format!(" ({})", percent(summary.moved))))].into()));
    if let Some((before, after)) = summary.ranges_before.zip(summary.ranges_after).filter(|_| summary.moved > 0.0) {
        let ranges = format!("{} before, {} after", grouped(before.into()), grouped(after.into()));
        view.statistic([Plain.of("Slot ranges: "), Strong.of(ranges)]);
    }
    let rate = summary.seconds.zip(summary.bandwidth);
    let time = rate.map(|(seconds, rate)| format!("about {} at {}/s", units::duration(seconds), units::bytes(rate)));
    let data = [summary.keys.map(|keys| counted(keys, "key")), summary.bytes.map(units::bytes), time];
    let data: Vec<_> = data.into_iter().flatten().collect();
    if !data.is_empty() && !plan.is_empty() {
        view.statistic([Plain.of("Data to move: "), Strong.of(data.join(", "))]);
    }
    let Some(Balance { by, before, after, best, sample, memory, .. }) = &plan.balance else { return };
    view.sentence([Plain.of(format!(
        "The busiest node has {before:.3} times its fair share of {} before the plan, and {after:.3} times after it. \
         The best possible is {best:.3}.",
        by.name()
    ))]);
    if let Some(memory) = memory {
        let [before, after] = [memory.before, memory.after].map(units::bytes);
        view.sentence([Plain.of(format!("The fullest master holds {before} before the plan, and {after} after it."))]);
    }
    let Some(sample) = sample else { return };
    let requests = counted(sample.requests, "request");
    let basis = format!(
        "These figures predict new traffic from a sample of {requests}. Their margin of error is {}.",
        margin(sample.margin)
    );
    let needed =
        sample.needed.map(|needed| format!(" The sample is too thin: about {} requests are needed.", grouped(needed)));
    view.sentence([Plain.of(basis + &needed.unwrap_or_default())]);
}

fn add_ramp<'a>(view: &mut View<'a>, ramp: &'a RampCost) {
    view.section(Batches, "Steps");
    if let Some(assumed) = &ramp.traffic {
        view.add(traffic(assumed));
    }
    if let Some((fits, capacity)) = ramp.fits.zip(ramp.capacity) {
        let verdict = if fits { "Every step fits" } else { "Not every step fits" };
        view.add(Block::Verdict(fits, format!("{verdict} the database's capacity of {}.", rate(capacity))));
    }
    view.sentence([Plain.of(
        "Deploy each step to every client, and let the cache warm up before the next. Going back a step returns keys to \
         servers that may still hold their old values, which are then stale.",
    )]);
    let table = Table::indexed(ramp.cold.len(), |index| index)
        .numbers("Step", |index| grouped(index as u64 + 1))
        .numbers("Cold", |index| percent(ramp.cold[index]))
        .numbers("Database reads", |index| ramp.reads.as_ref()?.get(index).copied().map(rate));
    view.table(table.build(MAX_ROWS));
}

fn add_flows<'a>(view: &mut View<'a>, plan: &'a Plan) {
    view.section(Flows, "Flows").figure(|palette| flows::draw(&plan.flows, palette));
    view.table(flow_table("Moves from", &plan.flows, Some(Medium::Page), MAX_ROWS));
}

/// Gives a node's shares before and after: of the load where one was balanced, and else of the key space.
fn shares(plan: &Plan) -> impl Fn(&PlanNode) -> [f64; 2] + Copy {
    let total: f64 = plan.nodes.iter().filter_map(|node| node.load_after).map(|load| load as f64).sum();
    move |node| match plan.balance {
        Some(_) if total > 0.0 => [node.load_before, node.load_after].map(|load| load.unwrap_or(0) as f64 / total),
        _ => [node.before, node.after],
    }
}

fn add_nodes<'a>(view: &mut View<'a>, plan: &'a Plan) {
    let by = plan.balance.as_ref().map(|balance| balance.by);
    let written = writer(by.unwrap_or(Measure::Keys));
    let held = |slots: Option<u32>, share| slots.map_or_else(|| percent(share), |slots| grouped(slots.into()));
    let size = |load: Option<u64>, share| load.map_or(share, |load| load as f64);
    let shares = shares(plan);
    let before = if plan.moves_slots() { "Slots before" } else { "Share before" };
    let share = by.map_or("Share", |by| ["Share of keys", "Share of bytes", "Share of requests"][by as usize]);
    let shows_share = by.is_some() || plan.moves_slots();
    let table = Table::of(&plan.nodes)
        .owner("Node", |node| Some(&node.addr))
        .numbers(before, move |node| held(node.slots_before, node.before))
        .numbers("After", move |node| held(node.slots_after, node.after))
        .numbers("Load before", move |node| node.load_before.map(written))
        .numbers("After", move |node| node.load_after.map(written))
        .numbers(share, move |node| shows_share.then(|| shares(node).map(percent).join(" → ")))
        .only(Medium::Page)
        .numbers("Change", move |node| change(shares(node)[0], shares(node)[1]))
        .only(Medium::Page)
        .bar_pairs(move |node| [size(node.load_before, node.before), size(node.load_after, node.after)])
        .rank_by(|node| (node.after - node.before).abs());
    let all_shares = plan.nodes.iter().map(move |node| (node.addr.as_str(), shares(node)));
    view.section(Nodes, "Nodes").figure(|palette| charts::change(all_shares.collect(), palette));
    view.table(table.build(MAX_ROWS));
}

/// A row for each move. A batch's own figures are on its first.
fn batches(batches: &[Batch]) -> Table<'_> {
    let moves = (1..).zip(batches).flat_map(|(number, batch)| {
        batch.moves.iter().enumerate().map(move |(index, run)| (run, number, (index == 0).then_some(batch)))
    });
    let moves: Vec<_> = moves.collect();
    let table = Table::indexed(moves.len(), move |index| moves[index])
        .numbers("Batch", |(_, number, batch)| batch.map(|_| grouped(number)))
        .words("Slots", |(run, ..)| slot_range([run.first, run.last]))
        .owner("From", |(run, ..)| Some(&run.from))
        .owner("To", |(run, ..)| Some(&run.to))
        .numbers("Batch slots", |(.., batch)| Some(grouped(batch?.slots.into())))
        .only(Medium::Page)
        .numbers("Batch keys", |(.., batch)| batch?.keys.map(grouped))
        .only(Medium::Page)
        .numbers("Batch size", |(.., batch)| batch?.bytes.map(units::bytes))
        .numbers("Time", |(.., batch)| batch?.seconds.map(units::duration))
        .bars(|(.., batch)| batch.map(|batch| batch.bytes.unwrap_or(batch.slots.into()) as f64))
        .only(Medium::Page);
    Table { max_page_rows: MAX_PAGE_MOVES, ..table.build(MAX_ROWS) }
}

/// The tables afterwards, as their document has them.
fn ranges(plan: &Plan) -> Table<'_> {
    let mut ranges = Vec::new();
    for table in plan.after.option("tables").and_then(|tables| tables.as_array()).into_iter().flatten() {
        ranges.extend(table["ranges"].as_array().into_iter().flatten().map(|range| (table, range)));
    }
    let bound = |range: &Value, names: [&str; 3]| {
        names.into_iter().map(|name| &range[name]).find(|bound| !bound.is_null()).map(|bound| Plain.of(bound))
    };
    Table::indexed(ranges.len(), move |index| ranges[index])
        .words("Table after", |(table, _)| Plain.of(&table["prefix"]))
        .numbers("From", move |(_, range)| bound(range, ["first", "start", "start_hex"]))
        .numbers("To", move |(_, range)| bound(range, ["last", "end", "end_hex"]))
        .owner("Node", |(_, range)| range["node"].as_str())
        .build(MAX_ROWS)
}

fn heavy_slots(balance: &Balance) -> Table<'_> {
    Table::of(&balance.heavy_slots)
        .words("Slot", |slot| Plain.of(slot.slot))
        .numbers("Load", |slot| writer(balance.by)(slot.load))
        .numbers("Share", |slot| percent(slot.share))
        .build(MAX_ROWS)
}
