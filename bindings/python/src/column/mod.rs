//! Arrow columns, in and out, through the PyCapsule interface. Nothing is copied, and no package is needed.
#![allow(unsafe_code)]

mod abi;
mod indexes;
mod read;

use abi::{Array, Exported, Schema, Stream};
pub use indexes::{IndexColumn, int32_array};
use pyo3::{
    exceptions::PyImportError,
    intern,
    prelude::*,
    types::{PyCapsule, PyList, PyTuple},
};
use read::Layout;
use shardroute::ErrorKind;

use crate::error::{OrRaise, raise};

/// One of the core's batch calls.
pub trait Fill: Fn(&[&[u8]], &mut [i32]) + Sync {}
impl<F: Fn(&[&[u8]], &mut [i32]) + Sync> Fill for F {}

/// An answer for each row, and -1 for a null, worked out with the GIL released. `None` if `keys` is no column.
pub fn answers(keys: &Bound<'_, PyAny>, fill: impl Fill) -> PyResult<Option<Vec<i32>>> {
    let (py, fill, mut answers) = (keys.py(), &fill, Vec::new());
    let at_keys = |error: shardroute::Error| raise(py, error.at("keys"));
    if keys.is_exact_instance_of::<PyList>() || keys.is_exact_instance_of::<PyTuple>() {
        return Ok(None);
    } else if let Some(export) = keys.getattr_opt(intern!(py, "__arrow_c_array__"))? {
        let (schema, array) = export.call0()?.extract()?;
        let (layout, array) = (Layout::of(&take::<Schema>(&schema)?).map_err(at_keys)?, take::<Array>(&array)?);
        let answers = &mut answers;
        // SAFETY: the schema came with the array.
        py.detach(move || unsafe { layout.answer(&array, fill, answers) }).map_err(at_keys)?;
    } else if let Some(export) = keys.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
        let mut stream: Stream = match export.call0() {
            // pandas exports through pyarrow, and is a plain iterable without it.
            Err(error) if error.is_instance_of::<PyImportError>(py) => return Ok(None),
            capsule => take(&capsule?)?,
        };
        let layout = py.detach(|| Layout::of(&stream.schema()?)).map_err(at_keys)?;
        // SAFETY: a stream's arrays have its schema.
        let mut next = || stream.next()?.map(|array| unsafe { layout.answer(&array, fill, &mut answers) }).transpose();
        while py.detach(&mut next).map_err(at_keys)?.is_some() {
            py.check_signals()?;
        }
    } else {
        return Ok(None);
    }
    Ok(Some(answers))
}

/// Moves a structure out of its capsule.
fn take<T: Exported>(capsule: &Bound<'_, PyAny>) -> PyResult<T> {
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(T::CAPSULE))?;
    // SAFETY: a capsule with this name holds this structure, and the interface lets a consumer move it.
    let taken = unsafe { pointer.cast::<T>().replace(T::released()) };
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
