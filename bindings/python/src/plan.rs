//! The moves that make a change.

use pyo3::{prelude::*, types::PyDict};
use serde_json::{Value, json};
use shardroute::{
    Edit, ErrorKind, Result,
    document::Field,
    plan::{BalanceBy, Options, Planner},
    units,
};
use shardroute_report::Report;

use crate::{
    bridge, drawn,
    edit::{self, Argument},
    error::OrRaise,
    json, load, topology,
};

/// The smallest set of moves that reaches `after`, makes an edit, or rebalances: by slots, or by a workload.
#[pyfunction]
#[pyo3(signature = (before, after=None, *, load=None, load_format=None, hex=false, **keywords))]
pub fn plan<'py>(
    before: &Bound<'py, PyAny>,
    after: Argument<'_, 'py>,
    load: Argument<'_, 'py>,
    load_format: Option<&str>,
    hex: bool,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, before) = (before.py(), topology::from_argument("before", before)?);
    let after = after.map(|after| topology::from_argument("after", after)).transpose()?;
    let request = edit::with_options(after.as_ref().unwrap_or(&before), &bridge::keywords(py, keywords)?)?;
    let (edit, options) = read(&request).or_raise(py)?;
    // Not the bridge's call, which would need the whole workload in memory.
    let mut planner = py.detach(|| Planner::new(&before, after.as_ref(), &edit, options)).or_raise(py)?;
    let summary = load.map(|load| {
        load::stream(load, load_format, hex, |entries, _| {
            planner.add(entries);
            Ok(())
        })
    });
    let notes = summary.transpose()?.into_iter().flat_map(|summary| summary.notes);
    let mut plan = py.detach(|| planner.finish()).or_raise(py)?;
    plan.warnings.extend(notes);
    drawn::result(py, plan, |plan| Report::plan(plan, &[]))
}

fn read(request: &Value) -> Result<(Edit, Options)> {
    let (mut fields, default) = (Field::root(request, ErrorKind::InvalidArgument).fields()?, Options::default());
    let bandwidth = |field: Field<'_>| match field.value.as_str() {
        Some(rate) => units::parse_bandwidth(rate).map_err(|error| field.locate(error)),
        None => field.whole(0..=u64::MAX).map(|rate| (rate > 0).then_some(rate)),
    };
    let edit = Edit::read(&mut fields)?;
    let options = Options {
        batch: fields
            .optional("batch", |batch| batch.whole(1..=u32::MAX.into()))?
            .map_or(default.batch, |n| n as usize),
        bandwidth: fields.optional("bandwidth", bandwidth)?.unwrap_or(default.bandwidth),
        by: fields.optional("by", |by| by.choice(&BalanceBy::WORDS))?,
    };
    fields.finish("`plan`")?;
    Ok((edit, options))
}

/// The shell script of server commands that carries a plan out.
#[pyfunction]
pub fn plan_script<'py>(plan: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let request = json!({"plan": json::from_python(plan, ErrorKind::InvalidArgument)?});
    bridge::call(plan.py(), "plan_script", &request, &[])
}
