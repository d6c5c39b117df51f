//! `shardroute analyze`

use shardroute::{AnalyzeRequest, analyze::DEFAULT_TOP};
use shardroute_report::{Report, View};

use crate::{
    input::{
        load::{LoadArgs, Subject},
        source::check_one_stdin,
        topology::TopologyArgs,
    },
    output::{Output, flags, html::HtmlArgs, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
The exit status is 1 if a key has no owner, or if the workload covers only some of the nodes.

Examples:
  shardroute analyze nutcracker.yml --load keys.csv
  shardroute analyze redis://10.0.0.1:6379 --scan --traffic 10
  shardroute analyze nodes.conf --load master1.rdb --load master2.rdb.gz --load master3.rdb
  shardroute analyze nodes.conf --load master1.log --load master2.log --load master3.log
  shardroute analyze nodes.conf --load redis://10.0.0.1:6379";

/// Show how a workload is spread over the nodes, and the prefixes, tags and keys behind it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_group("workload", |workload| workload.required(true)))]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    #[command(flatten)]
    load: LoadArgs,
    /// Read the workload's keys as hex
    #[arg(long)]
    hex: bool,
    /// How many prefixes, keys, tags and slots to list
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TOP)]
    top: usize,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin([("TOPOLOGY", Some(&args.topology.source))].into_iter().chain(args.load.inputs()))?;
    let request = AnalyzeRequest { router: args.topology.load()?, top: args.top, whole_load: args.load.whole_load };
    let router = &request.router;
    let TopologyArgs { source, options } = &args.topology;
    let subject = Subject { router, source: Some(source), options, hex: args.hex, needs_keys: false };
    let mut analysis =
        request.run_on(|analyzer| args.load.stream(subject, |rows, measures| Ok(analyzer.add(rows, measures)?)))?;
    flags::in_notes(&mut analysis.advice);
    args.html.save([&args.topology.source], &args.load.labels(), || Ok(Report::analysis(router, &analysis, &[])))?;
    let written = if args.json { json::document(out, &analysis) } else { out.print(View::analysis(&analysis)) };
    Status::finding_if(analysis.unowned.keys > 0 || !analysis.uncovered.is_empty()).after(written)
}
