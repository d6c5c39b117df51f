//! The cold calls, which take and give JSON.

use pyo3::{
    prelude::*,
    types::{IntoPyDict, PyDict},
};
use serde_json::Value;
use shardroute::Router;
use shardroute_bridge::Inputs;

use crate::{error::OrRaise, json};

/// Makes a call with the GIL released. Numbers that stand for topologies in `request` are indexes into `routers`.
pub fn call<'py>(py: Python<'py>, name: &str, request: &Value, routers: &[&Router]) -> PyResult<Bound<'py, PyAny>> {
    let call = || shardroute_bridge::call_value(name, request, Inputs { routers, ..Inputs::default() });
    json::to_python(py, &py.detach(call).or_raise(py)?)
}

/// A call's `**keywords`, without those that are None. Whatever reads them refuses any that it does not know.
pub fn keywords<'py>(py: Python<'py>, given: Option<&Bound<'py, PyDict>>) -> PyResult<Bound<'py, PyDict>> {
    given.into_iter().flatten().filter(|(_, value)| !value.is_none()).into_py_dict(py)
}
