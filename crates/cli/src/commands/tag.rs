//! `shardroute tag`

use crate::{output::Output, status::Outcome};

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args, _: &mut Output) -> Outcome {
    Err(shardroute::ErrorKind::Unsupported.error("this command is not built yet").into())
}
