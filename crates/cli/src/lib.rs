//! The `shardroute` command, as a library so that the Python wheel can carry it too.
//!
//! Each command is a file in `commands`. It reads through `input`, writes through `output`, and ends in an `Outcome`.

mod commands;
mod input;
mod output;
mod status;

use std::{ffi::OsString, io::Write};

use clap::{CommandFactory, FromArgMatches, Parser, error::ErrorKind};

use commands::Command;
use input::secrets;
use output::{Output, stderr};
use status::Status;

const AFTER_HELP: &str = "\
Examples:
  shardroute route nutcracker.yml user:1000
  redis-cli cluster nodes | shardroute show -
  shardroute diff nutcracker.yml --add redis3:6379,name=server3

Exit status:
  0 success   1 a finding, such as a key with no owner   2 bad input   3 stopped part-way";

/// Where a key goes in sharded Redis or memcached, and what a change would move
#[derive(Parser)]
#[command(name = "shardroute", bin_name = "shardroute", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs a command line, whose first argument is the program's name, and gives the exit status.
///
/// ```
/// assert_eq!(shardroute_cli::run(["shardroute", "slot", "foo"].map(Into::into).into()), 0);
/// ```
pub fn run(args: Vec<OsString>) -> u8 {
    let mut definition = Cli::command();
    let parsed = definition.try_get_matches_from_mut(&args);
    let status = match parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches))) {
        Ok((Cli { command }, matches)) => {
            let mut out = Output::stdout();
            let outcome = match secrets::refuse_misplaced_urls(&definition, &matches) {
                Ok(()) => command.run(&mut out),
                Err(error) => Err(error.into()),
            };
            let flushed = out.flush();
            status::conclude(outcome.and_then(|status| Ok(flushed.map(|()| status)?)))
        }
        Err(error) => print_usage(&error, &args),
    };
    status as u8
}

/// Prints help, the version, or what is wrong with the arguments.
fn print_usage(error: &clap::Error, args: &[OsString]) -> Status {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            _ = error.print();
        }
        // These quote the arguments, which clap would print as they are.
        _ => stderr::usage_error(&secrets::usage_error(Cli::command(), args, error)),
    }
    if error.use_stderr() { Status::BadInput } else { Status::Success }
}
