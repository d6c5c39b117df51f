//! What becomes of keys when a change takes nodes down.

use alloc::{string::String, vec::Vec};

use hashbrown::HashSet;
use serde::Serialize;

use super::Diff;
use crate::{Edit, Node, Router, State};

/// What the loss of some nodes does. Every share is from 0 to 1, of all keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OutageEffect {
    /// The addresses that serve before, and are down after.
    pub failed: Vec<String>,
    /// The share that no server answers for.
    pub unreachable: f64,
    /// The share that goes to another node, which does not have the data.
    pub remapped: f64,
    /// The share that a replica takes over, with the data already there.
    pub failed_over: f64,
    /// Whether a Redis Cluster with its default settings refuses every key.
    pub cluster_down: bool,
    /// In a pool whose failed nodes list replicas, the result once one takes each node's place, as under Sentinel.
    pub after_promotion: Option<Promotion>,
}

/// What is left of an outage once replicas have been promoted, and clients have been given their addresses.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Promotion {
    /// The replicas that take over: the first that each failed node lists.
    pub replicas: Vec<String>,
    /// The share that no server answers for.
    pub unreachable: f64,
    /// The share that goes to another node. It is above 0 where a scheme places a node by its address.
    pub remapped: f64,
    /// The share that those replicas take over, with the data already there.
    pub failed_over: f64,
}

fn failed_nodes([before, after]: [&Router; 2]) -> impl Iterator<Item = &Node> {
    let serving: HashSet<_> = before.nodes().iter().filter(|node| node.is_up()).map(|node| &node.addr).collect();
    after.nodes().iter().filter(move |node| node.state == State::Down && serving.contains(&node.addr))
}

/// Sets `outage`, if any node fails, or a cluster's slots lose their owner.
pub(super) fn describe(diff: &mut Diff, routers @ [before, after]: [&Router; 2]) {
    let loses_slots = before.is_cluster() && after.is_cluster() && diff.orphaned > 0.0;
    // A cluster's report may leave a dead master out altogether.
    let up: HashSet<_> =
        after.nodes().iter().filter(|node| node.is_up() && node.holds_slots()).map(|node| &*node.addr).collect();
    let orphaned = diff.flows.iter().filter(|flow| loses_slots && flow.to.is_none());
    let gone = orphaned.filter_map(|flow| flow.from.as_deref()).filter(|addr| !up.contains(addr));
    let mut listed = HashSet::new();
    let failed = failed_nodes(routers).map(|node| &*node.addr).chain(gone).filter(|addr| listed.insert(*addr));
    let failed: Vec<_> = failed.map(String::from).collect();
    if failed.is_empty() && !loses_slots {
        return;
    }
    let mut outage = OutageEffect {
        failed,
        unreachable: diff.orphaned,
        remapped: (diff.moved - diff.orphaned).max(0.0),
        failed_over: diff.failed_over,
        cluster_down: after.is_cluster() && !after.unowned_slots().is_empty(),
        after_promotion: None,
    };
    if after.is_cluster() && !has_majority(after) {
        // The masters that are left still own their slots, but stop serving them.
        outage = OutageEffect { unreachable: 1.0, remapped: 0.0, failed_over: 0.0, cluster_down: true, ..outage };
        diff.cold = 1.0;
        diff.stays_cold = 1.0;
    }
    diff.outage = Some(outage);
}

fn has_majority(cluster: &Router) -> bool {
    let voters = cluster.nodes().iter().filter(|node| node.is_configured() && node.holds_slots());
    2 * voters.clone().filter(|node| node.is_up()).count() > voters.count()
}

/// A pool in which a replica has taken the place of each failed node that lists one.
#[derive(Clone, Debug)]
pub(super) struct Promoted {
    pub router: Router,
    replicas: Vec<String>,
}

impl Promoted {
    /// `None` for a Redis Cluster, which promotes its own replicas, and where no failed node has one.
    pub fn new(routers @ [_, after]: [&Router; 2]) -> Option<Self> {
        let heirs = failed_nodes(routers).filter_map(|node| Some((node.addr.clone(), node.replicas.first()?.clone())));
        let mut replace: Vec<_> = heirs.collect();
        replace.sort();
        replace.dedup_by(|next, kept| next.0 == kept.0);
        if replace.is_empty() || after.is_cluster() {
            return None;
        }
        let replicas = replace.iter().map(|(_, replica)| replica.clone()).collect();
        Some(Self { router: after.edit(&Edit { replace, ..Edit::default() }).ok()?, replicas })
    }

    /// Adds to an outage what the diff to this pool says.
    pub fn add_to(self, diff: &mut Diff, promoted: &Diff) {
        if let Some(outage) = &mut diff.outage {
            outage.after_promotion = Some(Promotion {
                replicas: self.replicas,
                unreachable: promoted.orphaned,
                remapped: (promoted.moved - promoted.orphaned).max(0.0),
                failed_over: promoted.failed_over,
            });
        }
    }
}
