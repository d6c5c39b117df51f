//! The options of `migrate`, and those that it shares with `verify` and `cleanup`.

use std::{sync::Arc, time::Duration};

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use shardroute::Result;
use shardroute_live::{
    Url,
    migrate::{ClusterOptions, OnConflict, Options, PoolMode, PoolOptions},
};

use super::switch::{Command, Operator};
use crate::input::live::{AccessArgs, seconds};

pub const POOLS: &str = "Client-sharded pools";
/// It has to be long enough for a proxy to restart.
const LIVE_MAX_PAUSE: Duration = Duration::from_secs(10);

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
}

impl ClusterArgs {
    pub fn options(&self, max_pause: Option<Duration>) -> ClusterOptions {
        let max_pause = max_pause.unwrap_or(ClusterOptions::default().max_pause);
        ClusterOptions { classic: self.classic, window: self.window, max_pause }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = POOLS)]
#[command(group = clap::ArgGroup::new("overwrites").args(["on_conflict", "live", "back"]).multiple(true))]
pub struct PoolArgs {
    /// Copy the keys while clients are not writing, and delete nothing from the old servers. This is the default
    #[arg(long)]
    copy: bool,
    /// Copy the keys while clients go on writing, and hold their writes only while they are switched
    #[arg(long, conflicts_with_all = ["copy", "cache", "on_conflict", "skip_tracking"])]
    live: bool,
    /// The shell command that switches every client to the new topology. Without it, --live asks at the terminal
    #[arg(long, value_name = "COMMAND", requires = "live", value_parser = not_blank)]
    switch: Option<String>,
    /// How long to watch, after the switch, for clients that still write to the old copies
    #[arg(long, value_name = "SECONDS", default_value = "3", requires = "live", value_parser = seconds)]
    watch: Duration,
    /// Go from the plan's new topology to its old one, with the writes that clients have made since they switched
    #[arg(long)]
    back: bool,
    /// Move the keys after clients have switched to the new topology. Clients get a miss for a key until it has
    /// moved. If a client has already written the key on its new server, that value is kept
    #[arg(long, conflicts_with = "copy")]
    pub cache: bool,
    /// Which value to use when a key differs between its old and new servers. By default, both are left as they are
    #[arg(long, value_name = "SIDE", value_parser = sides())]
    on_conflict: Option<OnConflict>,
    /// With --on-conflict, --live or --back, overwrite even the keys that have changed on the other side since an
    /// earlier copy. Those changes are lost
    #[arg(long, requires = "overwrites", conflicts_with = "cache")]
    discard_changes: bool,
    /// Continue even if many keys are on servers that do not own them in either topology. Those keys are not moved
    #[arg(long)]
    allow_strays: bool,
    /// Do not use CLIENT TRACKING, for servers that block it. Writes are then detected by reading every key again
    #[arg(long)]
    skip_tracking: bool,
}

impl PoolArgs {
    fn mode(&self) -> Option<PoolMode> {
        match &self.switch {
            Some(command) => Some(PoolMode::Live(Arc::new(Command(command.clone())))),
            None if self.live => Some(PoolMode::Live(Arc::new(Operator::default()))),
            None if self.cache => Some(PoolMode::Cache),
            None => self.copy.then_some(PoolMode::Copy),
        }
    }

    pub fn add_to(&self, options: PoolOptions, max_pause: Option<Duration>) -> PoolOptions {
        PoolOptions {
            mode: self.mode(),
            back: self.back,
            max_pause: max_pause.unwrap_or(LIVE_MAX_PAUSE),
            watch: self.watch,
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

/// An unset shell variable would otherwise count as a switch that has succeeded.
fn not_blank(command: &str) -> Result<String, &'static str> {
    if command.trim().is_empty() { Err("expected a command") } else { Ok(command.into()) }
}

fn sides() -> impl TypedValueParser<Value = OnConflict> {
    PossibleValuesParser::new(["source", "target"])
        .map(|side| if side == "source" { OnConflict::Source } else { OnConflict::Target })
}
