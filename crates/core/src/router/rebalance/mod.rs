//! Balancing by slot count: how many slots each master is to hold.

mod assign;
mod even;

use alloc::{format, vec, vec::Vec};

pub use self::even::split_slots;
use crate::{
    ErrorKind, Node, Result, Router, State, Topology,
    text::{self, quote, slot_range},
};

/// Gives balanced slots to a topology whose nodes have been added, marked removed or reweighted.
pub(super) fn rebalanced(before: &Router, edited: Topology) -> Result<Topology> {
    if before.slot_count().is_none() || edited.scheme != before.scheme().name {
        return Ok(edited);
    }
    let cluster = Cluster::new(before, edited)?;
    let owners = cluster.balanced();
    Ok(cluster.with_owners(&owners))
}

/// An edited slot topology whose slots are still where they were.
pub struct Cluster {
    topology: Topology,
    /// The index of the node that holds each slot.
    pub owners: Vec<usize>,
    /// Each node's fair share. They add up to 1.
    pub fair_shares: Vec<f64>,
}

impl Cluster {
    /// Refuses an edit that leaves slots which cannot be moved.
    pub fn new(before: &Router, mut topology: Topology) -> Result<Self> {
        admit_newcomers(&mut topology.nodes, before.nodes().len())?;
        let mut owners = vec![None; before.slot_count().unwrap_or(0)];
        for (old, new) in before.nodes().iter().zip(&topology.nodes).filter(|(old, _)| old.is_configured()) {
            for &[first, last] in old.slots.iter().flatten() {
                if new.state == State::Down {
                    return Err(holds_slots_while_down(new));
                }
                owners[first.into()..=last.into()].fill(Some(old.index));
            }
        }
        let owners = owners.into_iter().collect::<Option<_>>().ok_or_else(|| {
            let slots = text::list(before.unowned_slots().into_iter().map(slot_range), "and");
            ErrorKind::InvalidPlan.error(format!(
                "no node owns slots {slots}, so they cannot be balanced; assign them first, \
                 as `redis-cli --cluster fix` does"
            ))
        })?;
        Ok(Self { fair_shares: fair_shares(&topology.nodes)?, topology, owners })
    }

    /// The owner of each slot once the counts are balanced.
    pub fn balanced(&self) -> Vec<usize> {
        assign::reassign(&self.owners, &self.surpluses())
    }

    /// How many slots each node has to give, or if negative to take.
    fn surpluses(&self) -> Vec<i32> {
        let mut surpluses = vec![0; self.fair_shares.len()];
        self.owners.iter().for_each(|&owner| surpluses[owner] += 1);
        let mut may_round_up = Vec::new();
        for (node, share) in self.fair_shares.iter().enumerate() {
            // Weights such as 0.1 leave a whole number of slots a hair short of itself.
            let slots = share * self.owners.len() as f64;
            let whole = libm::floor(slots + 1e-9);
            surpluses[node] -= whole as i32;
            if slots - whole > 1e-9 {
                may_round_up.push((node, slots - whole));
            }
        }
        // A spare slot left with a giver is one move fewer. One sent to a taker at least disturbs nobody new.
        let rank = |node: usize| (surpluses[node] <= 0, surpluses[node] == 0);
        may_round_up.sort_by(|a, b| rank(a.0).cmp(&rank(b.0)).then(b.1.total_cmp(&a.1)));
        let spare = surpluses.iter().sum::<i32>() as usize;
        may_round_up.iter().take(spare).for_each(|&(node, _)| surpluses[node] -= 1);
        surpluses
    }

    /// The topology in which each slot has this owner.
    pub fn with_owners(mut self, owners: &[usize]) -> Topology {
        self.topology.nodes.iter_mut().for_each(|node| node.slots = Some(Vec::new()));
        let mut first = 0;
        for run in owners.chunk_by(|a, b| a == b) {
            let next = first + run.len() as u16;
            self.topology.nodes[run[0]].slots.get_or_insert_default().push([first, next - 1]);
            first = next;
        }
        self.topology
    }
}

/// The error for a node that is down, and holds slots.
pub fn holds_slots_while_down(node: &Node) -> crate::Error {
    ErrorKind::InvalidPlan.error(format!(
        "{} is down and still holds slots, which cannot be moved off it; bring it back, or fail over to a replica",
        quote(&node.addr)
    ))
}

/// The share of the whole that each node's weight entitles it to.
pub fn fair_shares(nodes: &[Node]) -> Result<Vec<f64>> {
    let mut weights = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let weight = node.weight.as_ref().map_or(1.0, |weight| weight.as_f64());
        if weight < 0.0 {
            let error = ErrorKind::InvalidTopology.error(format!("got {weight}, expected 0 or more"));
            return Err(error.at_node(index, "weight"));
        }
        weights.push(if node.is_up() { weight } else { 0.0 });
    }
    // Scaled first, so that the sum cannot overflow.
    let largest = weights.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        let message = "no node would be left to hold the keys; keep or add one with a weight above 0";
        return Err(ErrorKind::InvalidEdit.error(message));
    }
    let total: f64 = weights.iter().map(|weight| weight / largest).sum();
    Ok(weights.iter().map(|weight| weight / largest / total).collect())
}

/// Checks the nodes after the first `known`. One that has joined already, and is empty, keeps its index and ID.
fn admit_newcomers(nodes: &mut Vec<Node>, known: usize) -> Result<()> {
    let newcomers = nodes.split_off(known.min(nodes.len()));
    let mut servers = hashbrown::HashMap::new();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.is_configured()) {
        servers.extend(node.replicas.iter().chain([&node.addr]).map(|addr| (addr.clone(), index)));
    }
    for new in newcomers {
        let refuse =
            |problem: &str| Err(ErrorKind::InvalidEdit.error(format!("{} {problem}", quote(&new.addr))).at("add"));
        if new.holds_slots() {
            return refuse("comes with slots; leave them out, and it gets its share");
        }
        let Some(old) = servers.get(&new.addr).map(|&index| &mut nodes[index]) else {
            nodes.push(new);
            continue;
        };
        if old.addr != new.addr {
            return refuse(&format!("is a replica of {}; expected a new server or an empty master", quote(&old.addr)));
        } else if old.holds_slots() {
            return refuse("is already a node, and holds slots; expected a new server or an empty master");
        } else if !old.is_up() {
            return refuse("is down; expected a new server or an empty master that is serving");
        }
        old.name = old.name.take().or(new.name);
        old.weight = new.weight.or(old.weight.take().filter(|weight| weight.as_f64() > 0.0));
        let more: Vec<_> = new.replicas.into_iter().filter(|replica| !old.replicas.contains(replica)).collect();
        old.replicas.extend(more);
    }
    Ok(())
}
