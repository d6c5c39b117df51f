//! Taking an argument's arrays out of their capsules.

use pyo3::{
    exceptions::PyImportError,
    intern,
    prelude::*,
    sync::critical_section::with_critical_section,
    types::{PyCapsule, PyList, PyTuple},
};
use shardroute::{Error, ErrorKind, Result};

use super::abi::{Array, Exported, Schema, Stream};
use crate::{error::OrRaise, keys};

/// Gives `read` each array of an argument, with the GIL released, and what `describe` makes of their schema.
/// `None` if the argument is no column or table.
pub fn each_array<D: Send + Sync>(
    value: &Bound<'_, PyAny>,
    argument: &str,
    describe: fn(&Schema) -> Result<D>,
    mut read: impl FnMut(&D, &Array) -> Result<()> + Send,
) -> PyResult<Option<D>> {
    let py = value.py();
    let at = |error: Error| error.at(argument);
    if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
        Ok(None)
    } else if let Some(export) = value.getattr_opt(intern!(py, "__arrow_c_array__"))? {
        let (schema, array) = export.call0()?.extract()?;
        let described = describe(&take(&schema)?).map_err(at).or_raise(py)?;
        let array = take::<Array>(&array)?;
        py.detach(move || read(&described, &array).map(|()| Some(described))).or_raise(py)
    } else if let Some(export) = value.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
        let mut stream: Stream = match export.call0() {
            // pandas exports through pyarrow, and without it a series is a plain iterable.
            Err(error) if error.is_instance_of::<PyImportError>(py) && !keys::is_frame(value)? => return Ok(None),
            capsule => take(&capsule?)?,
        };
        let described = py.detach(|| describe(&stream.schema()?)).map_err(at).or_raise(py)?;
        let mut next = || stream.next().map_err(at)?.map(|array| read(&described, &array)).transpose();
        while py.detach(&mut next).or_raise(py)?.is_some() {
            py.check_signals()?;
        }
        Ok(Some(described))
    } else {
        Ok(None)
    }
}

/// Moves a structure out of its capsule.
fn take<T: Exported>(capsule: &Bound<'_, PyAny>) -> PyResult<T> {
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(T::CAPSULE))?;
    // SAFETY: a capsule with this name holds this structure, and the interface lets a consumer move it. The lock keeps
    // two threads from both doing so.
    let taken = with_critical_section(capsule, || unsafe { pointer.cast::<T>().replace(T::released()) });
    let used = || ErrorKind::InvalidArgument.error("got an Arrow capsule that has been used, expected a new one");
    Some(taken).filter(|taken| !taken.is_released()).ok_or_else(used).or_raise(capsule.py())
}
