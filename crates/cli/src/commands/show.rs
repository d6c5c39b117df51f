//! `shardroute show`

use std::io::Write;

use shardroute_report::{Report, View};

use crate::{
    input::{edits::EditArgs, topology::TopologyArgs},
    output::{Output, html::HtmlArgs, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Examples:
  shardroute show nutcracker.yml
  redis-cli cluster nodes | shardroute show - --fingerprint
  shardroute show nutcracker.yml --add redis3:6379,name=server3 --json > after.json";

/// List a topology's nodes and their shares of the keys
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    /// Print only the fingerprint, which is equal for topologies that route alike
    #[arg(long)]
    fingerprint: bool,
    /// Print the topology document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    edits: EditArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let original = args.topology.load()?;
    let edit = args.edits.parse(&original)?;
    let router = shardroute::apply_edit(original.clone(), &edit)?;
    args.html.save([&args.topology.source], &[], || Ok(Report::edited_topology(&original, &router, &[])))?;
    match (args.fingerprint, args.json) {
        (true, true) => json::document(out, &serde_json::json!({"fingerprint": router.fingerprint()}))?,
        (true, false) => writeln!(out, "{}", router.fingerprint())?,
        (false, true) => json::document(out, router.topology())?,
        (false, false) => out.print(View::topology(&router))?,
    }
    // Last, where a long table cannot scroll them away.
    out.flush()?;
    stderr::warnings(router.warnings());
    Ok(Status::Success)
}
