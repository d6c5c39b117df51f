//! What a Redis Cluster node says about its cluster.

mod nodes;
mod view;

pub(crate) use nodes::is_nodes;
pub use nodes::read_nodes;
pub use view::{Health, Member, View};
