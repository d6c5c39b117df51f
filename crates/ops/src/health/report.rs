//! What a check of a cluster gives.

use alloc::{format, string::String, vec::Vec};
use core::str::FromStr;

use serde::Serialize;

use shardroute_core::{Error, ErrorKind, Result, cluster::SlotSet, text};

/// A cluster's health.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HealthReport {
    /// Whether there is no finding, and no slot would go dark in the outage that was asked about.
    pub ok: bool,
    /// How many views were read.
    pub views: usize,
    /// How many masters there are, failed and empty ones included.
    pub masters: usize,
    /// How many replicas there are, failed ones included.
    pub replicas: usize,
    /// How many of the 16,384 slots have an owner.
    pub owned_slots: usize,
    /// What is wrong, errors first.
    pub findings: Vec<Finding>,
    /// The checks that the input supports only in part, or not at all.
    pub unchecked: Vec<Unchecked>,
    /// What would follow the failures that were asked about.
    pub outage: Option<Outage>,
}

impl HealthReport {
    /// Whether there is anything worse than a warning: an error, or slots that the outage would leave unserved.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Error)
            || self.outage.as_ref().is_some_and(|outage| !outage.dark_slots.is_empty())
    }
}

/// One thing that is wrong with a cluster.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "HealthFinding"))]
#[non_exhaustive]
pub struct Finding {
    /// The check that found it.
    pub check: Check,
    /// Whether it is a fault or a risk.
    pub severity: Severity,
    /// A sentence about it.
    pub message: String,
    /// The addresses of the nodes concerned, the main one first.
    pub nodes: Vec<String>,
    /// The slots concerned, as `[first, last]` ranges.
    pub slots: Vec<[u16; 2]>,
}

impl Finding {
    pub(super) fn new(check: Check, message: String, nodes: impl IntoIterator<Item = String>) -> Self {
        let is_risk = matches!(check, Check::Address | Check::NoReplica | Check::SameHost | Check::Imbalance);
        let severity = if is_risk { Severity::Warning } else { Severity::Error };
        Self { check, severity, message, nodes: nodes.into_iter().collect(), slots: Vec::new() }
    }

    pub(super) fn about(self, slots: &SlotSet) -> Self {
        Self { slots: slots.ranges(), ..self }
    }
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "HealthSeverity"))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Something is broken, or left half done.
    Error,
    /// The cluster works, but is at risk.
    Warning,
}

/// Something that is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "HealthCheck"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// Half or more of the masters that own slots are down.
    NoMajority,
    /// Slots that no master owns.
    UnownedSlots,
    /// A node that the masters agree is down (`fail`).
    Failed,
    /// A node that some other cannot reach (`fail?`).
    Suspected,
    /// A node that did not give its view when asked.
    Unreachable,
    /// Views that differ on slots, members or roles.
    Disagreement,
    /// Slots that are marked as migrating or importing.
    OpenMigration,
    /// A replica that is not linked to its master.
    Replication,
    /// A node that is still shaking hands, or that clients have no address for.
    Address,
    /// A master that no replica could take over from.
    NoReplica,
    /// A replica on its master's host.
    SameHost,
    /// Masters with uneven shares of the slots, or none.
    Imbalance,
}

impl Check {
    /// Every check, with its name in JSON.
    pub const ALL: [(&str, Self); 12] = [
        ("no_majority", Self::NoMajority),
        ("unowned_slots", Self::UnownedSlots),
        ("failed", Self::Failed),
        ("suspected", Self::Suspected),
        ("unreachable", Self::Unreachable),
        ("disagreement", Self::Disagreement),
        ("open_migration", Self::OpenMigration),
        ("replication", Self::Replication),
        ("address", Self::Address),
        ("no_replica", Self::NoReplica),
        ("same_host", Self::SameHost),
        ("imbalance", Self::Imbalance),
    ];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

impl FromStr for Check {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().find(|(known, _)| *known == name).map(|&(_, check)| check).ok_or_else(|| {
            let expected = text::expected(name, Self::ALL.map(|(known, _)| known));
            ErrorKind::InvalidArgument.error(format!("there is no such check; {expected}"))
        })
    }
}

/// A check that could have missed something.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "HealthUnchecked"))]
#[non_exhaustive]
pub struct Unchecked {
    /// Which check.
    pub check: Check,
    /// What the input lacks.
    pub reason: String,
}

/// What would follow if some nodes failed at the same moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outage {
    /// The addresses of the nodes that were asked about.
    pub failed: Vec<String>,
    /// Other nodes that count as down, being failed, suspected or unreachable already.
    pub already_down: Vec<String>,
    /// How many masters own slots, and so have a vote.
    pub voters: usize,
    /// How many of those would remain.
    pub voters_left: usize,
    /// How many it takes to agree on a failure and elect a replica.
    pub quorum: usize,
    /// Whether that many would remain.
    pub majority: bool,
    /// Each master that owns slots and would be down.
    pub shards: Vec<ShardOutage>,
    /// Masters that would go on serving, having lost their last replica that could take over.
    pub unprotected: Vec<String>,
    /// The slots that no node could serve once failovers are over, as `[first, last]` ranges. Without a majority, all.
    pub dark_slots: Vec<[u16; 2]>,
    /// Whether every key would be refused with `CLUSTERDOWN`, and not just those of the dark slots.
    pub cluster_down: bool,
    /// What the prediction had to assume.
    pub assumptions: Vec<String>,
}

/// What would become of one master's slots.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ShardOutage {
    /// The master's address.
    pub master: String,
    /// Its slots, as `[first, last]` ranges.
    pub slots: Vec<[u16; 2]>,
    /// The replicas of which one would be promoted. With none, the slots go dark.
    pub promotable: Vec<String>,
    /// Replicas that would be up but not promoted, so that it takes a `CLUSTER FAILOVER` by hand.
    pub stranded: Vec<String>,
}
