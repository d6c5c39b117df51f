//! `shardroute._native`: converts Python values and calls the core. Its types are in `python/shardroute/_native.pyi`.

mod analyze;
mod bridge;
mod change;
mod column;
mod command;
mod drawn;
mod edit;
mod error;
mod group;
mod health;
mod hot_calls;
mod identify;
mod json;
mod keys;
mod load;
mod node;
mod numbers;
mod pickle;
mod raw;
mod redirect;
mod repr;
mod router;
mod router_methods;
mod schemes;
mod slot;
mod slot_set;
mod topology;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command line with these arguments, the program's name first, and returns its exit status.
#[pyfunction]
fn run_cli(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| shardroute_cli::run(args))
}

// Every class is frozen, and `raw` locks a list while it borrows from it.
#[pymodule(gil_used = false)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    shardroute::read_variables_from(|name| std::env::var(name).ok());
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<error::Error>())?;
    module.add_class::<analyze::Analyzer>()?;
    module.add_class::<column::IndexColumn>()?;
    module.add_class::<command::CommandTable>()?;
    module.add_class::<command::Part>()?;
    module.add_class::<command::Route>()?;
    module.add_class::<group::Group>()?;
    module.add_class::<group::Groups>()?;
    module.add_class::<node::Node>()?;
    module.add_class::<redirect::Redirect>()?;
    module.add_class::<slot_set::SlotSet>()?;
    module.add_class::<router::Router>()?;
    module.add_function(wrap_pyfunction!(analyze::analyze, module)?)?;
    module.add_function(wrap_pyfunction!(analyze::capacity, module)?)?;
    module.add_function(wrap_pyfunction!(change::diff, module)?)?;
    module.add_function(wrap_pyfunction!(health::check, module)?)?;
    module.add_function(wrap_pyfunction!(identify::identify, module)?)?;
    module.add_function(wrap_pyfunction!(change::plan, module)?)?;
    module.add_function(wrap_pyfunction!(change::plan_script, module)?)?;
    module.add_function(wrap_pyfunction!(redirect::parse_redirect, module)?)?;
    module.add_function(wrap_pyfunction!(run_cli, module)?)?;
    module.add_function(wrap_pyfunction!(slot::slot_many, module)?)?;
    module.add_function(wrap_pyfunction!(slot::slot_indexes, module)?)?;
    hot_calls::register(module)
}
