//! The structures of Arrow's C data interface, and their lifetimes.
//!
//! The interface carries no buffer sizes, so a consumer has to trust that a producer follows it.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    ptr, slice,
    sync::Arc,
};

use shardroute::{ErrorKind, Result};

#[repr(C)]
pub struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *const *const Schema,
    dictionary: *const Schema,
    release: Option<unsafe extern "C" fn(*mut Schema)>,
    private_data: *mut c_void,
}

#[repr(C)]
pub struct Array {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *const *const Array,
    dictionary: *const Array,
    release: Option<unsafe extern "C" fn(*mut Array)>,
    private_data: *mut c_void,
}

#[repr(C)]
pub struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut Schema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Stream, *mut Array) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut c_void,
}

/// A structure that travels in a capsule with this name. All zeros is its released state.
pub trait Exported: Sized {
    const CAPSULE: &CStr;
    fn released() -> Self;
    fn is_released(&self) -> bool;
}

macro_rules! exported {
    ($($structure:ident: $capsule:literal),*) => {$(
        impl Exported for $structure {
            const CAPSULE: &CStr = $capsule;
            fn released() -> Self {
                // SAFETY: every field is a number, a raw pointer or an optional function.
                unsafe { std::mem::zeroed() }
            }
            fn is_released(&self) -> bool {
                self.release.is_none()
            }
        }

        // SAFETY: the interface lets a consumer move a structure, and use and release it on any one thread.
        unsafe impl Send for $structure {}

        impl Drop for $structure {
            fn drop(&mut self) {
                // SAFETY: we own it, and it has not been released.
                self.release.map(|release| unsafe { release(self) });
            }
        }
    )*};
}
exported!(Schema: c"arrow_schema", Array: c"arrow_array", Stream: c"arrow_array_stream");

impl Schema {
    pub fn int32() -> Self {
        unsafe extern "C" fn release(schema: *mut Schema) {
            // SAFETY: a consumer passes the live structure, which owns nothing.
            unsafe { (*schema).release = None }
        }
        Self { format: c"i".as_ptr(), name: c"".as_ptr(), release: Some(release), ..Self::released() }
    }

    pub fn format(&self) -> &[u8] {
        // SAFETY: a live schema always has a format.
        unsafe { CStr::from_ptr(self.format) }.to_bytes()
    }

    pub fn name(&self) -> &[u8] {
        // SAFETY: it owns its name, if it has one.
        if self.name.is_null() { b"" } else { unsafe { CStr::from_ptr(self.name) }.to_bytes() }
    }

    /// A table's columns, each with its place among the children. pandas adds a frame's row labels, which are left out.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.children().iter().copied().enumerate().filter(|(_, column)| !column.name().starts_with(b"__index_level_"))
    }

    fn children(&self) -> &[&Self] {
        // SAFETY: it owns that many children.
        unsafe { items(self.children.cast(), self.n_children as usize) }
    }

    pub fn dictionary(&self) -> Option<&Self> {
        // SAFETY: it owns its dictionary, if it has one.
        unsafe { self.dictionary.as_ref() }
    }
}

impl Array {
    /// An array that shares these numbers, and keeps them alive until it is released.
    pub fn int32(numbers: Arc<Vec<i32>>) -> Self {
        type Owned = ([*const u8; 2], Arc<Vec<i32>>);
        unsafe extern "C" fn release(array: *mut Array) {
            // SAFETY: a consumer passes the live structure once, and `private_data` is the box made below.
            unsafe {
                drop(Box::from_raw((*array).private_data.cast::<Owned>()));
                (*array).release = None;
            }
        }
        let length = numbers.len() as i64;
        let owned: *mut Owned = Box::into_raw(Box::new(([ptr::null(), numbers.as_ptr().cast()], numbers)));
        // SAFETY: `owned` is live.
        let buffers = unsafe { &raw const (*owned).0 }.cast();
        Self { length, n_buffers: 2, buffers, release: Some(release), private_data: owned.cast(), ..Self::released() }
    }

    /// Which rows of its buffers it covers.
    pub fn rows(&self) -> std::ops::Range<usize> {
        self.offset as usize..(self.offset + self.length) as usize
    }

    pub fn children(&self) -> &[&Self] {
        // SAFETY: it owns that many children.
        unsafe { items(self.children.cast(), self.n_children as usize) }
    }

    pub fn dictionary(&self) -> Option<&Self> {
        // SAFETY: it owns its dictionary, if it has one.
        unsafe { self.dictionary.as_ref() }
    }

    pub fn buffer_count(&self) -> usize {
        self.n_buffers as usize
    }

    /// A buffer as `count` items of `N` bytes, which need not be aligned. One that is absent is empty.
    ///
    /// # Safety
    ///
    /// The array's format gives that buffer at least so many such items.
    pub unsafe fn buffer<const N: usize>(&self, index: usize, count: usize) -> &[[u8; N]] {
        // SAFETY: it owns that many buffers, and the caller vouches for the size of this one.
        unsafe { items(self.buffers, self.buffer_count()).get(index).map_or(&[], |start| items(start.cast(), count)) }
    }

    /// A bit for each row, set where it is not null; or nothing, if no row is.
    pub fn validity(&self) -> &[u8] {
        if self.null_count == 0 {
            return &[];
        }
        // SAFETY: in every format that we read, the first buffer is that bitmap or is absent.
        unsafe { self.buffer::<1>(0, self.rows().end.div_ceil(8)) }.as_flattened()
    }
}

impl Stream {
    pub fn schema(&mut self) -> Result<Schema> {
        self.fetch(self.get_schema)?.ok_or_else(|| ErrorKind::InvalidArgument.error("the Arrow stream has no schema"))
    }

    pub fn next(&mut self) -> Result<Option<Array>> {
        self.fetch(self.get_next)
    }

    fn fetch<T: Exported>(
        &mut self,
        get: Option<unsafe extern "C" fn(*mut Self, *mut T) -> c_int>,
    ) -> Result<Option<T>> {
        let mut fetched = T::released();
        // SAFETY: the stream is live, and an error's text lasts until the next call on it.
        unsafe {
            if get.is_some_and(|get| get(self, &mut fetched) == 0) {
                return Ok(Some(fetched).filter(|fetched| !fetched.is_released()));
            }
            let text = self.get_last_error.map(|get| get(self)).filter(|text| !text.is_null());
            let text = text.map_or("no reason given".into(), |text| CStr::from_ptr(text).to_string_lossy());
            Err(ErrorKind::InvalidArgument.error(format!("the Arrow stream failed: {text}")))
        }
    }
}

/// # Safety
///
/// `start` is null, or has `count` items that last for `'a`.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, count) } }
}
