//! How a workload reaches a request.

use alloc::{string::String, vec::Vec};

use shardroute_core::{
    Result,
    workload::{Covers, Entry, Measures},
};

/// Takes the rows of a workload, in memory that does not grow with them.
///
/// A request's `run_on` lends a sink to a function that reads the workload. That function adds the rows in batches,
/// and returns a [`LoadSummary`], or `None` if there is no workload. It does all the I/O, and has its own error type.
pub trait Sink: Send {
    /// Counts a batch of rows. Every batch must have the same measures.
    fn add_rows(&mut self, rows: &[Entry<'_>], measures: Measures) -> Result<()>;
}

/// What the reader of a workload knows once it has added every row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadSummary {
    /// What it left out or estimated, for the result to repeat.
    pub notes: Vec<String>,
    /// Which nodes the rows came from.
    pub covers: Covers,
}

impl LoadSummary {
    /// A request's `whole_load` overrides what the reader found.
    pub(crate) fn covers(&self, whole_load: bool) -> Covers {
        if whole_load { Covers::EveryNode } else { self.covers.clone() }
    }
}
