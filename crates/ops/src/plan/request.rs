//! The request for a plan.

use shardroute_core::{
    Edit, Error, Result, Router,
    workload::{Entry, Measures},
};

use super::{Options, Plan, Planner};
use crate::{
    edit::option_at_fault,
    workload::{LoadSummary, Sink},
};

/// Plans the way to another topology, or through an edit. With neither, it rebalances a slot scheme.
#[derive(Clone, Debug)]
pub struct PlanRequest {
    /// The topology as it is.
    pub before: Router,
    /// The topology as it is to be. By default it is `before`.
    pub after: Option<Router>,
    /// Changes to make to `after`.
    pub edit: Edit,
    /// The size of a batch, the bandwidth, and what to even out.
    pub options: Options,
    /// Whether the workload is all the load there is, even if some nodes have none of it.
    pub whole_load: bool,
}

impl PlanRequest {
    /// A request with every option at its default.
    pub fn new(before: Router) -> Self {
        Self { before, after: None, edit: Edit::default(), options: Options::default(), whole_load: false }
    }

    /// Plans without a workload, so that the masters end with their fair shares of the slots.
    pub fn run(&self) -> Result<Plan> {
        self.run_on(|_| Ok(None))
    }

    /// Plans for the rows that `read` adds, as [`Sink`] describes.
    pub fn run_on<E: From<Error>>(
        &self,
        read: impl FnOnce(&mut Planner) -> Result<Option<LoadSummary>, E>,
    ) -> Result<Plan, E> {
        let locate = |error: Error| match option_at_fault(&error, &self.edit) {
            Some(option) => error.at_option(option),
            None => error,
        };
        let mut planner = Planner::new(&self.before, self.after.as_ref(), &self.edit, self.options).map_err(locate)?;
        let load = read(&mut planner)?.unwrap_or_default().checked(&self.before, self.whole_load)?;
        planner.covers(load.covers(self.whole_load));
        let mut plan = planner.finish().map_err(locate)?;
        plan.warnings.extend(load.notes);
        Ok(plan)
    }
}

impl Sink for Planner {
    fn add_rows(&mut self, rows: &[Entry<'_>], _: Measures) -> Result<()> {
        self.add(rows);
        Ok(())
    }
}
