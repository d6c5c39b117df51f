//! Borrows the bytes of keys, without taking a reference to each.
//!
//! Nothing here runs Python code or waits for a lock while it holds a borrowed key. Either would let the list that
//! owns the key change, and free it.

use std::{mem::MaybeUninit, slice};

use pyo3::{
    ffi,
    prelude::*,
    sync::critical_section::with_critical_section,
    types::{PyList, PyString, string::PyStringData},
};

use super::lists::borrow_item;

/// A buffer for the UTF-8 form of text that is not ASCII. It shrinks as it is used.
pub type Scratch<'a> = &'a mut [MaybeUninit<u8>];

pub const MIN_SCRATCH: usize = 1024;
const SCRATCH_PER_KEY: usize = 64;

/// The bytes of an exact `str` or `bytes`. Any other type, a surrogate, or text that overflows `scratch` gives `None`.
///
/// `PyUnicode_AsUTF8AndSize` will not do. It is slower (`benches/python/run`), leaves a copy in the string, and for a
/// surrogate calls the codecs' error handler, which a program can replace.
#[inline(always)]
pub fn key_bytes<'a>(key: Borrowed<'a, '_, PyAny>, scratch: &mut Scratch<'a>) -> Option<&'a [u8]> {
    let object = key.as_ptr();
    // SAFETY: each accessor follows the check of its type. Both types are immutable, and `key` is alive for `'a`.
    unsafe {
        if ffi::PyUnicode_CheckExact(object) != 0 {
            // Only ASCII text follows the shortest header. PyO3 has no `PyUnicode_IS_ASCII` from 3.14 on, and scanning
            // the text doubles the time of a batch of slots.
            let data = ffi::PyUnicode_DATA(object);
            if data == object.cast::<ffi::PyASCIIObject>().wrapping_add(1).cast() {
                Some(slice::from_raw_parts(data.cast(), ffi::PyUnicode_GET_LENGTH(object) as usize))
            } else {
                encode_text(key.cast_unchecked(), scratch)
            }
        } else if ffi::PyBytes_CheckExact(object) != 0 {
            Some(slice::from_raw_parts(ffi::PyBytes_AS_STRING(object).cast(), ffi::Py_SIZE(object) as usize))
        } else {
            None
        }
    }
}

#[inline(never)]
fn encode_text<'a>(text: Borrowed<'_, '_, PyString>, scratch: &mut Scratch<'a>) -> Option<&'a [u8]> {
    // SAFETY: PyO3 asks that `data` be tested on each target, which `python/tests/test_keys.py` does for every width.
    match unsafe { text.data() }.ok()? {
        PyStringData::Ucs1(chars) => encode_utf8(chars, scratch),
        PyStringData::Ucs2(chars) => encode_utf8(chars, scratch),
        PyStringData::Ucs4(chars) => encode_utf8(chars, scratch),
    }
}

/// `None` if the text has a surrogate, or might not fit.
#[inline(always)]
fn encode_utf8<'a, C: Copy + Into<u32>>(text: &[C], scratch: &mut Scratch<'a>) -> Option<&'a [u8]> {
    let output = scratch.get_mut(..text.len() * char::MAX_LEN_UTF8)?.as_mut_ptr().cast::<u8>();
    let mut len = 0;
    for &code in text {
        let code = code.into();
        // SAFETY: there is room for each character at its longest.
        unsafe {
            if code < 0x80 {
                output.add(len).write(code as u8);
                len += 1;
            } else {
                let mut bytes = [0; char::MAX_LEN_UTF8];
                let width = char::from_u32(code)?.encode_utf8(&mut bytes).len();
                output.add(len).cast::<[u8; 4]>().write(bytes);
                len += width;
            }
        }
    }
    // SAFETY: that many bytes have been written.
    scratch.split_off_mut(..len).map(|written| unsafe { written.assume_init_ref() })
}

/// Calls `read` with up to `max` keys of a list from `start`. If any cannot be borrowed, it gets none.
///
/// `read` must be a plain computation: being `Send` keeps it from holding a Python token.
pub fn with_keys<R>(list: &Bound<'_, PyList>, start: usize, max: usize, read: impl FnOnce(&[&[u8]]) -> R + Send) -> R {
    let count = list.len().saturating_sub(start).min(max);
    let mut buffer = Vec::with_capacity(MIN_SCRATCH + count * SCRATCH_PER_KEY);
    with_critical_section(list, || {
        let mut scratch = buffer.spare_capacity_mut();
        let mut keys = Vec::with_capacity(count);
        for (index, entry) in (start..start + count).zip(keys.spare_capacity_mut()) {
            // SAFETY: the list is locked, and this thread neither runs Python code nor waits until `read` returns.
            let key = unsafe { borrow_item(list, index) };
            match key.and_then(|key| key_bytes(key, &mut scratch)) {
                Some(bytes) => entry.write(bytes),
                None => return read(&[]),
            };
        }
        // SAFETY: the loop has written that many entries.
        unsafe { keys.set_len(count) };
        read(&keys)
    })
}
