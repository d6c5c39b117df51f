//! A cluster's health.

use alloc::format;

use shardroute::health::{HealthReport, Outage, Severity};
use shardroute_core::text::list;

use crate::{
    Style::{Error, Faint, Plain, Strong, Success, Warning},
    View,
    table::Table,
    view::Block,
    words::{counted, grouped, left_out, slot_ranges},
};

const MAX_LINES: usize = 200;

impl<'a> View<'a> {
    /// What a check found, what it could not check, and what an outage would do.
    pub fn health(report: &'a HealthReport) -> Self {
        let mut view = Self::new();
        let masters = counted(report.masters as u64, "master");
        let replicas = counted(report.replicas as u64, "replica");
        let views = counted(report.views as u64, "view");
        let owned = grouped(report.owned_slots as u64);
        view.sentence([Plain.of(format!("{masters} and {replicas}, {owned} of 16,384 slots owned, from {views}"))]);
        view.blank_line();
        if report.findings.is_empty() {
            view.sentence([Success.of("ok"), Plain.of("  nothing found")]);
        }
        for finding in report.findings.iter().take(MAX_LINES) {
            let label = match finding.severity {
                Severity::Error => Error.of("error    "),
                Severity::Warning => Warning.of("warning  "),
            };
            view.sentence([label, Plain.of(&finding.message), Faint.of(format!(" [{}]", finding.check.name()))]);
        }
        if let hidden @ 1.. = report.findings.len().saturating_sub(MAX_LINES) {
            view.add(Block::Hint(Plain.of(left_out(hidden))));
        }
        if !report.unchecked.is_empty() {
            let facts = report.unchecked.iter().map(|gap| (gap.check.name(), Plain.of(&gap.reason))).collect();
            view.blank_line().sentence([Strong.of("Not checked, or only in part")]);
            view.add(Block::Facts { indent: 2, label_width: 14, facts });
        }
        if let Some(outage) = &report.outage {
            add_outage(&mut view, outage);
        }
        view
    }
}

fn add_outage<'a>(view: &mut View<'a>, outage: &'a Outage) {
    let verb = if outage.failed.len() == 1 { "fails" } else { "fail" };
    view.blank_line().sentence([Strong.of(format!("If {} {verb}", list(&outage.failed, "and")))]);
    let Outage { voters, voters_left, quorum, unprotected, .. } = outage;
    let verdict = if outage.majority { "a majority remains" } else { "no majority remains" };
    let dark = match outage.dark_slots.iter().map(|&[first, last]| u64::from(last - first) + 1).sum() {
        0 => "none".into(),
        count => format!("{} ({})", grouped(count), slot_ranges(&outage.dark_slots)),
    };
    let last_replica = unprotected.first().map(|_| format!("lost by {}", list(unprotected, "and")));
    let facts = [
        ("already down", list(&outage.already_down, "and")),
        ("masters", format!("{verdict}: {voters_left} of {voters}, with {quorum} needed to agree and to vote")),
        ("dark slots", dark),
        ("cluster", if outage.cluster_down { "down: every key gets CLUSTERDOWN" } else { "stays up" }.into()),
        ("last replica", last_replica.unwrap_or_default()),
    ];
    let assumptions = outage.assumptions.iter().map(|assumption| ("assuming", assumption.clone()));
    let facts = facts.into_iter().chain(assumptions).map(|(label, fact)| (label, Plain.of(fact))).collect();
    view.add(Block::Facts { indent: 2, label_width: 12, facts });
    let shards = Table::of(&outage.shards)
        .owner("Master", |shard| Some(&shard.master))
        .words("Slots", |shard| slot_ranges(&shard.slots))
        .words("Outcome", |shard| match (shard.promotable.as_slice(), shard.stranded.as_slice()) {
            ([], []) => Warning.of("dark: no replica is left"),
            ([], stranded) => Warning.of(format!("dark until a manual failover to {}", list(stranded, "or"))),
            (promotable, _) => Plain.of(format!("{} is promoted", list(promotable, "or"))),
        });
    view.table(shards.build(MAX_LINES));
}
