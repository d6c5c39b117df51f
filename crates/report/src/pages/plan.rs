//! A plan.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    Result, Router,
    plan::{Balance, Batch, Plan},
    units,
    workload::Measure,
};
use shardroute_core::text::{percent, slot_range};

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
        Tile,
    },
    palette::Palette,
    words::{counted, grouped, margin, no_moves, writer},
};

/// Moves that a batch's row spells out.
const MOST_MOVES: usize = 4;

impl Report {
    /// A plan, with these keys marked on its maps. It fails only if a topology in the plan cannot be built.
    pub fn plan(plan: &Plan, marks: &[&[u8]]) -> Result<Self> {
        let (before, after) = plan.routers()?;
        Ok(Self::plan_between(plan, [&before, &after], marks))
    }

    /// The same, for a caller that has the plan's two routers. Those may hide credentials that the plan lacks.
    pub fn plan_between(plan: &Plan, [before, after]: [&Router; 2], marks: &[&[u8]]) -> Self {
        let shifts = shifts(plan);
        let palette = Palette::new(shifts.iter().map(|node| (node.addr, node.size())));
        let basis = format!("{} → {}", described(before), described(after));
        let mut report = Self::new("Plan", title(plan), &basis, &tiles(plan));
        report.add(Section::Notes, "Warnings", html::notes(&plan.warnings));

        let diff = (!plan.moves_slots()).then(|| shardroute::diff(before, after));
        let moves = plan.moves().map(|run| (run.first.into(), run.last.into(), Some(run.to.as_str())));
        let moving = diff.as_ref().map_or_else(|| moves.collect(), map::handovers);
        let mut maps = map::change([before, after], moving, &palette, marks);
        maps.extend(diff.iter().map(|diff| super::diff::spans(diff, &palette)));
        report.add(Section::Map, map::heading(&[before, after]), maps);
        report.add(Section::Flows, "Flows", flows::draw(&plan.flows, &palette));

        let (heading, load) = match plan.balance.as_ref().map(|balance| balance.by) {
            Some(Measure::Keys) => ("Nodes, by share of the workload's keys", "Keys"),
            Some(Measure::Bytes) => ("Nodes, by share of bytes", "Bytes"),
            Some(Measure::Requests) => ("Nodes, by share of requests", "Requests"),
            None => ("Nodes", "Load"),
        };
        report.add(Section::Nodes, heading, nodes::shifts(shifts, ["Slots", load], &palette));
        report.add(Section::Keys, "Slots too heavy to balance", plan.balance.iter().map(heavy_slots).collect());
        let replacements = plan.replacements.iter().map(|swap| {
            let steps = swap.steps.iter().map(|step| format!("<li>{}</li>", html::Text(step)));
            let [from, to] = [&swap.from, &swap.to].map(|addr| palette.label(Some(addr)));
            format!("<p>{from} → {to}</p>{}", html::wrap("<ol>", steps, "</ol>"))
        });
        report.add(Section::Batches, "Replacements, which come first", replacements.collect());
        report.add(Section::Batches, "Batches", batches(&plan.batches, &palette));
        report
    }
}

fn title(plan: &Plan) -> String {
    match (plan.summary.slots, plan.batches.len()) {
        _ if plan.is_empty() => no_moves(plan).unwrap_or("Nothing to do").into(),
        (None, _) => format!("Move {} of keys", percent(plan.summary.moved)),
        (Some(_), 0) => format!("Replace {}", counted(plan.replacements.len() as u64, "master")),
        (Some(slots), 1) => format!("Move {} in 1 batch", counted(slots.into(), "slot")),
        (Some(slots), batches) => format!("Move {} in {batches} batches", counted(slots.into(), "slot")),
    }
}

fn tiles(plan: &Plan) -> [Tile; 8] {
    let (summary, balance) = (&plan.summary, plan.balance.as_ref());
    let ranges = nodes::pair([summary.ranges_before, summary.ranges_after].map(|count| count.map(u64::from)), grouped);
    [
        (summary.slots.map(|_| percent(summary.moved)), "of slots move"),
        (summary.slots.map(|_| ranges), "ranges of slots"),
        (summary.keys.map(grouped), "keys move"),
        (summary.bytes.map(units::bytes), "of data moves"),
        (summary.seconds.map(units::duration), "to send it"),
        (
            balance.map(|balance| format!("{:.2}× → {:.2}×", balance.before, balance.after)),
            "the busiest node, over its due",
        ),
        (balance.map(|balance| format!("{:.2}×", balance.best)), "the best possible"),
        (balance.and_then(|balance| Some(margin(balance.sample.as_ref()?.margin))), "the sample's margin"),
    ]
}

/// Shares of the load where one was balanced, and else of the key space.
fn shifts(plan: &Plan) -> Vec<Shift<'_>> {
    let written = writer(plan.balance.as_ref().map_or(Measure::Keys, |balance| balance.by));
    let total: f64 = plan.nodes.iter().filter_map(|node| node.load_after).map(|load| load as f64).sum();
    let shifts = plan.nodes.iter().map(|node| {
        let (slots, loads) = ([node.slots_before, node.slots_after], [node.load_before, node.load_after]);
        let shares = match plan.balance {
            Some(_) if total > 0.0 => loads.map(|load| load.unwrap_or(0) as f64 / total),
            _ => [node.before, node.after],
        };
        let figures = [nodes::pair(slots.map(|slots| slots.map(u64::from)), grouped), nodes::pair(loads, written)];
        Shift { addr: &node.addr, shares, figures }
    });
    shifts.collect()
}

fn heavy_slots(balance: &Balance) -> String {
    let written = writer(balance.by);
    let rows =
        balance.heavy_slots.iter().map(|slot| [format!("{}", slot.slot), written(slot.load), html::share(slot.share)]);
    html::table([Words("Slot"), Figures("Load"), Figures("Share")], rows)
}

fn batches(batches: &[Batch], palette: &Palette<'_>) -> String {
    let size = |batch: &Batch| batch.bytes.unwrap_or(batch.slots.into()) as f64;
    let largest = html::largest(batches.iter().map(size));
    let rows = batches.iter().enumerate().map(|(at, batch)| {
        let moves = batch.moves.iter().take(MOST_MOVES).map(|run| {
            let [from, to] = [&run.from, &run.to].map(|addr| palette.label(Some(addr)));
            format!("<div><span class=\"range\">{}</span> {from} → {to}</div>", slot_range([run.first, run.last]))
        });
        let more = batch.moves.len().saturating_sub(MOST_MOVES) as u64;
        [
            format!("{}", at + 1),
            moves.chain((more > 0).then(|| format!("<small>and {}</small>", counted(more, "more move")))).collect(),
            grouped(batch.slots.into()),
            batch.keys.map(grouped).unwrap_or_default(),
            batch.bytes.map(units::bytes).unwrap_or_default(),
            batch.seconds.map(units::duration).unwrap_or_default(),
            html::bar(size(batch), largest, "was"),
        ]
    });
    html::table(
        [Figures("#"), Words("Moves"), Figures("Slots"), Figures("Keys"), Figures("Bytes"), Figures("Time"), Bars("")],
        rows,
    )
}
