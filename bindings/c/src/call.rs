//! The cold calls, as JSON in and JSON out.

use std::{ffi::c_char, mem::MaybeUninit};

use shardroute::{Result, Router};
use shardroute_bridge::Inputs;

use crate::{
    error::{ErrorHandle, Status, c_message},
    guard,
    pointer::{self, Keys},
    router::RouterHandle,
};

/// Makes a call by name, such as "explain" or "diff", with a JSON request, and gives its JSON reply.
///
/// Wherever the request takes a topology it may have a document, the text of a file, or an index into `routers`:
/// `{"before": 0, "after": 1}`. The caller owns `*reply`, and frees it with `shardroute_string_free`. Threads may
/// share the routers.
///
/// # Safety
///
/// `name` and `request` are strings, and `routers` is `count` routers (NULL if none). All are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_call(
    name: *const c_char,
    request: *const c_char,
    routers: *const Option<&RouterHandle>,
    count: usize,
    reply: Option<&mut MaybeUninit<*mut c_char>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    // SAFETY: the caller's promises are those of `call`.
    guard::status(error, || unsafe { call(name, request, routers, count, None, reply) })
}

/// Like `shardroute_call`, with the contents of some workload files in place of the request's `load`.
///
/// A file may be anything that `--load` takes, such as an RDB file, plain or gzipped. None is copied, so a large one
/// can be mapped into memory.
///
/// # Safety
///
/// As for `shardroute_call`. File `i` is `lens[i]` bytes at `files[i]`, and is borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_call_with_files(
    name: *const c_char,
    request: *const c_char,
    routers: *const Option<&RouterHandle>,
    count: usize,
    files: *const *const u8,
    lens: *const usize,
    file_count: usize,
    reply: Option<&mut MaybeUninit<*mut c_char>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        // SAFETY: the caller promises `file_count` files.
        let files = unsafe { Keys::named("files", files, lens, file_count) }?;
        // SAFETY: the caller's other promises are those of `call`.
        files.with_all(|files| unsafe { call(name, request, routers, count, Some(files), reply) })
    })
}

/// # Safety
///
/// `name` and `request` are strings, and `routers` is `count` routers.
unsafe fn call(
    name: *const c_char,
    request: *const c_char,
    routers: *const Option<&RouterHandle>,
    count: usize,
    files: Option<&[&[u8]]>,
    reply: Option<&mut MaybeUninit<*mut c_char>>,
) -> Result<()> {
    // SAFETY: the caller promises the two strings and `count` routers.
    let (name, request, handles) = unsafe {
        (pointer::text(name, "name")?, pointer::text(request, "request")?, pointer::array(routers, count, "routers")?)
    };
    let routers = required_routers(handles)?;
    let reply = pointer::required(reply, "reply", "the address of a `char *`")?;
    crate::router::use_environment();
    let json = shardroute_bridge::call(name, request, Inputs { routers: &routers, files, ..Inputs::default() })?;
    reply.write(c_message(&json).into_raw());
    Ok(())
}

/// Frees a reply of `shardroute_call`. NULL does nothing.
///
/// # Safety
///
/// `string` still has the length that it came with, and no thread uses it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_string_free(string: *mut c_char) {
    // SAFETY: the caller promises a string of ours, and gives it up.
    guard::free(unsafe { pointer::reclaim(string) });
}

fn required_routers<'a>(handles: &[Option<&'a RouterHandle>]) -> Result<Vec<&'a Router>> {
    let required = |(i, &handle)| RouterHandle::required(handle).map_err(|error| error.at(format!("routers[{i}]")));
    handles.iter().enumerate().map(required).collect()
}
