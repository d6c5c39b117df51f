//! Every raw pointer of the binding: hand-registered entries for the hot calls, and keys borrowed in place.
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

use pyo3::{
    ffi,
    panic::PanicException,
    prelude::*,
    types::{PyBytes, PyList},
};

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

/// Some of a batch's keys, held so that their bytes can be borrowed without touching a reference count each.
pub struct Chunk<'py> {
    /// A copy that no other code sees, so its items stay alive and in place.
    items: Bound<'py, PyList>,
    /// The position of the first item in the whole batch.
    start: usize,
}

impl<'py> Chunk<'py> {
    /// Up to `most` items of a list, from `start`.
    pub fn of_list(list: &Bound<'py, PyList>, start: usize, most: usize) -> Self {
        Self { items: list.get_slice(start, start + most), start }
    }

    /// Up to `most` more items of an iterator that has given `start` so far.
    pub fn of_iterator(
        py: Python<'py>,
        iterator: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
        start: usize,
        most: usize,
    ) -> PyResult<Self> {
        let items = PyList::empty(py);
        for (position, key) in (start..).zip(iterator.take(most)) {
            let key = key?;
            // SAFETY: `key` is a live object, and the bytes are not kept.
            if unsafe { borrow_plain(key.as_ptr()) }.is_some() {
                items.append(key)?;
            } else {
                // Copied at once, since a generator may refill one buffer for every key.
                items.append(keys::to_bytes(&key, Some(position))?)?;
            }
        }
        Ok(Self { items, start })
    }

    /// How many keys there are.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Each key's bytes.
    pub fn keys(&mut self) -> PyResult<Vec<&[u8]>> {
        let mut keys = vec![&[][..]; self.len()];
        for (index, key) in keys.iter_mut().enumerate() {
            // SAFETY: `index` is in range. The list keeps the item alive while `self` is borrowed: only `replace`
            // changes it, and never at an index that was already borrowed.
            *key = unsafe {
                match borrow_plain(ffi::PyList_GetItem(self.items.as_ptr(), index as ffi::Py_ssize_t)) {
                    Some(bytes) => bytes,
                    None => &*ptr::from_ref(self.replace(index)?.as_bytes()),
                }
            };
        }
        Ok(keys)
    }

    /// Puts a `bytes` copy in the place of a key that cannot be borrowed.
    #[cold]
    fn replace(&self, index: usize) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = keys::to_bytes(&self.items.get_item(index)?, Some(self.start + index))?;
        self.items.set_item(index, &bytes)?;
        Ok(bytes)
    }
}
