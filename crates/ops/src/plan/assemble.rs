//! The parts of a plan that follow from its two sides.

use alloc::{format, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Batch, Move, Plan, PlanNode, PlanSummary, Replacement, refuse};
use shardroute_core::{FORMAT, Node, Result, Router, diff_by_address, text::quote};

/// Whether a slot means the same keys on both sides.
pub(super) fn share_slots(before: &Router, after: &Router) -> bool {
    before.slot_count().is_some() && before.scheme().name == after.scheme().name
}

/// The address that serves each slot.
pub(super) fn slot_addrs(router: &Router) -> Vec<Option<&str>> {
    let owners = router.slot_owners().unwrap_or_default();
    owners.iter().map(|&owner| router.node(owner).map(|node| node.addr.as_str())).collect()
}

/// The configured nodes, by address.
pub(super) fn by_addr(nodes: &[Node]) -> HashMap<&str, &Node> {
    nodes.iter().filter(|node| node.is_configured()).map(|node| (node.addr.as_str(), node)).collect()
}

/// The router once the replacements are made, which is where the moves start from.
pub(super) fn replaced(before: &Router, replacements: &[Replacement]) -> Result<Router> {
    if replacements.is_empty() {
        return Ok(before.clone());
    }
    let mut masters = by_addr(before.nodes());
    let mut topology = before.topology().clone();
    for Replacement { from, to, .. } in replacements {
        let old = masters.remove(from.as_str()).filter(|old| old.is_up());
        let old = old.ok_or_else(|| refuse(format!("{} is not a serving master, so none can copy it", quote(from))))?;
        if let Some(spare) = masters.remove(to.as_str()) {
            if spare.holds_slots() {
                return Err(refuse(format!("{} holds slots, so it cannot replace {}", quote(to), quote(from))));
            }
            topology.nodes[spare.index].state = shardroute_core::State::Removed;
        }
        topology.nodes[old.index].addr.clone_from(to);
    }
    let promoted: HashSet<_> = replacements.iter().map(|replacement| &replacement.to).collect();
    topology.nodes.iter_mut().for_each(|node| node.replicas.retain(|replica| !promoted.contains(replica)));
    Router::new(topology)
}

impl Batch {
    pub(super) fn of(moves: Vec<Move>) -> Self {
        Self { slots: moves.iter().map(|step| step.slots().len() as u32).sum(), moves, ..Self::default() }
    }
}

impl Plan {
    /// A plan with no warnings or estimates. `start` is `before` with the replacements made.
    pub(super) fn assemble(
        [before, start, after]: [&Router; 3],
        replacements: Vec<Replacement>,
        batches: Vec<Batch>,
    ) -> Self {
        let change = diff_by_address(start, after);
        // A pool's node at a new address is an empty server, to which its keys have to be carried.
        let mut flows = [change.flows, change.readdresses].concat();
        flows.sort_by(|a, b| b.share.total_cmp(&a.share));
        let mut summary = PlanSummary { moved: change.moved + change.readdressed, ..PlanSummary::default() };
        let nodes = if share_slots(before, after) {
            let ranges = |router: &Router| {
                let runs = router.slot_owners()?.chunk_by(|a, b| a == b);
                Some(runs.filter(|run| run[0] != shardroute_core::NO_OWNER).count() as u32)
            };
            summary.slots = Some(batches.iter().map(|batch| batch.slots).sum());
            summary.ranges_before = ranges(before);
            summary.ranges_after = ranges(after);
            slot_holders(before, after)
        } else {
            let node = |node: &shardroute_core::NodeShare| PlanNode {
                addr: String::from(&*node.addr),
                before: node.before,
                after: node.after,
                ..PlanNode::default()
            };
            change.nodes.iter().map(node).collect()
        };
        let before = before.to_topology();
        let after = after.to_topology();
        Self {
            format: FORMAT,
            summary,
            warnings: Vec::new(),
            balance: None,
            nodes,
            flows,
            replacements,
            batches,
            ramp: None,
            steps: Vec::new(),
            before,
            after,
        }
    }
}

fn slot_holders(before: &Router, after: &Router) -> Vec<PlanNode> {
    let mut indexes = HashMap::new();
    let mut held: Vec<(&str, [u32; 2])> = Vec::new();
    for (side, router) in [before, after].into_iter().enumerate() {
        for node in router.nodes().iter().filter(|node| node.is_up()) {
            let index = *indexes.entry(node.addr.as_str()).or_insert_with(|| {
                held.push((&node.addr, [0; 2]));
                held.len() - 1
            });
            held[index].1[side] += node.slot_count();
        }
    }
    let total = before.slot_count().unwrap_or(1) as f64;
    let node = |(addr, [before, after]): (&str, [u32; 2])| PlanNode {
        addr: addr.into(),
        before: f64::from(before) / total,
        after: f64::from(after) / total,
        slots_before: Some(before),
        slots_after: Some(after),
        ..PlanNode::default()
    };
    held.into_iter().map(node).collect()
}
