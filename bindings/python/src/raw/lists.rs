//! Reads and builds lists, with no call into the interpreter for each item.

use pyo3::{exceptions::PyRuntimeError, ffi, prelude::*, sync::critical_section::with_critical_section, types::PyList};

/// A list's item, or `None` past its end.
///
/// # Safety
///
/// The caller is in a critical section on `list`, and drops the item before it runs Python code or waits for a lock.
#[inline(always)]
pub(super) unsafe fn borrow_item<'a, 'py>(
    list: &'a Bound<'py, PyList>,
    index: usize,
) -> Option<Borrowed<'a, 'py, PyAny>> {
    // SAFETY: the index is checked first, and the caller keeps the list from changing.
    (index < list.len())
        .then(|| unsafe { Borrowed::from_ptr(list.py(), ffi::PyList_GET_ITEM(list.as_ptr(), index as _)) })
}

/// A list with an object for each value.
#[inline(always)]
pub fn list_of<'py, T>(
    py: Python<'py>,
    values: &[T],
    object: impl Fn(&T) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    // SAFETY: the new list is ours alone, each of its items is set once, and it can be freed before all are set.
    unsafe {
        let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(values.len() as _))?;
        for (index, value) in values.iter().enumerate() {
            ffi::PyList_SET_ITEM(list.as_ptr(), index as _, object(value)?.into_ptr());
        }
        Ok(list.cast_into_unchecked())
    }
}

/// A list of the keys at these positions.
pub fn pick<'py>(keys: &Bound<'py, PyList>, positions: &[usize]) -> PyResult<Bound<'py, PyList>> {
    let key_at = |&position: &usize| {
        // SAFETY: this is called in the critical section below, and takes its own reference at once.
        let key = unsafe { borrow_item(keys, position) }.map(Borrowed::to_owned);
        key.ok_or_else(|| PyRuntimeError::new_err("keys: the list changed size during the call"))
    };
    with_critical_section(keys, || list_of(keys.py(), positions, key_at))
}
