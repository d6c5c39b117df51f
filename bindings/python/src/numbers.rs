//! Whole numbers, into and out of Python.

use std::{hint::black_box, ops::RangeInclusive};

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyInt, PyList},
};
use shardroute::{ErrorKind, Slot};

use crate::{
    error::{raise, wrong_type},
    raw,
};

/// Making an int costs more than computing a slot (`benches/python/run`), so lists share one of each small number.
fn shared(py: Python<'_>) -> &[Py<PyInt>] {
    static NUMBERS: PyOnceLock<Vec<Py<PyInt>>> = PyOnceLock::new();
    NUMBERS.get_or_init(py, || (0..Slot::COUNT).map(|number| PyInt::new(py, number).unbind()).collect())
}

/// A list of slots or positions.
pub fn list<'py, N: Copy + Into<usize>>(py: Python<'py>, numbers: &[N]) -> PyResult<Bound<'py, PyList>> {
    let shared = shared(py);
    // Other work pushes them out of the cache between batches. In a loop this tight, the misses overlap.
    let ints = numbers.iter().filter_map(|&number| shared.get(number.into()));
    black_box(ints.fold(0, |seen, int| seen ^ int.bind(py).get_type_ptr().addr()));
    raw::list_of(py, numbers, |&number| {
        Ok(shared
            .get(number.into())
            .map_or_else(|| PyInt::new(py, number.into()).into_any(), |int| int.bind(py).as_any().clone()))
    })
}

/// An argument that is a whole number in a range.
pub fn whole(location: &str, value: &Bound<'_, PyAny>, range: RangeInclusive<u64>) -> PyResult<u64> {
    match value.extract() {
        Ok(number) if range.contains(&number) && !value.is_instance_of::<PyBool>() => Ok(number),
        _ if value.is_instance_of::<PyBool>() || !value.hasattr("__index__")? => {
            Err(wrong_type(location, value, "int"))
        }
        _ => {
            let expected = match range.into_inner() {
                (min, u64::MAX) => format!("{min} or more, in 64 bits"),
                (min, max) => format!("{min} to {max}"),
            };
            Err(raise(
                value.py(),
                ErrorKind::InvalidArgument.error(format!("got {value}, expected {expected}")).at(location),
            ))
        }
    }
}

/// An argument that is a slot of a scheme with `count` slots.
pub fn slot(value: &Bound<'_, PyAny>, count: Option<usize>) -> PyResult<u16> {
    Ok(whole("slot", value, 0..=count.unwrap_or(Slot::COUNT) as u64 - 1)? as u16)
}
