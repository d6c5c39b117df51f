//! The `shardroute` binary, run as users run it. One test program, since each would be linked on its own.

mod analyze;
mod bad_input;
mod capacity;
mod check;
mod commands;
mod diff;
mod guard;
mod html;
mod identify;
mod key_files;
mod loads;
mod outage;
mod plan;
mod rdb;
mod run;
mod secrets;
mod split;
#[cfg(unix)]
mod streams;
mod tag;
mod vectors;
