//! What an analysis finds. A figure that the workload does not have is 0, and every share is from 0 to 1.

use alloc::{string::String, vec::Vec};

use serde::Serialize;

use shardroute_core::workload::{Measure, Measures};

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
    /// The error bound of each list of keys or tags.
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
    /// In requests. Like the others, it is at most 1/8192 of the total.
    pub hot_keys: u64,
    /// In bytes.
    pub big_keys: u64,
    /// In requests, or else keys.
    pub hot_tags: u64,
    /// In bytes.
    pub big_tags: u64,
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
