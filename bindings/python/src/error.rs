//! The exceptions that the package raises.

use pyo3::{
    create_exception,
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
};

create_exception!(shardroute, Error, PyValueError, "Input that cannot be used. `code` names the kind of problem.");

/// The core's error as a `shardroute.Error`.
pub fn raise(py: Python<'_>, error: shardroute::Error) -> PyErr {
    let exception = Error::new_err(error.to_string());
    exception.value(py).setattr("code", error.kind().code()).err().unwrap_or(exception)
}

/// [`raise`] for the core's results.
pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for shardroute::Result<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| raise(py, error))
    }
}

/// A `TypeError` that says where, what was found and what would work.
pub fn wrong_type(location: &str, found: &Bound<'_, PyAny>, expected: &str) -> PyErr {
    PyTypeError::new_err(format!("{location}: got {}, expected {expected}", type_name(found)))
}

pub fn type_name(value: &Bound<'_, PyAny>) -> String {
    value.get_type().name().map_or_else(|_| "an object".to_owned(), |name| name.to_string())
}
