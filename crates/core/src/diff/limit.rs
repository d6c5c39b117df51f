//! The guard on how much a change may cost.

use alloc::format;

use super::Diff;
use crate::{ErrorKind, Result, workload::coverage};

impl Diff {
    /// Takes readdressed servers to keep their data, so that their keys do not go cold.
    ///
    /// Call it before [`check_limit`](Self::check_limit) and [`estimate_database`](Self::estimate_database).
    pub fn keep_readdressed_data(&mut self) {
        self.cold = (self.cold - self.cold_if_emptied).max(0.0);
        self.cold_if_emptied = 0.0;
    }

    /// Sets `within_limit` by whether at most this share moves or goes cold. A cluster that stops loses every key.
    ///
    /// Generated keys cannot vouch for a diff that `needs_keys`.
    pub fn check_limit(&mut self, max_moved: f64) -> Result<()> {
        // 2^32 positions do not divide evenly, so "80%" can be a few parts in a billion more.
        const SLACK: f64 = 1.0 + 1e-8;
        if !(0.0..=1.0).contains(&max_moved) {
            let message = format!("got {max_moved}, expected a share from 0 to 1");
            return Err(ErrorKind::InvalidArgument.error(message));
        }
        if self.needs_keys {
            let message = "what this change moves depends on what your keys look like, so a limit needs real keys; \
                           give some with `keys` or `load`";
            return Err(ErrorKind::InvalidArgument.error(message).mentioning(&["keys", "load"]));
        }
        self.require_coverage()?;
        let cost = if self.stops_cluster { 1.0 } else { self.moved.max(self.cold) };
        self.within_limit = Some(cost <= max_moved * SLACK);
        Ok(())
    }

    /// Refuses to judge a change by a workload that leaves nodes out.
    pub(super) fn require_coverage(&self) -> Result<()> {
        if self.uncovered.is_empty() {
            return Ok(());
        }
        Err(coverage::error(&self.uncovered))
    }
}
