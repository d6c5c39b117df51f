//! `shardroute plan`

use std::{io::Write, path::PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shardroute::{
    PlanRequest,
    plan::{MaxMemory, Options, Plan},
    units,
    workload::{Measure, Sink},
};
use shardroute_report::{Report, View};

use crate::{
    input::{
        edits::EditArgs,
        load::LoadArgs,
        sides::SidesArgs,
        source::check_one_stdin,
        traffic::{TrafficArgs, over_capacity},
    },
    output::{Output, html::HtmlArgs, json, stderr, steps},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
If you give neither AFTER nor an edit, the plan rebalances the cluster over its current masters.
This command changes nothing on any server.

Examples:
  shardroute plan nodes.conf --add 10.0.0.7:6379,replica=10.0.0.8:6379 --json > plan.json
  shardroute plan nodes.conf --remove 10.0.0.3:6379
  shardroute plan old.json new.json --steps 10 --out steps
  shardroute plan old.json new.json --qps 10000 --hit-rate 99% --db-capacity 500
  shardroute plan nodes.conf --load keys.csv --by bytes
  shardroute plan redis://10.0.0.1:6379 --scan --traffic 30 --max-memory 120%";

/// Plan the smallest set of moves that makes a change
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("ramp").args(["steps", "db_capacity"]).multiple(true))]
pub struct Args {
    #[command(flatten)]
    sides: SidesArgs,
    #[command(flatten)]
    load: LoadArgs,
    /// Read the workload's keys as hex
    #[arg(long, requires = "load")]
    hex: bool,
    /// What to balance. The default is requests with --traffic; otherwise bytes if the workload has sizes, then requests if it has them, then keys
    #[arg(long, value_name = "MEASURE", requires = "workload", value_parser = measures())]
    by: Option<Measure>,
    /// The most data that a master may end with: a size such as 12GB, or a multiple of its fair share such as 120%
    #[arg(long, value_name = "SIZE|SHARE", requires = "workload")]
    max_memory: Option<MaxMemory>,
    /// The maximum number of slots in a batch
    #[arg(long, value_name = "SLOTS", default_value_t = Options::default().batch)]
    batch: usize,
    /// The transfer rate that is used to estimate how long the moves take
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
    /// Make the change in this many equal steps, for clients that route with shardroute. With --db-capacity, the default is the fewest that fit
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Write the topology of each step to this folder
    #[arg(long, value_name = "DIR", requires = "ramp")]
    out: Option<PathBuf>,
    #[command(flatten)]
    traffic: TrafficArgs,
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
    let by = args.by.or(args.load.traffic.map(|_| Measure::Requests));
    let options = Options { batch: args.batch, bandwidth, by };
    let (before, after) = args.sides.load()?;
    let edit = args.edits.parse(after.as_ref().unwrap_or(&before))?;
    let request = PlanRequest {
        before,
        after,
        edit,
        options,
        max_memory: args.max_memory,
        whole_load: args.load.whole_load,
        steps: args.steps,
        qps: args.traffic.qps,
        hit_rate: args.traffic.hit_rate,
        reads_per_request: args.traffic.reads_per_request,
        db_capacity: args.traffic.db_capacity,
    };
    let before = &request.before;

    let mut target = None;
    let plan = request.run_on(|planner| {
        target = planner.fixed_target().cloned();
        let subject = args.sides.subject(before, target.as_ref(), args.hex);
        args.load.stream(subject, |rows, measures| Ok(planner.add_rows(rows, measures)?))
    })?;
    let script = args.script.then(|| plan.script()).transpose()?;
    args.html.save(args.sides.sources(), &args.load.labels(), || match &target {
        Some(after) => Ok(Report::plan_between(&plan, [before, after], &[])),
        None => Report::plan(&plan, &[]),
    })?;
    let overload = overload(&plan);
    let folder = args.out.as_ref().filter(|_| overload.is_none());
    let files = folder.map(|folder| steps::save(folder, &plan.steps)).transpose()?;

    stderr::warnings(before.warnings().iter().map(|warning| format!("before: {warning}")));
    stderr::warnings(&plan.warnings);
    let written = match script {
        Some(script) => out.write_all(script.as_bytes()),
        None if args.json => json::document_expanding(out, &plan, "moves"),
        None => out.print(View::plan(&plan)),
    };
    let written = written.and_then(|()| out.flush());
    files.iter().for_each(|files| stderr::note(format_args!("wrote {files}")));
    overload.iter().for_each(stderr::error);
    Status::finding_if(overload.is_some()).after(written)
}

fn overload(plan: &Plan) -> Option<String> {
    let ramp = plan.ramp.as_ref().filter(|ramp| ramp.fits == Some(false))?;
    let peak = ramp.reads.iter().flatten().copied().fold(0.0, f64::max);
    Some(over_capacity(peak, ramp.capacity?) + "; leave --steps out to get the fewest that fit")
}
