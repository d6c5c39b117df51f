//! Where views differ from the one that the cluster will settle on.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec,
    vec::Vec,
};

use super::{
    Check, Finding,
    roster::{Roster, describe},
};
use shardroute_core::{
    Slot,
    cluster::{Member, View},
    text::list,
};

/// One way for a view to differ. Nodes are given by ID.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Difference<'a> {
    Owner { slots: Vec<u16>, seen: Option<&'a str>, settled: Option<&'a str> },
    Role { node: &'a str, master: Option<&'a str> },
    Unknown { node: &'a str },
}

pub fn find(roster: &Roster<'_>) -> Vec<Finding> {
    let settled = owners(roster.merged);
    let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, view) in &roster.evidence.views {
        for difference in slot_differences(view, &settled).chain(member_differences(roster, view)) {
            holders.entry(difference).or_default().push(name.as_str());
        }
    }
    holders.into_iter().map(|(difference, views)| finding(roster, &difference, &list(views, "and"))).collect()
}

fn owners(view: &View) -> Vec<Option<&str>> {
    let mut owners = vec![None; Slot::COUNT];
    for member in &view.members {
        for &[first, last] in &member.slots {
            owners.get_mut(first.into()..=last.into()).unwrap_or_default().fill(Some(member.id.as_str()));
        }
    }
    owners
}

fn slot_differences<'a>(view: &'a View, settled: &[Option<&'a str>]) -> impl Iterator<Item = Difference<'a>> + use<'a> {
    let mut slots: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (slot, (seen, &settled)) in (0..).zip(owners(view).into_iter().zip(settled)) {
        if seen != settled {
            slots.entry((seen, settled)).or_default().push(slot);
        }
    }
    slots.into_iter().map(|((seen, settled), slots)| Difference::Owner { slots, seen, settled })
}

fn member_differences<'a>(roster: &Roster<'a>, view: &'a View) -> Vec<Difference<'a>> {
    // CLUSTER SHARDS does not say whom a failed node replicated.
    let differs = |seen: &&Member| {
        roster.member(&seen.id).is_some_and(|settled| settled.master != seen.master && !roster.is_down(settled))
    };
    let roles = view.members.iter().filter(differs);
    let roles = roles.map(|seen| Difference::Role { node: &seen.id, master: seen.master.as_deref() });
    let known: BTreeSet<_> = view.members.iter().map(|member| &member.id).collect();
    let unknown = roster.members().filter(|member| view.form.shows_every_member() && !known.contains(&member.id));
    roles.chain(unknown.map(|member| Difference::Unknown { node: &member.id })).collect()
}

fn finding(roster: &Roster<'_>, difference: &Difference<'_>, views: &str) -> Finding {
    let finding = |claim: String, nodes: &[Option<&str>]| {
        let nodes = nodes.iter().flatten().map(|id| roster.addr_of(id));
        Finding::new(Check::Disagreement, format!("views disagree: according to {views}, {claim}"), nodes)
    };
    match *difference {
        Difference::Owner { ref slots, seen, settled } => {
            let slots = slots.iter().copied().filter_map(Slot::new).collect();
            let [theirs, ours] = [seen, settled].map(|id| id.map_or("no master".into(), |id| roster.addr_of(id)));
            let claim = format!("{theirs} owns {}, which others give to {ours}", describe(&slots));
            finding(claim, &[seen, settled]).about(&slots)
        }
        Difference::Role { node, master } => {
            let settled = roster.member(node).and_then(|member| member.master.as_deref());
            let role = |master| format!("a replica of {}", roster.addr_of(master));
            let [theirs, ours] = [master, settled].map(|master| master.map_or("a master".into(), role));
            finding(format!("{} is {theirs}, and not {ours}", roster.addr_of(node)), &[Some(node)])
        }
        Difference::Unknown { node } => finding(format!("{} is not a member", roster.addr_of(node)), &[Some(node)]),
    }
}
