//! The `shardroute` command.

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    shardroute_cli::run(env::args_os().collect()).into()
}
