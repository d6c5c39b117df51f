//! Lists of objects that already exist, with no call for each item.

use pyo3::{exceptions::PyRuntimeError, ffi, prelude::*, types::PyList};

use super::layout;

/// Another reference to an object.
#[inline(always)]
pub fn share<'py, T>(object: &Bound<'py, T>) -> Bound<'py, PyAny> {
    // SAFETY: a `Bound` proves that the GIL is held and the object alive, and the new one owns the added reference.
    unsafe {
        layout::add_reference(object.as_ptr());
        Bound::from_owned_ptr(object.py(), object.as_ptr())
    }
}

/// A list with an object for each value.
#[inline(always)]
pub fn list_of<'py, T>(
    py: Python<'py>,
    values: &[T],
    object: impl Fn(&T) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    // SAFETY: the new list is ours alone, each of its places is filled once, and it can be freed part-filled.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(values.len() as _))?;
        for (index, value) in values.iter().enumerate() {
            layout::put(list.as_ptr(), index, object(value)?.into_ptr());
        }
        Ok(list.cast_into_unchecked())
    }
}

/// A list of the keys at these positions.
pub fn pick<'py>(keys: &Bound<'py, PyList>, positions: &[usize]) -> PyResult<Bound<'py, PyList>> {
    list_of(keys.py(), positions, |&position| {
        // SAFETY: the list is alive, and keeps its item until that is shared.
        let key = unsafe { layout::item(keys.as_ptr(), position).map(|key| Borrowed::from_ptr(keys.py(), key)) };
        key.map(|key| share(&key)).ok_or_else(|| PyRuntimeError::new_err("keys: the list changed size during the call"))
    })
}
