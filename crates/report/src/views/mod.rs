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

use shardroute::{Node, Router};

use crate::words::counted;

pub fn configured(router: &Router) -> impl Iterator<Item = &Node> {
    router.nodes().iter().filter(|node| node.is_configured())
}

/// `twemproxy, 3 nodes`.
fn described(router: &Router) -> String {
    let nodes = router.nodes().iter().filter(|node| node.is_up()).count();
    format!("{}, {}", router.scheme().name, counted(nodes as u64, "node"))
}
