//! Where a key goes in sharded Redis or memcached, and what a change would move.
//!
//! A [`Topology`] describes a deployment, a [`Router`] answers for it, and [`diff`] compares two. A key flows
//! straight down: tag rule, hash, position, placement, node. Lookups allocate nothing, and nothing here does I/O.
//!
//! ```
//! use shardroute::Router;
//!
//! let router = Router::from_json(
//!     r#"{"scheme": "twemproxy", "hash": "crc16", "distribution": "ketama",
//!         "nodes": [{"addr": "redis1:6379", "name": "server1"}, {"addr": "redis2:6379", "name": "server2"}]}"#,
//! )?;
//! println!("{}", router.route("user:1000").unwrap().addr);
//! # Ok::<(), shardroute::Error>(())
//! ```
//!
//! The `shardroute-formats` crate builds routers from other programs' files, such as nutcracker.yml.

#![no_std]

extern crate alloc;
#[cfg(test)]
extern crate std;

pub mod address;
pub mod analyze;
pub mod capacity;
pub mod cluster;
pub mod command;
mod coverage;
mod cpu;
pub mod credentials;
mod diff;
pub mod document;
mod error;
pub mod hash;
pub mod health;
mod identify;
pub mod limits;
mod locator;
mod lookup;
mod node;
mod place;
pub mod plan;
mod router;
mod scheme;
mod slot;
mod sort;
mod spelling;
mod tag;
pub mod text;
mod topology;
pub mod units;
pub mod workload;

pub use diff::{
    CountedDiff, DatabaseEffect, Diff, Flow, Holding, KeyClass, Method, MovedArc, MovedKey, MovedSlots, MovedSpan,
    NodeShare, OutageEffect, PoolDiff, PoolsDiff, Promotion, Traffic, diff,
};
pub use error::{Error, ErrorKind, Result};
pub use identify::{Identification, Identifier, Match, Verdict};
pub use node::{Node, State, Weight};
pub use place::{KeyRange, NO_OWNER, RangeOrder, RangeTable};
pub use router::{Edit, Explanation, FoundTag, Group, Groups, OwnedSpan, Router, Span, Step, require_owners};
pub use scheme::names as schemes;
pub use slot::{Slot, slot, slot_many, slots_into};
pub use tag::hash_tag;
pub use topology::{FORMAT, Topology};
