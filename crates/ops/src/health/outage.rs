//! What follows when nodes fail.
//!
//! The rules are those of `markNodeAsFailingIfNeeded`, `clusterHandleSlaveFailover`, `clusterSendFailoverAuthIfNeeded`
//! and `clusterUpdateState` in Redis. The electorate is the masters that own slots, dead ones included. A majority of it
//! is needed to agree on a failure, to elect a replica, and to serve at all. Redis also hears failure reports from empty
//! masters and Valkey does not, but as these cannot vote, the outcome is the same.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use super::{Outage, ShardOutage, roster::Roster, unchecked::best_form};
use shardroute_core::{
    ErrorKind, Result, address,
    cluster::{Member, SlotSet},
    text::{list, quote},
};

/// The shortest start of a node ID that is taken for one, which is as much as `show` prints.
const ID_PREFIX: usize = 8;

pub fn predict(roster: &Roster<'_>, targets: &[String]) -> Result<Outage> {
    let mut named = BTreeSet::new();
    for target in targets {
        named.extend(pick(roster, target)?.into_iter().map(|member| &member.id));
    }
    let is_up = |member: &Member| !named.contains(&member.id) && !roster.is_down(member);
    let (left, lost): (Vec<_>, Vec<_>) = roster.voters().partition(|master| is_up(master));
    let majority = left.len() >= roster.quorum();

    let mut dark = if majority { roster.merged.unowned() } else { SlotSet::all() };
    let mut shards = Vec::new();
    for master in &lost {
        let alive = roster.replicas_of(master).filter(|replica| is_up(replica));
        let (promotable, stranded): (Vec<_>, Vec<_>) =
            alive.partition(|replica| majority && roster.would_stand(replica));
        if promotable.is_empty() {
            dark = &dark | &master.slot_set();
        }
        let promotable = roster.addrs(promotable);
        let stranded = roster.addrs(stranded);
        shards.push(ShardOutage { master: roster.addr(master), slots: master.slots.clone(), promotable, stranded });
    }
    let loses_cover = |master: &&Member| {
        let mut cover = roster.replicas_of(master).filter(|r| !roster.is_down(r) && roster.would_stand(r)).peekable();
        cover.peek().is_some() && !cover.any(is_up)
    };
    let (failed, others): (Vec<_>, Vec<_>) = roster.members().partition(|member| named.contains(&member.id));
    let mut outage = Outage {
        failed: roster.addrs(failed),
        already_down: roster.addrs(others.into_iter().filter(|member| roster.is_down(member))),
        voters: left.len() + lost.len(),
        voters_left: left.len(),
        quorum: roster.quorum(),
        majority,
        shards,
        unprotected: roster.addrs(left.into_iter().filter(loses_cover)),
        dark_slots: dark.ranges(),
        cluster_down: !majority || (!dark.is_empty() && roster.evidence.requires_full_coverage.unwrap_or(true)),
        assumptions: Vec::new(),
    };
    outage.assumptions = assumptions(roster, &outage);
    Ok(outage)
}

fn assumptions(roster: &Roster<'_>, outage: &Outage) -> Vec<String> {
    let evidence = roster.evidence;
    let (form, input) = best_form(roster);
    let promotes = outage.shards.iter().any(|shard| !shard.promotable.is_empty());
    let mut assumed = Vec::new();
    if !form.shows_failures() {
        assumed.push(format!("every other node is up, which {input} does not show"));
    }
    if promotes && !form.shows_suspicions() {
        assumed.push(format!("no replica has cluster-replica-no-failover set, which {input} does not show"));
    }
    if promotes && evidence.in_sync.is_empty() {
        assumed.push("the replicas are in sync with their masters".into());
    }
    if outage.majority && outage.cluster_down && evidence.requires_full_coverage.is_none() {
        assumed.push("cluster-require-full-coverage is yes, the default; with no, the other slots stay up".into());
    }
    assumed
}

/// The node with this address or ID, or else every node on this host.
fn pick<'a>(roster: &Roster<'a>, target: &str) -> Result<Vec<&'a Member>> {
    let is_on = |member: &'a Member, host: &str| {
        roster.hosts(member).any(|known| known.eq_ignore_ascii_case(host.trim_matches(['[', ']'])))
    };
    let endpoint = address::split_port(target);
    let is_at = |member: &'a Member| {
        roster.addr(member) == target
            || endpoint.is_some_and(|(host, port)| port.parse() == Ok(member.port) && is_on(member, host))
    };
    let matching =
        |test: &dyn Fn(&'a Member) -> bool| roster.members().filter(|member| test(member)).collect::<Vec<_>>();
    let could_be_id = target.len() >= ID_PREFIX && target.bytes().all(|byte| byte.is_ascii_hexdigit());
    let candidates = [
        matching(&|member| member.id == target || is_at(member)),
        matching(&|member| is_on(member, target)),
        Some(matching(&|member| could_be_id && member.id.starts_with(target)))
            .filter(|found| found.len() == 1)
            .unwrap_or_default(),
    ];
    candidates.into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
        let known = list(roster.addrs(roster.members()), "or");
        ErrorKind::UnknownNode
            .error(format!("got {}, expected a node's address, ID or host: {known}", quote(target)))
            .at_option("fail")
    })
}
