//! One node's opinion of its cluster.

use alloc::vec::Vec;

use serde::Serialize;

use super::{Member, SlotSet};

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

    /// The view for a client that speaks TLS, from a reply that lists both of a node's ports.
    pub fn over_tls(mut self) -> Self {
        self.members.iter_mut().for_each(|member| member.port = member.tls_port.unwrap_or(member.port));
        self
    }
}
