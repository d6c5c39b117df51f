//! `shardroute explain`

use std::{ffi::OsString, io::Write};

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
        (explanation.key, explanation.key_hex) = (None, Some(hex::encode(&key)));
    }
    if args.json {
        json::document(out, &explanation)?;
    } else {
        let width = explanation.steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
        for Step { name, text } in &explanation.steps {
            let text = out.paint(if name == "node" { STRONG } else { Style::new() }, escape::prose(text));
            let name = out.paint(FAINT, format_args!("{name:width$}"));
            writeln!(out, "{name}  {text}")?;
        }
    }
    Ok(Status::finding_if(explanation.node.is_none()))
}
