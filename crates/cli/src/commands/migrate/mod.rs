//! `shardroute migrate`, and the two commands that follow it.

pub mod cleanup;
mod consent;
mod options;
mod terminal;
pub mod verify;
mod view;

use shardroute::units;
use shardroute_live::migrate::{Migration, Options};

use crate::{
    input::live::AccessArgs,
    output::{Output, stderr},
    status::Outcome,
};

const EXAMPLES: &str = "\
For a cluster, it moves the slots while clients carry on. For a pool, stop the writes, migrate, switch the clients, and
then run `shardroute cleanup`. If it stops part-way, with exit 3, run it again to resume.

Examples:
  shardroute plan redis://10.0.0.1:6379 --add 10.0.0.4:6379 --json > plan.json
  shardroute migrate plan.json --dry-run
  shardroute migrate plan.json --yes --bandwidth 200Mbit/s";

/// Carry out a plan on running servers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    step: consent::StepArgs,
    /// The maximum rate at which to move data, or unlimited
    #[arg(long, value_name = "RATE", default_value = "1Gbit/s")]
    bandwidth: String,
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
    let options = Options { bandwidth, cluster: args.cluster.options(), pool: args.pool.add_to(shared.pool), ..shared };
    let verb = if args.pool.cache { "moved" } else { "copied" };
    args.step.carry_out(verb, out, |plan, terminal| {
        stderr::warnings(&plan.warnings);
        Migration::prepare(plan, &args.access.access(None)?, &options, terminal)
    })
}
