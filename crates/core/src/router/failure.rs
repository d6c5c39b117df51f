//! What becomes of keys when nodes go down.

use alloc::{format, string::String, vec, vec::Vec};

use super::Router;
use crate::{Node, Result, State, Topology, scheme::OnFailure};

impl Router {
    /// The router that the real system has while these nodes, given by name or address, are down.
    ///
    /// This is a failure, not an [edit](Self::edit). Many systems do not remap a dead server's keys, and those keys
    /// then have no owner. In Redis Cluster a replica takes over, and is appended as a new node.
    pub fn without(&self, nodes: &[impl AsRef<str>]) -> Result<Self> {
        let nodes: Vec<_> = nodes.iter().map(|node| self.written_name(node.as_ref())).collect();
        self.derive(|router| router.without_as_written(&nodes))
    }

    /// The router that says who answers, and not who is asked: a master that its cluster has seen fail is down.
    #[doc(hidden)]
    pub fn as_served(&self) -> Self {
        if self.origin().failed.is_empty() {
            return self.clone();
        }
        let served = self.derive(|router| {
            let served = Self::build(router.served_outline(), router.packed_tables())?;
            Ok(served.with_warnings(router.0.warnings.clone()).with_aliases(router.aliases().clone()))
        });
        served.unwrap_or_else(|_| self.clone())
    }

    fn served_outline(&self) -> Topology {
        let mut topology = self.outline().clone();
        for node in topology.nodes.iter_mut().filter(|node| node.is_up() && self.origin().failed.contains(&node.addr)) {
            node.state = State::Down;
            // The cluster has promoted none of them.
            node.replicas.clear();
        }
        topology
    }

    fn without_as_written(&self, nodes: &[String]) -> Result<Self> {
        let mut topology = self.served_outline();
        for failed in nodes.iter().map(|node| self.known_as(node)) {
            let is_replica = self.nodes().iter().any(|node| node.replicas.iter().any(|replica| replica == failed));
            topology.nodes.iter_mut().for_each(|node| node.replicas.retain(|replica| replica != failed));
            match self.find_nodes(failed) {
                Ok(found) => found.iter().for_each(|node| topology.nodes[node.index].state = State::Down),
                Err(_) if is_replica => {}
                Err(error) => return Err(error),
            }
        }
        let mut warnings = Vec::new();
        if self.0.rules.on_failure == OnFailure::Promote {
            warnings.extend(promote_replicas(&mut topology.nodes));
        }
        Ok(Self::build(topology, self.packed_tables())?.with_warnings(warnings).with_aliases(self.aliases().clone()))
    }
}

/// Hands each dead master's slots to its first replica. The real choice follows replication offsets, which we lack.
fn promote_replicas(nodes: &mut Vec<Node>) -> Option<String> {
    let votes = |node: &Node| node.is_configured() && node.slots.as_ref().is_some_and(|slots| !slots.is_empty());
    let voters = nodes.iter().filter(|node| votes(node)).count();
    let left = nodes.iter().filter(|node| votes(node) && node.is_up()).count();
    if left < voters && left <= voters / 2 {
        return Some(format!(
            "only {left} of {voters} masters are up, which is no majority: no replica can be promoted, \
             and the masters that are left stop serving too"
        ));
    }
    let mut promoted = Vec::new();
    for dead in nodes.iter_mut().filter(|node| votes(node) && !node.is_up() && !node.replicas.is_empty()) {
        let mut replicas = core::mem::take(&mut dead.replicas);
        let heir = Node::new(replicas.remove(0));
        promoted.push(Node { replicas, weight: dead.weight.clone(), slots: dead.slots.replace(vec![]), ..heir });
    }
    nodes.append(&mut promoted);
    None
}
