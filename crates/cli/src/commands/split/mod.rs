//! `shardroute split`

mod files;
mod names;
mod splitter;

use std::{io::Read, path::PathBuf};

use serde::Serialize;
use shardroute::{ErrorKind, Result, command::CommandTable, limits};
use shardroute_core::document;
use shardroute_formats::{
    decode,
    resp::{self, stream},
};
use shardroute_report::View;

use self::{files::Files, splitter::Splitter};
use crate::{
    input::{
        source::{Source, check_one_stdin, unreadable},
        topology::TopologyArgs,
    },
    output::{Output, json, stderr},
    status::{Outcome, Status},
};

const CHUNK: usize = 128 << 10;

const EXAMPLES: &str = "\
Examples:
  shardroute split nodes.txt --out parts data.resp
  redis-cli -h 10.0.0.1 -p 6379 --pipe < parts/10.0.0.1_6379.resp";

/// Split a stream of commands into one file for each node, for redis-cli --pipe
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    /// The commands, as RESP or one per line. Use - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    input: Source,
    /// The folder to write the files to. It is created if it is missing, and must not contain any .resp files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A server's reply to COMMAND, as RESP or from redis-cli --json. Give it to route the commands of modules
    #[arg(long, value_name = "FILE")]
    commands: Option<Source>,
    /// Print the files as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    files: Vec<files::Written>,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin([
        ("the topology", Some(&args.topology.source)),
        ("the commands", Some(&args.input)),
        ("--commands", args.commands.as_ref()),
    ])?;
    if args.json && args.out.to_str().is_none() {
        return Err(ErrorKind::InvalidArgument.error("JSON cannot hold a path that is not UTF-8").at("--out").into());
    }
    let router = args.topology.load()?;
    router.require_stored_keys()?;
    let mut table = CommandTable::new();
    if let Some(source) = &args.commands {
        extend(&mut table, source).map_err(|error| error.within(source))?;
    }
    let mut input = args.input.open().map_err(|error| error.within(&args.input))?;

    let mut files = Files::create(&args.out, &router, &args.input)?;
    let mut splitter = Splitter::new(&table, &router, &mut files);
    let fill = |buffer: &mut Vec<u8>| {
        let count = input.by_ref().take(CHUNK as u64).read_to_end(buffer).map_err(unreadable)?;
        Ok(count < CHUNK)
    };
    let split = stream::read(fill, |command| splitter.take(command)).and_then(|count| splitter.end().map(|()| count));
    let count = split.map_err(|error| error.within(&args.input))?;
    let summary = Summary { files: files.finish()? };
    stderr::warnings(router.warnings());

    if args.json {
        json::document(out, &summary)?;
    } else {
        let files = summary.files.iter();
        let files = files.map(|file| (file.addr.as_str(), file.commands, file.path.as_os_str().as_encoded_bytes()));
        out.print(View::split(count, &files.collect::<Vec<_>>()))?;
    }
    Ok(Status::Success)
}

fn extend(table: &mut CommandTable, source: &Source) -> Result<usize> {
    let bytes = source.read(limits::TEXT)?;
    let text = decode(&bytes)?.trim_ascii_start();
    let reply = if text.starts_with('[') { document::from_json(text) } else { resp::parse(text.as_bytes()) };
    table.extend(&reply?)
}
