//! From a command's arguments to its route.

mod route;
mod table;

use pyo3::{
    intern,
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyList, PyTuple},
};
pub use route::{Part, Route};
pub use table::CommandTable;

use crate::{
    error::{OrRaise, wrong_type},
    keys::{self, Held},
    router::Router,
};

pub fn route(router: &Bound<'_, Router>, args: &Bound<'_, PyAny>, table: Option<&CommandTable>) -> PyResult<Route> {
    let (core, args) = (&router.get().core, read_args(args, "args")?);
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
    let (core, commands) = (&router.get().core, commands.collect::<PyResult<Vec<_>>>()?);
    let route = table.map_or_else(|| core.route_transaction(&commands), |t| t.core.route_transaction(core, &commands));
    Route::wrap(router, route.or_raise(router.py())?)
}

fn read_args(args: &Bound<'_, PyAny>, place: &str) -> PyResult<Vec<Held>> {
    let read = |(at, arg): (usize, Bound<'_, PyAny>)| read_arg(&arg, place, at);
    if let Ok(tuple) = args.cast_exact::<PyTuple>() {
        tuple.iter().enumerate().map(read).collect()
    } else if let Ok(list) = args.cast_exact::<PyList>() {
        list.iter().enumerate().map(read).collect()
    } else if keys::is_string(args) {
        Err(wrong_type(place, args, "a list of the command's name and each argument"))
    } else {
        keys::iterate(args, place, "arguments")?.enumerate().map(|(at, arg)| read((at, arg?))).collect()
    }
}

/// Numbers are written as redis-py writes them, and a bool is refused as it is there.
fn read_arg(arg: &Bound<'_, PyAny>, place: &str, at: usize) -> PyResult<Held> {
    let py = arg.py();
    if keys::is_string(arg) {
        return Held::new(arg, at);
    }
    if arg.is_exact_instance_of::<PyInt>() {
        return Held::new(arg.repr()?.as_any(), at);
    }
    // The base class's own `repr`, since an enum's or NumPy's is not a number.
    let class = if arg.is_instance_of::<PyInt>() && !arg.is_instance_of::<PyBool>() {
        py.get_type::<PyInt>()
    } else if arg.is_instance_of::<PyFloat>() {
        py.get_type::<PyFloat>()
    } else {
        return Err(wrong_type(&format!("{place}[{at}]"), arg, "str, bytes, bytearray, memoryview, int or float"));
    };
    Held::new(&class.call_method1(intern!(py, "__repr__"), (arg,))?, at)
}
