//! Raw pointers into the interpreter: hand-registered entries for the hot calls, and keys borrowed in place.
//!
//! A `#[pyfunction]` costs about as much to enter as a slot costs to compute (`benches/python/run`), so `slot` and
//! `Router.route` are plain `METH_O` entries. All of this relies on the GIL, which the abi3 wheel always runs under.
#![allow(unsafe_code)]

use std::{
    any::Any,
    ffi::CStr,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr, slice,
};

use pyo3::{ffi, panic::PanicException, prelude::*, types::PyList};

use crate::{keys, router::Router};

const SLOT_DOC: &CStr = c"slot($module, key, /)\n--\n\nThe Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it.";
const ROUTE_DOC: &CStr = c"route($self, key, /)\n--\n\nThe node that owns a key, or None if no node does.";

/// Adds `slot` to the module and `route` to `Router`.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let (name, class) = (module.name()?, py.get_type::<Router>());
    // SAFETY: the definitions are never freed, the other arguments are live objects, and each call returns a new
    // reference or sets an exception.
    let (slot, route) = unsafe {
        let slot = ffi::PyCFunction_NewEx(define(c"slot", slot, SLOT_DOC), module.as_ptr(), name.as_ptr());
        let slot = Bound::from_owned_ptr_or_err(py, slot)?;
        let route = ffi::PyDescr_NewMethod(class.as_type_ptr(), define(c"route", route, ROUTE_DOC));
        (slot, Bound::from_owned_ptr_or_err(py, route)?)
    };
    module.add("slot", slot)?;
    class.setattr("route", route)
}

fn define(name: &'static CStr, entry: ffi::PyCFunction, doc: &'static CStr) -> *mut ffi::PyMethodDef {
    Box::into_raw(Box::new(ffi::PyMethodDef {
        ml_name: name.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: entry },
        ml_flags: ffi::METH_O,
        ml_doc: doc.as_ptr(),
    }))
}

/// # Safety
///
/// Only the interpreter may call this, as a `METH_O` function.
unsafe extern "C" fn slot(_module: *mut ffi::PyObject, key: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the interpreter holds the GIL and keeps `key` alive for the call.
    unsafe { enter(key, |key| ffi::PyLong_FromLong(shardroute::slot(key).get().into())) }
}

/// # Safety
///
/// Only the interpreter may call this, through a method descriptor of `Router`.
unsafe extern "C" fn route(router: *mut ffi::PyObject, key: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the interpreter holds the GIL and keeps both objects alive, and the descriptor checked `router`'s type.
    unsafe {
        let py = Python::assume_attached();
        let router = Borrowed::from_ptr(py, router).cast_unchecked::<Router>().get();
        enter(key, |key| router.node_at(py, router.core.route_index(key)).into_ptr())
    }
}

/// Gives a key's bytes to `answer`. A bad key or a panic becomes a Python exception and a null result.
///
/// # Safety
///
/// The GIL is held and `key` is a live object.
#[inline(always)]
unsafe fn enter(key: *mut ffi::PyObject, answer: impl Fn(&[u8]) -> *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the caller's duties cover all three calls, and `key` outlives the borrowed bytes.
    unsafe {
        catch_unwind(AssertUnwindSafe(|| match borrow_plain(key) {
            Some(bytes) => answer(bytes),
            None => enter_slowly(key, &answer),
        }))
        .unwrap_or_else(|payload| raise_panic(payload))
    }
}

/// # Safety
///
/// As for [`enter`].
#[cold]
unsafe fn enter_slowly(key: *mut ffi::PyObject, answer: &dyn Fn(&[u8]) -> *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the caller holds the GIL and keeps `key` alive. Attaching tells pyo3 so, which lets it free objects.
    unsafe {
        Python::attach_unchecked(|py| match keys::to_bytes(&Borrowed::from_ptr(py, key), None) {
            Ok(bytes) => answer(bytes.as_bytes()),
            Err(error) => {
                error.restore(py);
                ptr::null_mut()
            }
        })
    }
}

/// # Safety
///
/// The GIL is held.
#[cold]
unsafe fn raise_panic(payload: Box<dyn Any + Send>) -> *mut ffi::PyObject {
    let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref::<&str>().copied());
    let error = PanicException::new_err(text.unwrap_or("panic in shardroute").to_owned());
    // SAFETY: the caller holds the GIL.
    unsafe { Python::attach_unchecked(|py| error.restore(py)) };
    ptr::null_mut()
}

/// The bytes of an exact `str` or `bytes`, in place. Anything else, and text with no UTF-8 form, gives `None`.
///
/// # Safety
///
/// The GIL is held, and `key` stays alive for `'a`. Both types are immutable, so that is enough.
#[inline(always)]
unsafe fn borrow_plain<'a>(key: *mut ffi::PyObject) -> Option<&'a [u8]> {
    let mut len = 0;
    // SAFETY: each accessor follows the check of its type, and on success gives `len` bytes that `key` owns.
    unsafe {
        let mut data = ptr::null_mut();
        if ffi::PyUnicode_CheckExact(key) != 0 {
            data = ffi::PyUnicode_AsUTF8AndSize(key, &mut len).cast_mut();
            if data.is_null() {
                ffi::PyErr_Clear();
                return None;
            }
        } else if ffi::PyBytes_CheckExact(key) != 0 {
            ffi::PyBytes_AsStringAndSize(key, &mut data, &mut len);
        } else {
            return None;
        }
        Some(slice::from_raw_parts(data.cast(), len as usize))
    }
}

/// Lends `read` up to `most` keys of a list from `start`, in place. If any cannot be borrowed, it gets none.
///
/// The list may change as soon as Python code runs, so `read` must be a plain computation: being `Send` keeps it from
/// holding a Python token.
pub fn lend<R>(list: &Bound<'_, PyList>, start: usize, most: usize, read: impl FnOnce(&[&[u8]]) -> R + Send) -> R {
    let indexes = start..list.len().min(start + most);
    let mut keys = Vec::with_capacity(indexes.len());
    for index in indexes {
        // SAFETY: `index` is in range, and no Python code runs until `read` returns, so the list keeps its items.
        // A failed borrow may run the collector, so nothing is lent after one.
        match unsafe { borrow_plain(ffi::PyList_GetItem(list.as_ptr(), index as ffi::Py_ssize_t)) } {
            Some(bytes) => keys.push(bytes),
            None => return read(&[]),
        }
    }
    read(&keys)
}
