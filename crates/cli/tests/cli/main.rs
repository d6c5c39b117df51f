//! The `shardroute` binary, run as users run it. One test program, since each would be linked on its own.

mod bad_input;
mod commands;
mod diff;
mod key_files;
mod run;
#[cfg(unix)]
mod streams;
mod vectors;
