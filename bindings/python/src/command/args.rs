//! A command's arguments as bytes.

use pyo3::{
    intern,
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyList, PyTuple},
};

use crate::{
    error::wrong_type,
    keys::{self, Held},
};

pub fn read_args(args: &Bound<'_, PyAny>, location: &str) -> PyResult<Vec<Held>> {
    let read = |(at, arg): (usize, Bound<'_, PyAny>)| read_arg(&arg, location, at);
    if let Ok(tuple) = args.cast_exact::<PyTuple>() {
        tuple.iter().enumerate().map(read).collect()
    } else if let Ok(list) = args.cast_exact::<PyList>() {
        list.iter().enumerate().map(read).collect()
    } else if keys::is_string(args) {
        Err(wrong_type(location, args, "a list of the command's name and each argument"))
    } else {
        keys::iterate(args, location, "arguments")?.enumerate().map(|(at, arg)| read((at, arg?))).collect()
    }
}

/// Numbers are written as redis-py writes them, and a bool is refused as it is there.
fn read_arg(arg: &Bound<'_, PyAny>, location: &str, at: usize) -> PyResult<Held> {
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
        return Err(wrong_type(&format!("{location}[{at}]"), arg, "str, bytes, bytearray, memoryview, int or float"));
    };
    Held::new(&class.call_method1(intern!(py, "__repr__"), (arg,))?, at)
}
