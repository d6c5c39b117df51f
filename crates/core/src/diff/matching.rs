//! Which nodes on the two sides of a diff are the same.

use alloc::{sync::Arc, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::keyspaces;
use crate::{Node, Router, address::is_node_id, cluster::lineage, placement::Owner};

/// What it means for a key to have one address before and another after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Stays,
    FailsOver,
    Readdressed,
    Moves,
}

/// An index into [`Matching::addrs`]. Nodes that share an address and a database are one server.
pub(crate) type ServerIndex = u32;

#[derive(Clone, Debug)]
pub(crate) struct Matching {
    /// Every address on either side, after a first entry for no owner.
    pub addrs: Vec<Option<Arc<str>>>,
    /// The server of each owner, before and after. The first entry is for no owner.
    servers: [Vec<ServerIndex>; 2],
    /// For each server before, the servers after that are the same node at another address.
    successors: Vec<Vec<(ServerIndex, Change)>>,
}

impl Matching {
    /// Matches by address, then by a shared replica, then by a name that is unique on both sides.
    pub fn new(before: &Router, after: &Router) -> Self {
        let mut addrs = Vec::from([None]);
        let mut known = HashMap::new();
        let servers = keyspaces([before, after]).map(|side| {
            let servers = side.into_iter().map(|keyspace| {
                *known.entry(keyspace.clone()).or_insert_with(|| {
                    addrs.push(Some(keyspace));
                    addrs.len() as ServerIndex - 1
                })
            });
            [0].into_iter().chain(servers).collect::<Vec<_>>()
        });

        let gone = unmatched(before, after, holds_keys);
        let mut arrived = unmatched(after, before, Node::is_up);
        arrived.retain(|node| holds_keys(node));
        let by_server: HashMap<_, _> =
            arrived.iter().flat_map(|&node| master_and_replicas(node).map(move |addr| (addr, node))).collect();
        let mut heirs = HashSet::new();
        let mut successors = alloc::vec![Vec::new(); addrs.len()];
        let mut link = |old: &Node, new: &Node, change| {
            successors[servers[0][old.index + 1] as usize].push((servers[1][new.index + 1], change));
        };

        let old_names = unique_names(before);
        let new_names = unique_names(after);
        let arrived: HashSet<_> = arrived.iter().map(|node| node.index).collect();
        let mut left = Vec::new();
        for old in gone {
            let heir = master_and_replicas(old).find_map(|addr| by_server.get(addr));
            let heir = heir.filter(|new| has_data_of(new, old) || old.name.is_none() || new.name.is_none());
            match heir.filter(|new| heirs.insert(new.index)) {
                Some(new) if has_data_of(new, old) => link(old, new, Change::FailsOver),
                Some(new) => link(old, new, Change::Readdressed),
                None => left.push(old),
            }
        }
        for old in left {
            let name = old.name.as_deref().map(lineage).filter(|name| old_names.get(name).is_some_and(Option::is_some));
            let new = name.and_then(|name| *new_names.get(name)?);
            if let Some(new) = new.filter(|new| arrived.contains(&new.index) && !heirs.contains(&new.index)) {
                link(old, new, Change::Readdressed);
            }
        }
        Self { addrs, servers, successors }
    }

    /// The servers of a key's owners before and after.
    #[inline]
    pub fn servers(&self, from: Owner, to: Owner) -> (ServerIndex, ServerIndex) {
        (self.servers[0][(from + 1) as usize], self.servers[1][(to + 1) as usize])
    }

    /// Whether a key with these owners before and after has to be moved.
    #[inline]
    pub fn moves(&self, from: Owner, to: Owner) -> bool {
        let (from, to) = self.servers(from, to);
        from != to && self.change(from, to) == Change::Moves
    }

    /// The addresses of a key's owners before and after.
    pub fn addrs_of(&self, from: Owner, to: Owner) -> [Option<Arc<str>>; 2] {
        <[_; 2]>::from(self.servers(from, to)).map(|server| self.addrs[server as usize].clone())
    }

    /// For each server, the one that stands for its node on both sides: its own, or the one that it took over from.
    pub fn identities(&self) -> Vec<usize> {
        let mut identities: Vec<_> = (0..self.addrs.len()).collect();
        for (old, successors) in self.successors.iter().enumerate() {
            successors.iter().for_each(|&(new, _)| identities[new as usize] = old);
        }
        identities
    }

    /// The weight that each server has on one side, 0 for before and 1 for after.
    pub fn weights(&self, side: usize, router: &Router) -> Vec<f64> {
        let mut weights = alloc::vec![0.0; self.addrs.len()];
        for node in router.nodes().iter().filter(|node| holds_keys(node)) {
            weights[self.servers[side][node.index + 1] as usize] += router.effective_weight(node);
        }
        weights
    }

    pub fn change(&self, from: ServerIndex, to: ServerIndex) -> Change {
        let successor = self.successors[from as usize].iter().find(|(server, _)| *server == to);
        successor.map_or(if from == to { Change::Stays } else { Change::Moves }, |&(_, change)| change)
    }
}

/// Whether one of two nodes that share a server was the other's replica. A new, empty host also keeps the old one's
/// list of replicas, so a replica in common is proof only between two IDs that a cluster gave out.
fn has_data_of(new: &Node, old: &Node) -> bool {
    let has_id = |node: &Node| node.name.as_deref().is_some_and(is_node_id);
    let renamed = old.name.is_none() || old.name != new.name;
    old.replicas.contains(&new.addr)
        || (renamed && new.replicas.contains(&old.addr))
        || (renamed && has_id(old) && has_id(new))
}

/// After a failover the dead master is still listed, with no slots.
fn holds_keys(node: &Node) -> bool {
    node.is_up() && node.slots.as_ref().is_none_or(|slots| !slots.is_empty())
}

/// The configured nodes whose address belongs to no node on the other side that `counts`.
fn unmatched<'a>(side: &'a Router, other: &Router, counts: fn(&Node) -> bool) -> Vec<&'a Node> {
    let taken: HashSet<_> = other.nodes().iter().filter(|node| counts(node)).map(|node| &node.addr).collect();
    side.nodes().iter().filter(|node| node.is_configured() && !taken.contains(&node.addr)).collect()
}

fn master_and_replicas(node: &Node) -> impl Iterator<Item = &str> {
    [&node.addr].into_iter().chain(&node.replicas).map(|addr| addr.as_str())
}

/// Each name and its node, or `None` where several have it.
fn unique_names(router: &Router) -> HashMap<&str, Option<&Node>> {
    let mut names = HashMap::new();
    for node in router.nodes().iter().filter(|node| node.is_configured()) {
        if let Some(name) = &node.name {
            names.entry(lineage(name)).and_modify(|only| *only = None).or_insert(Some(node));
        }
    }
    names
}
