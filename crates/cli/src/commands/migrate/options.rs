//! The options of `migrate`, and those that it shares with `verify` and `cleanup`.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use shardroute::Result;
use shardroute_live::{
    Url,
    migrate::{ClusterOptions, OnConflict, Options, PoolMode, PoolOptions},
};

use crate::input::live::{AccessArgs, seconds};

pub const POOLS: &str = "Client-sharded pools";

#[derive(clap::Args)]
#[command(next_help_heading = "Redis Cluster")]
pub struct ClusterArgs {
    /// Copy the keys through shardroute, even if both servers support atomic slot migration
    #[arg(long)]
    classic: bool,
    /// The maximum number of slots that a source hands over at once, when atomic slot migration is not used
    #[arg(long, value_name = "SLOTS", default_value_t = ClusterOptions::WINDOW)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    window: usize,
    /// The longest time for which writes to a source are paused while it hands those slots over
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    max_pause: Duration,
}

impl ClusterArgs {
    pub fn options(&self) -> ClusterOptions {
        ClusterOptions { classic: self.classic, window: self.window, max_pause: self.max_pause }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = POOLS)]
pub struct PoolArgs {
    /// Copy the keys while clients are not writing, and delete nothing from the old servers. This is the default
    #[arg(long)]
    copy: bool,
    /// Move the keys after clients have switched to the new topology. Clients get a miss for a key until it has
    /// moved. If a client has already written the key on its new server, that value is kept
    #[arg(long, conflicts_with = "copy")]
    pub cache: bool,
    /// Which value to use when a key differs between its old and new servers. By default, both are left as they are
    #[arg(long, value_name = "SIDE", value_parser = sides())]
    on_conflict: Option<OnConflict>,
    /// Apply --on-conflict even to keys that have changed on the other side since an earlier copy. Those changes
    /// are lost
    #[arg(long, requires = "on_conflict", conflicts_with = "cache")]
    discard_changes: bool,
    /// Continue even if many keys are on servers that do not own them in either topology. Those keys are not moved
    #[arg(long)]
    allow_strays: bool,
    /// Do not use CLIENT TRACKING, for servers that block it. Writes are then detected by reading every key again
    #[arg(long)]
    skip_tracking: bool,
}

impl PoolArgs {
    pub fn add_to(&self, options: PoolOptions) -> PoolOptions {
        PoolOptions {
            mode: self.cache.then_some(PoolMode::Cache).or(self.copy.then_some(PoolMode::Copy)),
            on_conflict: self.on_conflict,
            discard_changes: self.discard_changes,
            allow_strays: self.allow_strays,
            skip_tracking: self.skip_tracking,
            ..options
        }
    }
}

/// What all three commands need to know about the servers.
#[derive(clap::Args)]
pub struct ServerArgs {
    /// Continue even if a server may evict keys as a result. Use this only for a cache, since evicted keys are lost
    #[arg(long, help_heading = None)]
    allow_eviction: bool,
    /// The pool's database, unless its topology has `redis_db` [default: 0]
    #[arg(long, value_name = "N", help_heading = POOLS)]
    db: Option<u32>,
    /// The URL of one of the new servers, if they need different credentials, a different database, or TLS
    #[arg(long, value_name = "URL", help_heading = POOLS)]
    target: Option<String>,
}

impl ServerArgs {
    pub fn options(&self, access: &AccessArgs) -> Result<Options> {
        let target = self.target.as_deref().map(Url::parse).transpose().map_err(|error| error.within("--target"))?;
        let target_access = target.map(|url| access.access(Some(&url))).transpose()?;
        let pool = PoolOptions { database: self.db, target_access, ..PoolOptions::default() };
        Ok(Options { allow_eviction: self.allow_eviction, pool, ..Options::default() })
    }
}

fn sides() -> impl TypedValueParser<Value = OnConflict> {
    PossibleValuesParser::new(["source", "target"])
        .map(|side| if side == "source" { OnConflict::Source } else { OnConflict::Target })
}
