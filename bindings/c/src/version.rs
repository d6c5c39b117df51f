//! The library's version.

use std::ffi::c_char;

/// The version of the library that is running, such as "0.1.0". `SHARDROUTE_VERSION` is the header's.
///
/// The string is static. Any thread may call it.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
