//! How a workload reaches a request.

use alloc::{format, string::String, vec::Vec};
use core::time::Duration;

use serde::{Deserialize, Serialize};
use shardroute_core::{
    ErrorKind, Result, Router,
    text::list,
    workload::{Covers, Entry, Measure, Measures},
};

pub use crate::{backup::Backup, recording::Recording};

/// Takes the rows of a workload, in memory that does not grow with them.
///
/// A request's `run_on` lends a sink to a function that reads the workload. That function adds the rows in batches,
/// and returns a [`LoadSummary`], or `None` if there is no workload. It does all the I/O, and has its own error type.
pub trait Sink: Send {
    /// Counts a batch of rows. Every batch must have the same measures, except that a log of requests can go with
    /// the sizes of the stored keys.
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
    /// The RDB files among them.
    pub backups: Vec<Backup>,
    /// How long its requests were measured for, if that was done on running servers.
    pub duration: Option<Duration>,
}

impl LoadSummary {
    /// Says which file it is of, for messages about its logs or its dump.
    pub fn named(mut self, source: &str) -> Self {
        self.logs.iter_mut().for_each(|log| log.source = Some(source.into()));
        self.backups.iter_mut().for_each(|backup| backup.source = Some(source.into()));
        self
    }

    /// Adds what another source had to say, but for its coverage. A note starts with `label`, if there is one.
    pub fn append(&mut self, other: Self, label: Option<&str>) {
        let labelled = |note| label.map(|label| format!("{label}: {note}")).unwrap_or(note);
        self.notes.extend(other.notes.into_iter().map(labelled));
        self.logs.extend(other.logs);
        self.backups.extend(other.backups);
        self.duration = self.duration.or(other.duration);
    }

    /// Refuses logs and dumps that cannot be added up, and notes what is doubtful about the others.
    pub(crate) fn checked(mut self, router: &Router, whole_load: bool) -> Result<Self> {
        self.notes.extend(crate::recording::check(&self.logs, router, whole_load)?);
        self.notes.extend(crate::backup::check(&self.backups, whole_load)?);
        Ok(self)
    }

    /// A request's `whole_load` overrides what the reader found.
    pub(crate) fn covers(&self, whole_load: bool) -> Covers {
        if whole_load { Covers::EveryNode } else { self.covers.clone() }
    }
}

/// The measures of a workload that comes from several sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mix {
    /// Those of the sources that are not logs.
    listed: Option<Measures>,
    pub has_log: bool,
}

impl Mix {
    /// Takes one more batch, unless its figures cannot be added to those so far.
    pub fn admit(&mut self, measures: Measures) -> Result<()> {
        let is_log = measures == Measures::LOG;
        let next = Self { listed: if is_log { self.listed } else { Some(measures) }, has_log: self.has_log || is_log };
        let is_same = self.listed.is_none_or(|listed| next.listed == Some(listed));
        if is_same && (!next.has_log || next.listed.is_none_or(|listed| listed == Measures::SIZES)) {
            *self = next;
            return Ok(());
        }
        let names = |measures: Measures| {
            list(Measure::ALL.into_iter().filter(|&measure| measures.has(measure)).map(Measure::name), "and")
        };
        let earlier = names(self.listed.unwrap_or(Measures::LOG));
        Err(ErrorKind::InvalidWorkload.error(format!(
            "got {}, expected {earlier} as earlier in the workload; only sizes and a log of requests can be combined",
            names(measures)
        )))
    }

    /// Takes all that another has taken.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        other.listed.into_iter().chain(other.has_log.then_some(Measures::LOG)).try_for_each(|each| self.admit(each))
    }

    /// What the sources have between them. `None` before the first batch.
    pub fn measures(self) -> Option<Measures> {
        let with_log = |listed: Measures| Measures { requests: listed.requests || self.has_log, ..listed };
        self.listed.map(with_log).or(self.has_log.then_some(Measures::LOG))
    }
}
