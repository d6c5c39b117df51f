//! The request for an analysis.

use shardroute_core::{
    Error, Result, Router,
    workload::{Entry, Measures},
};

use super::{Analysis, Analyzer, DEFAULT_TOP, check_top};
use crate::workload::{LoadSummary, Sink};

/// Shows how a workload falls on the nodes of a topology.
#[derive(Clone, Debug)]
pub struct AnalyzeRequest {
    /// The topology.
    pub router: Router,
    /// How many prefixes, keys, tags and slots to list: 10 by default.
    pub top: usize,
    /// Whether the workload is all the load there is, even if some nodes have none of it.
    pub whole_load: bool,
}

impl AnalyzeRequest {
    /// A request with every option at its default.
    pub fn new(router: Router) -> Self {
        Self { router, top: DEFAULT_TOP, whole_load: false }
    }

    /// Analyzes the rows that `read` adds, as [`Sink`] describes. It may also merge other workers' parts.
    pub fn run_on<E: From<Error>>(
        &self,
        read: impl FnOnce(&mut Analyzer) -> Result<Option<LoadSummary>, E>,
    ) -> Result<Analysis, E> {
        check_top(self.top)?;
        let mut analyzer = Analyzer::new(&self.router);
        let load = read(&mut analyzer)?.unwrap_or_default();
        Ok(self.finish(analyzer, load)?)
    }

    /// The same, for an analyzer that has been given its rows already.
    pub fn finish(&self, mut analyzer: Analyzer, mut load: LoadSummary) -> Result<Analysis> {
        load.logs.append(&mut analyzer.state.logs);
        load.backups.append(&mut analyzer.state.backups);
        let load = load.checked(&self.router, self.whole_load)?;
        analyzer.covers(load.covers(self.whole_load));
        analyzer.note(load.notes);
        analyzer.finish(self.top)
    }
}

impl Sink for Analyzer {
    fn add_rows(&mut self, rows: &[Entry<'_>], measures: Measures) -> Result<()> {
        self.add(rows, measures)
    }
}
