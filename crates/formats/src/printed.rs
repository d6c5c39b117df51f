//! A cluster's reply as `redis-cli` prints it. It carries no length, so only its content can show that it was cut.

use alloc::{collections::BTreeSet, format};

use shardroute::{ErrorKind, Result, Router, cluster::View};

/// With every slot owned, whatever is missing changes no key's owner.
pub(crate) fn router(view: &View, host: Option<&str>) -> Result<Router> {
    let router = crate::cluster::router(view, host)?;
    if router.unowned_slots().is_empty() {
        return Ok(router);
    }
    // A node that forgets a master also clears that master's ID from its replicas.
    let listed: BTreeSet<_> = view.members.iter().map(|member| &member.id).collect();
    if let Some(id) = view.members.iter().filter_map(|member| member.master.as_ref()).find(|id| !listed.contains(id)) {
        let message = format!("the text is cut short: it has a replica of {id}, but not that node; copy all of it");
        return Err(ErrorKind::Syntax.error(message));
    }
    Ok(router.with_warnings(["if the cluster has an owner for every slot, this text is cut short".into()]))
}
