//! The two topologies of a change.

use shardroute::{Result, Router};

use super::{load::Subject, source::Source, topology::ReadOptions};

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
    /// `before`, as the subject of a workload. A slot says nothing of where its keys go under another scheme.
    pub fn subject<'a>(&'a self, before: &'a Router, after: Option<&Router>, hex: bool) -> Subject<'a> {
        let needs_keys = after.is_some_and(|after| !after.is_cluster());
        Subject { router: before, source: Some(&self.before), options: &self.options, hex, needs_keys }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        [&self.before].into_iter().chain(&self.after)
    }

    pub fn load(&self) -> Result<(Router, Option<Router>)> {
        let Self { before, after, options, after_pool } = self;
        let Some(after) = after else { return Ok((options.load(before)?, None)) };
        let [before, after] = options.load_pair(before, after, after_pool.as_deref())?;
        Ok((before, Some(after)))
    }
}
