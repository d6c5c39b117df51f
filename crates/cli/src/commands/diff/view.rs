//! A diff, for people to read.

use std::io::{self, Write};

use shardroute::{DatabaseEffect, Diff, Flow, Node, NodeShare, units};
use shardroute_core::text::{percent, slot_range};
use shardroute_report::words::{self, rate};

use crate::output::{
    CAUTION, FAINT, Output, STRONG,
    answers::KeyFormat,
    counted, escape, grouped, json,
    table::{
        self, Cell,
        Column::{Left, Right},
    },
};

const MOST_ROWS: usize = 20;

pub fn write(out: &mut Output, diff: &Diff) -> io::Result<()> {
    write_headline(out, diff)?;
    diff.database.iter().try_for_each(|database| write_database(out, database))?;
    write_flows(out, if diff.outage.is_some() { "LOST FROM" } else { "MOVES FROM" }, &diff.flows)?;
    write_flows(out, "READDRESSED FROM", &diff.readdresses)?;
    write_flows(out, "FAILS OVER FROM", &diff.failovers)?;
    write_nodes(out, &diff.nodes)?;
    write_handovers(out, diff)?;
    let classes = diff
        .classes
        .iter()
        .map(|class| [Cell::new(&class.name), Cell::new(percent(class.moved)), Cell::new(words::margin(class.margin))]);
    table::write(out, [Left("CLASS"), Right("MOVES"), Right("MARGIN")], classes, MOST_ROWS)?;
    diff.notes.iter().try_for_each(|note| writeln!(out, "\n{}", escape::prose(note)))
}

pub fn write_headline(out: &mut Output, diff: &Diff) -> io::Result<()> {
    let measure = diff.measure.name();
    let headline = out.paint(STRONG, words::headline(diff, measure));
    let basis = out.paint(FAINT, format_args!("({})", words::basis(diff)));
    writeln!(out, "{headline} {basis}")?;
    for sentence in diff.outage.iter().flat_map(|outage| words::aftermath(outage, measure)) {
        writeln!(out, "{}", escape::prose(&sentence))?;
    }
    if let Some(cold) = words::colder(diff) {
        let cold = out.paint(CAUTION, cold);
        writeln!(out, "{cold} of reads go cold, unless the data is copied")?;
    }

    let [of_bytes, of_requests] = match diff.outage {
        None => ["of bytes move", "of requests are for keys that move"],
        Some(_) => ["of bytes lose their node", "of requests are for keys that lose their node"],
    };
    let sizes = [
        (diff.moved_bytes.zip(diff.bytes), of_bytes, units::bytes as fn(u64) -> String),
        (diff.moved_requests.zip(diff.requests), of_requests, grouped),
    ];
    for (amounts, what, written) in sizes {
        let Some((moved, all)) = amounts else { continue };
        let share = out.paint(STRONG, percent(moved as f64 / all.max(1) as f64));
        writeln!(out, "{share} {what} ({} of {})", written(moved), written(all))?;
    }
    let is_move = diff.outage.is_none() && diff.moved > 0.0;
    if is_move {
        let even = diff.ideal.map(percent).filter(|ideal| *ideal != percent(diff.least));
        let even = even.map(|ideal| format!(" to reach these shares; a perfectly even one would move {ideal}"));
        let least = out.paint(STRONG, percent(diff.least));
        writeln!(out, "{least} is the least that any scheme could move{}", even.unwrap_or_default())?;
    }
    let effects = [
        (if is_move { diff.orphaned } else { 0.0 }, "are left with no owner, and count as moved"),
        (diff.readdressed, "are readdressed: they stay with their node, but its new host may be empty"),
        (if is_move { diff.failed_over } else { 0.0 }, "fail over to a replica, which has their data"),
    ];
    for (share, effect) in effects.into_iter().filter(|&(share, _)| share > 0.0) {
        let share = out.paint(STRONG, percent(share));
        writeln!(out, "{share} of {measure} {effect}")?;
    }
    Ok(())
}

fn write_database(out: &mut Output, database: &DatabaseEffect) -> io::Result<()> {
    let (before, after) = (percent(database.hit_rate_before), percent(database.hit_rate_after));
    writeln!(out, "\nJust after a cold change, the hit rate goes from {before} to {after}.")?;
    let extra = out.paint(STRONG, format_args!("{} more reads a second", rate(database.extra_reads)));
    let (before, after) = (rate(database.reads_before), rate(database.reads_after));
    writeln!(out, "The database gets {extra}: {after} in place of {before}.")?;
    words::lasting(database).iter().try_for_each(|lasting| writeln!(out, "{lasting}"))?;
    let Some(verdict) = words::verdict(database) else { return Ok(()) };
    let verdict = out.paint(if database.fits == Some(true) { STRONG } else { CAUTION }, verdict);
    writeln!(out, "{verdict}")
}

/// The slots or spans that change hands. Arcs are only counted, since their positions mean little to a reader.
fn write_handovers(out: &mut Output, diff: &Diff) -> io::Result<()> {
    let slots = diff.slots.iter().map(|slots| {
        let (range, count) = (slot_range([slots.first, slots.last]), u64::from(slots.last - slots.first) + 1);
        [
            Cell::new(range),
            Cell::new(grouped(count)),
            Cell::owner(slots.from.as_deref()),
            Cell::owner(slots.to.as_deref()),
        ]
    });
    table::write(out, [Left("SLOTS"), Right("COUNT"), Left("FROM"), Left("TO")], slots, MOST_ROWS)?;
    let spans = diff
        .spans
        .iter()
        .map(|moved| [Cell::new(&moved.span), Cell::owner(moved.from.as_deref()), Cell::owner(moved.to.as_deref())]);
    table::write(out, [Left("SPAN"), Left("FROM"), Left("TO")], spans, MOST_ROWS)?;
    match diff.arcs.len() as u64 + diff.arcs_left_out {
        0 => Ok(()),
        _ if diff.outage.is_some() => Ok(()),
        arcs => writeln!(out, "\nThe ring changes hands in {}; --json has their positions.", counted(arcs, "arc")),
    }
}

fn write_flows(out: &mut Output, heading: &'static str, flows: &[Flow]) -> io::Result<()> {
    let largest = flows.iter().map(|flow| flow.share).fold(0.0, f64::max);
    let rows = flows.iter().map(|flow| {
        [
            Cell::owner(flow.from.as_deref()),
            Cell::owner(flow.to.as_deref()),
            Cell::optional(flow.keys.map(grouped)),
            Cell::optional(flow.bytes.map(units::bytes)),
            Cell::optional(flow.requests.map(grouped)),
            Cell::new(percent(flow.share)),
            Cell::bar(flow.share, largest),
        ]
    });
    let columns =
        [Left(heading), Left("TO"), Right("KEYS"), Right("BYTES"), Right("REQUESTS"), Right("SHARE"), Left("")];
    table::write(out, columns, rows, MOST_ROWS)
}

/// In the topology's order, unless the list is cut: then those that change most come first.
fn write_nodes(out: &mut Output, nodes: &[NodeShare]) -> io::Result<()> {
    let change = |node: &NodeShare| node.after - node.before;
    let mut nodes: Vec<_> = nodes.iter().collect();
    if nodes.len() > MOST_ROWS {
        nodes.sort_by(|a, b| change(b).abs().total_cmp(&change(a).abs()));
    }
    let largest = nodes.iter().map(|node| node.after).fold(0.0, f64::max);
    let rows = nodes.into_iter().map(|node| {
        [
            Cell::addr(&node.addr),
            Cell::new(percent(node.before)),
            Cell::new(percent(node.after)),
            Cell::new(words::change(node.before, node.after)),
            Cell::optional(node.load_after.and_then(|load| load.keys).map(grouped)),
            Cell::optional(node.load_after.and_then(|load| load.bytes).map(units::bytes)),
            Cell::bar(node.after, largest),
        ]
    });
    let columns = [
        Left("NODE"),
        Right("BEFORE"),
        Right("AFTER"),
        Right("CHANGE"),
        Right("KEYS AFTER"),
        Right("BYTES AFTER"),
        Left(""),
    ];
    table::write(out, columns, rows, MOST_ROWS)
}

/// Writes a line for each key that moves, with both its owners.
pub fn list(out: &mut Output, format: KeyFormat, keys: &[&[u8]], owners: &[[Option<&Node>; 2]]) -> io::Result<()> {
    format.write_lines(out, keys, owners, |out, owners| {
        let [from, to] = owners.map(|node| node.map(|node| node.addr.as_str()));
        if matches!(format, KeyFormat::Json | KeyFormat::JsonHex) {
            out.write_all(b",\"from\":")?;
            json::value(out, &from)?;
            out.write_all(b",\"to\":")?;
            json::value(out, &to)?;
            out.write_all(b"}\n")
        } else {
            writeln!(out, "\t{}\t{}", escape::owner(from), escape::owner(to))
        }
    })
}
