//! Talks to running servers.

pub mod sample;
