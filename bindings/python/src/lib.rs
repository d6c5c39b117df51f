//! `shardroute._native`: converts Python values and calls the core. Its types are in `python/shardroute/_native.pyi`.
#![deny(unsafe_code)]

mod bridge;
mod diff;
mod edit;
mod error;
mod json;
mod keys;
mod node;
mod raw;
mod router;
mod slot;
mod topology;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command line with these arguments, the program's name first, and returns its exit status.
#[pyfunction]
fn run_cli(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| shardroute_cli::run(args))
}

// `raw` borrows keys on the strength of the GIL.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<error::Error>())?;
    module.add_class::<node::Node>()?;
    module.add_class::<router::Router>()?;
    module.add_function(wrap_pyfunction!(diff::diff, module)?)?;
    module.add_function(wrap_pyfunction!(run_cli, module)?)?;
    module.add_function(wrap_pyfunction!(slot::slot_many, module)?)?;
    raw::register(module)
}
