//! What a change of topology would move.

use pyo3::{prelude::*, types::PyMapping};

use crate::{bridge, error::wrong_type, router::Router, topology};

/// What moves between two topologies, and from where to where. With `keys`, it is counted on those keys.
#[pyfunction]
#[pyo3(signature = (before, after, keys=None))]
pub fn diff<'py>(
    before: &Bound<'py, PyAny>,
    after: &Bound<'py, PyAny>,
    keys: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let routers = [&side("before", before)?, &side("after", after)?];
    bridge::call(before.py(), "diff", r#"{"before":0,"after":1}"#, &routers, keys)
}

fn side(argument: &str, value: &Bound<'_, PyAny>) -> PyResult<shardroute::Router> {
    if let Ok(router) = value.cast::<Router>() {
        return Ok(router.get().core.clone());
    }
    if value.cast::<PyMapping>().is_err() {
        return Err(wrong_type(argument, value, "a Router or a dict; Router.parse reads text, and Router.load a file"));
    }
    topology::from_document(value).or_else(|error| {
        error.add_note(value.py(), format!("in the topology given as `{argument}`"))?;
        Err(error)
    })
}
