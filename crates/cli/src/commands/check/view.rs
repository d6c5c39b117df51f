//! A cluster's health, for people to read.

use std::io::{self, Write};

use anstyle::AnsiColor;
use shardroute::health::{HealthReport, Outage, Severity};
use shardroute_core::text::{list, slot_range};

use crate::output::{
    CAUTION, FAINT, Output, STRONG, counted, escape, grouped,
    table::{self, Cell, Column::Left},
};

const MOST_LINES: usize = 200;

pub fn write(out: &mut Output, report: &HealthReport) -> io::Result<()> {
    let [masters, replicas, views] = [(report.masters, "master"), (report.replicas, "replica"), (report.views, "view")]
        .map(|(count, noun)| counted(count as u64, noun));
    writeln!(
        out,
        "{masters} and {replicas}, {} of 16,384 slots owned, from {views}\n",
        grouped(report.owned_slots as u64)
    )?;
    if report.findings.is_empty() {
        let verdict = out.paint(AnsiColor::Green.on_default(), "ok");
        writeln!(out, "{verdict}  nothing found")?;
    }
    for finding in report.findings.iter().take(MOST_LINES) {
        let label = match finding.severity {
            Severity::Error => out.paint(AnsiColor::Red.on_default(), "error  "),
            Severity::Warning => out.paint(CAUTION, "warning"),
        };
        let check = out.paint(FAINT, format_args!("[{}]", finding.check.name()));
        writeln!(out, "{label}  {} {check}", escape::prose(&finding.message))?;
    }
    if let more @ 1.. = report.findings.len().saturating_sub(MOST_LINES) {
        writeln!(out, "… and {} more; --json lists them all", grouped(more as u64))?;
    }
    if !report.unchecked.is_empty() {
        let heading = out.paint(STRONG, "Not checked, or only in part");
        writeln!(out, "\n{heading}")?;
    }
    for gap in &report.unchecked {
        writeln!(out, "  {:14}  {}", gap.check.name(), escape::prose(&gap.reason))?;
    }
    report.outage.as_ref().map_or(Ok(()), |outage| write_outage(out, outage))
}

fn write_outage(out: &mut Output, outage: &Outage) -> io::Result<()> {
    let verb = if outage.failed.len() == 1 { "fails" } else { "fail" };
    let heading = out.paint(STRONG, escape::prose(&format!("If {} {verb}", list(&outage.failed, "and"))));
    writeln!(out, "\n{heading}")?;
    let Outage { voters, voters_left, quorum, .. } = outage;
    let verdict = if outage.majority { "a majority remains" } else { "no majority remains" };
    let dark = outage.dark_slots.iter().map(|&[first, last]| u64::from(last - first) + 1).sum();
    let facts = [
        ("already down", list(&outage.already_down, "and")),
        ("masters", format!("{verdict}: {voters_left} of {voters}, with {quorum} needed to agree and to vote")),
        (
            "dark slots",
            if dark == 0 { "none".into() } else { format!("{} ({})", grouped(dark), ranges(&outage.dark_slots)) },
        ),
        ("cluster", if outage.cluster_down { "down: every key gets CLUSTERDOWN" } else { "stays up" }.into()),
        (
            "last replica",
            outage
                .unprotected
                .first()
                .map(|_| format!("lost by {}", list(&outage.unprotected, "and")))
                .unwrap_or_default(),
        ),
    ];
    let assumptions = outage.assumptions.iter().map(|assumption| ("assuming", assumption.clone()));
    for (label, fact) in facts.into_iter().chain(assumptions).filter(|(_, fact)| !fact.is_empty()) {
        let label = out.paint(FAINT, format_args!("{label:12}"));
        writeln!(out, "  {label}  {}", escape::prose(&fact))?;
    }
    let rows = outage.shards.iter().map(|shard| {
        let outcome = match (shard.promotable.as_slice(), shard.stranded.as_slice()) {
            ([], []) => Cell::new("dark: no replica is left").styled(CAUTION),
            ([], stranded) => {
                Cell::new(format!("dark until a manual failover to {}", list(stranded, "or"))).styled(CAUTION)
            }
            (promotable, _) => Cell::new(format!("{} is promoted", list(promotable, "or"))),
        };
        [Cell::addr(&shard.master), Cell::new(ranges(&shard.slots)), outcome]
    });
    table::write(out, [Left("MASTER"), Left("SLOTS"), Left("OUTCOME")], rows, MOST_LINES)
}

fn ranges(slots: &[[u16; 2]]) -> String {
    table::few(slots.iter().copied().map(slot_range))
}
