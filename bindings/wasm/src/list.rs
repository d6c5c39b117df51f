//! Byte strings that a call needs all at once, such as a command's arguments. See `js/src/list.js`.

use alloc::{boxed::Box, vec::Vec};

use wasm_bindgen::prelude::*;

use crate::keys::{self, Span};

/// A list that is too long for one batch, gathered batch by batch.
#[derive(Default)]
pub struct List {
    /// One allocation for each batch, so that the bytes are never copied to grow.
    batches: Vec<Vec<u8>>,
    /// They point into `batches`.
    spans: Vec<Span>,
}

/// A list's items or, for null, those of the batch in the buffer.
///
/// # Safety
///
/// `list` came from [`list_new`] and has not been freed, or it is null and `count` is as for [`keys::batch`]. The
/// result is dropped before the export returns.
pub unsafe fn items<'call>(list: *const List, count: usize) -> &'call [Span] {
    // SAFETY: the caller promises a list or a batch.
    unsafe { list.as_ref().map_or_else(|| keys::batch(count), |list| &list.spans) }
}

/// An empty list.
#[wasm_bindgen]
pub fn list_new() -> *mut List {
    Box::into_raw(Box::default())
}

/// Copies a batch to the end of a list.
///
/// # Safety
///
/// `list` came from [`list_new`] and has not been freed; `count` is as for [`keys::batch`].
#[wasm_bindgen]
pub unsafe fn list_append(list: *mut List, count: usize) {
    // SAFETY: the caller promises a list.
    let list = unsafe { &mut *list };
    // SAFETY: the caller promises a batch.
    let batch: Vec<&[u8]> = unsafe { keys::batch(count) }.iter().map(AsRef::as_ref).collect();
    let mut rest = list.batches.push_mut(batch.concat()).as_slice();
    let copies = batch.iter().filter_map(|item| rest.split_off(..item.len()));
    // SAFETY: the list never changes a batch, and lends its spans only while it lives.
    list.spans.extend(copies.map(|copy| unsafe { Span::of(copy) }));
}

/// Frees a list.
///
/// # Safety
///
/// `list` came from [`list_new`] and is not used again.
#[wasm_bindgen]
pub unsafe fn list_free(list: *mut List) {
    // SAFETY: the caller hands back the box that `list_new` made.
    drop(unsafe { Box::from_raw(list) });
}
