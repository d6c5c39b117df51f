//! Batches of answers as int32 arrays.

use std::{ffi::c_int, sync::Arc};

use pyo3::{
    ffi,
    prelude::*,
    sync::PyOnceLock,
    types::{PyBytes, PyCapsule, PyIterator, PyMemoryView, PyType},
};

use super::abi::{Array, Exported, Schema};
use crate::pickle::{self, Reduced};

/// A read-only column of int32, which NumPy and Arrow both take without copying.
#[pyclass(frozen, sequence, module = "shardroute")]
pub struct IndexColumn {
    numbers: Arc<Vec<i32>>,
    /// For a buffer's shape to point at.
    shape: ffi::Py_ssize_t,
}

/// An `IndexColumn` for keys that came as a column, and otherwise an `array.array`.
pub fn int32_array(py: Python<'_>, numbers: Vec<i32>, as_column: bool) -> PyResult<Bound<'_, PyAny>> {
    static ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();

    if as_column {
        return Ok(Bound::new(py, IndexColumn { shape: numbers.len() as _, numbers: numbers.into() })?.into_any());
    }
    let bytes: Vec<[u8; 4]> = numbers.into_iter().map(i32::to_ne_bytes).collect();
    ARRAY.import(py, "array", "array")?.call1(("i", PyBytes::new(py, bytes.as_flattened())))
}

fn capsule<T: Exported + Send + 'static>(py: Python<'_>, structure: T) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, structure, T::CAPSULE)
}

#[pymethods]
impl IndexColumn {
    /// The numbers as a list.
    fn tolist(&self) -> &[i32] {
        &self.numbers
    }

    fn __len__(&self) -> usize {
        self.numbers.len()
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        PyMemoryView::from(this)?.get_item(index)
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        PyMemoryView::from(this)?.try_iter()
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // A producer may ignore the request, and the consumer then casts.
        _ = requested_schema;
        Ok((capsule(py, Schema::int32())?, capsule(py, Array::int32(self.numbers.clone()))?))
    }

    /// # Safety
    ///
    /// Only the interpreter may call this.
    unsafe fn __getbuffer__(this: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        let Self { numbers, shape } = this.get();
        let start = numbers.as_ptr().cast_mut().cast();
        let size = size_of_val(numbers.as_slice()) as _;
        // SAFETY: the interpreter passes a view to fill. It holds a reference to `this`, which never changes.
        unsafe {
            if ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, size, 1, flags) != 0 {
                return Err(PyErr::fetch(this.py()));
            }
            // That describes bytes, with strides that point at the item size.
            (*view).itemsize = size_of::<i32>() as _;
            if !(*view).format.is_null() {
                (*view).format = c"i".as_ptr().cast_mut();
            }
            if !(*view).shape.is_null() {
                (*view).shape = std::ptr::from_ref(shape).cast_mut();
            }
        }
        Ok(())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        pickle::by_values::<Self>((self.numbers.as_slice(),).into_pyobject(py)?)
    }

    #[staticmethod]
    fn _unpickle(numbers: Vec<i32>) -> Self {
        Self { shape: numbers.len() as _, numbers: numbers.into() }
    }

    fn __repr__(&self) -> String {
        format!("<shardroute.IndexColumn of {} int32>", self.numbers.len())
    }
}
