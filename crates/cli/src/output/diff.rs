//! A diff, for people to read.

use std::io::{self, Write};

use shardroute::{Diff, Flow, Method, NodeShare, text::percent};

use super::{
    CAUTION, FAINT, Output, STRONG, counted, escape, grouped,
    table::{
        self, Cell,
        Column::{Left, Right},
    },
};

const MOST_ROWS: usize = 20;

pub fn write(out: &mut Output, diff: &Diff) -> io::Result<()> {
    write_headline(out, diff)?;
    write_flows(out, "MOVES FROM", &diff.flows)?;
    write_flows(out, "READDRESSED FROM", &diff.readdresses)?;
    write_flows(out, "FAILS OVER FROM", &diff.failovers)?;
    write_nodes(out, &diff.nodes)?;
    let classes = diff.classes.iter().map(|class| {
        [Cell::new(&class.name), Cell::new(percent(class.moved)), Cell::new(format!("±{}", points(class.margin)))]
    });
    table::write(out, [Left("CLASS"), Right("MOVES"), Right("MARGIN")], classes, MOST_ROWS)?;
    diff.notes.iter().try_for_each(|note| writeln!(out, "\n{}", escape::prose(note)))
}

fn write_headline(out: &mut Output, diff: &Diff) -> io::Result<()> {
    let keys = counted(diff.keys.unwrap_or(0), "key");
    let basis = match diff.method {
        Method::Exact => "exact, over every position of the hash".into(),
        Method::Sampled => format!("sampled from {keys}, ±{} at 95% confidence", points(diff.margin.unwrap_or(0.0))),
        Method::Counted => format!("counted: {} of {keys}", grouped(diff.moved_keys.unwrap_or(0))),
    };
    let moved = out.paint(STRONG, format_args!("{} of keys move", percent(diff.moved)));
    let basis = out.paint(FAINT, format_args!("({basis})"));
    writeln!(out, "{moved} {basis}")?;

    let orphaned = diff.flows.iter().filter(|flow| flow.to.is_none()).map(|flow| flow.share).sum();
    let effects = [
        (orphaned, "of keys are left with no owner, and count as moved"),
        (diff.readdressed, "of keys are readdressed: they stay with their node, but its new host may be empty"),
        (diff.failed_over, "of keys fail over to a replica, which has their data"),
    ];
    for (share, effect) in effects.into_iter().filter(|&(share, _)| share > 0.0) {
        let share = out.paint(STRONG, percent(share));
        writeln!(out, "{share} {effect}")?;
    }
    Ok(())
}

fn write_flows(out: &mut Output, heading: &'static str, flows: &[Flow]) -> io::Result<()> {
    let largest = flows.iter().map(|flow| flow.share).fold(0.0, f64::max);
    let owner = |addr: Option<&str>| match addr {
        Some(_) => Cell::new(escape::owner(addr)),
        None => Cell::new("(no owner)").styled(CAUTION),
    };
    let rows = flows.iter().map(|flow| {
        [
            owner(flow.from.as_deref()),
            owner(flow.to.as_deref()),
            Cell::optional(flow.keys.map(grouped)),
            Cell::new(percent(flow.share)),
            Cell::bar(flow.share, largest),
        ]
    });
    table::write(out, [Left(heading), Left("TO"), Right("KEYS"), Right("SHARE"), Left("")], rows, MOST_ROWS)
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
        let sign = if change(node) > 0.0 { '+' } else { '-' };
        [
            Cell::new(escape::owner(Some(&node.addr))),
            Cell::new(percent(node.before)),
            Cell::new(percent(node.after)),
            Cell::optional((change(node) != 0.0).then(|| format!("{sign}{}", percent(change(node).abs())))),
            Cell::bar(node.after, largest),
        ]
    });
    table::write(out, [Left("NODE"), Right("BEFORE"), Right("AFTER"), Right("CHANGE"), Left("")], rows, MOST_ROWS)
}

/// A margin in percentage points, rounded up.
fn points(margin: f64) -> String {
    format!("{:.2}%", (margin * 1e4).ceil() / 100.0)
}
