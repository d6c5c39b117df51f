//! The cold calls, which take and give JSON.

use pyo3::prelude::*;
use shardroute::Router;
use shardroute_bridge::Inputs;

use crate::{
    error::OrRaise,
    json,
    keys::{self, Held},
};

/// Makes a call with the GIL released. Numbers that stand for topologies in `request` are indexes into `routers`.
pub fn call<'py>(
    py: Python<'py>,
    name: &str,
    request: &str,
    routers: &[&Router],
    keys: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let held = keys.map(|keys| keys::hold(keys, 0)?.collect::<PyResult<Vec<_>>>()).transpose()?;
    let bytes = held.as_ref().map(|held| held.iter().map(Held::as_bytes).collect::<Vec<_>>());
    let inputs = Inputs { routers, keys: bytes.as_deref() };
    json::to_python(py, &py.detach(|| shardroute_bridge::call(name, request, inputs)).or_raise(py)?)
}
