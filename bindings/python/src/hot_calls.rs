//! Hand-registered entries for the two hottest calls.
//!
//! A `#[pyfunction]` costs about as much to enter as a slot costs to compute (`benches/python/run`), so `slot` and
//! `Router.route` are plain `METH_O` entries.
#![allow(unsafe_code)]

use std::{
    any::Any,
    ffi::CStr,
    mem::MaybeUninit,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
};

use pyo3::{ffi, panic::PanicException, prelude::*};

use crate::{keys, raw::borrow, router::Router};

const SLOT_DOC: &CStr = c"slot($module, key, /)\n--\n\nThe Redis Cluster slot of a key, as `CLUSTER KEYSLOT` gives it.";
const ROUTE_DOC: &CStr = c"route($self, key, /)\n--\n\nThe node that owns a key, or None if no node does.";

/// Adds `slot` to the module and `route` to `Router`.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let name = module.name()?;
    let class = py.get_type::<Router>();
    let slot = method_def(c"slot", slot, SLOT_DOC);
    let route = method_def(c"route", route, ROUTE_DOC);
    // SAFETY: the definitions are never freed, the other arguments are live objects, and each call returns a new
    // reference or sets an exception.
    unsafe {
        let slot = ffi::PyCFunction_NewEx(slot, module.as_ptr(), name.as_ptr());
        module.add("slot", Bound::from_owned_ptr_or_err(py, slot)?)?;
        let route = ffi::PyDescr_NewMethod(class.as_type_ptr(), route);
        class.setattr("route", Bound::from_owned_ptr_or_err(py, route)?)
    }
}

fn method_def(name: &'static CStr, entry: ffi::PyCFunction, doc: &'static CStr) -> *mut ffi::PyMethodDef {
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
    // SAFETY: the thread is attached, and the interpreter keeps `key` alive for the call.
    unsafe { call_with_key(key, |key| ffi::PyLong_FromLong(shardroute::slot(key).get().into())) }
}

/// # Safety
///
/// Only the interpreter may call this, through a method descriptor of `Router`.
unsafe extern "C" fn route(router: *mut ffi::PyObject, key: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the thread is attached, and the interpreter keeps both objects alive.
    // The descriptor checked the type of `router`.
    unsafe {
        let py = Python::assume_attached();
        let router = Borrowed::from_ptr(py, router).cast_unchecked::<Router>().get();
        call_with_key(key, |key| router.node_at(py, router.core.route_index(key)).into_ptr())
    }
}

/// Gives a key's bytes to `answer`. A bad key or a panic becomes a Python exception and a null result.
///
/// # Safety
///
/// The thread is attached and `key` is a live object.
#[inline(always)]
unsafe fn call_with_key(key: *mut ffi::PyObject, answer: impl Fn(&[u8]) -> *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the caller's duties cover all four calls, and `key` outlives the borrowed bytes.
    unsafe {
        let call = AssertUnwindSafe(|| {
            let mut scratch = [MaybeUninit::uninit(); borrow::MIN_SCRATCH];
            let key = Borrowed::from_ptr(Python::assume_attached(), key);
            match borrow::key_bytes(key, &mut &mut scratch[..]) {
                Some(bytes) => answer(bytes),
                None => call_with_converted_key(key.as_ptr(), &answer),
            }
        });
        catch_unwind(call).unwrap_or_else(|payload| raise_panic(payload))
    }
}

/// # Safety
///
/// As for [`call_with_key`].
#[cold]
unsafe fn call_with_converted_key(
    key: *mut ffi::PyObject,
    answer: &dyn Fn(&[u8]) -> *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the caller is attached and keeps `key` alive. Attaching tells pyo3 so, which lets it free objects.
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
/// The thread is attached.
#[cold]
unsafe fn raise_panic(payload: Box<dyn Any + Send>) -> *mut ffi::PyObject {
    let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref::<&str>().copied());
    let error = PanicException::new_err(text.unwrap_or("panic in shardroute").to_owned());
    // SAFETY: the caller is attached.
    unsafe { Python::attach_unchecked(|py| error.restore(py)) };
    ptr::null_mut()
}
