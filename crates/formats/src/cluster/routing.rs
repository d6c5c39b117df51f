//! The router for a view whose servers are not laid out as Redis lays them out.

use alloc::{format, string::String, vec::Vec};

use shardroute::{
    ErrorKind, Result, Router,
    cluster::{Member, SlotSet, View},
    document::Places,
    text::quote,
};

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
    let mut view = view.clone();
    let warnings = join_shared_addresses(&mut view.members)?;
    Ok(view.router(host)?.with_warnings(warnings))
}

/// Gives the slots and replicas at each address to the first master there, and says where it did.
fn join_shared_addresses(members: &mut [Member]) -> Result<Vec<String>> {
    let mut first_at = Places::default();
    let mut heir_of = Places::default();
    let mut warnings = Vec::new();
    for place in 0..members.len() {
        let member = &members[place];
        if member.slots.is_empty() || matches!(&*member.host, "" | "?") || member.port == 0 {
            continue;
        }
        let addr = member.addr(None);
        let Some(first) = first_at.get(&addr) else {
            first_at.set(&addr, place);
            continue;
        };
        heir_of.set(&member.id, first);
        let joined = core::mem::take(&mut members[place]);
        let heir = &mut members[first];
        heir.slots.extend(joined.slots);
        heir.slots = SlotSet::from_ranges(&heir.slots)?.ranges();
        // No one ID stands for them all, and an ID that is the address leaves the node unnamed.
        if heir.id != addr {
            heir_of.set(&heir.id, first);
            warnings.push(format!("several masters have the address {}, and are read as one node", quote(&addr)));
            heir.id = addr;
        }
    }
    for place in 0..members.len() {
        if let Some(heir) = members[place].master.as_ref().and_then(|id| heir_of.get(id)) {
            members[place].master = Some(members[heir].id.clone());
        }
    }
    Ok(warnings)
}
