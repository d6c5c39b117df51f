//! The `shardroute` command, as a library so that the Python wheel can carry it too.
//!
//! Each command is a file in `commands`. It reads through `input`, writes through `output`, and ends in an `Outcome`.

mod commands;
mod input;
mod output;
mod status;

use std::{ffi::OsString, io::Write};

use clap::{CommandFactory, FromArgMatches, Parser, error::ErrorKind};
use clap_complete::Shell;

use commands::Command;
use input::secrets;
use output::{Output, stderr};
use status::{Outcome, Status};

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
#[command(arg_required_else_help = true, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL")]
    completions: Option<Shell>,
}

/// Runs a command line, whose first argument is the program's name, and gives the exit status.
///
/// ```
/// assert_eq!(shardroute_cli::run(["shardroute", "slot", "foo"].map(Into::into).into()), 0);
/// ```
pub fn run(args: Vec<OsString>) -> u8 {
    shardroute::read_variables_from(|name| std::env::var(name).ok());
    let mut definition = Cli::command();
    let parsed = definition.try_get_matches_from_mut(&args);
    let status = match parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches))) {
        Ok((Cli { command, completions }, matches)) => {
            let mut out = Output::stdout();
            let outcome = match secrets::refuse_misplaced_urls(&definition, &matches) {
                Ok(()) => match command {
                    Some(command) => command.run(&mut out),
                    None => print_completions(completions, &mut out),
                },
                Err(error) => Err(error.into()),
            };
            let flushed = out.flush();
            status::conclude(outcome.and_then(|status| status.after(flushed)))
        }
        Err(error) => print_usage(&error, &args),
    };
    if matches!(status, Status::BadInput) && input::load::has_several_values(&args) {
        stderr::note("--load takes one file; repeat it for each, as in --load 1.log --load 2.log");
    }
    status as u8
}

fn print_completions(shell: Option<Shell>, out: &mut Output) -> Outcome {
    let shell = shell.ok_or_else(|| shardroute::ErrorKind::InvalidArgument.error("got no command; see --help"))?;
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "shardroute", &mut script);
    out.write_all(&script)?;
    Ok(Status::Success)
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
