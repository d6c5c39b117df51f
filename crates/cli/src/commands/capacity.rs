//! `shardroute capacity`

use shardroute::{
    CapacityRequest,
    units::{parse_bytes, parse_count},
};
use shardroute_report::View;

use crate::{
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
    /// The size of the data, not counting replicas
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    data: u64,
    /// The number of requests per second
    #[arg(long, value_name = "N", value_parser = parse_count)]
    qps: u64,
    /// The number of copies of each shard, including the master [default: 2]
    #[arg(long, value_name = "N")]
    copies: Option<u64>,
    /// The memory to keep free for the data to grow [default: 10GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    buffer: Option<u64>,
    /// The extra memory that each shard needs, added up over its master and replicas [default: 2GB]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes)]
    overhead: Option<u64>,
    /// The current number of shards. The result then says whether larger instances would be enough
    #[arg(long, value_name = "N")]
    shards: Option<u64>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let default = CapacityRequest::new(args.data, args.qps);
    let request = CapacityRequest {
        copies: args.copies.unwrap_or(default.copies),
        buffer: args.buffer.unwrap_or(default.buffer),
        overhead: args.overhead.unwrap_or(default.overhead),
        shards: args.shards,
        ..default
    };
    let size = request.run()?;
    if args.json { json::document(out, &size) } else { out.print(View::capacity(&size)) }?;
    Ok(Status::Success)
}
