//! The error handle.

use std::ffi::{CString, c_char};

use shardroute::Error;

use crate::guard;

/// `SHARDROUTE_OK`, which is 0, or one of the `SHARDROUTE_ERROR_` constants. Later versions may add more.
pub type Status = i32;

/// Why a call failed. It never changes, so threads may share it.
pub struct ErrorHandle {
    status: Status,
    code: CString,
    message: CString,
}

impl ErrorHandle {
    pub(crate) fn new(error: &Error) -> Self {
        let kind = error.kind();
        Self { status: kind.number(), code: c_message(kind.code()), message: c_message(&error.to_string()) }
    }
}

/// Text that we wrote, as a C string. A NUL that came from the input is spelt out, so that nothing is cut off.
pub(crate) fn c_message(text: &str) -> CString {
    CString::new(text.replace('\0', "\\u0000")).unwrap_or_default()
}

/// The status that the failed call returned. NULL gives `SHARDROUTE_OK`.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_error_status(error: Option<&ErrorHandle>) -> Status {
    guard::value(guard::OK, || Some(error?.status))
}

/// The status's lasting name, such as "invalid_topology", which is the same in every language.
///
/// The string lives as long as the error. NULL gives "".
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_error_code(error: Option<&ErrorHandle>) -> *const c_char {
    guard::value(c"".as_ptr(), || Some(error?.code.as_ptr()))
}

/// Where the input is wrong, what was found and what would work.
///
/// The string lives as long as the error. NULL gives "".
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_error_message(error: Option<&ErrorHandle>) -> *const c_char {
    guard::value(c"".as_ptr(), || Some(error?.message.as_ptr()))
}

/// Frees an error and its strings. NULL does nothing. No other thread may still be using it.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_error_free(error: Option<Box<ErrorHandle>>) {
    guard::free(error);
}
