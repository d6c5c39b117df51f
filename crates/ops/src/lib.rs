//! What an operator asks of a deployment: diffs, plans, analyses, health checks, sizing, and which scheme it uses.
//!
//! Each operation has one request type, which holds its options, their defaults and their checks.
//!
//! Programs should depend on the `shardroute` crate, which re-exports this one.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(test)]
extern crate std;

pub mod analyze;
mod backup;
pub mod capacity;
pub mod diff;
mod edit;
pub mod health;
pub mod identify;
pub mod plan;
mod recording;
mod steps;
pub mod units;
pub mod workload;

pub use edit::apply_edit;
