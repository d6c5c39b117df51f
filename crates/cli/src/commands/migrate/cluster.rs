//! The options for moving slots within a cluster.

use shardroute_live::migrate::ClusterOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Redis Cluster")]
pub struct ClusterArgs {}

impl ClusterArgs {
    pub fn options(&self) -> ClusterOptions {
        ClusterOptions {}
    }
}
