//! `shardroute capacity`

use shardroute::{
    AnalyzeRequest, CapacityRequest, ErrorKind, Node, Router, Topology,
    analyze::Analysis,
    units::{self, parse_bytes, parse_count, parse_percent},
};
use shardroute_core::workload::coverage;
use shardroute_report::View;

use crate::{
    input::{
        load::{LoadArgs, Subject},
        source::{Source, check_one_stdin},
        topology::ReadOptions,
    },
    output::{Output, flags, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
A GB is 1,000,000,000 bytes; write GiB for 2^30.

Examples:
  shardroute capacity --data 40GB --qps 120000
  shardroute capacity --data 200GB --qps 80k --copies 3 --shards 6
  shardroute capacity --load master1.rdb --load master2.rdb --qps 80k
  shardroute capacity redis://10.0.0.1:6379 --scan --traffic 30";

/// Suggest a shard count and instance size for some data and traffic
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// Today's topology. It gives the number of shards, and the servers for --scan and --traffic
    topology: Option<Source>,
    /// The size of the data, not counting replicas. The default is the workload's
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, required_unless_present = "workload")]
    data: Option<u64>,
    /// The number of requests per second. The default is what --traffic measures
    #[arg(long, value_name = "N", value_parser = parse_count, required_unless_present = "traffic")]
    qps: Option<u64>,
    #[command(flatten)]
    load: LoadArgs,
    /// The number of copies of each shard, including the master [default: 2]
    #[arg(long, value_name = "N")]
    copies: Option<u64>,
    /// The memory to keep free for the data to grow [default: 10GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    buffer: Option<u64>,
    /// The extra memory that each shard needs, added up over its master and replicas [default: 2GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    overhead: Option<u64>,
    /// The share of an instance's data that writes make its fork copy during a snapshot [default: 25%]
    #[arg(long, value_name = "SHARE", value_parser = parse_percent)]
    fork: Option<u64>,
    /// The current number of shards. The result then says whether larger instances would be enough
    #[arg(long, value_name = "N")]
    shards: Option<u64>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ReadOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin([("TOPOLOGY", args.topology.as_ref())].into_iter().chain(args.load.inputs()))?;
    let router = args.topology.as_ref().map(|source| args.options.load(source)).transpose()?;
    let measured = args.load.is_given().then(|| measure(&args, router.as_ref())).transpose()?;
    let stored = measured.as_ref().filter(|(analysis, _)| analysis.measures.bytes).map(|(analysis, _)| analysis.bytes);
    let data = args.data.or(stored).ok_or_else(|| {
        ErrorKind::InvalidWorkload.error("the workload has no sizes; expected a dump or --scan, or else --data")
    })?;
    let qps = args.qps.or(measured.as_ref().and_then(|&(_, qps)| qps)).unwrap_or_default();
    let default = CapacityRequest::new(data, qps);
    let today = router.map(|router| router.shares().into_iter().filter(|&share| share > 0.0).count() as u64);
    let request = CapacityRequest {
        copies: args.copies.unwrap_or(default.copies),
        buffer: args.buffer.unwrap_or(default.buffer),
        overhead: args.overhead.unwrap_or(default.overhead),
        fork_percent: args.fork.unwrap_or(default.fork_percent),
        shards: args.shards.or(today),
        ..default
    };
    let mut size = request.run()?;
    if let Some((analysis, _)) = measured {
        let origin = format!("The workload has {} keys, which take {}.", analysis.keys, units::bytes(data));
        size.working.splice(..0, args.data.is_none().then_some(origin));
        size.notes.extend(analysis.notes);
        if args.topology.is_none() && args.data.is_none() {
            size.notes.push(
                "The workload is taken for all the data. Give the topology to check that no shard is missing.".into(),
            );
        }
        flags::in_notes(&mut size.notes);
    }
    if args.json { json::document(out, &size) } else { out.print(View::capacity(&size)) }?;
    Ok(Status::Success)
}

/// The workload's totals, and its requests a second if they were measured. One that leaves nodes out is refused.
fn measure(args: &Args, router: Option<&Router>) -> Outcome<(Analysis, Option<u64>)> {
    let whole = || Router::new(Topology::new("modulo", [Node::new("all")]));
    let router = router.cloned().map_or_else(whole, Ok)?;
    let request = AnalyzeRequest { whole_load: args.load.whole_load, ..AnalyzeRequest::new(router) };
    let source = args.topology.as_ref();
    let subject = Subject { router: &request.router, source, options: &args.options, hex: false, needs_keys: false };
    let mut duration = None;
    let analysis = request.run_on(|analyzer| {
        let load = args.load.stream(subject, |rows, measures| Ok(analyzer.add(rows, measures)?));
        load.inspect(|load| duration = load.as_ref().and_then(|load| load.duration))
    })?;
    if !analysis.uncovered.is_empty() {
        return Err(coverage::error(&analysis.uncovered).into());
    }
    let qps = duration.map(|duration| (analysis.requests as f64 / duration.as_secs_f64()).round() as u64);
    Ok((analysis, qps))
}
