//! `shardroute capacity`

use shardroute::{
    capacity::{Demand, capacity},
    units::{parse_bytes, parse_count},
};
use shardroute_report::View;

use crate::{
    input::at_flag,
    output::{Output, json},
    status::{Outcome, Status},
};

const EXAMPLES: &str = "\
A GB is 1,000,000,000 bytes; write GiB for 2^30.

Examples:
  shardroute capacity --data 40GB --qps 120000
  shardroute capacity --data 200GB --qps 80k --copies 3 --shards 6";

/// Suggest a shard count and instance size for some data and traffic
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The data to hold, in one copy
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    data: u64,
    /// Requests a second
    #[arg(long, value_name = "N", value_parser = parse_count)]
    qps: u64,
    /// Copies of each shard, the master included [default: 2]
    #[arg(long, value_name = "N")]
    copies: Option<u64>,
    /// Room for the data to grow [default: 10GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    buffer: Option<u64>,
    /// What a shard needs besides, all its copies together [default: 2GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    overhead: Option<u64>,
    /// Today's shard count, to learn whether larger instances alone would do
    #[arg(long, value_name = "N")]
    shards: Option<u64>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let usual = Demand::new(args.data, args.qps);
    let demand = Demand {
        copies: args.copies.unwrap_or(usual.copies),
        buffer: args.buffer.unwrap_or(usual.buffer),
        overhead: args.overhead.unwrap_or(usual.overhead),
        shards: args.shards,
        ..usual
    };
    let options = ["data", "qps", "copies", "buffer", "overhead", "shards"];
    let size = capacity(&demand).map_err(|error| at_flag(error, &options))?;
    if args.json { json::document(out, &size) } else { out.print(View::capacity(&size)) }?;
    Ok(Status::Success)
}
