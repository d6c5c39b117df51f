//! `shardroute migrate`, and the two commands that follow it.

pub mod cleanup;
mod consent;
mod job;
mod options;
mod switch;
mod terminal;
pub mod verify;
mod view;

use std::time::Duration;

use shardroute::units;
use shardroute_live::migrate::{Migration, Options};

use crate::{
    input::live::{AccessArgs, seconds},
    output::{Output, stderr},
    status::Outcome,
};

const EXAMPLES: &str = "\
For a cluster, it moves the slots while clients carry on. For a pool, either use --live, or stop the writes, migrate and
switch the clients. Then run `shardroute cleanup`. If it stops part-way, with exit 3, it says what to do next.

Examples:
  shardroute plan redis://10.0.0.1:6379 --add 10.0.0.4:6379 --json > plan.json
  shardroute migrate plan.json --dry-run
  shardroute migrate plan.json --yes --bandwidth 200Mbit/s
  shardroute migrate pool-plan.json --live --switch 'cp new.yml nutcracker.yml && systemctl restart nutcracker'";

/// Carry out a plan on running servers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    step: consent::StepArgs,
    /// The maximum rate at which to move data, or unlimited
    #[arg(long, value_name = "RATE", default_value = "1Gbit/s")]
    bandwidth: String,
    /// The longest time for which a server's writes are held [default: 3 for a cluster's slots, 10 for --live]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_pause: Option<Duration>,
    #[command(flatten)]
    cluster: options::ClusterArgs,
    #[command(flatten)]
    pool: options::PoolArgs,
    #[command(flatten)]
    servers: options::ServerArgs,
    #[command(flatten)]
    access: AccessArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let bandwidth = units::parse_bandwidth(&args.bandwidth).map_err(|error| error.at("--bandwidth"))?;
    let shared = args.servers.options(&args.access)?;
    let cluster = args.cluster.options(args.max_pause);
    let options = Options { bandwidth, cluster, pool: args.pool.add_to(shared.pool, args.max_pause), ..shared };
    let verb = if args.pool.cache { "moved" } else { "copied" };
    args.step.carry_out(verb, out, |plan, terminal| {
        stderr::warnings(&plan.warnings);
        Migration::prepare(plan, &args.access.access(None)?, &options, terminal)
    })
}
