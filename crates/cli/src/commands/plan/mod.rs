//! `shardroute plan`

use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shardroute::{
    plan::{Options, Plan, Planner},
    units,
    workload::Measure,
};
use shardroute_report::{Report, View};

use crate::{
    input::{
        at_flag,
        edits::{EditArgs, at_edit_flag},
        load::LoadArgs,
        sides::SidesArgs,
        source::check_one_stdin,
    },
    output::{Output, html::HtmlArgs, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
With neither AFTER nor an edit, a cluster is rebalanced as it is. Nothing is changed on any server.

Examples:
  shardroute plan nodes.conf --add 10.0.0.7:6379,replica=10.0.0.8:6379 --json > plan.json
  shardroute plan nodes.conf --remove 10.0.0.3:6379
  shardroute plan nodes.conf --load keys.csv --by bytes";

/// Plan the smallest set of moves that makes a change
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    sides: SidesArgs,
    #[command(flatten)]
    load: LoadArgs,
    /// Read the workload's keys as hex
    #[arg(long, requires = "load")]
    hex: bool,
    /// What to even out; by default, the first of bytes, requests and keys that the workload has
    #[arg(long, value_name = "MEASURE", requires = "load", value_parser = measures())]
    by: Option<Measure>,
    /// The most slots in a batch
    #[arg(long, value_name = "SLOTS", default_value_t = Options::default().batch)]
    batch: usize,
    /// The rate that estimates of time assume
    #[arg(long, value_name = "RATE", default_value = "1Gbit/s")]
    bandwidth: String,
    /// Print the plan file, which `shardroute migrate` carries out
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlArgs,
    /// For Codis, print a shell script of codis-admin commands
    #[arg(long, conflicts_with = "json")]
    script: bool,
    #[command(flatten)]
    edits: EditArgs,
}

fn measures() -> impl TypedValueParser<Value = Measure> {
    let meaning = |word: String| Measure::ALL.into_iter().find(|by| by.name() == word).ok_or("unknown");
    PossibleValuesParser::new(Measure::ALL.map(Measure::name)).try_map(meaning)
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let sides = [("BEFORE", Some(&args.sides.before)), ("AFTER", args.sides.after.as_ref())];
    check_one_stdin(sides.into_iter().chain(args.load.inputs()))?;
    let bandwidth = units::parse_bandwidth(&args.bandwidth).map_err(|error| error.at("--bandwidth"))?;
    let (options, edit) = (Options { batch: args.batch, bandwidth, by: args.by }, args.edits.parse()?);
    let (before, after) = args.sides.load()?;
    let flagged = |error| at_edit_flag(at_flag(error, &["batch"]), &edit);

    let mut planner = Planner::new(&before, after.as_ref(), &edit, options).map_err(flagged)?;
    let load = args.load.stream(&before, &args.sides.options.access, args.hex, |entries, _| {
        planner.add(entries);
        Ok(())
    })?;
    if let Some(load) = &load {
        planner.covers(load.covers.clone());
    }
    let target = planner.fixed_target().cloned();
    let mut plan = planner.finish().map_err(flagged)?;
    plan.warnings.extend(load.into_iter().flat_map(|load| load.notes));
    let script = args.script.then(|| plan.script()).transpose()?;
    args.html.save(|| match &target {
        Some(after) => Ok(Report::plan_between(&plan, [&before, after], &[])),
        None => Report::plan(&plan, &[]),
    })?;

    stderr::warnings(before.warnings().iter().map(|warning| format!("before: {warning}")));
    stderr::warnings(&plan.warnings);
    match script {
        Some(script) => out.write_all(script.as_bytes()),
        None if args.json => write_file(out, &plan),
        None => out.print(View::plan(&plan)),
    }?;
    Ok(Status::Success)
}

/// The usual layout, but with a line for each move too. Text has its quotes escaped, so none of it can match.
fn write_file(out: &mut Output, plan: &Plan) -> io::Result<()> {
    let mut file = Vec::new();
    json::document(&mut file, plan)?;
    String::from_utf8_lossy(&file).lines().try_for_each(|line| match line.split_once(r#""moves": [{"#) {
        Some((batch, moves)) => {
            writeln!(out, "{batch}\"moves\": [\n      {{{}", moves.replace(r#", {"first": "#, ",\n      {\"first\": "))
        }
        None => writeln!(out, "{line}"),
    })
}
