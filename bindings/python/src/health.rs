//! A cluster's health.

use pyo3::{
    prelude::*,
    types::{PyDict, PyMapping, PyTuple},
};
use shardroute::ErrorKind;

use crate::{bridge, edit::Argument, json, keys, node::Node, router::Router, topology};

/// A cluster's health, from a topology or from one or more nodes' replies, and what `fail` would do to it.
#[pyfunction]
#[pyo3(signature = (view, /, *more, fail=None, **options))]
pub fn check<'py>(
    view: &Bound<'py, PyAny>,
    more: &Bound<'py, PyTuple>,
    fail: Argument<'_, 'py>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = view.py();
    let mut request = json::from_python(bridge::keywords(py, options)?.as_any(), ErrorKind::InvalidArgument)?;
    if let Some(fail) = fail {
        let addr = |node: Bound<'_, PyAny>| {
            if node.is_instance_of::<Node>() { node.getattr("addr")?.extract() } else { node.extract::<String>() }
        };
        request["fail"] =
            keys::iterate(fail, "fail", "nodes or hosts")?.map(|node| addr(node?)).collect::<PyResult<_>>()?;
    }
    let is_topology =
        view.is_instance_of::<Router>() || (view.cast::<PyMapping>().is_ok() && view.contains("scheme")?);
    if more.is_empty() && is_topology {
        request["topology"] = 0.into();
        return bridge::call(py, "check", &request, &[&topology::from_argument("view", view)?]);
    }
    request["views"] =
        [view.clone()].into_iter().chain(more).map(|view| json::from_reply(&view)).collect::<PyResult<_>>()?;
    bridge::call(py, "check", &request, &[])
}
