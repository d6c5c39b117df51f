//! `shardroute tag`

use std::io::Write;

use crate::{
    input::topology::TopologyArgs,
    output::{Output, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
It prints the tag alone. Put it in a key between the scheme's delimiters, as in {TAG}:cart.

Examples:
  shardroute tag nodes.conf --slot 100
  shardroute tag nutcracker.yml --node server2";

/// Find a short hash tag that lands on a slot or a node
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("target").required(true))]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    /// The slot that the tag must hash to
    #[arg(long, group = "target")]
    slot: Option<u16>,
    /// The node that must own the tag, by name or address
    #[arg(long, group = "target")]
    node: Option<String>,
    /// Print the tag, its slot and its node as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let router = args.topology.load()?;
    let found = match args.slot {
        Some(slot) => router.tag_for_slot(slot).map_err(|error| match error.location() {
            Some("slot") => error.at_option("slot"),
            _ => error,
        }),
        None => router.tag_for_node(&args.node.unwrap_or_default()),
    }?;
    stderr::warnings(router.warnings());
    if args.json { json::document(out, &found) } else { writeln!(out, "{}", found.tag) }?;
    Ok(Status::Success)
}
