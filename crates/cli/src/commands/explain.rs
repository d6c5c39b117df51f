//! `shardroute explain`

use std::{
    ffi::OsString,
    io::{self, Write},
};

use anstyle::Style;
use shardroute::Step;

use crate::{
    input::{keys, topology::TopologyArgs},
    output::{FAINT, Output, STRONG, escape, json, stderr},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Examples:
  shardroute explain nutcracker.yml user:1000
  shardroute explain nodes.conf --hex 00ff10";

/// Show each step from a key to its node: tag, hash, point or slot, node and replicas
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    /// The key
    key: OsString,
    /// Read and write the key as hex
    #[arg(long)]
    hex: bool,
    /// Print the steps as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let key = keys::from_argument(&args.key, args.hex)?;
    let router = args.topology.load()?;
    stderr::warnings(router.warnings());

    let mut explanation = router.explain(&key);
    if args.hex {
        explanation.key = None;
        explanation.key_hex = Some(hex::encode(&key));
    }
    let written = if args.json { json::document(out, &explanation) } else { write(out, &explanation.steps) };
    Status::finding_if(explanation.node.is_none()).after(written)
}

fn write(out: &mut Output, steps: &[Step]) -> io::Result<()> {
    let width = steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
    steps.iter().try_for_each(|Step { name, text, .. }| {
        let text = out.paint(if name == "node" { STRONG } else { Style::new() }, escape::prose(text));
        writeln!(out, "{}  {text}", out.paint(FAINT, format_args!("{name:width$}")))
    })
}
