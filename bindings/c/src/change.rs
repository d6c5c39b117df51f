//! Routers derived from another.

use std::{ffi::c_char, mem::MaybeUninit};

use crate::{
    error::{ErrorHandle, Status},
    guard, pointer,
    router::RouterHandle,
};

/// The router that the real system has while some nodes, given by name or address, are down.
///
/// This is a failure, not an edit: many systems leave a dead node's keys with no owner. The caller owns `*out`, and
/// frees it with `shardroute_router_free`. `router` is unchanged, and other threads may go on using it.
///
/// # Safety
///
/// `nodes` is `count` strings, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_without(
    router: Option<&RouterHandle>,
    nodes: *const *const c_char,
    count: usize,
    out: Option<&mut MaybeUninit<*mut RouterHandle>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        // SAFETY: the caller promises `count` strings.
        let nodes = unsafe { pointer::texts(nodes, count, "nodes") }?;
        RouterHandle::hand_over(out, || router.without(&nodes))
    })
}

/// The router after a change of configuration.
///
/// `edit` is a JSON object with any of `add`, `remove`, `replace`, `weights` and `options`, such as
/// `{"add": [{"addr": "redis3:6379", "name": "server3"}]}`. The caller owns `*out`, and frees it with
/// `shardroute_router_free`. `router` is unchanged, and other threads may go on using it.
///
/// # Safety
///
/// `edit` is a string, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_edit(
    router: Option<&RouterHandle>,
    edit: *const c_char,
    out: Option<&mut MaybeUninit<*mut RouterHandle>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        // SAFETY: the caller promises a string.
        let edit = unsafe { pointer::text(edit, "edit") }?;
        RouterHandle::hand_over(out, || shardroute_bridge::edit(router, edit))
    })
}
