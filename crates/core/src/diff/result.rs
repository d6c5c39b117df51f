//! What a diff says.

use alloc::{string::String, sync::Arc, vec::Vec};

use serde::Serialize;

use super::{DatabaseEffect, OutageEffect};
use crate::{Span, workload::Measure};

/// What a change of topology moves. Every share is from 0 to 1, of all keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diff {
    /// How the figures were found.
    pub method: Method,
    /// The share whose owner changes.
    pub moved: f64,
    /// The share that stays with its named node while the node's address changes. The new host may be empty.
    pub readdressed: f64,
    /// The share that a replica takes over, with the data already there.
    pub failed_over: f64,
    /// The part of `moved` that is left with no owner.
    pub orphaned: f64,
    /// The least that any scheme could move to take the nodes from their shares before to their shares after.
    pub least: f64,
    /// What a perfectly even scheme would move for the same nodes and weights. Null where weights place nothing.
    pub ideal: Option<f64>,
    /// The part of `moved` that goes between nodes that did not change.
    pub between_unchanged: f64,
    /// The share of reads that meet an empty server or none, if no data is copied. By requests, where they are known.
    pub cold: f64,
    /// The part of `cold` that has no owner, and so does not warm up.
    pub stays_cold: f64,
    /// The part of `cold` that is spared if readdressed servers keep their data.
    pub cold_if_emptied: f64,
    /// If the change takes nodes down, what becomes of their keys.
    pub outage: Option<OutageEffect>,
    /// What the shares are of: keys, unless a workload has only requests.
    pub measure: Measure,
    /// Whether what moves depends on what keys look like, so that only your own keys give the real figure.
    pub needs_keys: bool,
    /// The addresses that a counted workload leaves out. If there are any, the shares are not of all keys.
    pub uncovered: Vec<String>,
    /// For a sampled diff, how far `moved` may be from the truth, at 95% confidence.
    pub margin: Option<f64>,
    /// How many keys were counted or sampled.
    pub keys: Option<u64>,
    /// How many of those move.
    pub moved_keys: Option<u64>,
    /// The size of a workload that has sizes.
    pub bytes: Option<u64>,
    /// How much of that moves.
    pub moved_bytes: Option<u64>,
    /// The requests of a workload that counts them.
    pub requests: Option<u64>,
    /// How many of those are for keys that move.
    pub moved_requests: Option<u64>,
    /// Where the tag rule changes, how many of your keys have a tag that stops keeping them together.
    pub untagged_keys: Option<u64>,
    /// Given the traffic, what the change does to the database behind the cache.
    pub database: Option<DatabaseEffect>,
    /// Given a limit, whether both `moved` and `cold` are within it.
    pub within_limit: Option<bool>,
    /// What moves from node to node, largest first. These add up to `moved`.
    pub flows: Vec<Flow>,
    /// The nodes behind `readdressed`.
    pub readdresses: Vec<Flow>,
    /// The nodes behind `failed_over`.
    pub failovers: Vec<Flow>,
    /// Each address's share before and after.
    pub nodes: Vec<NodeShare>,
    /// Between two slot tables, the slots that move, in order.
    pub slots: Vec<MovedSlots>,
    /// Between two rings with the same positions, the arcs that move, in order. The list stops at 10,000.
    pub arcs: Vec<MovedArc>,
    /// How many more arcs move than are listed.
    pub arcs_left_out: u64,
    /// Between two `range` topologies, the spans that move.
    pub spans: Vec<MovedSpan>,
    /// Where the answer depends on what keys look like, a figure for each class. `moved` is then for the first.
    pub classes: Vec<KeyClass>,
    /// What else is worth knowing about this change.
    pub notes: Vec<String>,
    /// The keys that move, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<Vec<MovedKey>>,
    /// Whether a Redis Cluster with its default settings comes to refuse every key, through an outage or a slot that is
    /// left with no owner.
    #[serde(skip)]
    pub stops_cluster: bool,
    /// Why the change cannot be made by a ramp, if it cannot.
    #[serde(skip)]
    pub ramp_obstacle: Option<&'static str>,
}

/// How a diff's figures were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// A share of all the positions that the hash can produce.
    Exact,
    /// A share of generated keys.
    Sampled,
    /// A share of the user's own keys.
    Counted,
}

/// Keys that go from one address to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Flow {
    /// The address before, or null for no owner.
    pub from: Option<Arc<str>>,
    /// The address after, or null for no owner.
    pub to: Option<Arc<str>>,
    /// Their share of all keys.
    pub share: f64,
    /// How many they are, in a counted diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
    /// Their size, from a workload that has sizes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// Their requests, from a workload that counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<u64>,
}

/// Part of a range table that goes from one address to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MovedSpan {
    /// Which keys.
    #[serde(flatten)]
    pub span: Span,
    /// The address before, or null for no owner.
    pub from: Option<Arc<str>>,
    /// The address after, or null for no owner.
    pub to: Option<Arc<str>>,
}

/// An address's share of all keys, on each side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeShare {
    /// The address.
    pub addr: Arc<str>,
    /// Its share before.
    pub before: f64,
    /// Its share after.
    pub after: f64,
    /// What it holds before, in a counted diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_before: Option<Holding>,
    /// What it holds after, in a counted diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_after: Option<Holding>,
}

/// The figure for keys of one shape.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KeyClass {
    /// Which keys these are.
    pub name: String,
    /// The share of them that moves.
    pub moved: f64,
    /// How far that may be from the truth, at 95% confidence.
    pub margin: f64,
}

/// Slots that go from one address to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MovedSlots {
    /// The first slot.
    pub first: u16,
    /// The last slot, inclusive.
    pub last: u16,
    /// The address before, or null for no owner.
    pub from: Option<Arc<str>>,
    /// The address after, or null for no owner.
    pub to: Option<Arc<str>>,
}

/// Part of a ring that goes from one address to another. Positions are decimal text, since they reach 64 bits.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MovedArc {
    /// The first position.
    pub first: String,
    /// The last position, inclusive. An arc that passes the top of the ring is listed as two.
    pub last: String,
    /// The address before, or null for no owner.
    pub from: Option<Arc<str>>,
    /// The address after, or null for no owner.
    pub to: Option<Arc<str>>,
}

/// A key that goes from one address to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MovedKey {
    /// The key, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key as hex, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hex: Option<String>,
    /// The address before, or null for no owner.
    pub from: Option<String>,
    /// The address after, or null for no owner.
    pub to: Option<String>,
}

/// What an address holds of a workload. A figure that the workload lacks is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Holding {
    /// How many keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
    /// The memory that they take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The requests that they get.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<u64>,
}
