//! From a request, and a workload that streams past, to a plan.

use alloc::{format, vec, vec::Vec};

use super::{
    MaxMemory, Plan, assemble::share_slots, figures::Totals, memory, refuse, slot_load::SlotLoad, slots, splits::Sketch,
};
use crate::{steps::Sample, workload::Mix};
use shardroute_core::{
    Edit, ErrorKind, Result, Router,
    text::quote,
    workload::{
        Covers, Entry, Measure,
        coverage::{self, Coverage},
    },
};

/// How to plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The most slots in a batch: 500 by default.
    pub batch: usize,
    /// The bytes a second that estimates of time assume: 1 Gbit/s by default. `None` gives no estimate.
    pub bandwidth: Option<u64>,
    /// What to even out in the workload. By default its bytes if it has any, or else its requests, or else its keys.
    pub by: Option<Measure>,
}

impl Default for Options {
    fn default() -> Self {
        Self { batch: 500, bandwidth: Some(125_000_000), by: None }
    }
}

/// Makes a plan, in memory that does not grow with the workload.
#[derive(Clone, Debug)]
pub struct Planner {
    before: Router,
    options: Options,
    max_memory: Option<MaxMemory>,
    has_load: bool,
    pub(super) mix: Mix,
    coverage: Coverage,
    goal: Goal,
    /// Kept if the plan is to be cut into steps.
    pub(super) sample: Option<Sample>,
}

#[derive(Clone, Debug)]
enum Goal {
    /// Slots move: to reach `after`, or else to balance after the edit.
    Slots { after: Option<Router>, edit: Edit, load: SlotLoad },
    /// Split points move, to balance after the edit.
    Splits { edit: Edit, sketch: Sketch },
    /// The scheme decides what moves.
    Keys { after: Router, unchanged: bool, totals: Totals },
}

/// The plan for an edit, with the default options. On a slot scheme, an empty edit rebalances.
///
/// ```
/// use shardroute::{Edit, Node, Router, Topology, plan::plan};
///
/// let four = Router::create(Topology::new("redis-cluster", ["a:1", "b:1", "c:1", "d:1"].map(Node::new)), 0)?;
/// let plan = plan(&four, &Edit { add: vec![Node::new("e:1")], ..Edit::default() })?;
/// assert_eq!((plan.summary.slots, plan.batches.len()), (Some(3276), 7));
/// # Ok::<(), shardroute::Error>(())
/// ```
pub fn plan(before: &Router, edit: &Edit) -> Result<Plan> {
    Planner::new(before, None, edit, Options::default())?.finish()
}

/// Whether an edit means "then balance". One that only replaces hosts or sets options moves nothing.
pub(super) fn balances(edit: &Edit) -> bool {
    edit.is_empty() || !(edit.add.is_empty() && edit.remove.is_empty() && edit.weights.is_empty())
}

/// A move names its two masters by address.
fn refuse_shared_addresses(router: &Router) -> Result<()> {
    let Some(addr) = router.origin().shared_addresses.first() else { return Ok(()) };
    Err(refuse(format!(
        "several masters have the address {}, so a plan cannot tell them apart; \
         expected a view of the cluster in which each master has its own address",
        quote(addr)
    )))
}

impl Planner {
    /// Plans the way to `after` with the edit made to it, or without `after`, to `before` with the edit made.
    pub fn new(before: &Router, after: Option<&Router>, edit: &Edit, options: Options) -> Result<Self> {
        if options.batch == 0 {
            return Err(ErrorKind::InvalidArgument.error("got 0, expected 1 or more slots").at_option("batch"));
        }
        [before].into_iter().chain(after).try_for_each(refuse_shared_addresses)?;
        let edited = |router: &Router| if edit.is_empty() { Ok(router.clone()) } else { router.edit(edit) };
        let keeps_scheme = edit.options.iter().all(|(name, to)| name != "scheme" || *to == *before.scheme().name);
        let slots = |after| Goal::Slots { after, edit: before.shown_edit(edit), load: SlotLoad::new(before) };
        let goal = if after.is_none() && keeps_scheme && before.slot_count().is_some() {
            slots(None)
        } else if after.is_none() && edit.options.is_empty() && before.range_tables().is_some() && balances(edit) {
            Goal::Splits { edit: before.shown_edit(edit), sketch: Sketch::default() }
        } else {
            let unchanged = after.is_none() && edit.is_empty();
            let after = edited(after.unwrap_or(before))?;
            match share_slots(before, &after) {
                true => slots(Some(after)),
                false => Goal::Keys { totals: Totals::new(before, &after), after, unchanged },
            }
        };
        let coverage = Coverage::new(before.nodes().len());
        Ok(Self {
            before: before.clone(),
            options,
            max_memory: None,
            has_load: false,
            mix: Mix::default(),
            coverage,
            goal,
            sample: None,
        })
    }

    /// The router after the change, where the scheme and not the plan decides it.
    pub fn fixed_target(&self) -> Option<&Router> {
        if let Goal::Keys { after, .. } = &self.goal { Some(after) } else { None }
    }

    /// Sets the most data that a master may end with. Only a plan that moves slots has a choice in that.
    pub fn limit_memory(&mut self, max: MaxMemory) -> Result<()> {
        if !matches!(self.goal, Goal::Slots { .. }) {
            return Err(memory::too_low("this is for a plan that moves slots, and this one does not; leave it out"));
        }
        self.max_memory = Some(max);
        Ok(())
    }

    /// Says which of the nodes before the change the workload was taken from.
    pub fn covers(&mut self, covers: Covers) {
        self.coverage.declared = covers;
    }

    /// Takes in part of a workload. With one, it is the load that is balanced, not the count of slots.
    pub fn add(&mut self, entries: &[Entry<'_>]) {
        self.has_load = true;
        self.sample.iter_mut().for_each(|sample| sample.add(entries));
        let old_owners = self.before.route_indexes(entries);
        for (entry, &owner) in entries.iter().zip(&old_owners) {
            self.coverage.add(&self.before, owner as usize, entry);
        }
        match &mut self.goal {
            Goal::Slots { load, .. } => load.add(&self.before, entries),
            Goal::Splits { sketch, .. } => sketch.add(&self.before, entries, self.options.by),
            Goal::Keys { after, totals, .. } => {
                let owners = old_owners.into_iter().zip(after.route_indexes(entries));
                owners.zip(entries).for_each(|(owners, entry)| totals.add(owners.into(), entry.into()));
            }
        }
    }

    /// The plan. The same input always gives the same one. A workload that leaves nodes out is refused.
    pub fn finish(self) -> Result<Plan> {
        let Self { before, options, max_memory, has_load, coverage, goal, .. } = self;
        if let Some(by) = options.by.filter(|_| !has_load) {
            let message = format!("balancing {} needs a workload, and got none", by.name());
            return Err(ErrorKind::InvalidArgument.error(message).at_option("by"));
        }
        if has_load {
            // A trace of requests that comes as a list is counted as keys.
            let measures = options.by.map_or(Measure::ALL.to_vec(), |by| vec![Measure::Keys, by]);
            let uncovered = coverage.uncovered(&before, |node| node, &measures);
            if !uncovered.is_empty() {
                return Err(coverage::error(&uncovered));
            }
        }
        match goal {
            Goal::Slots { after, edit, mut load } => {
                load.read_as_trace(options.by);
                slots::plan(&before, after.as_ref(), &edit, has_load.then_some(&load), &options, max_memory)
            }
            Goal::Splits { edit, sketch } if has_load => sketch.plan(&before, &edit, &options),
            Goal::Splits { .. } => {
                Err(refuse("split points follow from where the keys are; expected a workload, or a second topology"))
            }
            Goal::Keys { unchanged: true, .. } => Err(refuse(format!(
                "{} has no slots to rebalance; expected a second topology, or an edit such as a node to add",
                before.scheme().name
            ))),
            Goal::Keys { after, totals, .. } => {
                let mut plan = Plan::assemble([&before, &before, &after], Vec::new(), Vec::new());
                if has_load {
                    plan.add_totals(&totals, totals.all.measure(options.by)?, 0, options.bandwidth);
                }
                Ok(plan)
            }
        }
    }
}
