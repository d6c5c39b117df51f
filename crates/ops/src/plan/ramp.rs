//! A plan's ramp: the topologies to deploy one after another, and what each costs.

use alloc::{format, vec::Vec};

use serde::{Deserialize, Serialize};
use shardroute_core::{
    ErrorKind, Result, Router, Topology, Traffic,
    document::{limits, to_json, to_value},
};

use super::{Plan, refuse};
use crate::steps::{Crossings, Sample, count_steps};

/// What the steps of a plan cost, if no data is copied and the cache warms up after each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RampCost {
    /// The share of reads that go cold at each step.
    pub cold: Vec<f64>,
    /// Given the traffic, the reads a second that the database gets just after each step.
    pub reads: Option<Vec<f64>>,
    /// The most that the database can serve, if that was given.
    pub capacity: Option<f64>,
    /// Whether every step is within the capacity.
    pub fits: Option<bool>,
    /// The traffic that these figures assume. A plan's file does not keep it.
    #[serde(skip)]
    pub traffic: Option<Traffic>,
}

/// How to cut a plan into steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ramp {
    /// Without it, the fewest that fit the database's capacity.
    steps: Option<u64>,
    traffic: Option<Traffic>,
}

impl Ramp {
    /// `None` if neither option asks for steps.
    pub fn new(steps: Option<u64>, traffic: Option<Traffic>) -> Result<Option<Self>> {
        let max = limits::RAMP_STEPS.max as u64;
        match (steps, traffic) {
            (None, None) => Ok(None),
            (Some(steps), _) if !(1..=max).contains(&steps) => {
                Err(ErrorKind::InvalidArgument.error(format!("got {steps}, expected 1 to {max}")).at_option("steps"))
            }
            (None, Some(Traffic { db_capacity: None, .. })) => {
                let message = "the traffic is for a plan in steps; give `steps`, or `db_capacity` to have them picked";
                Err(ErrorKind::InvalidArgument.error(message).mentioning(&["steps", "db_capacity"]).at_option("qps"))
            }
            _ => Ok(Some(Self { steps, traffic })),
        }
    }

    pub fn add_to(self, plan: &mut Plan, routers @ [before, after]: [&Router; 2], sample: &Sample) -> Result<()> {
        let mut diff = sample.diff(before, after);
        if let Some(obstacle) = diff.ramp_obstacle {
            if plan.moves_slots() || self.traffic.is_some() {
                return Err(refuse(format!("a ramp cannot make this change, since {obstacle}; plan it without steps")));
            }
            plan.warnings.push(format!("the steps do not spread the whole change, since {obstacle}"));
        }
        if diff.needs_keys {
            let cause = "what this change moves depends on what your keys look like";
            plan.warnings.push(format!("{cause}; give a workload for each step's real cost"));
        }
        let crossings = Crossings::new(routers, sample);
        if let Some(traffic) = self.traffic {
            diff.estimate_database(traffic)?;
            count_steps(&mut diff, &crossings);
        }
        let database = diff.database.as_ref();
        let Some(steps) = self.steps.or(database.and_then(|database| database.steps)) else {
            let obstacle = database.and_then(|database| database.obstacle.as_deref());
            return Err(refuse(format!("no ramp fits the database. {}", obstacle.unwrap_or_default())));
        };

        plan.steps = topologies(plan, steps)?;
        let parts = crossings.parts(steps);
        let reads: Option<Vec<_>> =
            database.map(|database| parts.iter().map(|&part| database.reads_in_step(part)).collect());
        let capacity = database.and_then(|database| database.capacity);
        let fits = reads.as_ref().zip(capacity).map(|(reads, capacity)| reads.iter().all(|&reads| reads <= capacity));
        plan.ramp = Some(RampCost {
            traffic: self.traffic,
            cold: parts.iter().map(|part| part * diff.cold).collect(),
            reads,
            capacity,
            fits,
        });
        Ok(())
    }
}

/// Steps 1 to `steps`. They differ only in that number, so one is built and the rest are copies of it.
fn topologies(plan: &Plan, steps: u64) -> Result<Vec<Topology>> {
    let sides = [("before", &plan.before), ("after", &plan.after)];
    let ramp = sides.into_iter().fold(Topology::new("ramp", []), |ramp, (name, side)| ramp.with(name, to_value(side)));
    let ramp = Router::new(ramp.with("step", 0).with("steps", steps))?;
    limits::TEXT.check(to_json(ramp.topology()).len() as u64 * steps).map_err(|error| error.at_option("steps"))?;
    let at_step = |step: u64| {
        let mut topology = ramp.topology().clone();
        topology.options.iter_mut().filter(|(name, _)| name == "step").for_each(|(_, value)| *value = step.into());
        topology
    };
    Ok((1..=steps).map(at_step).collect())
}
