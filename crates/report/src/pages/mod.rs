//! A file for each kind of report, which picks its figures and drawings.

mod analysis;
mod diff;
mod plan;
mod topology;

use alloc::{format, string::String};

use shardroute::Router;

use crate::words::counted;

/// `twemproxy, 3 nodes`.
fn described(router: &Router) -> String {
    let nodes = router.nodes().iter().filter(|node| node.is_up()).count();
    format!("{}, {}", router.topology().scheme, counted(nodes as u64, "node"))
}
