//! `shardroute migrate`

mod cluster;
mod terminal;

use std::io::{self, IsTerminal, Write};

use shardroute::{ErrorKind, Result, limits, plan::Plan, units};
use shardroute_live::{
    Url,
    migrate::{KeyList, Migration, OnConflict, Options, PoolMode, PoolOptions, Report},
};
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
    cluster: cluster::ClusterArgs,
    #[command(flatten)]
    pool: PoolArgs,
    #[command(flatten)]
    access: AccessArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Client-sharded pools (by default: stop writes, migrate, then switch the clients)")]
struct PoolArgs {
    /// The clients have switched already, and can bear misses; a value that they have written wins
    #[arg(long, conflicts_with = "copy")]
    cache: bool,
    /// Leave every key on its old server too, so that the switch can be undone
    #[arg(long)]
    copy: bool,
    /// Which value stays, of a key that differs between its old and new servers [default: both]
    #[arg(long, value_name = "SIDE", value_parser = ["source", "target"])]
    on_conflict: Option<String>,
    /// The pool's database, unless its topology has `redis_db` [default: 0]
    #[arg(long, value_name = "N")]
    db: Option<u32>,
    /// The URL of any new server, if those need other credentials, or TLS
    #[arg(long, value_name = "URL")]
    target: Option<String>,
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
    report.stopped.iter().for_each(|reason| {
        stderr::error(format_args!("stopped: {reason}. Nothing is lost; run the same command to resume"))
    });
    // A closed pipe must not turn an unfinished migration into a success.
    let written = if args.json { json::document(out, &report) } else { write(out, &report) }.and_then(|()| out.flush());
    if report.finished { Ok(written.map(|()| Status::Success)?) } else { Ok(Status::StoppedPartWay) }
}

impl Args {
    fn options(&self) -> Result<Options> {
        let PoolArgs { cache, copy, on_conflict, db, target } = &self.pool;
        let target = target.as_deref().map(Url::parse).transpose().map_err(|error| error.within("--target"))?;
        let pool = PoolOptions {
            mode: if *cache {
                PoolMode::Cache
            } else if *copy {
                PoolMode::Copy
            } else {
                PoolMode::Move
            },
            on_conflict: on_conflict
                .as_ref()
                .map(|side| if side == "source" { OnConflict::Source } else { OnConflict::Target }),
            database: *db,
            target_access: target.map(|url| self.access.access(Some(&url))).transpose()?,
        };
        let bandwidth = units::parse_bandwidth(&self.bandwidth).map_err(|error| error.at("--bandwidth"))?;
        Ok(Options { bandwidth, cluster: self.cluster.options(), pool })
    }
}

fn read_plan(source: &Source) -> Result<Plan> {
    Plan::from_json(shardroute_formats::decode(&source.read(limits::TEXT)?)?)
}

fn agreed() -> io::Result<bool> {
    eprint!("Go ahead? [y/N] ");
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
        let bytes = listed
            .key
            .clone()
            .map_or_else(|| hex::decode(listed.key_hex.as_deref().unwrap_or_default()).unwrap_or_default(), Vec::from);
        writeln!(out, "{}\t{}", escape::value(&bytes), escape::owner(Some(&listed.addr)))?;
    }
    match list.count - list.keys.len().min(most) as u64 {
        0 => Ok(()),
        more => writeln!(out, "and {more} more"),
    }
}
