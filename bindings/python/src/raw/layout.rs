//! CPython's own layout of strings, lists and reference counts, on the versions whose layout is known.
//!
//! Through the stable ABI each step is a call, which adds up to a third of a batch (`benches/python/run`), and text
//! that is not ASCII is first copied to the heap. Any other interpreter still gets those calls.

use std::{
    slice,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use pyo3::{ffi, prelude::*, types::PyString};

/// The size of `PyASCIIObject`, or 0 if this interpreter's layout is not known.
static ASCII_HEADER: AtomicUsize = AtomicUsize::new(0);

/// How `PyASCIIObject` begins.
#[repr(C)]
struct StringHead {
    object: [usize; 2],
    length: usize,
    hash: isize,
    /// From the lowest bit: two for interning, three for the size of a character, [`COMPACT`] and [`ASCII`].
    state: u8,
}

const COMPACT: u8 = 1 << 5;
const ASCII: u8 = 1 << 6;

/// How `PyListObject` begins.
#[repr(C)]
struct ListHead {
    object: [usize; 2],
    length: usize,
    items: *mut *mut ffi::PyObject,
}

/// A string's characters, as the interpreter keeps them.
pub enum Text<'a> {
    Ascii(&'a [u8]),
    Latin1(&'a [u8]),
    Ucs2(&'a [u16]),
    Ucs4(&'a [u32]),
}

impl Text<'_> {
    /// Whether it has no surrogate.
    pub fn has_utf8_form(&self) -> bool {
        match self {
            Self::Ascii(_) | Self::Latin1(_) => true,
            Self::Ucs2(text) => text.iter().all(|&code| char::from_u32(code.into()).is_some()),
            Self::Ucs4(text) => text.iter().all(|&code| char::from_u32(code).is_some()),
        }
    }
}

/// Finds out whether the layout is known.
pub fn detect(py: Python<'_>) -> PyResult<()> {
    let version = py.version_info();
    let header = match (version.major, version.minor) {
        _ if !cfg!(all(target_pointer_width = "64", target_endian = "little")) => return Ok(()),
        (3, 11) => 48,
        (3, 12..=14) => 40,
        _ => return Ok(()),
    };
    // A build that traces references has larger objects.
    let probe = PyString::new(py, "probe");
    let is_known = probe.to_str()?.as_ptr().addr() == probe.as_ptr().addr() + header;
    ASCII_HEADER.store(if is_known { header } else { 0 }, Relaxed);
    Ok(())
}

#[inline(always)]
pub fn is_known() -> bool {
    ASCII_HEADER.load(Relaxed) != 0
}

/// # Safety
///
/// `string` is a `str` that stays alive for `'a`.
#[inline(always)]
pub unsafe fn text<'a>(string: *mut ffi::PyObject) -> Option<Text<'a>> {
    let header = ASCII_HEADER.load(Relaxed);
    if header == 0 {
        return None;
    }
    let head = string.cast::<StringHead>();
    // SAFETY: the layout is known, and a compact string's characters follow its header.
    unsafe {
        let (length, state) = ((*head).length, (*head).state);
        if state & (COMPACT | ASCII) == COMPACT | ASCII {
            return Some(Text::Ascii(slice::from_raw_parts(string.byte_add(header).cast(), length)));
        }
        // `PyCompactUnicodeObject` has two more words, and in 3.11 three.
        let start = string.byte_add(if header == 48 { 72 } else { 56 });
        match (state & COMPACT != 0, state >> 2 & 7) {
            (true, 1) => Some(Text::Latin1(slice::from_raw_parts(start.cast(), length))),
            (true, 2) => Some(Text::Ucs2(slice::from_raw_parts(start.cast(), length))),
            (true, 4) => Some(Text::Ucs4(slice::from_raw_parts(start.cast(), length))),
            _ => None,
        }
    }
}

/// A list's item, borrowed, or `None` past its end.
///
/// # Safety
///
/// The GIL is held, and `list` is a live list.
#[inline(always)]
pub unsafe fn item(list: *mut ffi::PyObject, index: usize) -> Option<*mut ffi::PyObject> {
    let head = list.cast::<ListHead>();
    // SAFETY: the index is checked first.
    unsafe {
        if is_known() {
            (index < (*head).length).then(|| *(*head).items.add(index))
        } else {
            (index < ffi::PyList_Size(list) as usize).then(|| ffi::PyList_GetItem(list, index as _))
        }
    }
}

/// # Safety
///
/// The GIL is held, `list` has an empty place at `index`, and `item` is a reference to give away.
#[inline(always)]
pub unsafe fn put(list: *mut ffi::PyObject, index: usize, item: *mut ffi::PyObject) {
    // SAFETY: as the caller promises.
    unsafe {
        if is_known() {
            *(*list.cast::<ListHead>()).items.add(index) = item;
        } else {
            ffi::PyList_SetItem(list, index as _, item);
        }
    }
}

/// # Safety
///
/// The GIL is held, and `object` is alive.
#[inline(always)]
pub unsafe fn add_reference(object: *mut ffi::PyObject) {
    let count = object.cast::<u64>();
    // SAFETY: an object begins with its count. One whose low half reaches 2^31 may be immortal.
    unsafe {
        if is_known() && (*count as u32) < i32::MAX as u32 {
            *count += 1;
        } else {
            ffi::Py_INCREF(object);
        }
    }
}
