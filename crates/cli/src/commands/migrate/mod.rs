//! `shardroute migrate`

mod options;
mod terminal;

use std::io::{self, IsTerminal, Write};

use shardroute::{ErrorKind, Result, limits, plan::Plan, units};
use shardroute_live::migrate::{KeyList, Migration, Options, Report};
use terminal::Terminal;

use crate::{
    input::{live::AccessArgs, source::Source},
    output::{Output, counted, escape, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Run it again to resume. Ctrl-C finishes what is under way, and exits 3.

Examples:
  shardroute plan redis://10.0.0.1:6379 --add 10.0.0.4:6379 --json > plan.json
  shardroute migrate plan.json --dry-run
  shardroute migrate plan.json --yes --bandwidth 200Mbit/s";

/// Carry a plan out on running servers, with no key lost
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A plan file, from `shardroute plan --json`; - is standard input
    plan: Source,
    /// Only check the plan against the servers
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// The most to move in a second, or unlimited
    #[arg(long, value_name = "RATE", default_value = "1Gbit/s")]
    bandwidth: String,
    /// Print what was done as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    cluster: options::ClusterArgs,
    #[command(flatten)]
    pool: options::PoolArgs,
    #[command(flatten)]
    access: AccessArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let (plan, options) = (read_plan(&args.plan).map_err(|error| error.within(&args.plan))?, args.options()?);
    let can_ask = io::stdin().is_terminal() && args.plan != Source::Stdin;
    if !(args.yes || args.dry_run || can_ask) {
        return Err(ErrorKind::InvalidArgument
            .error("there is no terminal to ask on; pass --yes to go ahead, or --dry-run to check")
            .into());
    }
    stderr::warnings(&plan.warnings);
    let terminal = Terminal::default();
    let migration = Migration::prepare(&plan, &args.access.access(None)?, &options, &terminal)?;
    let description = migration.describe();
    if args.dry_run {
        let checked = serde_json::json!({"checks": terminal.notes(), "description": description});
        if args.json {
            json::document(out, &checked)
        } else {
            writeln!(out, "{} Nothing was changed.", escape::prose(&description))
        }?;
        return Ok(Status::Success);
    }
    stderr::note(description);
    if !args.yes && !agreed()? {
        return Err(ErrorKind::InvalidArgument.error("the answer was not yes, so nothing was changed").into());
    }

    let report = terminal.while_running(|| migration.run(&terminal))?;
    if let Some(reason) = &report.stopped {
        // The same command would not get past those keys.
        let next =
            if report.conflicts.count + report.unowned.count == 0 { "; run the same command to resume" } else { "" };
        stderr::error(format_args!("stopped: {reason}. Nothing is lost{next}"));
    }
    let written = if args.json { json::document(out, &report) } else { write(out, &report) };
    if report.finished { Status::Success } else { Status::StoppedPartWay }.after(written)
}

impl Args {
    fn options(&self) -> Result<Options> {
        let bandwidth = units::parse_bandwidth(&self.bandwidth).map_err(|error| error.at("--bandwidth"))?;
        Ok(Options { bandwidth, cluster: self.cluster.options(), pool: self.pool.options(&self.access)? })
    }
}

fn read_plan(source: &Source) -> Result<Plan> {
    let bytes = source.read(limits::TEXT)?;
    let text = shardroute_formats::decode(&bytes)?;
    if !text.trim_start().starts_with(['{', '[']) {
        return Err(ErrorKind::Syntax.error("not JSON, expected a plan as `shardroute plan --json` prints it"));
    }
    Plan::from_json(text)
}

fn agreed() -> io::Result<bool> {
    stderr::ask("Go ahead? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn write(out: &mut Output, report: &Report) -> io::Result<()> {
    let slots = report.slots.map(|slots| counted(slots, "slot") + " and ").unwrap_or_default();
    let (keys, bytes, time) =
        (counted(report.keys, "key"), units::bytes(report.bytes), units::duration(report.seconds));
    writeln!(
        out,
        "{}: {slots}{keys} ({bytes}) in {time}",
        if report.finished { "Finished" } else { "Stopped part-way" }
    )?;
    write_keys(out, &report.conflicts, "in conflict, kept on both the old server and the new", usize::MAX)?;
    write_keys(out, &report.unowned, "with no owner in the new topology, left in place", 100)?;
    write_keys(out, &report.strays, "stray on a server that never owned them, left in place", 100)
}

fn write_keys(out: &mut Output, list: &KeyList, what: &str, most: usize) -> io::Result<()> {
    if list.count > 0 {
        writeln!(out, "\n{} {what}:", counted(list.count, "key"))?;
    }
    for listed in list.keys.iter().take(most) {
        writeln!(out, "{}\t{}", escape::text_or_hex(&listed.key, &listed.key_hex), escape::owner(Some(&listed.addr)))?;
    }
    match list.count - list.keys.len().min(most) as u64 {
        0 => Ok(()),
        more => writeln!(out, "and {more} more"),
    }
}
