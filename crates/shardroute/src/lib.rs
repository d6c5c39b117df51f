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
//! Each operation of the command line is a request, such as [`DiffRequest`] or [`PlanRequest`]. A request holds the
//! options, and can run on a workload that you stream through it:
//!
//! ```
//! use shardroute::{DiffRequest, Node, Router, workload::{Entry, LoadSummary, Measures, Sink}};
//!
//! let mut request = DiffRequest::new(Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1"]}"#)?);
//! request.edit.add.push(Node::new("b:1"));
//! request.max_moved = Some(0.25);
//! assert_eq!(request.clone().run()?.within_limit, Some(false));
//!
//! let counted = request.run_on(|sink| {
//!     sink.add_rows(&[Entry::key(b"user:1"), Entry::key(b"user:2")], Measures::KEYS)?;
//!     Ok::<_, shardroute::Error>(Some(LoadSummary::default()))
//! })?;
//! assert_eq!(counted.keys, Some(2));
//! # Ok::<(), shardroute::Error>(())
//! ```
//!
//! The `shardroute-formats` crate builds routers from other programs' files, such as nutcracker.yml.

#![no_std]

pub use shardroute_core::{
    CountedDiff, DatabaseEffect, Diff, Edit, Error, ErrorKind, Explanation, FORMAT, Flow, FoundTag, Group, Groups,
    Holding, KeyClass, KeyRange, Method, MovedArc, MovedKey, MovedSlots, MovedSpan, NO_OWNER, NativeStep, Node,
    NodeShare, OutageEffect, OwnedSpan, Promotion, RangeOrder, RangeTable, Result, Router, Slot, Span, State, Step,
    Topology, Traffic, Weight, cluster, command, diff, document::limits, hash, hash_tag, read_variables_from, schemes,
    slot, slot_many, slots_into,
};
pub use shardroute_ops::{
    analyze::{self, AnalyzeRequest},
    apply_edit,
    capacity::{self, CapacityRequest},
    diff::{DiffCounter, DiffRequest, PoolDiff, PoolsDiff, PoolsDiffRequest},
    health::{self, CheckRequest},
    identify::{Identification, Identifier, IdentifyRequest, Match, Verdict},
    plan::{self, PlanRequest},
    units,
};

/// JSON values, such as those of a topology's options.
pub mod document {
    pub use shardroute_core::document::{Map, Number, Value, from_json};
}

/// What is known about the keys that a deployment holds or serves.
pub mod workload {
    pub use shardroute_core::workload::{Covers, Detail, Entry, Measure, Measures, Ttl, ValueType};
    pub use shardroute_ops::workload::{Backup, LoadSummary, Recording, Sink};
}
