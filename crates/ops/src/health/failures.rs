//! Nodes that are down, or out of touch.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use super::{
    Check, Finding,
    roster::{Roster, describe},
};
use shardroute_core::{
    cluster::{Health, Member},
    text::list,
};

pub fn find(roster: &Roster<'_>) -> Vec<Finding> {
    let mut findings: Vec<_> = no_majority(roster).into_iter().collect();
    for member in roster.members() {
        findings.extend(
            [doubted(roster, member), unlinked(roster, member), no_address(roster, member)].into_iter().flatten(),
        );
    }
    for node in &roster.evidence.unreachable {
        let addr = roster.addr_of(&node.id);
        findings.push(Finding::new(Check::Unreachable, format!("{addr} gave no view: {}", node.reason), [addr]));
    }
    let listed = roster.evidence.views.iter().flat_map(|(_, view)| &view.members);
    // Each node makes up its own ID for one that it is meeting.
    for addr in listed.filter(|member| member.handshake).map(|member| roster.addr(member)).collect::<BTreeSet<_>>() {
        findings.push(Finding::new(
            Check::Address,
            format!("{addr} has been met, and has not joined (handshake)"),
            [addr],
        ));
    }
    findings
}

fn no_majority(roster: &Roster<'_>) -> Option<Finding> {
    let down = roster.addrs(roster.voters().filter(|master| roster.is_down(master)));
    let voters = roster.voters().count();
    let quorum = roster.quorum();
    let left = voters - down.len();
    (voters > 0 && left < quorum).then(|| {
        let message = format!(
            "only {left} of {voters} masters can be counted on, and it takes {quorum} to serve keys or promote a replica"
        );
        Finding::new(Check::NoMajority, message, down)
    })
}

fn doubted(roster: &Roster<'_>, member: &Member) -> Option<Finding> {
    let role = role(member);
    let addr = roster.addr(member);
    let slots = member.slot_set();
    let suspecting = roster.doubters(member, Health::Suspected);
    let (check, message) = if !roster.doubters(member, Health::Failed).is_empty() {
        let owning = if slots.is_empty() { String::new() } else { format!(", and still owns {}", describe(&slots)) };
        (Check::Failed, format!("{role} {addr} has failed (fail){owning}"))
    } else if !suspecting.is_empty() {
        let by = list(suspecting, "and");
        (Check::Suspected, format!("{role} {addr} is suspected (fail?) according to {by}; the masters have not agreed"))
    } else {
        return None;
    };
    Some(Finding::new(check, message, [addr]).about(&slots))
}

fn unlinked(roster: &Roster<'_>, replica: &Member) -> Option<Finding> {
    let master = replica.master.as_deref().filter(|_| roster.evidence.in_sync.get(&replica.id) == Some(&false))?;
    let addr = roster.addr(replica);
    let master = roster.addr_of(master);
    Some(Finding::new(Check::Replication, format!("replica {addr} is not in sync with {master}"), [addr, master]))
}

fn no_address(roster: &Roster<'_>, member: &Member) -> Option<Finding> {
    let problem = match member.host.as_str() {
        _ if member.noaddr => "has lost its address (noaddr)",
        "?" => "announces no hostname, in a cluster that gives clients hostnames",
        _ => return None,
    };
    let addr = roster.addr(member);
    Some(Finding::new(Check::Address, format!("{} {addr} {problem}", role(member)), [addr]))
}

fn role(member: &Member) -> &'static str {
    if member.is_master { "master" } else { "replica" }
}
