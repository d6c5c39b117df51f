//! One node's opinion of its cluster, and the router that follows from it.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use serde::Serialize;

use super::{Health, Member, SlotSet, member::UNKNOWN_HOST};
use crate::{Node, Result, Router, Topology, text::quote};

/// One node's opinion of its cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ClusterView"))]
pub struct View {
    /// The reply that it was read from, which decides what it can show.
    pub form: Form,
    /// Every server that it lists.
    pub members: Vec<Member>,
}

/// Which reply a view was read from, from the one that shows least to the one that shows most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ClusterViewForm"))]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// `CLUSTER SLOTS`.
    Slots,
    /// `CLUSTER SHARDS`.
    Shards,
    /// `CLUSTER NODES` or nodes.conf.
    #[default]
    Nodes,
}

impl Form {
    /// The command that gives it.
    pub const fn command(self) -> &'static str {
        match self {
            Self::Slots => "CLUSTER SLOTS",
            Self::Shards => "CLUSTER SHARDS",
            Self::Nodes => "CLUSTER NODES",
        }
    }

    /// Whether it lists masters with no slots, and replicas that have failed or replicated nothing yet.
    pub fn shows_every_member(self) -> bool {
        self != Self::Slots
    }

    /// Whether it shows agreed failures (`fail`).
    pub fn shows_failures(self) -> bool {
        self != Self::Slots
    }

    /// Whether it shows one node's suspicions (`fail?`), its links, and the `handshake` and `nofailover` flags.
    pub fn shows_suspicions(self) -> bool {
        self == Self::Nodes
    }

    /// Whether it shows which node answered, and that node's open migrations.
    pub fn shows_open_slots(self) -> bool {
        self == Self::Nodes
    }

    /// Whether it shows config epochs.
    pub fn shows_epochs(self) -> bool {
        self == Self::Nodes
    }
}

impl View {
    /// The node that answered, if the form says.
    pub fn myself(&self) -> Option<&Member> {
        self.members.iter().find(|member| member.is_myself)
    }

    /// The member with this ID.
    pub fn member(&self, id: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.id == id)
    }

    /// The masters, those that have failed or own nothing included.
    pub fn masters(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_master)
    }

    /// The replicas of the master with this ID, failed ones included.
    pub fn replicas_of<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Member> {
        self.members.iter().filter(move |member| member.master.as_deref() == Some(id))
    }

    /// The member that owns a slot.
    pub fn owner(&self, slot: u16) -> Option<&Member> {
        self.members.iter().find(|member| member.slots.iter().any(|&[first, last]| (first..=last).contains(&slot)))
    }

    /// The slots that no member owns.
    pub fn unowned(&self) -> SlotSet {
        SlotSet::covering(self.members.iter().flat_map(|member| &member.slots)).complement()
    }

    /// A router over the masters, sorted by address. A failed master is listed for as long as it owns slots.
    ///
    /// `asked` is the host that gave this view, which stands in for an empty one.
    pub fn router(&self, asked: Option<&str>) -> Result<Router> {
        let mut replicas: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for replica in self.members.iter().filter(|member| member.is_reachable()) {
            replicas.entry(replica.master.as_ref()).or_default().push(replica.addr(asked));
        }
        let masters = self.members.iter().filter(|m| !m.slots.is_empty() || (m.is_master && m.is_reachable()));
        let (mut nodes, mut warnings) = (Vec::new(), Vec::new());
        for master in masters {
            let mut node = Node::new(master.addr(asked));
            node.name = (master.id != master.addr(None)).then(|| master.id.clone());
            node.replicas = replicas.remove(&Some(&master.id)).unwrap_or_default();
            node.replicas.sort();
            node.slots = Some(master.slots.clone());
            warnings.extend(warning(master, &node.addr));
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

fn warning(master: &Member, addr: &str) -> Option<String> {
    let problem = match crate::address::host(addr) {
        _ if master.health == Health::Failed => "has failed and still owns slots",
        _ if master.port == 0 => "has lost its address and still owns slots",
        "" => "has no host; give the one that was asked as `host` (--host)",
        UNKNOWN_HOST => "cannot be reached: the cluster prefers hostnames, and this node announces none",
        _ => return None,
    };
    Some(format!("{} {problem}", quote(addr)))
}
