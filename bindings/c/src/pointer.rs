//! Every read or write through a raw pointer from C, with the checks that can be made on one.

use std::{
    ffi::{CStr, CString, c_char},
    fmt::Display,
    mem::MaybeUninit,
    slice,
};

use shardroute::{Error, ErrorKind, Result};

/// Keys that go down to the core at once: enough to keep its SIMD lanes full, and only 4 KiB of stack.
const BATCH: usize = 256;
/// Enough for most commands, which then need not clear a whole batch.
pub(crate) const FEW: usize = 8;

/// Where a result goes. C may pass NULL, and need not have initialised it.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// A handle or an output that may not be NULL.
#[inline]
pub(crate) fn required<T>(argument: Option<T>, name: impl Display, expected: &str) -> Result<T> {
    argument.ok_or_else(|| invalid(name, format_args!("got NULL, expected {expected}")))
}

/// The array at `start`, or `None` if there can be no such array. NULL with no length is the empty array.
///
/// # Safety
///
/// `start` is NULL, or `len` items there are readable and stay unchanged for `'a`.
#[inline(always)]
pub(crate) unsafe fn try_array<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    if start.is_null() || !fits::<T>(len) {
        std::hint::cold_path();
        return (len == 0).then_some(&[]);
    }
    // SAFETY: NULL and the size were checked above, and the caller promises the rest.
    Some(unsafe { slice::from_raw_parts(start, len) })
}

/// [`try_array`], with an error that names the argument.
///
/// # Safety
///
/// As for [`try_array`].
#[inline]
pub(crate) unsafe fn array<'a, T>(start: *const T, len: usize, name: impl Display) -> Result<&'a [T]> {
    // SAFETY: the caller's promise is the same.
    unsafe { try_array(start, len) }.ok_or_else(|| no_array(name, start.is_null(), len))
}

/// Room for results, which C need not have initialised.
///
/// # Safety
///
/// `start` is NULL, or `len` items there are writable and nothing else uses them for `'a`.
#[inline]
pub(crate) unsafe fn array_mut<'a, T>(start: *mut T, len: usize, name: &str) -> Result<&'a mut [MaybeUninit<T>]> {
    if start.is_null() || !fits::<T>(len) {
        return if len == 0 { Ok(&mut []) } else { Err(no_array(name, start.is_null(), len)) };
    }
    // SAFETY: NULL and the size were checked above, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts_mut(start.cast(), len) })
}

/// Initialises room for results, so that the core can take it as an ordinary slice.
#[inline]
pub(crate) fn zeroed<T: Copy + Default>(room: &mut [MaybeUninit<T>]) -> &mut [T] {
    room.fill(MaybeUninit::new(T::default()));
    // SAFETY: every item has just been written.
    unsafe { room.assume_init_mut() }
}

/// A C string in UTF-8, or `None` for NULL.
///
/// # Safety
///
/// `start` is NULL, or a NUL-terminated string that stays unchanged for `'a`.
pub(crate) unsafe fn optional_text<'a>(start: *const c_char, name: impl Display) -> Result<Option<&'a str>> {
    if start.is_null() {
        return Ok(None);
    }
    // SAFETY: NULL was checked above, and the caller promises the rest.
    let text = unsafe { CStr::from_ptr(start) };
    text.to_str().map(Some).map_err(|error| {
        let offset = error.valid_up_to();
        invalid(name, format_args!("got the byte {:#04x} at offset {offset}, expected UTF-8", text.to_bytes()[offset]))
    })
}

/// A C string in UTF-8.
///
/// # Safety
///
/// As for [`optional_text`].
pub(crate) unsafe fn text<'a>(start: *const c_char, name: impl Display) -> Result<&'a str> {
    // SAFETY: the caller's promise is the same.
    required(unsafe { optional_text(start, &name) }?, name, "a string")
}

/// An array of C strings in UTF-8.
///
/// # Safety
///
/// As for [`try_array`], and for [`optional_text`] with each item.
pub(crate) unsafe fn texts<'a>(start: *const *const c_char, count: usize, name: &str) -> Result<Vec<&'a str>> {
    // SAFETY: the caller promises the array and each string.
    unsafe {
        let starts = array(start, count, name)?.iter().enumerate();
        starts.map(|(i, &start)| text(start, format_args!("{name}[{i}]"))).collect()
    }
}

/// Takes back a string that we handed over.
///
/// # Safety
///
/// `start` is NULL, or came from [`CString::into_raw`], has the length that it had then, and is not used again.
pub(crate) unsafe fn reclaim(start: *mut c_char) -> Option<CString> {
    // SAFETY: it is not NULL, and the caller promises the rest.
    (!start.is_null()).then(|| unsafe { CString::from_raw(start) })
}

/// A batch of keys in either of C's forms, checked as a whole so that a bad one leaves the results untouched.
pub(crate) struct Keys<'a>(Form<'a>);

enum Form<'a> {
    /// The same length, and each pair is an array that [`try_array`] accepts.
    Scattered { starts: &'a [*const u8], lens: &'a [usize] },
    /// The offsets never fall, and none is past the end of `bytes`.
    Packed { bytes: &'a [u8], offsets: &'a [usize] },
}

impl<'a> Keys<'a> {
    /// Keys as an array of pointers and an array of lengths.
    ///
    /// # Safety
    ///
    /// As for [`try_array`], with both arrays and with each key.
    #[inline]
    pub(crate) unsafe fn scattered(starts: *const *const u8, lens: *const usize, count: usize) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::named("keys", starts, lens, count) }
    }

    /// [`Self::scattered`], for an argument with another name.
    ///
    /// # Safety
    ///
    /// As for [`Self::scattered`].
    #[inline]
    pub(crate) unsafe fn named(name: &str, starts: *const *const u8, lens: *const usize, count: usize) -> Result<Self> {
        // SAFETY: the caller promises both arrays.
        let (starts, lens) = unsafe { (array(starts, count, name)?, array(lens, count, "lens")?) };
        // A NULL start wraps round to set the top bit, as an impossible length does. With no branch, this vectorises.
        let bits = starts.iter().zip(lens).fold(0, |bits, (start, len)| bits | start.addr().wrapping_sub(1) | len);
        if !fits::<u8>(bits) {
            for (i, (&start, &len)) in starts.iter().zip(lens).enumerate() {
                // SAFETY: the caller promises each key.
                unsafe { array(start, len, format_args!("{name}[{i}]")) }?;
            }
        }
        Ok(Self(Form::Scattered { starts, lens }))
    }

    /// Keys end to end in one buffer, with an offset for each and one for the end.
    ///
    /// # Safety
    ///
    /// As for [`try_array`], with `len` bytes and, unless there are no keys, `count + 1` offsets.
    #[inline]
    pub(crate) unsafe fn packed(bytes: *const u8, len: usize, offsets: *const usize, count: usize) -> Result<Self> {
        let ends = if count == 0 { 0 } else { count.saturating_add(1) };
        // SAFETY: the caller promises both arrays.
        let (bytes, offsets) = unsafe { (array(bytes, len, "bytes")?, array(offsets, ends, "offsets")?) };
        if !offsets.is_sorted() || offsets.last().is_some_and(|&end| end > len) {
            return Err(bad_offset(offsets, len));
        }
        Ok(Self(Form::Packed { bytes, offsets }))
    }

    /// Has `answer` fill in one result for each key, a stack buffer of keys at a time.
    #[inline]
    pub(crate) fn answer<T>(&self, results: &mut [T], answer: impl Fn(&[&[u8]], &mut [T])) {
        // Clearing the large buffer takes as long as routing a dozen keys.
        let (mut small, mut large);
        let buffer: &mut [&[u8]] = if results.len() <= 4 * FEW {
            small = [&[][..]; 4 * FEW];
            &mut small
        } else {
            large = [&[][..]; BATCH];
            &mut large
        };
        for (first, results) in (0..).step_by(BATCH).zip(results.chunks_mut(BATCH)) {
            let keys = &mut buffer[..results.len()];
            self.gather(first, keys);
            answer(keys, results);
        }
    }

    /// Calls `with` on every key at once. Only more than [`BATCH`] of them need an allocation.
    #[inline]
    pub(crate) fn with_all<T>(&self, with: impl FnOnce(&[&'a [u8]]) -> T) -> T {
        let (mut few, mut batch, mut many);
        let keys: &mut [&[u8]] = match self.count() {
            count @ ..=FEW => {
                few = [&[][..]; FEW];
                &mut few[..count]
            }
            count @ ..=BATCH => {
                batch = [&[][..]; BATCH];
                &mut batch[..count]
            }
            count => {
                many = vec![&[][..]; count];
                &mut many
            }
        };
        self.gather(0, keys);
        with(keys)
    }

    #[inline]
    fn count(&self) -> usize {
        match self.0 {
            Form::Scattered { lens, .. } => lens.len(),
            Form::Packed { offsets, .. } => offsets.len().saturating_sub(1),
        }
    }

    #[inline]
    fn gather(&self, first: usize, keys: &mut [&'a [u8]]) {
        match self.0 {
            Form::Scattered { starts, lens } => {
                for (key, (&start, &len)) in keys.iter_mut().zip(starts[first..].iter().zip(&lens[first..])) {
                    // SAFETY: the caller of `named` promised each key.
                    *key = unsafe { try_array(start, len) }.unwrap_or_default();
                }
            }
            Form::Packed { bytes, offsets } => {
                for (key, &[start, end]) in keys.iter_mut().zip(offsets[first..].array_windows()) {
                    *key = &bytes[start..end];
                }
            }
        }
    }
}

/// Whether an array this long can exist. One that cannot is usually a negative number that C made unsigned.
#[inline(always)]
fn fits<T>(len: usize) -> bool {
    len <= isize::MAX as usize / size_of::<T>()
}

#[cold]
fn bad_offset(offsets: &[usize], len: usize) -> Error {
    let least = |i: usize| i.checked_sub(1).map_or(0, |before| offsets[before]);
    let i = (0..offsets.len()).find(|&i| !(least(i)..=len).contains(&offsets[i])).unwrap_or_default();
    let found = offsets[i];
    let least = least(i);
    invalid(
        format_args!("offsets[{i}]"),
        format_args!("got {found}, expected {least} to {len}: offsets never fall, and stay within `len`"),
    )
}

#[cold]
fn no_array(name: impl Display, is_null: bool, len: usize) -> Error {
    if is_null {
        invalid(name, format_args!("got NULL, expected an array of length {len}"))
    } else {
        invalid(name, format_args!("got the length {len}, expected one that fits in memory; was it negative?"))
    }
}

#[cold]
fn invalid(name: impl Display, message: impl Display) -> Error {
    ErrorKind::InvalidArgument.error(message.to_string()).at(name.to_string())
}
