//! The cold calls, which take and give JSON.

use pyo3::prelude::*;
use shardroute::Router;
use shardroute_bridge::Inputs;

use crate::{error::OrRaise, json, keys, raw::Chunk};

/// Makes a call with the GIL released. Numbers that stand for topologies in `request` are indexes into `routers`.
pub fn call<'py>(
    py: Python<'py>,
    name: &str,
    request: &str,
    routers: &[&Router],
    keys: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut chunks = Vec::new();
    if let Some(keys) = keys {
        keys::for_each_chunk(keys, |chunk| {
            chunks.push(chunk);
            Ok(())
        })?;
    }
    let bytes = chunks.iter_mut().map(Chunk::keys).collect::<PyResult<Vec<_>>>()?.concat();
    let inputs = Inputs { routers, keys: keys.map(|_| &bytes[..]) };
    json::to_python(py, &py.detach(|| shardroute_bridge::call(name, request, inputs)).or_raise(py)?)
}
