//! The calls that are made for each key or batch. They allocate nothing and cannot fail.

use shardroute::Router;

use crate::keys;

/// The slot of the key in the buffer.
///
/// # Safety
///
/// As for [`keys::single`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn slot(len: usize) -> u32 {
    // SAFETY: the caller wrote `len` bytes.
    shardroute::slot(unsafe { keys::single(len) }).get().into()
}

/// Leaves a batch's slots in the answers, 16 bits each.
///
/// # Safety
///
/// As for [`keys::batch`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn slot_batch(count: usize) {
    // SAFETY: the caller wrote `count` spans.
    unsafe { shardroute::slots_into(keys::batch(count), keys::answers(count)) }
}

/// The index of the node that owns the key in the buffer, or -1.
///
/// # Safety
///
/// As for [`keys::single`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn route(router: &Router, len: usize) -> i32 {
    // SAFETY: the caller wrote `len` bytes.
    router.route_index(unsafe { keys::single(len) }).map_or(-1, |index| index as i32)
}

/// Leaves the index of each key's node, or -1, in the answers.
///
/// # Safety
///
/// As for [`keys::batch`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn route_batch(router: &Router, count: usize) {
    // SAFETY: the caller wrote `count` spans.
    unsafe { router.route_into(keys::batch(count), keys::answers(count)) }
}

/// The router's own slot for the one key of a batch, or -1 if its scheme has none.
///
/// # Safety
///
/// As for [`keys::batch`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn router_slot(router: &Router) -> i32 {
    // SAFETY: the caller wrote one span.
    router.slot(unsafe { &keys::batch(1)[0] }).map_or(-1, i32::from)
}

/// Leaves what [`router_group`](crate::route::router_group) needs to know of each key in the answers.
///
/// # Safety
///
/// As for [`keys::batch`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mark_batch(router: &Router, count: usize) {
    // SAFETY: the caller wrote `count` spans.
    unsafe { router.mark_into(keys::batch(count), keys::answers(count)) }
}
