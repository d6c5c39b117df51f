//! How a workload reaches a request.

use alloc::{string::String, vec::Vec};

use shardroute_core::{
    Result, Router,
    workload::{Covers, Entry, Measures},
};

pub use crate::recording::Recording;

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
    /// The `MONITOR` logs among them.
    pub logs: Vec<Recording>,
}

impl LoadSummary {
    /// Says which file it is of, for messages about its logs.
    pub fn named(mut self, source: &str) -> Self {
        self.logs.iter_mut().for_each(|log| log.source = Some(source.into()));
        self
    }

    /// Refuses logs that cannot be added up, and notes what is doubtful about the others.
    pub(crate) fn checked(mut self, router: &Router, whole_load: bool) -> Result<Self> {
        self.notes.extend(crate::recording::check(&self.logs, router, whole_load)?);
        Ok(self)
    }

    /// A request's `whole_load` overrides what the reader found.
    pub(crate) fn covers(&self, whole_load: bool) -> Covers {
        if whole_load { Covers::EveryNode } else { self.covers.clone() }
    }
}
