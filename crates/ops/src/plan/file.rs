//! The plan file. What a reviewer wants comes first, and the two topologies last.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use shardroute_core::{Flow, Node, Result, Router, Topology, workload::Measure};

use super::RampCost;

/// The way from one topology to another: first the `replacements`, then the `batches` in order.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// The version of the file.
    pub format: u64,
    /// The totals.
    pub summary: PlanSummary,
    /// What to look at before carrying it out.
    pub warnings: Vec<String>,
    /// How even the workload ends, if one was balanced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Balance>,
    /// What each address holds, before and after.
    pub nodes: Vec<PlanNode>,
    /// What moves from node to node, largest first.
    pub flows: Vec<Flow>,
    /// Masters that hand all their slots to a replica. Moves name the new address.
    pub replacements: Vec<Replacement>,
    /// The slots to move. Empty unless both sides have the same slot scheme.
    pub batches: Vec<Batch>,
    /// In a plan in steps, what each costs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ramp: Option<RampCost>,
    /// In a plan in steps, the `ramp` topologies to deploy, in order. The last places keys as `after` does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "schema", schemars(default))]
    pub steps: Vec<Topology>,
    /// The topology that it starts from.
    pub before: Topology,
    /// The topology that it ends with.
    pub after: Topology,
}

/// A plan's totals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlanSummary {
    /// The share of the key space that moves, from 0 to 1.
    pub moved: f64,
    /// How many slots move, in a slot scheme.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<u32>,
    /// How many runs of slots there are before, in a slot scheme.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranges_before: Option<u32>,
    /// How many there are after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranges_after: Option<u32>,
    /// How many of the workload's keys move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
    /// How many of its bytes move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The bytes a second that `seconds` assumes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<u64>,
    /// How long those bytes take to send.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

/// What one address holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlanNode {
    /// The address.
    pub addr: String,
    /// Its share of the key space before.
    pub before: f64,
    /// Its share after.
    pub after: f64,
    /// Its slots before, in a slot scheme.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots_before: Option<u32>,
    /// Its slots after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots_after: Option<u32>,
    /// Its load before, in the unit that was balanced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_before: Option<u64>,
    /// Its load after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_after: Option<u64>,
}

/// How even a workload is. Each figure is the busiest node's load over its fair share, so 1 is perfect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Balance {
    /// The unit of load.
    pub by: Measure,
    /// The figure before.
    pub before: f64,
    /// The figure after. With a `sample`, the one to expect of traffic that the plan was not fitted to.
    pub after: f64,
    /// What no plan can beat: 1, or more where one slot outweighs a node's fair share.
    pub best: f64,
    /// The slots that outweigh any node's fair share, heaviest first.
    pub heavy_slots: Vec<HeavySlot>,
    /// Where requests were balanced, how far their counts can be trusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sampling>,
    /// Where slots were balanced by something else, what becomes of their bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<MemoryBalance>,
}

/// The data on the fullest master.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MemoryBalance {
    /// Its bytes before.
    pub before: u64,
    /// Its bytes after.
    pub after: u64,
}

/// What a sample of requests can say about a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sampling {
    /// How many requests it has.
    pub requests: u64,
    /// The busiest node's load over its fair share afterwards, in the sample itself.
    pub fitted: f64,
    /// The share of `after` by which the real figure may differ from it: three standard errors.
    pub margin: f64,
    /// If that is over 10%, the sample is too thin, and this many requests are needed.
    pub needed: Option<u64>,
}

/// A slot too heavy to balance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HeavySlot {
    /// The slot.
    pub slot: u16,
    /// Its load.
    pub load: u64,
    /// Its share of the whole load.
    pub share: f64,
}

/// A master whose place another server takes, by replicating it and then failing over. No slot is migrated.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replacement {
    /// The master's address.
    pub from: String,
    /// The address that takes over.
    pub to: String,
    /// What to do, in order.
    pub steps: Vec<String>,
}

/// Moves to finish before the next are begun.
///
/// In those that shardroute makes, no node both gives and takes. A stored plan's may, even in a cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PlanBatch"))]
#[non_exhaustive]
pub struct Batch {
    /// How many slots it moves.
    pub slots: u32,
    /// How many of the workload's keys they hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
    /// How many of its bytes they hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// How long those bytes take to send.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The moves.
    pub moves: Vec<Move>,
}

/// A run of slots that changes hands. No slot is in two moves of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PlanMove"))]
#[non_exhaustive]
pub struct Move {
    /// The first slot.
    pub first: u16,
    /// The last slot, inclusive.
    pub last: u16,
    /// The address of the master that has them.
    pub from: String,
    /// The address of the master that gets them.
    pub to: String,
}

impl Move {
    /// Its slots.
    pub fn slots(&self) -> core::ops::RangeInclusive<u16> {
        self.first..=self.last
    }
}

impl Plan {
    /// Every move, in order.
    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        self.batches.iter().flat_map(|batch| &batch.moves)
    }

    /// Whether both sides have the same slot scheme. Otherwise the plan has flows, and no batches.
    pub fn moves_slots(&self) -> bool {
        self.summary.slots.is_some()
    }

    /// Whether there is nothing to do.
    pub fn is_empty(&self) -> bool {
        self.flows.is_empty() && self.batches.is_empty() && self.replacements.is_empty() && !self.changes_replicas()
    }

    /// Whether a master of a cluster ends with other replicas. An `after` that lists none leaves them as they are.
    pub fn changes_replicas(&self) -> bool {
        let differs = |old: &Node| {
            let is_same = |new: &Node| {
                new.replicas.len() == old.replicas.len() && new.replicas.iter().all(|addr| old.replicas.contains(addr))
            };
            self.after.nodes.iter().any(|new| new.addr == old.addr && new.is_configured() && !is_same(new))
        };
        let lists_replicas = self.after.nodes.iter().any(|node| !node.replicas.is_empty());
        self.moves_slots() && lists_replicas && self.before.nodes.iter().any(differs)
    }

    /// The routers before and after.
    pub fn routers(&self) -> Result<(Router, Router)> {
        Ok((Router::new(self.before.clone())?, Router::new(self.after.clone())?))
    }
}
