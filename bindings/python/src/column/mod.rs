//! Arrow columns, in and out, through the PyCapsule interface. Nothing is copied, and no package is needed.
#![allow(unsafe_code)]

mod abi;
mod indexes;
mod read;
pub mod workload;

use abi::{Array, Exported, Schema, Stream};
pub use indexes::{IndexColumn, int32_array};
use pyo3::{
    exceptions::PyImportError,
    intern,
    prelude::*,
    sync::critical_section::with_critical_section,
    types::{PyCapsule, PyList, PyTuple},
};
use read::Layout;
use shardroute::{Error, ErrorKind, Result};

use crate::{error::OrRaise, keys};

/// One of the core's batch calls.
pub trait Fill: Fn(&[&[u8]], &mut [i32]) + Sync {}
impl<F: Fn(&[&[u8]], &mut [i32]) + Sync> Fill for F {}

/// An answer for each row, and -1 for a null, worked out with the GIL released. `None` if `keys` is no column.
pub fn answers(keys: &Bound<'_, PyAny>, fill: impl Fill) -> PyResult<Option<Vec<i32>>> {
    let mut answers = Vec::new();
    let layout = each_array(keys, "keys", Layout::of_keys, |layout, array| {
        // SAFETY: `each_array` gives arrays with what was made of their own schema.
        unsafe { layout.open(array) }
            .and_then(|keys| keys.answer(&fill, &mut answers))
            .map_err(|error| error.at("keys"))
    })?;
    Ok(layout.map(|_| answers))
}

/// Gives `read` each array of an argument, with the GIL released, and what `describe` makes of their schema.
/// `None` if the argument is no column or table.
fn each_array<D: Send + Sync>(
    value: &Bound<'_, PyAny>,
    argument: &str,
    describe: fn(&Schema) -> Result<D>,
    mut read: impl FnMut(&D, &Array) -> Result<()> + Send,
) -> PyResult<Option<D>> {
    let (py, at) = (value.py(), |error: Error| error.at(argument));
    if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
        Ok(None)
    } else if let Some(export) = value.getattr_opt(intern!(py, "__arrow_c_array__"))? {
        let (schema, array) = export.call0()?.extract()?;
        let (described, array) = (describe(&take(&schema)?).map_err(at).or_raise(py)?, take::<Array>(&array)?);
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

/// Puts `filler`, if there is one, in place of each -1, and says where the first was.
pub fn fill_gaps(answers: &mut [i32], filler: Option<i32>) -> Option<usize> {
    // A fold has no early exit, so it is vectorised.
    if answers.iter().fold(0, |signs, answer| signs | answer) >= 0 {
        return None;
    }
    let first = answers.iter().position(|&answer| answer < 0);
    answers.iter_mut().filter(|answer| **answer < 0).for_each(|answer| *answer = filler.unwrap_or(*answer));
    first
}
