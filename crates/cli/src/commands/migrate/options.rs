//! The options that are only for a cluster, or only for a pool.

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use shardroute::Result;
use shardroute_live::{
    Url,
    migrate::{ClusterOptions, OnConflict, PoolMode, PoolOptions},
};

use crate::input::live::AccessArgs;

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

#[derive(clap::Args)]
#[command(next_help_heading = "Client-sharded pools (by default: stop writes, migrate, then switch the clients)")]
pub struct PoolArgs {
    /// The clients have switched already, and can bear misses; a value that they have written wins
    #[arg(long, conflicts_with = "copy")]
    cache: bool,
    /// Leave every key on its old server too, so that the switch can be undone
    #[arg(long)]
    copy: bool,
    /// Which value stays, of a key that differs between its old and new servers; without this, both do
    #[arg(long, value_name = "SIDE", value_parser = sides())]
    on_conflict: Option<OnConflict>,
    /// The pool's database, unless its topology has `redis_db` [default: 0]
    #[arg(long, value_name = "N")]
    db: Option<u32>,
    /// The URL of any new server, if those need other credentials, another database, or TLS
    #[arg(long, value_name = "URL")]
    target: Option<String>,
}

impl PoolArgs {
    pub fn options(&self, access: &AccessArgs) -> Result<PoolOptions> {
        let mode = match (self.cache, self.copy) {
            (true, _) => PoolMode::Cache,
            (_, true) => PoolMode::Copy,
            _ => PoolMode::Move,
        };
        let target = self.target.as_deref().map(Url::parse).transpose().map_err(|error| error.within("--target"))?;
        let target_access = target.map(|url| access.access(Some(&url))).transpose()?;
        Ok(PoolOptions { mode, on_conflict: self.on_conflict, database: self.db, target_access })
    }
}

fn sides() -> impl TypedValueParser<Value = OnConflict> {
    PossibleValuesParser::new(["source", "target"])
        .map(|side| if side == "source" { OnConflict::Source } else { OnConflict::Target })
}
