//! The routing core of shardroute. Programs should depend on the `shardroute` crate, which re-exports the stable part
//! of this one. The rest is public only for shardroute's other crates, and may change in any release.
//!
//! A key passes through these modules in order:
//!
//! 1. `key` picks the bytes that count, such as a hash tag.
//! 2. `hash` turns those into a position.
//! 3. `placement` gives the position to a node, by a ring, a slot table or a modulus.
//!
//! `lookup` joins the three steps. A `scheme` assembles them for one system from its `topology`, and a `router` holds the
//! result. `cluster`, `command` and `diff` are built on routers.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

pub mod address;
pub mod cluster;
pub mod command;
mod cpu;
mod diff;
pub mod document;
mod error;
pub mod hash;
mod key;
mod lookup;
mod placement;
mod router;
pub mod scheme;
mod sort;
pub mod text;
mod topology;
pub mod workload;

pub use address::variables::read_variables_from;
pub use cluster::identity::Respelled;
pub use diff::{
    CountedDiff, DatabaseEffect, Diff, Flow, Holding, KeyClass, Method, MovedArc, MovedKey, MovedSlots, MovedSpan,
    NativeStep, NodeShare, OutageEffect, Promotion, Traffic, diff, diff_by_address, keyspaces,
};
pub use error::{Error, ErrorKind, Result, ServerFault, spell_note};
pub use key::{
    slot::{Slot, slot, slot_many, slots_into},
    tag::hash_tag,
};
pub use placement::{KeyRange, NO_OWNER, RangeOrder, RangeTable, ramp_position, ramp_step};
pub use router::{
    Edit, Explanation, FoundTag, Group, Groups, OwnedSpan, Router, Span, Step, rebalance, require_owners,
};
pub use scheme::names as schemes;
pub use topology::{
    FORMAT, Topology, check_format,
    node::{Node, State, Weight},
};
