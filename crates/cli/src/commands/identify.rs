//! `shardroute identify`

use std::{
    ffi::OsString,
    io::{self, Write},
};

use shardroute::{Identification, Identifier, IdentifyRequest, Result, Verdict, limits};
use shardroute_formats::read_observed;
use shardroute_report::View;

use crate::{
    input::{
        edits::parse_node,
        source::{Source, check_one_stdin},
        topology::ReadOptions,
    },
    output::{Output, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
With no hint, the nodes are the addresses seen. The exit status is 1 if no scheme fits.

Examples:
  shardroute identify --observed seen.tsv
  shardroute identify --observed seen.tsv 10.0.0.1:11211,name=a,weight=2 10.0.0.2:11211,name=b
  shardroute identify --observed seen.tsv nutcracker.yml --json";

/// Work out which scheme and options put keys where they were seen
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A topology, or two or more nodes. It gives the order, names and weights of the nodes
    hint: Vec<OsString>,
    /// A file of KEY<TAB>ADDR lines, or a CSV or TSV with key and addr. Use - for standard input
    #[arg(long, value_name = "FILE")]
    observed: Source,
    /// Read those keys as hex
    #[arg(long)]
    hex: bool,
    /// Print the matches, each with its topology document, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ReadOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let request = read_hint(&args)?;
    let mut observed = Identifier::default();
    let read = args.observed.read(limits::TEXT).and_then(|bytes| read_observed(&bytes, args.hex, &mut observed));
    let mut found = read.and_then(|()| request.run(&observed)).map_err(|error| error.within(&args.observed))?;
    for each in &mut found.matches {
        each.topology.hide_credentials();
    }
    let written = if args.json { json::document(out, &found) } else { write(out, &found) };
    Status::finding_if(found.verdict == Verdict::Nothing).after(written)
}

fn read_hint(args: &Args) -> Result<IdentifyRequest> {
    match &args.hint[..] {
        [] => Ok(IdentifyRequest::default()),
        [topology] => {
            let source = Source::from(topology.clone());
            check_one_stdin([("the hint", Some(&source)), ("--observed", Some(&args.observed))])?;
            Ok(IdentifyRequest { hint: Some(args.options.load_as_written(&source)?.topology().clone()) })
        }
        nodes => {
            let nodes = nodes.iter().map(|node| parse_node(&node.to_string_lossy())).collect::<Result<Vec<_>>>()?;
            Ok(IdentifyRequest::with_nodes(nodes))
        }
    }
}

fn write(out: &mut Output, found: &Identification) -> io::Result<()> {
    out.print(View::identification(found))?;
    if let Some(best) = found.matches.first().filter(|_| found.verdict != Verdict::Nothing) {
        writeln!(out)?;
        json::document(out, &best.topology)?;
    }
    Ok(())
}
