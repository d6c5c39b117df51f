//! One node's opinion of its cluster, and the router that follows from it.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use shardroute::{Node, Result, Router, Topology, text::quote};

/// One node's opinion of its cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    /// Every server that it knows of.
    pub members: Vec<Member>,
}

/// A server of a cluster: a master, a replica, or one that is still shaking hands.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Its node ID.
    pub id: String,
    /// Its host, which is empty if the answering node does not know it.
    pub host: String,
    /// The port for clients, or 0 if that is not known.
    pub port: u16,
    /// Whether it is a master.
    pub is_master: bool,
    /// The ID of the master that it replicates.
    pub master: Option<String>,
    /// Whether it is thought to be alive.
    pub health: Health,
    /// Its config epoch.
    pub epoch: u64,
    /// The slots that it owns, as `[first, last]` ranges.
    pub slots: Vec<[u16; 2]>,
}

/// Whether a server is thought to be alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// It answers.
    Online,
    /// The answering node cannot reach it (`fail?`).
    Suspected,
    /// A majority of masters agree that it is down (`fail`).
    Failed,
}

impl Member {
    /// `host:port`, with the host that was asked standing in for an empty one.
    pub fn addr(&self, asked: Option<&str>) -> String {
        let host = asked.filter(|_| self.host.is_empty() && self.port != 0).unwrap_or(&self.host);
        format!("{host}:{}", self.port)
    }

    fn is_reachable(&self) -> bool {
        self.health != Health::Failed && self.port != 0
    }
}

impl View {
    /// A router over the masters, sorted by address. A failed master is listed for as long as it owns slots.
    pub fn router(&self, asked: Option<&str>) -> Result<Router> {
        let mut replicas: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for replica in self.members.iter().filter(|member| member.is_reachable()) {
            replicas.entry(replica.master.as_ref()).or_default().push(replica.addr(asked));
        }
        let masters = self.members.iter().filter(|m| !m.slots.is_empty() || (m.is_master && m.is_reachable()));
        let (mut nodes, mut warnings) = (Vec::new(), Vec::new());
        for master in masters {
            let mut node = Node::new(master.addr(asked)).named(&master.id);
            node.replicas = replicas.remove(&Some(&master.id)).unwrap_or_default();
            node.replicas.sort();
            node.slots = Some(master.slots.clone());
            if master.health == Health::Failed {
                warnings.push(format!("{} has failed and still owns slots", quote(&node.addr)));
            } else if node.addr.starts_with(':') && master.port != 0 && asked.is_none() {
                warnings
                    .push(format!("{} has no host; give the one that was asked as `host` (--host)", quote(&node.addr)));
            }
            nodes.push(node);
        }
        nodes.sort_by(|a, b| a.addr.cmp(&b.addr));
        let addrs: Vec<_> = nodes.iter().map(|node| quote(&node.addr)).collect();
        let router = Router::new(Topology::new("redis-cluster", nodes)).map_err(|error| match error.node() {
            Some(index) => error.at(format!("node {}", addrs[index])),
            None => error,
        });
        Ok(router?.with_warnings(warnings))
    }
}
