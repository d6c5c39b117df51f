//! A file for each kind of result. It builds the view and, where there is a page, adds the title and the map.

mod analysis;
mod capacity;
mod diff;
mod health;
mod identify;
mod plan;
mod pools;
mod split;
mod tenants;
mod topology;

use alloc::{format, string::String};

use shardroute::Router;

use crate::words::counted;

/// `twemproxy, 3 nodes`.
fn described(router: &Router) -> String {
    let nodes = router.nodes().iter().filter(|node| node.is_up()).count();
    format!("{}, {}", router.topology().scheme, counted(nodes as u64, "node"))
}
