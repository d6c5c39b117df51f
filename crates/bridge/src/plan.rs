//! Plans.

use alloc::string::String;

use shardroute::{
    Edit, PlanRequest, Result, Router, limits,
    plan::{MaxMemory, Options, Plan},
    units,
    workload::Measure,
};
use shardroute_core::document::Field;

use crate::{
    diff::{number, share},
    load::Load,
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls =
    &[("plan", |request| reply(&compute(request)?.0)), ("plan_read", read), ("plan_script", script)];

/// `before`, and any of `after`, the fields of an edit, a workload, `by`, `max_memory`, `batch`, `bandwidth`,
/// `steps` and the traffic as a diff takes it.
///
/// The two routers come too, unless the planner made the second. Unlike the plan, they know their pools.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<(Plan, Option<[Router; 2]>)> {
    let (before, after) = request.sides()?;
    let edit = Edit::read(&mut request.fields)?;
    let fields = &mut request.fields;
    let default = Options::default();
    let batch = fields.optional("batch", |batch| batch.whole(1..=u32::MAX.into()))?;
    let options = Options {
        batch: batch.map_or(default.batch, |batch| batch as usize),
        bandwidth: fields.optional("bandwidth", bandwidth)?.unwrap_or(default.bandwidth),
        by: fields.optional("by", |by| by.choice(&Measure::ALL.map(|by| (by.name(), by))))?,
    };
    let max_memory = fields
        .optional("max_memory", |max| amount(&max, str::parse, || max.whole(0..=u64::MAX).map(MaxMemory::Bytes)))?;
    let load = Load::find(request)?;
    let wanted = PlanRequest {
        before,
        after,
        edit,
        options,
        max_memory,
        whole_load: request.flag("whole_load")?,
        steps: request.fields.optional("steps", |steps| steps.whole(1..=limits::RAMP_STEPS.max as u64))?,
        qps: request.fields.optional("qps", number)?,
        hit_rate: request.fields.optional("hit_rate", share)?,
        reads_per_request: request.fields.optional("reads_per_request", number)?,
        db_capacity: request.fields.optional("db_capacity", number)?,
    };
    request.finish()?;
    let mut target = None;
    let plan = wanted.run_on(|planner| {
        target = planner.fixed_target().cloned();
        load.map(|load| load.read(planner)).transpose()
    })?;
    Ok((plan, target.map(|after| [wanted.before, after])))
}

/// A rate as text, or a number of bytes a second.
fn bandwidth(field: Field<'_>) -> Result<Option<u64>> {
    amount(&field, units::parse_bandwidth, || field.whole(0..=u64::MAX).map(|rate| (rate > 0).then_some(rate)))
}

/// Checks `plan`, and gives it with every field filled in.
fn read(request: &mut Request<'_>) -> Result<String> {
    reply(&stored(request)?)
}

/// The shell script that carries `plan` out.
fn script(request: &mut Request<'_>) -> Result<String> {
    reply(&stored(request)?.script()?)
}

pub(crate) fn stored(request: &mut Request<'_>) -> Result<Plan> {
    let field = request.fields.require("plan", "a plan, or the text of its file")?;
    request.finish()?;
    let plan = match field.value.as_str() {
        Some(text) => shardroute_formats::decode(text.as_bytes()).and_then(Plan::from_json),
        None => Plan::from_value(field.value),
    };
    plan.map_err(|error| field.locate(error))
}
