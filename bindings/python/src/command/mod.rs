//! From a command's arguments to its route.

mod args;
mod route;
mod table;

use args::read_args;
use pyo3::prelude::*;
pub use route::{Part, Route};
pub use table::CommandTable;

use crate::{error::OrRaise, keys, router::Router};

pub fn route(router: &Bound<'_, Router>, args: &Bound<'_, PyAny>, table: Option<&CommandTable>) -> PyResult<Route> {
    let core = &router.get().core;
    let args = read_args(args, "args")?;
    let route = table.map_or_else(|| core.route_command(&args), |table| table.core.route(core, &args));
    Route::wrap(router, route.or_raise(router.py())?)
}

pub fn route_transaction(
    router: &Bound<'_, Router>,
    commands: &Bound<'_, PyAny>,
    table: Option<&CommandTable>,
) -> PyResult<Route> {
    let commands = keys::iterate(commands, "commands", "commands")?.enumerate();
    let commands = commands.map(|(at, args)| read_args(&args?, &format!("commands[{at}]")));
    let core = &router.get().core;
    let commands = commands.collect::<PyResult<Vec<_>>>()?;
    let route = table.map_or_else(|| core.route_transaction(&commands), |t| t.core.route_transaction(core, &commands));
    Route::wrap(router, route.or_raise(router.py())?)
}
