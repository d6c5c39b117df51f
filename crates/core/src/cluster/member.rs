//! One server, as a node of its cluster describes it.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;

use super::SlotSet;

/// The endpoint of a node that announces no hostname, in a cluster that prefers hostnames.
pub(super) const UNKNOWN_HOST: &str = "?";

/// A server of a cluster: a master, a replica, or one that is still shaking hands.
///
/// What the view's [`Form`](super::Form) cannot show is left at its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ClusterMember"))]
pub struct Member {
    /// Its node ID, or its address where the reply has no IDs.
    pub id: String,
    /// The host for clients. Empty means the host that was asked, and `?` one that is not known.
    pub host: String,
    /// The port for clients, or 0 if that is not known.
    pub port: u16,
    /// Its IP address, if the reply gives one.
    pub ip: Option<String>,
    /// The hostname that it announces.
    pub hostname: Option<String>,
    /// Its TLS port, if the reply lists one apart.
    pub tls_port: Option<u16>,
    /// The port of its cluster bus.
    pub bus_port: Option<u16>,
    /// Whether it is the node that answered.
    pub is_myself: bool,
    /// Whether it is a master.
    pub is_master: bool,
    /// The ID of the master that it replicates.
    pub master: Option<String>,
    /// Whether it is thought to be alive.
    pub health: Health,
    /// Whether it has yet to join (`handshake`). Until then it has no role, and a made-up ID.
    pub handshake: bool,
    /// Whether its address has been lost (`noaddr`).
    pub noaddr: bool,
    /// Whether it is a replica that never promotes itself (`nofailover`).
    pub nofailover: bool,
    /// Whether the answering node's bus link to it is down.
    pub disconnected: bool,
    /// Its config epoch. A replica shows its master's.
    pub epoch: u64,
    /// How far it has replicated, which only `CLUSTER SHARDS` shows.
    pub replication_offset: Option<u64>,
    /// The slots that it owns, as `[first, last]` ranges in order.
    pub slots: Vec<[u16; 2]>,
    /// Its open migrations. A node shows only its own, and a Valkey replica repeats its master's.
    pub open_slots: Vec<OpenSlot>,
}

/// Whether a server is thought to be alive, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "MemberHealth"))]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// It answers.
    #[default]
    Online,
    /// It is a replica that has not been seen to replicate anything yet.
    Loading,
    /// The answering node cannot reach it (`fail?`).
    Suspected,
    /// A majority of masters agree that it is down (`fail`).
    Failed,
}

/// One end of a slot's migration. It does not change who owns the slot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "MemberOpenSlot"))]
pub struct OpenSlot {
    /// The slot.
    pub slot: u16,
    /// Whether it is leaving or arriving.
    pub direction: Direction,
    /// The ID of the node at the other end.
    pub peer: String,
}

/// Which way an open slot is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "OpenSlotDirection"))]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// It is leaving for the peer: `[slot->-peer]`.
    Migrating,
    /// It is arriving from the peer: `[slot-<-peer]`.
    Importing,
}

impl Member {
    /// `host:port`, with the host that was asked standing in for an empty one.
    pub fn addr(&self, asked: Option<&str>) -> String {
        let host = asked.filter(|_| self.host.is_empty() && self.port != 0).unwrap_or(&self.host);
        format!("{host}:{}", self.port)
    }

    /// Whether a client could use it: it has joined, has an address, and is not agreed to have failed.
    pub fn is_reachable(&self) -> bool {
        self.health != Health::Failed && self.port != 0 && !self.handshake && !self.noaddr
    }

    /// The slots that it owns.
    pub fn slot_set(&self) -> SlotSet {
        SlotSet::covering(&self.slots)
    }
}
