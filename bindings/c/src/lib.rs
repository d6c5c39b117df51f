//! shardroute's C library.
//!
//! Each file of entry points is one section of `include/shardroute.h`, in the order below, and its doc comments are
//! the header's: run `cargo run -p shardroute-header` after changing one. An entry point runs inside [`guard`], hands
//! its raw arguments to [`pointer`], which alone reads through them, and calls the core.
#![allow(unsafe_code, reason = "the whole crate is a border: every module exports functions to C")]

mod guard;
mod pointer;

mod slot;

mod router;

mod route;

mod group;

mod node;

mod change;

mod cluster;

mod redirect;

mod command_table;

mod command_route;

mod command;

mod slot_set;

mod call;

mod error;

mod version;
