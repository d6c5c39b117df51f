//! Moving slots within a Redis Cluster.

use shardroute::{ErrorKind, Result, plan::Plan};

use super::{Observer, Options, Report};
use crate::Access;

/// How to move slots.
#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {}

pub(super) struct Job;

impl Job {
    pub fn prepare(_: &Plan, _: &Access, _: &Options, _: &dyn Observer) -> Result<Self> {
        Err(ErrorKind::Unsupported.error("moving slots is not built yet"))
    }

    pub fn describe(&self) -> String {
        String::new()
    }

    pub fn run(self, _: &mut Report, _: &dyn Observer) -> Result<()> {
        Ok(())
    }
}
