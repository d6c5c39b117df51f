//! `shardroute check`

use std::io::{self, Write};

use anstyle::AnsiColor;
use shardroute::{
    ErrorKind, Result,
    health::{self, Check, Evidence, HealthReport, Options, Outage, Severity},
    text::{list, slot_range},
};
use shardroute_formats::{cluster::recognise, decode};

use crate::{
    input::{
        source::{Source, check_one_stdin},
        topology::{self, ReadOptions},
    },
    output::{
        CAUTION, FAINT, Output, STRONG, counted, escape, grouped, json,
        table::{self, Cell, Column::Left},
    },
    status::{Outcome, Status},
};

const MOST_LINES: usize = 200;

const EXAMPLES: &str = "\
Exits 1 if there is a finding, or if --fail would leave slots dark.

Examples:
  shardroute check redis://10.0.0.1:6379
  shardroute check node1.txt node2.txt node3.txt
  shardroute check nodes.conf --fail 10.0.0.1 --fail 10.0.0.2:6379";

/// Check a Redis Cluster's health, and what losing nodes would do to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A node's URL, a topology document, or saved views (CLUSTER NODES, SLOTS or SHARDS); - is standard input
    #[arg(value_name = "TOPOLOGY", required = true)]
    sources: Vec<Source>,
    /// Predict the failure of a node (its address or ID), or of a whole host; may be repeated
    #[arg(long, value_name = "NODE|HOST")]
    fail: Vec<String>,
    /// Leave checks out, such as no_replica,same_host
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<Check>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ReadOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin(args.sources.iter().map(|source| ("a TOPOLOGY", Some(source))))?;
    let evidence = gather(&args.sources, &args.options)?;
    let report = health::check(&evidence, &Options { fail: args.fail, skip: args.skip });
    let report = report.map_err(|error| if error.location() == Some("fail") { error.at("--fail") } else { error })?;
    if args.json { json::document(out, &report) } else { write_report(out, &report) }?;
    Ok(Status::finding_if(!report.ok))
}

fn gather(sources: &[Source], options: &ReadOptions) -> Result<Evidence> {
    let mut evidence = Evidence { host: options.host.clone(), ..Evidence::default() };
    for source in sources {
        let require_alone = |what| match sources.len() {
            1 => Ok(()),
            _ => Err(ErrorKind::InvalidArgument
                .error(format!("got {what} among other inputs, expected it alone; only saved views can be combined"))
                .within(source)),
        };
        if let Some(url) = options.url(source)? {
            require_alone("a URL")?;
            return shardroute_live::cluster::survey(&options.access.access(Some(&url))?, &url);
        }
        let text = topology::read(source)?;
        match decode(&text).ok().and_then(recognise).filter(|_| options.pool.is_none()) {
            Some(view) => evidence.views.push((source.to_string(), view.map_err(|error| error.within(source))?)),
            None => {
                let router = options.parse(source, &text, options.pool.as_deref())?;
                let evidence = Evidence::from_router(&router).map_err(|error| error.within(source))?;
                return require_alone("a topology document").map(|()| evidence);
            }
        }
    }
    Ok(evidence)
}

fn write_report(out: &mut Output, report: &HealthReport) -> io::Result<()> {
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
        [Cell::new(&shard.master), Cell::new(ranges(&shard.slots)), outcome]
    });
    table::write(out, [Left("MASTER"), Left("SLOTS"), Left("OUTCOME")], rows, MOST_LINES)
}

fn ranges(slots: &[[u16; 2]]) -> String {
    table::few(slots.iter().copied().map(slot_range))
}
