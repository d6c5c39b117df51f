//! Plans.

use alloc::string::String;

use shardroute::{
    Edit, Result,
    plan::{Options, Plan, Planner},
    units,
    workload::{Entry, Measure},
};
use shardroute_core::document::Field;

use crate::{
    load::{self, Load},
    request::{Request, amount, reply},
};

pub(crate) const CALLS: crate::Calls =
    &[("plan", |request| reply(&compute(request)?)), ("plan_read", read), ("plan_script", script)];

/// `before`, and any of `after`, the fields of an edit, a workload, `by`, `batch` and `bandwidth`.
pub(crate) fn compute(request: &mut Request<'_>) -> Result<Plan> {
    let (before, after) = request.sides()?;
    let (fields, default) = (&mut request.fields, Options::default());
    let edit = Edit::read(fields)?;
    let batch = fields.optional("batch", |batch| batch.whole(1..=u32::MAX.into()))?;
    let options = Options {
        batch: batch.map_or(default.batch, |batch| batch as usize),
        bandwidth: fields.optional("bandwidth", bandwidth)?.unwrap_or(default.bandwidth),
        by: fields.optional("by", |by| by.choice(&Measure::ALL.map(|by| (by.name(), by))))?,
    };
    let load = Load::find(request)?;
    let covers = load::covers(request)?;
    request.finish()?;
    let mut planner = Planner::new(&before, after.as_ref(), &edit, options)?;
    planner.covers(covers);
    let add = &mut |entries: &[Entry<'_>], _| {
        planner.add(entries);
        Ok(())
    };
    let summary = load.map(|load| load.read(add)).transpose()?;
    let mut plan = planner.finish()?;
    plan.warnings.extend(summary.into_iter().flat_map(|summary| summary.notes));
    Ok(plan)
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
