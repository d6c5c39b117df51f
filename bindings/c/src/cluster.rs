//! Cluster replies, the owners of slots, and reads from replicas.

use std::{ffi::c_char, mem::MaybeUninit, ptr};

use shardroute::cluster::ReadFrom;
use shardroute_formats::cluster;

use crate::{
    error::{ErrorHandle, Status},
    guard, node, pointer,
    route::{SHARDROUTE_NO_OWNER, shardroute_router_route},
    router::RouterHandle,
    slot::SHARDROUTE_NO_SLOT,
};

/// Reads go to the master.
pub const SHARDROUTE_READ_MASTER: i32 = 0;
/// Reads go to a replica, or to the master if it has none.
pub const SHARDROUTE_READ_REPLICA: i32 = 1;
/// Reads go to the master and its replicas alike.
pub const SHARDROUTE_READ_ANY: i32 = 2;

/// Builds a router from the reply to `CLUSTER NODES`, `SLOTS` or `SHARDS`: its RESP2 or RESP3 bytes, or any printed form.
///
/// `host` is the host that was asked, which stands in for one that the reply leaves empty; it may be NULL. The caller
/// owns `*out`, and frees it with `shardroute_router_free`. Any thread may call it.
///
/// # Safety
///
/// `reply` is `len` bytes, and needs no NUL. It and `host` are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_from_reply(
    reply: *const u8,
    len: usize,
    host: *const c_char,
    out: Option<&mut MaybeUninit<*mut RouterHandle>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        // SAFETY: the caller promises `len` bytes and the string.
        let (reply, host) = unsafe { (pointer::array(reply, len, "reply")?, pointer::optional_text(host, "host")?) };
        RouterHandle::hand_over(out, || cluster::router(&cluster::read_view(reply)?, host))
    })
}

/// How many slots the router's scheme has: 16384, 1024 for Codis, and 0 for any other scheme or a NULL router.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_slot_count(router: Option<&RouterHandle>) -> usize {
    guard::value(0, || router?.router.slot_count())
}

/// A key's slot in the router's scheme, or `SHARDROUTE_NO_SLOT` if the scheme has none.
///
/// A NULL router, or a NULL key with a length other than 0, has no slot either. Allocates nothing.
///
/// # Safety
///
/// `key` is `len` bytes, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_slot(router: Option<&RouterHandle>, key: *const u8, len: usize) -> u16 {
    // SAFETY: the caller promises `len` bytes.
    guard::value(SHARDROUTE_NO_SLOT, || router?.router.slot(unsafe { pointer::try_array(key, len) }?))
}

/// The index of the node that owns a slot, or `SHARDROUTE_NO_OWNER` if none does or there is no such slot.
///
/// Allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_owner(router: Option<&RouterHandle>, slot: u16) -> i32 {
    guard::value(SHARDROUTE_NO_OWNER, || router?.router.slot_owners()?.get(usize::from(slot)).copied())
}

/// The address that takes a read of a node's keys. A replica can lag, and in a cluster it needs `READONLY` first.
///
/// `from` is one of the `SHARDROUTE_READ_` constants; any other value, or no such node, gives NULL. Count `turn` up, or
/// draw it at random, to spread reads. The string lives as long as the router. Allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_reader(
    router: Option<&RouterHandle>,
    index: i32,
    from: i32,
    turn: usize,
) -> *const c_char {
    guard::value(ptr::null(), || {
        let from = match from {
            SHARDROUTE_READ_MASTER => ReadFrom::Master,
            SHARDROUTE_READ_REPLICA => ReadFrom::Replica,
            SHARDROUTE_READ_ANY => ReadFrom::Any,
            _ => return None,
        };
        node::strings(router, index)?.lend(router?.router.node(index)?.reader(from, turn))
    })
}

/// `shardroute_router_node_reader` for the owner of a key, or NULL if it has none.
///
/// # Safety
///
/// `key` is `len` bytes, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route_read(
    router: Option<&RouterHandle>,
    key: *const u8,
    len: usize,
    from: i32,
    turn: usize,
) -> *const c_char {
    // SAFETY: the caller's promise is the same.
    shardroute_router_node_reader(router, unsafe { shardroute_router_route(router, key, len) }, from, turn)
}
