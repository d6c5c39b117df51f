//! `shardroute slot`

use std::io::Write;

use crate::{
    input::keys::KeyArgs,
    output::Output,
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
Examples:
  shardroute slot user:1000 '{user:1000}.cart'
  shardroute slot --keys keys.txt --json";

/// Print each key and its Redis Cluster slot
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    keys: KeyArgs,
    /// Print a JSON object for each key
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let format = args.keys.format(out, args.json)?;
    let mut slots = Vec::new();
    args.keys.answer(out, |out, keys| {
        slots.resize(keys.len(), 0);
        shardroute::slots_into(keys, &mut slots);
        Ok(format.write_lines(out, keys, &slots, |out, slot| {
            if args.json { out.write_all(b",\"slot\":") } else { out.write_all(b"\t") }?;
            out.write_all(itoa::Buffer::new().format(slot).as_bytes())?;
            if args.json { out.write_all(b"}\n") } else { out.write_all(b"\n") }
        })?)
    })?;
    Ok(Status::Success)
}
