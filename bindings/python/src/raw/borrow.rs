//! Keys, read where they lie.

use std::{mem::MaybeUninit, ptr, slice};

use pyo3::{ffi, prelude::*, types::PyList};

use super::layout::{self, Text};

/// Room for the UTF-8 form of text that is not ASCII. It shrinks as it is used.
pub type Spare<'a> = &'a mut [MaybeUninit<u8>];

/// What does not fit is left to the interpreter.
const SPARE_PER_KEY: usize = 64;

/// The bytes of an exact `str` or `bytes`. Anything else, and text with no UTF-8 form, gives `None`.
///
/// Where the interpreter's layout is known, this runs no Python code. Elsewhere a surrogate calls the codecs' error
/// handler, which a program can replace.
///
/// # Safety
///
/// The GIL is held, and `key` stays alive for `'a`. Both types are immutable, so that is enough.
#[inline(always)]
pub unsafe fn plain<'a>(key: *mut ffi::PyObject, spare: &mut Spare<'a>) -> Option<&'a [u8]> {
    // SAFETY: each accessor follows the check of its type, and on success gives `len` bytes that `key` owns.
    unsafe {
        if ffi::PyUnicode_CheckExact(key) != 0 {
            match layout::text(key) {
                Some(Text::Ascii(bytes)) => Some(bytes),
                _ => other_text(key, spare),
            }
        } else if ffi::PyBytes_CheckExact(key) != 0 {
            let (mut data, mut len) = (ptr::null_mut(), 0);
            ffi::PyBytes_AsStringAndSize(key, &mut data, &mut len);
            Some(slice::from_raw_parts(data.cast(), len as usize))
        } else {
            None
        }
    }
}

/// # Safety
///
/// As for [`plain`], and `key` is a `str`.
#[inline(never)]
unsafe fn other_text<'a>(key: *mut ffi::PyObject, spare: &mut Spare<'a>) -> Option<&'a [u8]> {
    // SAFETY: as the caller promises. On success the interpreter gives `len` bytes that `key` owns.
    unsafe {
        let encoded = match layout::text(key) {
            Some(Text::Latin1(text)) => encode(text, spare),
            Some(Text::Ucs2(text)) => encode(text, spare),
            Some(Text::Ucs4(text)) => encode(text, spare),
            _ => None,
        };
        encoded.or_else(|| {
            if layout::is_known() && !layout::text(key).is_some_and(|text| text.has_utf8_form()) {
                return None;
            }
            let mut len = 0;
            let data = ffi::PyUnicode_AsUTF8AndSize(key, &mut len);
            if data.is_null() {
                ffi::PyErr_Clear();
                return None;
            }
            Some(slice::from_raw_parts(data.cast(), len as usize))
        })
    }
}

/// `None` if the text has a surrogate, or might not fit.
#[inline(always)]
fn encode<'a, C: Copy + Into<u32>>(text: &[C], spare: &mut Spare<'a>) -> Option<&'a [u8]> {
    let room = spare.get_mut(..text.len() * char::MAX_LEN_UTF8)?.as_mut_ptr().cast::<u8>();
    let mut len = 0;
    for &code in text {
        let (code, mut bytes) = (code.into(), [0; char::MAX_LEN_UTF8]);
        // SAFETY: there is room for each character at its longest.
        unsafe {
            if code < 0x80 {
                room.add(len).write(code as u8);
                len += 1;
            } else {
                let used = char::from_u32(code)?.encode_utf8(&mut bytes).len();
                room.add(len).cast::<[u8; 4]>().write(bytes);
                len += used;
            }
        }
    }
    // SAFETY: that many bytes have been written.
    spare.split_off_mut(..len).map(|written| unsafe { written.assume_init_ref() })
}

/// Lends `read` up to `most` keys of a list from `start`. If any cannot be borrowed, it gets none.
///
/// The list may change as soon as Python code runs, so `read` must be a plain computation: being `Send` keeps it from
/// holding a Python token.
pub fn lend<R>(list: &Bound<'_, PyList>, start: usize, most: usize, read: impl FnOnce(&[&[u8]]) -> R + Send) -> R {
    let count = list.len().saturating_sub(start).min(most);
    let mut room = Vec::with_capacity(count * SPARE_PER_KEY);
    let (mut spare, mut keys) = (room.spare_capacity_mut(), Vec::with_capacity(count));
    let pins_keys = !layout::is_known();
    let mut pinned = Vec::new();
    for (index, place) in (start..start + count).zip(keys.spare_capacity_mut()) {
        // SAFETY: the `Bound` proves that the GIL is held and the list alive.
        let Some(key) = (unsafe { layout::item(list.as_ptr(), index) }) else { return read(&[]) };
        if pins_keys {
            // SAFETY: the list has only just given this item.
            pinned.push(unsafe { Bound::from_borrowed_ptr(list.py(), key) });
        }
        // SAFETY: either the key is pinned, or no Python code runs until `read` returns and the list keeps it.
        match unsafe { plain(key, &mut spare) } {
            Some(bytes) => place.write(bytes),
            None => return read(&[]),
        };
    }
    // SAFETY: the loop has filled that many places.
    unsafe { keys.set_len(count) };
    read(&keys)
}
