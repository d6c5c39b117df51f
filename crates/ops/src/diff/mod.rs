//! What a change moves, and whether that is within a limit.

mod pools;

use alloc::{string::String, vec::Vec};

pub use pools::{PoolDiff, PoolsDiff, PoolsDiffRequest};
use shardroute_core::{
    CountedDiff, Diff, Edit, Error, ErrorKind, MovedKey, Node, Result, Router, diff,
    workload::{Entry, Measures},
};

use crate::{
    apply_edit,
    steps::{self, Sample},
    workload::{LoadSummary, Mix, Sink},
};

/// Compares a topology with another, or with itself after an edit or a failure.
#[derive(Clone, Debug)]
pub struct DiffRequest {
    /// The topology as it is.
    pub before: Router,
    /// The topology as it is to be. By default it is `before`.
    pub after: Option<Router>,
    /// Changes to make to `after`.
    pub edit: Edit,
    /// Nodes of `after` to take down once the edit is made, by name or address.
    pub fail: Vec<String>,
    /// Whether the workload is all the load there is, even if some nodes have none of it.
    pub whole_load: bool,
    /// Whether the result lists each key of the workload that moves.
    pub list: bool,
    /// The largest share, from 0 to 1, that may move or go cold. It sets the result's `within_limit`.
    pub max_moved: Option<f64>,
    /// Whether named servers that get a new address keep their data.
    pub readdressed_keep_data: bool,
    /// Requests a second. With `hit_rate`, it gives an estimate of the load on the database behind the cache.
    pub qps: Option<f64>,
    /// The share of reads that hit today, from 0 to 1.
    pub hit_rate: Option<f64>,
    /// Cache reads for each request: 1 by default.
    pub reads_per_request: Option<f64>,
    /// The reads a second that the database can serve, today's misses included.
    pub db_capacity: Option<f64>,
}

impl DiffRequest {
    /// A request with every option at its default. It still needs `after`, an `edit` or nodes to `fail`.
    pub fn new(before: Router) -> Self {
        Self {
            before,
            after: None,
            edit: Edit::default(),
            fail: Vec::new(),
            whole_load: false,
            list: false,
            max_moved: None,
            readdressed_keep_data: false,
            qps: None,
            hit_rate: None,
            reads_per_request: None,
            db_capacity: None,
        }
    }

    /// Folds `edit` and `fail` into `after`, and gives the two routers that the request compares.
    pub fn resolve(&mut self) -> Result<[Router; 2]> {
        if self.after.is_none() && self.edit.is_empty() && self.fail.is_empty() {
            let message = "got nothing to compare with, expected a second topology, an edit such as `add`, or `fail`";
            return Err(ErrorKind::InvalidArgument.error(message).mentioning(&["add", "fail"]));
        }
        let mut after = apply_edit(self.after.as_ref().unwrap_or(&self.before).clone(), &self.edit)?;
        if !self.fail.is_empty() {
            after = after.without(&self.fail).map_err(|error| error.at_option("fail"))?;
        }
        after = after.as_served();
        self.edit = Edit::default();
        self.fail.clear();
        self.after = Some(after.clone());
        Ok([self.before.clone(), after])
    }

    /// Compares the two sides without a workload.
    pub fn run(self) -> Result<Diff> {
        self.run_on(|_| Ok(None))
    }

    /// Compares them on the rows that `read` adds, as [`Sink`] describes.
    pub fn run_on<E: From<Error>>(
        mut self,
        read: impl FnOnce(&mut DiffCounter<'_>) -> Result<Option<LoadSummary>, E>,
    ) -> Result<Diff, E> {
        let [before, after] = self.resolve()?;
        let traffic = steps::traffic(self.qps, self.hit_rate, self.reads_per_request, self.db_capacity)?;
        let mut counter = DiffCounter {
            counted: CountedDiff::new(&before, &after),
            mix: Mix::default(),
            list: self.list.then(Vec::new),
            sample: self.db_capacity.map(|_| Sample::default()),
        };
        let load = read(&mut counter)?;
        let sample = counter.sample.take().unwrap_or_default();
        let mut diff = match load {
            Some(load) => counter.finish(load.checked(&before, self.whole_load)?, self.whole_load)?,
            None if self.list => {
                let error = ErrorKind::InvalidArgument.error("got no keys to list, expected `keys` or `load`");
                return Err(error.mentioning(&["keys", "load"]).at_option("list").into());
            }
            None => diff(&before, &after),
        };
        if self.readdressed_keep_data {
            diff.keep_readdressed_data();
        }
        if let Some(traffic) = traffic {
            diff.estimate_database(traffic)?;
            steps::advise(&mut diff, [&before, &after], &sample, traffic, self.readdressed_keep_data);
        }
        if let Some(max_moved) = self.max_moved {
            diff.check_limit(max_moved).map_err(|error| error.at_option("max_moved"))?;
        }
        Ok(diff)
    }
}

/// The [`Sink`] of a [`DiffRequest`].
#[derive(Debug)]
pub struct DiffCounter<'a> {
    counted: CountedDiff<'a>,
    mix: Mix,
    list: Option<Vec<MovedKey>>,
    /// Kept if the change may have to be cut into steps.
    sample: Option<Sample>,
}

impl<'a> DiffCounter<'a> {
    /// Counts a batch of rows, and calls `moved` with each key that moves and its owners before and after. Unlike
    /// the request's `list`, this takes no memory.
    pub fn add_rows_with<'k>(
        &mut self,
        rows: &'k [Entry<'_>],
        measures: Measures,
        mut moved: impl FnMut(&'k [u8], [Option<&'a Node>; 2]),
    ) -> Result<()> {
        self.mix.admit(measures)?;
        self.sample.iter_mut().for_each(|sample| sample.add(rows));
        self.counted.add_load(rows, |key, owners| {
            if let Some(list) = &mut self.list {
                list.push(MovedKey::new(key, owners));
            }
            moved(key, owners);
        });
        Ok(())
    }

    fn finish(mut self, load: LoadSummary, whole_load: bool) -> Result<Diff> {
        self.counted.covers(load.covers(whole_load));
        let mut diff = self.counted.finish_load(self.mix.measures().unwrap_or(Measures::KEYS))?;
        diff.notes.extend(load.notes);
        diff.list = self.list;
        Ok(diff)
    }
}

impl Sink for DiffCounter<'_> {
    fn add_rows(&mut self, rows: &[Entry<'_>], measures: Measures) -> Result<()> {
        self.add_rows_with(rows, measures, |_, _| {})
    }
}
