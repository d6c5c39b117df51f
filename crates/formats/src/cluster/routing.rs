//! The router for a view whose servers are not laid out as Redis lays them out.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;
use shardroute::{
    ErrorKind, Result, Router,
    cluster::{Health, Member, SlotSet, View},
};
use shardroute_core::text::{list, quote, slot_range};

/// A router over a view's masters. `host` is the host that was asked.
///
/// Masters that share an address, as they do behind a proxy, become one node.
pub fn router(view: &View, host: Option<&str>) -> Result<Router> {
    if let [only] = &view.members[..]
        && only.is_master
        && only.slots.is_empty()
        && !only.is_reachable()
    {
        let message = "the only master has no slots and no address, as before it joins a cluster; \
                       create the cluster, or ask a node that is in one";
        return Err(ErrorKind::InvalidTopology.error(message));
    }
    let mut joined = view.clone();
    let shared = join_shared_addresses(&mut joined.members)?;
    let warnings: Vec<_> = shared.iter().flat_map(|addr| warnings(view, addr)).collect();
    Ok(joined.router(host)?.with_warnings(warnings).with_shared_addresses(shared))
}

/// The joined node has no health of its own, so each failed master is named.
fn warnings(view: &View, addr: &str) -> Vec<String> {
    let shown = quote(addr);
    let masters = view.members.iter().filter(|member| !member.slots.is_empty() && member.addr(None) == addr);
    let failed = masters.filter(|master| master.health == Health::Failed).map(|master| {
        let slots = list(master.slots.iter().copied().map(slot_range), "and");
        format!("the master {} at {shown} has failed and still owns slots {slots}", quote(&master.id))
    });
    [format!("several masters have the address {shown}, and are read as one node")].into_iter().chain(failed).collect()
}

/// Gives the slots and replicas at each address to the first master there, and says at which addresses it did.
fn join_shared_addresses(members: &mut [Member]) -> Result<Vec<String>> {
    let mut first_at = HashMap::new();
    let mut heir_of = HashMap::new();
    let mut shared = Vec::new();
    for index in 0..members.len() {
        let member = &members[index];
        if member.slots.is_empty() || matches!(&*member.host, "" | "?") || member.port == 0 {
            continue;
        }
        let addr = member.addr(None);
        let Some(first) = first_at.get(&addr).copied() else {
            first_at.insert(addr.clone(), index);
            continue;
        };
        heir_of.insert(member.id.clone(), first);
        let joined = core::mem::take(&mut members[index]);
        let heir = &mut members[first];
        heir.slots.extend(joined.slots);
        heir.slots = SlotSet::from_ranges(&heir.slots)?.ranges();
        // No one ID stands for them all, and an ID that is the address leaves the node unnamed.
        if heir.id != addr {
            heir_of.insert(heir.id.clone(), first);
            shared.push(addr.clone());
            heir.health = Health::Online;
            heir.id = addr;
        }
    }
    for index in 0..members.len() {
        if let Some(heir) = members[index].master.as_ref().and_then(|id| heir_of.get(id).copied()) {
            members[index].master = Some(members[heir].id.clone());
        }
    }
    Ok(shared)
}
