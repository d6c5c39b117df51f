//! What a Redis Cluster node says about its cluster.

mod nodes;

pub use nodes::read_nodes;
pub use shardroute::cluster::{Form, Health, Member, View};

/// Reads a cluster reply in any form, or gives `None` if the text is something else.
pub fn recognise(text: &str) -> Option<shardroute::Result<View>> {
    nodes::is_nodes(text).then(|| read_nodes(text))
}
