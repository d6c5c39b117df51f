//! The buffer that `js/src/keys.js` writes keys into and reads answers from.
//!
//! The module has one thread, and no export calls JavaScript while it holds a part of the buffer.

use alloc::{boxed::Box, vec, vec::Vec};
use core::{mem::MaybeUninit, ptr, slice};

use wasm_bindgen::prelude::*;

const CAPACITY: usize = 48 * 1024;
const MAX_KEYS: usize = 1024;

/// Where one key of a batch lies: in the buffer, or in a block from [`block_new`].
#[repr(C)]
pub struct Span {
    start: *const u8,
    len: usize,
}

impl Span {
    /// # Safety
    ///
    /// The span is not read once `bytes` has changed or gone.
    pub unsafe fn of(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr(), len: bytes.len() }
    }
}

impl AsRef<[u8]> for Span {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        // SAFETY: a span comes from `batch` or `of`, whose callers promise that it points at a key.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

static mut BYTES: [u8; CAPACITY] = [0; CAPACITY];
static mut SPANS: [Span; MAX_KEYS] = [const { Span { start: ptr::null(), len: 0 } }; MAX_KEYS];
static mut ANSWERS: [i32; MAX_KEYS] = [0; MAX_KEYS];

/// The addresses of the key bytes, the spans and the answers; then how many bytes and keys fit.
#[wasm_bindgen]
pub fn buffer_layout() -> Vec<usize> {
    let bytes = (&raw mut BYTES).expose_provenance();
    let spans = (&raw mut SPANS).expose_provenance();
    let answers = (&raw mut ANSWERS).expose_provenance();
    vec![bytes, spans, answers, CAPACITY, MAX_KEYS]
}

/// The key at the start of the buffer.
///
/// # Safety
///
/// `len` is within the buffer's capacity, and the result is dropped before the export returns.
#[inline]
pub unsafe fn single<'call>(len: usize) -> &'call [u8] {
    // SAFETY: the caller keeps `len` within the buffer.
    unsafe { slice::from_raw_parts((&raw const BYTES).cast(), len) }
}

/// The keys of a batch.
///
/// # Safety
///
/// The first `count` spans point at keys, and the result is dropped before the export returns.
pub unsafe fn batch<'call>(count: usize) -> &'call [Span] {
    // SAFETY: the caller promises `count` spans.
    unsafe { slice::from_raw_parts((&raw const SPANS).cast(), count) }
}

/// Room for a batch's answers.
///
/// # Safety
///
/// `T` is an integer of up to 32 bits, `count` is that of a batch, and an export asks only once.
pub unsafe fn answers<'call, T>(count: usize) -> &'call mut [T] {
    // SAFETY: there are 32 bits for each key of a batch, and the caller holds no other reference to them.
    unsafe { slice::from_raw_parts_mut((&raw mut ANSWERS).cast(), count) }
}

/// Corrects spans that were measured in UTF-16 units, once their joined text is in the buffer as UTF-8.
///
/// Returns false if a character straddles two keys, as when each has half a surrogate pair.
///
/// # Safety
///
/// The buffer holds `len` bytes, and `count` is that of a batch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn measure_utf8(len: usize, count: usize) -> bool {
    // SAFETY: the caller promises `len` bytes.
    let text = unsafe { single(len) };
    // SAFETY: the caller promises `count` spans, and nothing else refers to them.
    let spans = unsafe { slice::from_raw_parts_mut((&raw mut SPANS).cast::<Span>(), count) };
    let mut end = 0;
    for span in spans {
        let start = end;
        let mut units = 0;
        if text.get(start..start + span.len).is_some_and(<[u8]>::is_ascii) {
            end = start + span.len;
            units = span.len;
        }
        while units < span.len && end < len {
            let width = text[end].leading_ones().max(1) as usize;
            end += width;
            units += 1 + width / 4;
        }
        if units != span.len {
            return false;
        }
        *span = Span { start: text.as_ptr().wrapping_add(start), len: end - start };
    }
    true
}

/// Room for a key that is too long for the buffer.
#[wasm_bindgen]
pub fn block_new(len: usize) -> *mut MaybeUninit<u8> {
    Box::into_raw(Box::<[u8]>::new_uninit_slice(len)).cast()
}

/// Gives that room back.
///
/// # Safety
///
/// `block` came from `block_new(len)` and is not used again.
#[wasm_bindgen]
pub unsafe fn block_free(block: *mut MaybeUninit<u8>, len: usize) {
    // SAFETY: the caller hands back the box that `block_new` made.
    drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(block, len)) });
}
