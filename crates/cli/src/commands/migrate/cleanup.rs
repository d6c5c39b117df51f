//! `shardroute cleanup`

use shardroute_live::migrate::Migration;

use super::{
    consent::StepArgs,
    options::{POOLS, ServerArgs},
};
use crate::{input::live::AccessArgs, output::Output, status::Outcome};

const EXAMPLES: &str = "\
For a pool, it deletes the old copies, and never copies. Run it once every client has switched. For a cluster, it takes
out the drained masters and their replicas, and any other server that the plan drops.

Examples:
  shardroute cleanup plan.json --dry-run
  shardroute cleanup plan.json --yes";

/// Remove what a finished migration leaves behind
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    step: StepArgs,
    /// Delete the copies on the new servers instead. Use this if clients are staying on the old topology, or have gone
    /// back to it
    #[arg(long, help_heading = POOLS)]
    abandon: bool,
    /// Delete the copies even if clients have changed them. Those changes are lost
    #[arg(long, help_heading = POOLS)]
    discard_changes: bool,
    /// Do not use CLIENT TRACKING, for servers that block it
    #[arg(long, help_heading = POOLS)]
    skip_tracking: bool,
    #[command(flatten)]
    servers: ServerArgs,
    #[command(flatten)]
    access: AccessArgs,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let mut options = args.servers.options(&args.access)?;
    options.pool.abandon = args.abandon;
    options.pool.discard_changes = args.discard_changes;
    options.pool.skip_tracking = args.skip_tracking;
    args.step.carry_out("deleted", out, |plan, terminal| {
        Migration::prepare_cleanup(plan, &args.access.access(None)?, &options, terminal)
    })
}
