//! A plan, for people to read.

use std::io::{self, Write};

use shardroute::{
    plan::{Plan, PlanNode},
    units,
    workload::Measure,
};
use shardroute_core::text::{percent, slot_range};

use crate::output::{
    FAINT, Output, STRONG, counted, escape, grouped,
    table::{
        self, Cell,
        Column::{Left, Right},
    },
};

const MOST_ROWS: usize = 40;

pub fn write(out: &mut Output, plan: &Plan) -> io::Result<()> {
    write_headline(out, plan)?;
    for replacement in &plan.replacements {
        let heading = escape::prose(&format!("Replace {} with {}", replacement.from, replacement.to));
        let heading = out.paint(STRONG, heading);
        writeln!(out, "\n{heading}")?;
        for (number, step) in (1..).zip(&replacement.steps) {
            writeln!(out, "  {number}. {}", escape::prose(step))?;
        }
    }
    write_nodes(out, plan)?;
    if plan.moves_slots() { write_batches(out, plan) } else { write_flows(out, plan) }?;
    if plan.before.scheme == "range" && !plan.is_empty() {
        write_ranges(out, plan)?;
    }
    if !plan.is_empty() {
        let next = out.paint(FAINT, "Nothing has been changed. --json prints the file for `shardroute migrate`.");
        writeln!(out, "\n{next}")?;
    }
    Ok(())
}

fn write_headline(out: &mut Output, plan: &Plan) -> io::Result<()> {
    let summary = &plan.summary;
    let headline = match (summary.slots, plan.batches.len() as u64) {
        _ if plan.is_empty() => shardroute_report::words::no_moves(plan).unwrap_or("Nothing to move").into(),
        (Some(0), _) if plan.changes_replicas() => "No slot moves, but replicas change".into(),
        (Some(0), _) => "No slot moves".into(),
        (Some(slots), batches) => {
            let batches = if batches == 1 { "1 batch".into() } else { format!("{} batches", grouped(batches)) };
            format!("Move {} ({}) in {batches}", counted(slots.into(), "slot"), percent(summary.moved))
        }
        (None, _) => format!("Move {} of the key space", percent(summary.moved)),
    };
    let headline = out.paint(STRONG, headline);
    writeln!(out, "{headline}")?;
    if let Some((before, after)) = summary.ranges_before.zip(summary.ranges_after).filter(|_| summary.moved > 0.0) {
        writeln!(out, "Slot ranges: {} before, {} after", grouped(before.into()), grouped(after.into()))?;
    }
    let rate = summary.seconds.zip(summary.bandwidth);
    let time = rate.map(|(seconds, rate)| format!("about {} at {}/s", units::duration(seconds), units::bytes(rate)));
    let data = [summary.keys.map(|keys| counted(keys, "key")), summary.bytes.map(units::bytes), time];
    let data: Vec<_> = data.into_iter().flatten().collect();
    if !data.is_empty() && !plan.is_empty() {
        writeln!(out, "Data to move: {}", data.join(", "))?;
    }
    plan.balance.iter().try_for_each(|balance| {
        let (by, before, after, best) = (balance.by.name(), balance.before, balance.after, balance.best);
        writeln!(out, "Busiest node by {by}: {before:.3} times its due before, {after:.3} after, {best:.3} at best")?;
        balance.sample.iter().try_for_each(|sample| writeln!(out, "{}", shardroute_report::words::sampling(sample)))
    })
}

/// In the topology's order, unless the list is cut: then those that change most come first.
fn write_nodes(out: &mut Output, plan: &Plan) -> io::Result<()> {
    let mut nodes: Vec<_> = plan.nodes.iter().collect();
    if nodes.len() > MOST_ROWS {
        nodes.sort_by(|a, b| (b.after - b.before).abs().total_cmp(&(a.after - a.before).abs()));
    }
    let written = shardroute_report::words::writer(plan.balance.as_ref().map_or(Measure::Keys, |balance| balance.by));
    let load = |load: Option<u64>| Cell::optional(load.map(written));
    let held = |slots: Option<u32>, share| Cell::new(slots.map_or_else(|| percent(share), |n| grouped(n.into())));
    let size = |node: &PlanNode| node.load_after.map_or(node.after, |load| load as f64);
    let largest = plan.nodes.iter().map(size).fold(0.0, f64::max);
    let rows = nodes.into_iter().map(|node| {
        [
            Cell::addr(&node.addr),
            held(node.slots_before, node.before),
            held(node.slots_after, node.after),
            load(node.load_before),
            load(node.load_after),
            Cell::bar(size(node), largest),
        ]
    });
    let before = if plan.moves_slots() { "SLOTS BEFORE" } else { "SHARE BEFORE" };
    let columns = [Left("NODE"), Right(before), Right("AFTER"), Right("LOAD BEFORE"), Right("AFTER"), Left("")];
    table::write(out, columns, rows, MOST_ROWS)
}

/// A row for each move. A batch's own figures are on its first.
fn write_batches(out: &mut Output, plan: &Plan) -> io::Result<()> {
    let moves = (1..).zip(&plan.batches).flat_map(|(number, batch)| {
        batch.moves.iter().enumerate().map(move |(place, step)| (step, (place == 0).then_some((number, batch))))
    });
    let rows = moves.collect::<Vec<_>>().into_iter().map(|(step, first)| {
        [
            Cell::optional(first.map(|(number, _)| grouped(number))),
            Cell::new(slot_range([step.first, step.last])),
            Cell::addr(&step.from),
            Cell::addr(&step.to),
            Cell::optional(first.and_then(|(_, batch)| batch.bytes).map(units::bytes)),
            Cell::optional(first.and_then(|(_, batch)| batch.seconds).map(units::duration)),
        ]
    });
    let columns = [Right("BATCH"), Left("SLOTS"), Left("FROM"), Left("TO"), Right("BATCH SIZE"), Right("TIME")];
    table::write(out, columns, rows, MOST_ROWS)
}

fn write_flows(out: &mut Output, plan: &Plan) -> io::Result<()> {
    let flows = plan.flows.iter();
    let rows =
        flows.map(|f| [Cell::owner(f.from.as_deref()), Cell::owner(f.to.as_deref()), Cell::new(percent(f.share))]);
    table::write(out, [Left("MOVES FROM"), Left("TO"), Right("SHARE")], rows, MOST_ROWS)
}

/// The tables afterwards, as their document has them.
fn write_ranges(out: &mut Output, plan: &Plan) -> io::Result<()> {
    let mut rows = Vec::new();
    for table in plan.after.option("tables").and_then(|tables| tables.as_array()).into_iter().flatten() {
        for range in table["ranges"].as_array().into_iter().flatten() {
            let bound = |names: [&str; 3]| names.into_iter().find(|name| !range[name].is_null()).map(|n| &range[n]);
            rows.push([
                Cell::new(&table["prefix"]),
                Cell::optional(bound(["first", "start", "start_hex"])),
                Cell::optional(bound(["last", "end", "end_hex"])),
                Cell::owner(range["node"].as_str()),
            ]);
        }
    }
    table::write(out, [Left("TABLE AFTER"), Right("FROM"), Right("TO"), Left("NODE")], rows.into_iter(), MOST_ROWS)
}
