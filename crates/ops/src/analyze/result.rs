//! What an analysis finds. A figure that the workload does not have is 0, and every share is from 0 to 1.

use alloc::{string::String, vec::Vec};

use serde::Serialize;

use shardroute_core::workload::{Measure, Measures, Ttl, ValueType};

/// How a workload falls on a topology.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Analysis {
    /// Which figures there are. A key list has requests if a key repeats: each line is then one.
    pub measures: Measures,
    /// How many rows were read.
    pub rows: u64,
    /// How many different keys those name or, in a sample, stand for.
    pub keys: u64,
    /// The share by which `keys` may be off for repeats, at 95% confidence. 0 up to 200,000 different keys.
    pub keys_margin: f64,
    /// The sum of the rows' bytes.
    pub bytes: u64,
    /// The sum of the rows' requests.
    pub requests: u64,
    /// Each address's load, in the topology's order.
    pub nodes: Vec<NodeLoad>,
    /// The load that no node owns. With `nodes`, it adds up to the totals.
    pub unowned: UnownedLoad,
    /// The addresses that the workload leaves out. If there are any, the nodes are not ranked.
    pub uncovered: Vec<String>,
    /// How uneven each figure is. Empty if the workload leaves nodes out.
    pub skew: Vec<Skew>,
    /// What is behind each skew, and who holds a large part of the load.
    pub findings: Vec<Finding>,
    /// The keys with their IDs folded, as in `acme:cart:*`, heaviest first. Each key is under just one.
    pub prefixes: Vec<PrefixLoad>,
    /// The same, gathered by the first part in which keys differ, as in `acme:*`.
    pub namespaces: Vec<PrefixLoad>,
    /// The keys by type, biggest first. Empty unless they come from a dump or a scan.
    pub types: Vec<TypeLoad>,
    /// The keys by the time that they have left, shortest first. Empty unless they come from a dump or a scan.
    pub ttls: Vec<TtlLoad>,
    /// The keys with the most requests, hottest first.
    pub hot_keys: Vec<HotKey>,
    /// The keys with the most bytes, biggest first.
    pub big_keys: Vec<BigKey>,
    /// The hash tags with the most requests or, where there are none, the most keys.
    pub hot_tags: Vec<HeavyTag>,
    /// The hash tags with the most bytes.
    pub big_tags: Vec<HeavyTag>,
    /// In a slot scheme, the slots with the most requests, or else bytes, or else keys. These are exact.
    pub hot_slots: Vec<SlotLoad>,
    /// The error bound of each list of keys, tags or prefixes.
    pub top_errors: TopErrors,
    /// What caching the hottest keys in the clients would do, if their requests are all reads.
    pub local_cache: Vec<LocalCache>,
    /// What to make of it, in plain words.
    pub advice: Vec<String>,
    /// What was left out or estimated.
    pub notes: Vec<String>,
}

/// The load on one address.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeLoad {
    /// The address.
    pub addr: String,
    /// Its different keys.
    pub keys: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Their requests.
    pub requests: u64,
    /// Its fair share of any load, which follows from its weight.
    pub due: f64,
}

/// The load on keys that no node owns.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnownedLoad {
    /// The different keys.
    pub keys: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Their requests.
    pub requests: u64,
}

/// How uneven one figure is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skew {
    /// The figure.
    pub measure: Measure,
    /// The address that has the most for its weight.
    pub busiest: String,
    /// Its load over its fair share: 1 is even.
    pub ratio: f64,
    /// A bound on the probability that a perfect hash would leave any node as far from its fair share as one is.
    pub p_value: f64,
    /// Whether that is under 1%.
    pub beyond_chance: bool,
}

/// A key, tag or prefix that stands out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "LoadFinding"))]
#[non_exhaustive]
pub struct Finding {
    /// The figure in which it does.
    pub measure: Measure,
    /// What it is.
    pub kind: Culprit,
    /// Its name, with U+FFFD for bytes that are not text.
    pub name: String,
    /// Its share of that figure.
    pub share: f64,
    /// The busiest node, if it accounts for at least half of that node's excess.
    pub overloads: Option<String>,
    /// In that case, the busiest node's load over its fair share if it were gone.
    pub ratio_without: Option<f64>,
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Culprit {
    /// One key.
    Key,
    /// The keys with one hash tag.
    Tag,
    /// The keys that match a prefix.
    Prefix,
}

/// The load of the keys that match a prefix.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PrefixLoad {
    /// The prefix. `*` stands for an ID or a name, and `**` for keys that are too rare for a prefix of their own.
    pub prefix: String,
    /// Its keys, or null if the workload is a log or repeats keys.
    pub keys: Option<u64>,
    /// Their bytes.
    pub bytes: u64,
    /// Their requests.
    pub requests: u64,
    /// Its share of the requests, or else the bytes, or else the keys.
    pub share: f64,
    /// The bytes of its keys that never expire, if that is known.
    pub bytes_without_ttl: Option<u64>,
    /// Its part of the same figure as `share` on each node, in the order of `nodes`.
    pub by_node: Vec<u64>,
    /// The busiest node's load over its fair share, if these keys moved to servers of their own.
    pub ratio_without: Option<f64>,
}

/// The keys of one type.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TypeLoad {
    /// The type.
    pub r#type: ValueType,
    /// How many keys have it.
    pub keys: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// The keys that have about the same time left.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TtlLoad {
    /// That time.
    pub ttl: Ttl,
    /// How many keys have it.
    pub keys: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// A key with many requests.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HotKey {
    /// The key, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key as hex, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hex: Option<String>,
    /// Whether only its first 1,024 bytes are given.
    pub truncated: bool,
    /// Its owner, or null for none.
    pub addr: Option<String>,
    /// The requests that it has for certain.
    pub requests: u64,
    /// Their share of all requests.
    pub share: f64,
    /// How many more it may have.
    pub error: u64,
}

/// A key with many bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BigKey {
    /// The key, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key as hex, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hex: Option<String>,
    /// Whether only its first 1,024 bytes are given.
    pub truncated: bool,
    /// Its owner, or null for none.
    pub addr: Option<String>,
    /// The bytes that it has for certain.
    pub bytes: u64,
    /// Their share of all bytes.
    pub share: f64,
    /// How many more it may have, in other rows.
    pub error: u64,
}

/// A hash tag with much load.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HeavyTag {
    /// The tag, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// The tag as hex, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag_hex: Option<String>,
    /// Whether only its first 1,024 bytes are given.
    pub truncated: bool,
    /// Its owner, or null for none.
    pub addr: Option<String>,
    /// What it is weighed by.
    pub measure: Measure,
    /// How much of that it has for certain.
    pub amount: u64,
    /// Its share of the whole.
    pub share: f64,
    /// How much more it may have.
    pub error: u64,
}

/// The load on one slot.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SlotLoad {
    /// The slot.
    pub slot: u16,
    /// Its owner, or null for none.
    pub addr: Option<String>,
    /// Its keys, or null if the workload repeats keys.
    pub keys: Option<u64>,
    /// Their bytes.
    pub bytes: u64,
    /// Their requests.
    pub requests: u64,
    /// Its share of the figure that the slots are ranked by.
    pub share: f64,
}

/// For each list, the most by which any figure is too low, or anything left out is above the last entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TopErrors {
    /// In requests. Like the next three, it is at most 1/8192 of the total.
    pub hot_keys: u64,
    /// In bytes.
    pub big_keys: u64,
    /// In requests, or else keys.
    pub hot_tags: u64,
    /// In bytes.
    pub big_tags: u64,
    /// For prefixes and namespaces, in the figure that they are ranked by. It has no fixed bound.
    pub prefixes: u64,
}

/// The effect of caching some of the hottest keys in the clients.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LocalCache {
    /// How many of the hottest keys are cached.
    pub keys: u64,
    /// The requests that this takes off the busiest node.
    pub requests: u64,
    /// Their share of that node's requests.
    pub share: f64,
    /// The busiest node afterwards.
    pub busiest: String,
    /// Its load over its fair share, afterwards.
    pub ratio: f64,
}
