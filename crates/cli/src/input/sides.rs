//! The two topologies of a change.

use shardroute::{Result, Router};

use super::{source::Source, topology::ReadOptions};

/// The arguments of a command that takes BEFORE and AFTER.
#[derive(clap::Args)]
pub struct SidesArgs {
    /// The topology as it is: a file, or a cluster node's redis:// URL. Use - for standard input
    pub before: Source,
    /// The topology as it is to be
    pub after: Option<Source>,
    #[command(flatten)]
    pub options: ReadOptions,
    /// The pool to read from AFTER, if its name differs from the pool of BEFORE
    #[arg(long, value_name = "NAME", requires = "after")]
    after_pool: Option<String>,
}

impl SidesArgs {
    pub fn load(&self) -> Result<(Router, Option<Router>)> {
        let Self { before, after, options, after_pool } = self;
        let Some(after) = after else { return Ok((options.load(before)?, None)) };
        let [before, after] = options.load_pair(before, after, after_pool.as_deref())?;
        Ok((before, Some(after)))
    }
}
