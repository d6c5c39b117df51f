//! A first topology from a list of servers, laid out as `redis-cli --cluster create` does it.

use alloc::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    format,
    vec::Vec,
};

use super::{Router, rebalance::split_slots};
use crate::{ErrorKind, Node, Result, Topology, address::host, document::limits, scheme, text::quote};

impl Router {
    /// Like [`new`](Self::new), but in a slot scheme it first picks masters and splits the slots between them.
    ///
    /// One node in `replicas + 1` becomes a master, and the rest become their replicas.
    pub fn create(mut topology: Topology, replicas: usize) -> Result<Self> {
        let refuse = |message| Err(ErrorKind::InvalidArgument.error(message));
        let name = &topology.scheme;
        let servers = limits::NODES.check(topology.nodes.len())?;
        let scheme = scheme::find(name)?;
        let Some(slots) = scheme.slots.filter(|_| servers > 0) else {
            return match replicas {
                0 => Self::new(topology),
                _ => refuse(format!("{name} does not pick replicas; list them on each node")),
            };
        };
        let masters = servers / replicas.saturating_add(1);
        if !(1..=slots).contains(&masters) {
            return refuse(format!(
                "{servers} nodes with {replicas} replicas each make {masters} masters, expected 1 to {slots}"
            ));
        }
        let mut seen = BTreeSet::new();
        let addrs = topology.nodes.iter().flat_map(|node| node.replicas.iter().chain([&node.addr]));
        if let Some(twice) = { addrs }.find(|addr| !seen.insert(*addr)) {
            return refuse(format!("{} is a duplicate; list each node once", quote(twice)));
        }
        topology.nodes = one_from_each_host(topology.nodes);
        let spares = topology.nodes.split_off(masters);
        attach_replicas(&mut topology.nodes, spares.into(), replicas);
        split_slots(&mut topology)?;
        let few = (masters < 3 && scheme.is_cluster).then(|| {
            format!("redis-cli creates no cluster of fewer than 3 masters; with {masters}, none can fail over")
        });
        Ok(Self::new(topology)?.with_warnings(few))
    }
}

/// Takes one node from each host in turn, so that masters spread over the hosts.
fn one_from_each_host(nodes: Vec<Node>) -> Vec<Node> {
    let mut hosts = BTreeMap::new();
    let mut turns = Vec::new();
    for node in &nodes {
        let next = hosts.len();
        let (order, taken) = hosts.entry(host(&node.addr)).or_insert((next, 0));
        turns.push((*taken, *order));
        *taken += 1;
    }
    let mut ordered: Vec<_> = turns.into_iter().zip(nodes).collect();
    ordered.sort_by_key(|(turn, _)| *turn);
    ordered.into_iter().map(|(_, node)| node).collect()
}

/// Gives each master its replicas, on other hosts where it can, and deals out any that are left over.
///
/// redis-cli goes on to swap replicas at random while one shares its master's host, so its result may differ.
fn attach_replicas(masters: &mut [Node], mut spares: VecDeque<Node>, each: usize) {
    spares.rotate_left(spares.len().min(1));
    let count = masters.len();
    for master in (0..count).flat_map(|master| core::iter::repeat_n(master, each)).chain((0..count).cycle()) {
        let own_host = host(&masters[master].addr);
        let elsewhere = spares.iter().position(|spare| host(&spare.addr) != own_host);
        let Some(replica) = spares.remove(elsewhere.unwrap_or(0)) else { break };
        masters[master].replicas.push(replica.addr);
    }
}
