//! The options for moving slots within a cluster.

use clap::builder::RangedU64ValueParser;
use shardroute_live::migrate::ClusterOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Redis Cluster")]
pub struct ClusterArgs {
    /// Use the classic protocol, even where both ends have atomic slot migration
    #[arg(long)]
    classic: bool,
    /// How many slots a source may have open at once, under the classic protocol; fewer is gentler on clients
    #[arg(long, value_name = "SLOTS", default_value_t = ClusterOptions::WINDOW)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    window: usize,
}

impl ClusterArgs {
    pub fn options(&self) -> ClusterOptions {
        ClusterOptions { classic: self.classic, window: self.window }
    }
}
