//! A cluster's members, indexed for the questions that the checks ask.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use super::Evidence;
use shardroute_core::{
    address::natural_order,
    cluster::{Health, Member, SlotSet, View},
    text::slot_range,
};

pub struct Roster<'a> {
    pub evidence: &'a Evidence,
    pub merged: &'a View,
    /// Those that have joined, in order of address.
    members: Vec<&'a Member>,
    by_id: BTreeMap<&'a str, &'a Member>,
    replicas: BTreeMap<&'a str, Vec<&'a Member>>,
    /// For each node that some view doubts, the index of each such view and its opinion.
    doubts: BTreeMap<&'a str, Vec<(usize, Health)>>,
    unreachable: BTreeSet<&'a str>,
    /// For each node whose own `CLUSTER NODES` is at hand, its own line.
    own_lines: BTreeMap<&'a str, &'a Member>,
}

impl<'a> Roster<'a> {
    pub fn new(evidence: &'a Evidence, merged: &'a View) -> Self {
        let mut members: Vec<_> = merged.members.iter().filter(|member| !member.handshake).collect();
        members.sort_by(|a, b| natural_order(&a.host, &b.host).then(a.port.cmp(&b.port)));
        let mut replicas = BTreeMap::<_, Vec<_>>::new();
        let mut doubts = BTreeMap::<_, Vec<_>>::new();
        for &member in &members {
            if let Some(master) = member.master.as_deref() {
                replicas.entry(master).or_default().push(member);
            }
        }
        for (index, (_, view)) in evidence.views.iter().enumerate() {
            for member in view.members.iter().filter(|member| member.health >= Health::Suspected) {
                doubts.entry(member.id.as_str()).or_default().push((index, member.health));
            }
        }
        let with_id = |member: &'a Member| (member.id.as_str(), member);
        Self {
            evidence,
            merged,
            by_id: members.iter().copied().map(with_id).collect(),
            members,
            replicas,
            doubts,
            unreachable: evidence.unreachable.iter().map(|node| node.id.as_str()).collect(),
            own_lines: evidence.views.iter().filter_map(|(_, view)| view.myself()).map(with_id).collect(),
        }
    }

    pub fn members(&self) -> impl Iterator<Item = &'a Member> {
        self.members.iter().copied()
    }

    /// The masters that own slots, failed or not. Redis counts only these towards a majority.
    pub fn voters(&self) -> impl Iterator<Item = &'a Member> {
        self.members().filter(|member| !member.slots.is_empty())
    }

    pub fn quorum(&self) -> usize {
        self.voters().count() / 2 + 1
    }

    pub fn member(&self, id: &str) -> Option<&'a Member> {
        self.by_id.get(id).copied()
    }

    pub fn own_line(&self, id: &str) -> Option<&'a Member> {
        self.own_lines.get(id).copied()
    }

    pub fn replicas_of(&self, master: &Member) -> impl Iterator<Item = &'a Member> {
        self.replicas.get(master.id.as_str()).into_iter().flatten().copied()
    }

    /// The names of the views that hold this opinion of a node.
    pub fn doubters(&self, member: &Member, opinion: Health) -> Vec<&'a str> {
        let doubts = self.doubts.get(member.id.as_str()).into_iter().flatten();
        doubts.filter(|(_, held)| *held == opinion).map(|&(view, _)| self.evidence.views[view].0.as_str()).collect()
    }

    /// Whether it cannot be counted on. A node that has just answered us is up, whatever a few others suspect.
    pub fn is_down(&self, member: &Member) -> bool {
        let id = member.id.as_str();
        if self.evidence.is_live && self.own_lines.contains_key(id) {
            return !self.doubters(member, Health::Failed).is_empty();
        }
        member.noaddr || self.doubts.contains_key(id) || self.unreachable.contains(id)
    }

    /// Whether a replica would stand for election if its master failed.
    pub fn would_stand(&self, replica: &Member) -> bool {
        !self.own_line(&replica.id).unwrap_or(replica).nofailover
            && self.evidence.in_sync.get(&replica.id) != Some(&false)
    }

    /// Its address, or its ID if it has none.
    pub fn addr(&self, member: &Member) -> String {
        if member.port == 0 { member.id.clone() } else { member.addr(self.evidence.host.as_deref()) }
    }

    pub fn addr_of(&self, id: &str) -> String {
        self.member(id).map_or_else(|| id.into(), |member| self.addr(member))
    }

    pub fn addrs(&self, members: impl IntoIterator<Item = &'a Member>) -> Vec<String> {
        members.into_iter().map(|member| self.addr(member)).collect()
    }

    /// Every name that its machine is known by.
    pub fn hosts(&self, member: &'a Member) -> impl Iterator<Item = &'a str> + Clone {
        let asked = self.evidence.host.as_deref().filter(|_| member.ip.is_none() && member.port != 0);
        let endpoint = Some(member.host.as_str()).filter(|host| !host.is_empty()).or(asked);
        let names = [member.ip.as_deref(), member.hostname.as_deref(), endpoint].into_iter().flatten();
        names.filter(|&name| name != "?").map(|name| name.trim_matches(['[', ']']))
    }
}

/// `slot 7`, or `101 slots (0-99, 200)` with no more than the first few ranges.
pub fn describe(slots: &SlotSet) -> String {
    const MAX: usize = 6;
    let ranges = slots.ranges();
    let shown = ranges.iter().take(MAX).copied().map(slot_range).collect::<Vec<_>>().join(", ");
    match slots.len() {
        1 => format!("slot {shown}"),
        count => format!("{count} slots ({shown}{})", if ranges.len() > MAX { ", ..." } else { "" }),
    }
}
