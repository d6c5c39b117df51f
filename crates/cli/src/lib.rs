//! The `shardroute` command, as a library so that the Python wheel can carry it too.

use std::ffi::OsString;

use clap::Parser;

#[derive(Parser)]
#[command(name = "shardroute", bin_name = "shardroute", version)]
enum Command {
    /// Print each key's Redis Cluster slot
    Slot { keys: Vec<OsString> },
}

/// Runs a command line, whose first argument is the program's name, and gives the exit status.
pub fn run(args: Vec<OsString>) -> u8 {
    match Command::try_parse_from(args) {
        Ok(Command::Slot { keys }) => {
            keys.iter().for_each(|key| println!("{}\t{}", key.display(), shardroute::slot(key.as_encoded_bytes())));
            0
        }
        Err(error) => {
            _ = error.print();
            error.exit_code() as u8
        }
    }
}
