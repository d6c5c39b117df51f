//! `shardroute analyze`

use shardroute::analyze::{Analyzer, DEFAULT_TOP, MOST_TOP};
use shardroute_report::{Report, View};

use crate::{
    input::{load::LoadArgs, source::check_one_stdin, topology::TopologyArgs},
    output::{Output, html::HtmlArgs, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Exits 1 if a key has no owner, or if the workload covers only some of the nodes.

Examples:
  shardroute analyze nutcracker.yml --load keys.csv
  shardroute analyze nodes.conf --load master1.log --load master2.log --load master3.log
  shardroute analyze nodes.conf --load redis://10.0.0.1:6379";

/// Show how a workload falls on the nodes: skew, hot keys, hot tags and big keys
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("load", |load| load.required(true)))]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    #[command(flatten)]
    load: LoadArgs,
    /// Read the workload's keys as hex
    #[arg(long)]
    hex: bool,
    /// How many keys, tags and slots to list
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TOP as u64)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MOST_TOP as u64))]
    top: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin([("TOPOLOGY", Some(&args.topology.source))].into_iter().chain(args.load.inputs()))?;
    let router = args.topology.load()?;
    let mut analyzer = Analyzer::new(&router);
    let access = &args.topology.options.access;
    let load = args.load.stream(&router, access, args.hex, |entries, measures| Ok(analyzer.add(entries, measures)?))?;
    if let Some(load) = load {
        analyzer.note(load.notes);
        analyzer.covers(load.covers);
    }
    let analysis = analyzer.finish(args.top as usize)?;
    args.html.save(|| Ok(Report::analysis(&router, &analysis, &[])))?;
    let written = if args.json { json::document(out, &analysis) } else { out.print(View::analysis(&analysis)) };
    Status::finding_if(analysis.unowned.keys > 0 || !analysis.uncovered.is_empty()).after(written)
}
