//! What every node said, at about one moment.

use std::collections::BTreeMap;

use shardroute::{
    Error, ErrorKind, Result,
    cluster::{Health, Member, SlotSet, View},
};

/// One node's answer.
#[derive(Clone, Debug)]
pub(super) struct Seen {
    /// Where we reached it.
    pub addr: String,
    /// Its own line, which alone is sure to be current, and alone shows its open slots.
    pub me: Member,
    pub view: View,
    /// Whether it has `cluster_state:ok`.
    pub is_up: bool,
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// The view that decides who belongs to the cluster.
    pub roster: View,
    /// The cluster's nodes that answered, by ID.
    pub members: BTreeMap<String, Seen>,
    /// The plan's other servers that answered, by ID.
    pub outsiders: BTreeMap<String, Seen>,
    /// The ID that each address last answered with.
    pub ids: BTreeMap<String, String>,
    /// Why each of the other addresses did not answer.
    pub silent: BTreeMap<String, Error>,
}

impl Survey {
    /// The node of the cluster that is at this address, whether or not it answered.
    pub fn listed_at(&self, addr: &str) -> Option<&Member> {
        match self.ids.get(addr) {
            Some(id) => self.roster.member(id),
            None => self.listed().find(|member| member.addr(None) == addr),
        }
    }

    pub fn listed(&self) -> impl Iterator<Item = &Member> {
        self.roster.members.iter().filter(|member| !member.handshake)
    }

    /// The answer of the server at this address, in the cluster or not.
    pub fn at(&self, addr: &str) -> Result<&Seen> {
        let seen = self.ids.get(addr).and_then(|id| self.members.get(id).or_else(|| self.outsiders.get(id)));
        seen.ok_or_else(|| self.silence(addr))
    }

    pub fn member(&self, id: &str) -> Result<&Seen> {
        self.members.get(id).ok_or_else(|| self.silence(&self.addr_of(id)))
    }

    pub fn addr_of(&self, id: &str) -> String {
        let reached = self.ids.iter().find(|(_, known)| *known == id).map(|(addr, _)| addr.clone());
        reached.or_else(|| Some(self.roster.member(id)?.addr(None))).unwrap_or_else(|| id.into())
    }

    pub fn silence(&self, addr: &str) -> Error {
        self.silent.get(addr).cloned().unwrap_or_else(|| ErrorKind::Io.error("it has failed").at(addr))
    }

    pub fn masters(&self) -> impl Iterator<Item = &Seen> {
        self.members.values().filter(|seen| seen.me.is_master)
    }

    /// The node itself if it is a master, or else the master that it follows, provided that they answered.
    pub fn master_over(&self, id: &str) -> Option<&Seen> {
        let chain = std::iter::successors(self.members.get(id), |seen| self.members.get(seen.me.master.as_ref()?));
        // A drained master's replicas follow it for a moment after it has become a replica itself.
        chain.take(3).find(|seen| seen.me.is_master)
    }

    /// The nodes that the cluster lists, and that did not answer.
    pub fn absent(&self) -> impl Iterator<Item = &Member> {
        self.listed().filter(|member| !self.members.contains_key(&member.id))
    }

    /// The silent masters whose slots no successor has claimed. The roster alone may be out of date on that.
    pub fn lost_masters(&self) -> impl Iterator<Item = &Member> {
        let claimed = self.masters().fold(SlotSet::new(), |all, seen| &all | &seen.me.slot_set());
        self.absent().filter(move |member| !member.slot_set().is_subset(&claimed))
    }

    pub fn failed(&self) -> impl Iterator<Item = &Member> {
        self.listed().filter(|member| member.health == Health::Failed)
    }

    /// Whether a master with slots is silent, and has a replica to take its place.
    pub fn awaits_failover(&self) -> bool {
        let has_heir = |id: &str| self.roster.replicas_of(id).any(|replica| self.members.contains_key(&replica.id));
        self.lost_masters().any(|member| has_heir(&member.id))
    }

    /// A master's replicas, by their own word or else by the cluster's, without those that it has found to have failed.
    pub fn replicas_of(&self, master: &str) -> impl Iterator<Item = &Member> {
        let lines = self.listed().filter(|member| member.is_reachable() || self.members.contains_key(&member.id));
        let lines = lines.map(|member| self.members.get(&member.id).map_or(member, |seen| &seen.me));
        lines.filter(move |member| member.master.as_deref() == Some(master))
    }

    /// The slots that every node which answered gives to this master.
    pub fn agreed_slots(&self, master: &str) -> SlotSet {
        let views =
            self.members.values().map(|seen| seen.view.member(master).map(Member::slot_set).unwrap_or_default());
        views.fold(SlotSet::all(), |agreed, slots| &agreed & &slots)
    }

    /// Refuses a hand-over that gossip could undo.
    ///
    /// A target claims a slot with an epoch above all that it knows of. If the source has a higher one, or takes one to
    /// settle a tie, its next heartbeat wins the slot back, and the target deletes the keys.
    pub fn require_stable(&self, source: &Seen, target: &Seen) -> Result<()> {
        let knows = |seen: &Seen, other: &Seen| seen.view.member(&other.me.id).is_some_and(|line| line.is_master);
        let epoch_known = target.view.member(&source.me.id).is_some_and(|line| line.epoch == source.me.epoch);
        let is_tied = self.masters().any(|other| other.me.id != source.me.id && other.me.epoch == source.me.epoch);
        let problem = if !(source.is_up && target.is_up) {
            "do not both see the cluster as up"
        } else if !(knows(source, target) && knows(target, source)) {
            "do not both know the other as a master"
        } else if is_tied || !epoch_known {
            "have not settled their config epochs"
        } else {
            return Ok(());
        };
        Err(ErrorKind::Unsafe.error(format!("{} and {} {problem}; check the cluster bus", source.addr, target.addr)))
    }
}
