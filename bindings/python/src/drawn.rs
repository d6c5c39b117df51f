//! Results that a notebook can draw.

use pyo3::{prelude::*, types::PyCFunction};
use serde::Serialize;
use shardroute::Result;
use shardroute_report::Report;

use crate::{error::OrRaise, json};

/// A result as a dict with `_repr_html_`. Nothing is drawn until a notebook asks.
pub fn result<T: Serialize + Send + Sync + 'static>(
    py: Python<'_>,
    result: T,
    draw: impl Fn(&T) -> Result<Report> + Send + Sync + 'static,
) -> PyResult<Bound<'_, PyAny>> {
    let data = json::result(py, &result)?;
    let draw = PyCFunction::new_closure(py, Some(c"_repr_html_"), None, move |args, _| {
        args.py().detach(|| Ok(draw(&result)?.fragment())).or_raise(args.py())
    })?;
    py.import("shardroute._drawn")?.getattr("Drawn")?.call1((data, draw))
}
