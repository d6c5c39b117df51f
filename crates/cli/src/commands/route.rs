//! `shardroute route`

use std::io::{self, Write};

use shardroute::{NO_OWNER, Node};

use crate::{
    input::{keys::KeyArgs, source::check_one_stdin, topology::TopologyArgs},
    output::{Output, counted, escape, grouped, json, stderr},
    status::{Failure, Outcome, Status},
};

const EXAMPLES: &str = "\
A key with no owner gets - for its address, and makes the exit status 1.

Examples:
  shardroute route nutcracker.yml user:1000
  shardroute route nutcracker.yml --pool sessions --keys keys.txt
  redis-cli --scan | shardroute route nodes.conf --json";

/// Print each key and the address of the node that owns it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    topology: TopologyArgs,
    #[command(flatten)]
    keys: KeyArgs,
    /// Print a JSON object for each key
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    check_one_stdin([("the topology", Some(&args.topology.source)), ("the keys", args.keys.source())])?;
    let format = args.keys.format(out, args.json)?;
    let router = args.topology.load()?;
    stderr::warnings(router.warnings());

    let owners = (NO_OWNER..router.nodes().len() as i32).map(|index| router.node(index));
    let endings = owners.map(|owner| line_ending(owner, args.json)).collect::<io::Result<Vec<_>>>()?;
    let mut indexes = Vec::new();
    let mut total = 0;
    let mut unowned = 0;
    let answered = args.keys.answer(out, |out, keys| {
        indexes.resize(keys.len(), NO_OWNER);
        router.route_into(keys, &mut indexes);
        total += keys.len() as u64;
        unowned += indexes.iter().filter(|&&index| index == NO_OWNER).count() as u64;
        Ok(format
            .write_lines(out, keys, &indexes, |out, index| out.write_all(&endings[(index - NO_OWNER) as usize]))?)
    });
    let written = match answered {
        Err(Failure::Output(error)) => Err(error),
        answered => Ok(answered?),
    };
    if unowned > 0 {
        stderr::warning(format_args!("no node owns {} of {}", grouped(unowned), counted(total, "key")));
    }
    Status::finding_if(unowned > 0).after(written)
}

/// All that follows the key on a line.
fn line_ending(owner: Option<&Node>, as_json: bool) -> io::Result<Vec<u8>> {
    let addr = owner.map(|node| node.addr.as_str());
    if !as_json {
        return Ok(format!("\t{}\n", escape::owner(addr)).into());
    }
    let mut ending = Vec::from(",\"addr\":");
    json::value(&mut ending, &addr)?;
    ending.extend(b",\"name\":");
    json::value(&mut ending, &owner.and_then(|node| node.name.as_deref()))?;
    ending.extend(b",\"index\":");
    json::value(&mut ending, &owner.map(|node| node.index))?;
    ending.extend(b"}\n");
    Ok(ending)
}
