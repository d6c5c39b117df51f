//! Where each node keeps its keys, which is its server unless a scheme gives its nodes different databases.

use alloc::{format, sync::Arc, vec::Vec};

use hashbrown::HashMap;

use crate::{Node, Router, address::redis_url};

/// For each node of each side, its address. If the nodes of either differ in their database, `/DB` follows it.
#[doc(hidden)]
pub fn keyspaces(routers: [&Router; 2]) -> [Vec<Arc<str>>; 2] {
    if !routers.into_iter().any(mixes_databases) {
        return routers.map(|router| router.nodes().iter().map(|node| node.addr.as_str().into()).collect());
    }
    let keyspace = |(node, db): (&Node, Option<u64>)| format!("{}/{}", node.addr, db.unwrap_or(0)).into();
    routers.map(|router| router.nodes().iter().zip(databases(router)).map(keyspace).collect())
}

/// Whether a server that is one node on each side gets another database, in a pool whose nodes each have their own.
pub(super) fn changes_a_database(routers: [&Router; 2]) -> bool {
    if !routers.into_iter().any(mixes_databases) {
        return false;
    }
    let [old, new] = routers.map(|router| {
        let mut by_addr: HashMap<_, Vec<_>> = HashMap::new();
        for (node, db) in router.nodes().iter().zip(databases(router)).filter(|(node, _)| node.is_up()) {
            by_addr.entry(&node.addr).or_default().push(db.unwrap_or(0));
        }
        by_addr
    });
    old.iter().any(|(addr, old)| old.len() == 1 && new.get(addr).is_some_and(|new| new.len() == 1 && new != old))
}

fn mixes_databases(router: &Router) -> bool {
    (router.scheme().names_are_urls && router.database().is_none())
        || router.lookup().nested().iter().any(|nested| mixes_databases(&nested.router))
}

/// Each node's database, if the topology says.
fn databases(router: &Router) -> Vec<Option<u64>> {
    let shared = router.database().or(router.outline().option("db").and_then(|db| db.as_u64()));
    let of_node = |node: &Node| match node.name.as_deref().filter(|_| router.scheme().names_are_urls) {
        Some(url) => redis_url::database(url).parse().ok(),
        None => shared,
    };
    let mut found: Vec<_> = router.nodes().iter().map(of_node).collect();
    for nested in router.lookup().nested() {
        for (&owner, db) in nested.owners.iter().zip(databases(&nested.router)) {
            if let Ok(index) = usize::try_from(owner) {
                found[index] = found[index].or(db);
            }
        }
    }
    found
}
