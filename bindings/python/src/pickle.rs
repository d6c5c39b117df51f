//! Pickling for the classes that have no public constructor.

use pyo3::{PyTypeInfo, intern, prelude::*, types::PyTuple};

/// What `__reduce__` returns: a callable, and its arguments.
pub type Reduced<'py> = (Bound<'py, PyAny>, Bound<'py, PyTuple>);

/// Has pickle call the class's `_unpickle` with these attributes of the object.
pub fn by_fields<'py, T>(object: &Bound<'py, T>, fields: &[&str]) -> PyResult<Reduced<'py>>
where
    T: PyTypeInfo,
{
    let values = fields.iter().map(|&field| object.as_any().getattr(field)).collect::<PyResult<Vec<_>>>()?;
    by_values::<T>(PyTuple::new(object.py(), values)?)
}

/// Has pickle call the class's `_unpickle` with these values.
pub fn by_values<T: PyTypeInfo>(values: Bound<'_, PyTuple>) -> PyResult<Reduced<'_>> {
    let py = values.py();
    Ok((py.get_type::<T>().getattr(intern!(py, "_unpickle"))?, values))
}
