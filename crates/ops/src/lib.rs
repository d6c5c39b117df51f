//! What an operator asks of a deployment: plans, analyses, health checks, sizing, and which scheme it uses.
//!
//! Programs should depend on the `shardroute` crate, which re-exports this one.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;
#[cfg(test)]
extern crate std;

pub mod analyze;
pub mod capacity;
pub mod health;
pub mod identify;
pub mod plan;
pub mod units;
