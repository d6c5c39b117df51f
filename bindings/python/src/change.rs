//! What a change of topology would move, and the moves that make it.

use std::cell::Cell;

use pyo3::{prelude::*, types::PyDict};
use serde_json::{Value, json};
use shardroute::{
    ErrorKind, Result, Router,
    workload::{LoadSummary, Sink},
};
use shardroute_bridge::Stream;
use shardroute_formats::workload::Options;
use shardroute_report::Report;

use crate::{
    bridge, drawn,
    edit::{self, Argument},
    error::{OrRaise, raise},
    json, load, topology,
};

/// An argument that holds a workload, and how to read it.
type Workload<'a> = (&'a Py<PyAny>, fn(&Bound<'_, PyAny>, Options, &mut dyn Sink) -> PyResult<LoadSummary>);

/// What moves between two topologies, or after an edit or a failure. With `keys` or `load`, it is counted on those.
#[pyfunction]
#[pyo3(signature = (before, after=None, keys=None, *, load=None, **keywords))]
pub fn diff<'py>(
    before: &Bound<'py, PyAny>,
    after: Argument<'_, 'py>,
    keys: Argument<'_, 'py>,
    load: Argument<'_, 'py>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = before.py();
    let workload: Option<Workload<'_>> = match (keys, load) {
        (Some(_), Some(_)) => {
            return Err(raise(py, ErrorKind::InvalidArgument.error("got both `keys` and `load`, expected one")));
        }
        (Some(keys), None) => Some((keys.as_unbound(), load::stream_keys)),
        (None, Some(load)) => Some((load.as_unbound(), load::stream)),
        (None, None) => None,
    };
    let ([before, after], diff) = call(shardroute_bridge::diff, before, after, workload, keywords)?;
    drawn::result(py, diff, move |diff| Ok(Report::diff(&before, &after, diff, &[])))
}

/// The smallest set of moves that reaches `after`, makes an edit, or rebalances: by slots, or by a workload.
#[pyfunction]
#[pyo3(signature = (before, after=None, *, load=None, **keywords))]
pub fn plan<'py>(
    before: &Bound<'py, PyAny>,
    after: Argument<'_, 'py>,
    load: Argument<'_, 'py>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let workload = load.map(|load| -> Workload<'_> { (load.as_unbound(), load::stream) });
    let plan = call(shardroute_bridge::plan, before, after, workload, keywords)?;
    drawn::result(before.py(), plan, |plan| Report::plan(plan, &[]))
}

/// The shell script of `codis-admin` commands that carries a Codis plan out.
#[pyfunction]
pub fn plan_script<'py>(plan: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let request = json!({"plan": json::from_python(plan, ErrorKind::InvalidArgument)?});
    bridge::call(plan.py(), "plan_script", &request, &[])
}

/// Makes one of the bridge's calls with the GIL released, but for reading the workload.
fn call<'py, T: Send>(
    call: fn(&Value, &[&Router], Option<Stream<'_>>) -> Result<T>,
    before: &Bound<'py, PyAny>,
    after: Argument<'_, 'py>,
    workload: Option<Workload<'_>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<T> {
    let py = before.py();
    let before = topology::from_argument("before", before)?;
    let after = after.map(|after| topology::from_argument("after", after)).transpose()?;
    let routers = [&before, after.as_ref().unwrap_or(&before)];
    let mut request = edit::with_options(routers[1], &bridge::keywords(py, keywords)?)?;
    request["before"] = 0.into();
    request["after"] = after.as_ref().map(|_| 1).into();
    let (result, raised) = py.detach(|| {
        // Python's own exception waits here, while a stand-in ends the call.
        let raised = Cell::new(None);
        let stream = workload.map(|(load, read)| {
            let raised = &raised;
            move |options, sink: &mut dyn Sink| {
                Python::attach(|py| read(load.bind(py), options, sink)).map_err(|error| {
                    raised.set(Some(error));
                    ErrorKind::Io.error("the workload could not be read")
                })
            }
        });
        (call(&request, &routers, stream.as_ref().map(|stream| stream as Stream<'_>)), raised.take())
    });
    raised.map_or_else(|| result.or_raise(py), Err)
}
