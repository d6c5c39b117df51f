//! How slots and replicas are laid out.

use alloc::{format, vec::Vec};
use core::iter;

use super::{
    Check, Finding,
    roster::{Roster, describe},
};
use shardroute_core::{cluster::Member, text::list};

/// How far from its fair share a master may be: the default of `redis-cli --cluster rebalance`.
const TOLERANCE: f64 = 0.02;

pub fn find(roster: &Roster<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = [unowned(roster), uneven(roster), idle(roster)].into_iter().flatten().collect();
    for master in roster.voters() {
        findings.extend(no_replica(roster, master).into_iter().chain(same_host(roster, master)));
    }
    findings
}

fn unowned(roster: &Roster<'_>) -> Option<Finding> {
    let slots = Some(roster.merged.unowned()).filter(|slots| !slots.is_empty())?;
    Some(Finding::new(Check::UnownedSlots, format!("no master owns {}", describe(&slots)), []).about(&slots))
}

fn no_replica(roster: &Roster<'_>, master: &Member) -> Option<Finding> {
    let mut excuses = Vec::new();
    for replica in roster.replicas_of(master) {
        let excuse = match () {
            () if roster.is_down(replica) => "is down",
            () if roster.would_stand(replica) => return None,
            () if roster.evidence.in_sync.get(&replica.id) == Some(&false) => "is not in sync",
            () => "is set not to (nofailover)",
        };
        excuses.push(format!("{} {excuse}", roster.addr(replica)));
    }
    let addr = roster.addr(master);
    let message = match excuses.as_slice() {
        [] => format!("master {addr} has no replica"),
        _ => format!("master {addr} has no replica that could take over: {}", list(excuses, "and")),
    };
    Some(Finding::new(Check::NoReplica, message, [addr]).about(&master.slot_set()))
}

fn same_host<'a>(roster: &Roster<'a>, master: &'a Member) -> Option<Finding> {
    let is_beside = |replica: &&'a Member| match (&master.ip, &replica.ip) {
        // Nodes on different machines may announce one name, that of a load balancer.
        (Some(ours), Some(theirs)) => ours == theirs,
        _ => roster.hosts(master).any(|ours| roster.hosts(replica).any(|theirs| ours.eq_ignore_ascii_case(theirs))),
    };
    let working = roster.replicas_of(master).filter(|replica| !roster.is_down(replica));
    let (beside, elsewhere): (Vec<_>, Vec<_>) = working.partition(is_beside);
    let addr = roster.addr(master);
    let beside = Some(roster.addrs(beside)).filter(|beside| !beside.is_empty())?;
    let message = format!(
        "master {addr} is on the same host as its replica{} {}{}",
        if beside.len() == 1 { "" } else { "s" },
        list(&beside, "and"),
        if elsewhere.is_empty() { ", and has none elsewhere" } else { "" },
    );
    Some(Finding::new(Check::SameHost, message, iter::once(addr).chain(beside)))
}

fn weight(roster: &Roster<'_>, master: &Member) -> f64 {
    roster.evidence.document_weights.as_ref().and_then(|weights| weights.get(&master.id).copied()).unwrap_or(1.0)
}

fn uneven(roster: &Roster<'_>) -> Option<Finding> {
    let owned = roster.merged.unowned().complement().len() as f64;
    let total: f64 = roster.voters().map(|master| weight(roster, master)).sum();
    let shares =
        roster.voters().map(|master| (master, master.slot_set().len(), owned * weight(roster, master) / total));
    let mut off: Vec<_> = shares
        .filter(|&(_, has, fair_share)| (has as f64 - fair_share).abs() > (fair_share * TOLERANCE).max(1.0))
        .collect();
    off.sort_by(|a, b| (b.1 as f64 - b.2).abs().total_cmp(&(a.1 as f64 - a.2).abs()));
    let worst = off.iter().take(4).map(|&(master, has, fair_share)| {
        format!("{} has {has} for a fair share of {fair_share:.0}", roster.addr(master))
    });
    let message = format!("slots are spread unevenly: {}", worst.collect::<Vec<_>>().join(", "));
    (!off.is_empty()).then(|| Finding::new(Check::Imbalance, message, roster.addrs(off.iter().map(|share| share.0))))
}

fn idle(roster: &Roster<'_>) -> Option<Finding> {
    let is_idle = |master: &&Member| master.slots.is_empty() && !roster.is_down(master) && weight(roster, master) > 0.0;
    let idle = roster.addrs(roster.members().filter(|member| member.is_master).filter(is_idle));
    let message = match idle.as_slice() {
        [] => return None,
        [addr] => format!("master {addr} is empty: it owns no slots"),
        _ => format!("masters {} are empty: they own no slots", list(&idle, "and")),
    };
    Some(Finding::new(Check::Imbalance, message, idle))
}
