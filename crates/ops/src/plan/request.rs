//! The request for a plan.

use shardroute_core::{
    Edit, Error, Result, Router,
    workload::{Entry, Measures},
};

use super::{MaxMemory, Options, Plan, Planner, ramp::Ramp};
use crate::{
    edit::option_at_fault,
    steps::{self, Sample},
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
    /// In a slot scheme, the most data that a master may end with. It needs a workload with sizes.
    pub max_memory: Option<MaxMemory>,
    /// Whether the workload is all the load there is, even if some nodes have none of it.
    pub whole_load: bool,
    /// Into how many steps of a ramp to cut the change. With `db_capacity`, the default is the fewest that fit.
    pub steps: Option<u64>,
    /// Requests a second. With `hit_rate`, it gives the load on the database behind the cache at each step.
    pub qps: Option<f64>,
    /// The share of reads that hit today, from 0 to 1.
    pub hit_rate: Option<f64>,
    /// Cache reads for each request: 1 by default.
    pub reads_per_request: Option<f64>,
    /// The reads a second that the database can serve, today's misses included.
    pub db_capacity: Option<f64>,
}

impl PlanRequest {
    /// A request with every option at its default.
    pub fn new(before: Router) -> Self {
        Self {
            before,
            after: None,
            edit: Edit::default(),
            options: Options::default(),
            max_memory: None,
            whole_load: false,
            steps: None,
            qps: None,
            hit_rate: None,
            reads_per_request: None,
            db_capacity: None,
        }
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
        self.max_memory.map(|max| planner.limit_memory(max)).transpose()?;
        let traffic = steps::traffic(self.qps, self.hit_rate, self.reads_per_request, self.db_capacity)?;
        let ramp = Ramp::new(self.steps, traffic)?;
        planner.sample = ramp.map(|_| Sample::default());
        let load = read(&mut planner)?.unwrap_or_default().checked(&self.before, self.whole_load)?;
        planner.covers(load.covers(self.whole_load));
        let sample = planner.sample.take().unwrap_or_default();
        let target = planner.fixed_target().cloned();
        let mut plan = planner.finish().map_err(locate)?;
        if let Some(ramp) = ramp {
            let after = target.map_or_else(|| Router::new(plan.after.clone()), Ok)?;
            ramp.add_to(&mut plan, [&self.before, &after], &sample)?;
        }
        plan.warnings.extend(load.notes);
        Ok(plan)
    }
}

impl Sink for Planner {
    fn add_rows(&mut self, rows: &[Entry<'_>], measures: Measures) -> Result<()> {
        self.mix.admit(measures)?;
        self.add(rows);
        Ok(())
    }
}
