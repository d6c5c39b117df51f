//! A router's nodes, by index.

use std::{
    ffi::{CString, c_char},
    ptr,
};

use shardroute::{ErrorKind, Node, Result, State};
use shardroute_core::text::quote;

use crate::{guard, router::RouterHandle};

/// The state of an index that is no node's.
pub const SHARDROUTE_STATE_NONE: i32 = -1;
/// The state of a node that is serving.
pub const SHARDROUTE_STATE_UP: i32 = 0;
/// The state of a node that is still configured, but has failed.
pub const SHARDROUTE_STATE_DOWN: i32 = 1;
/// The state of a node that was taken out of the configuration.
pub const SHARDROUTE_STATE_REMOVED: i32 = 2;

/// A node's text as C strings, made once for each router.
pub(crate) struct NodeStrings {
    addr: CString,
    name: Option<CString>,
    replicas: Vec<CString>,
}

impl NodeStrings {
    /// Refuses text that holds a NUL, which C would read as a shorter address.
    pub(crate) fn new(node: &Node) -> Result<Self> {
        let convert = |field: &str, text: &str| {
            CString::new(text).map_err(|_| {
                let message = format!("got {}, expected text with no NUL, which would end a C string", quote(text));
                ErrorKind::Unsupported.error(message).at(format!("nodes[{}].{field}", node.index))
            })
        };
        Ok(Self {
            addr: convert("addr", &node.addr)?,
            name: node.name.as_deref().map(|name| convert("name", name)).transpose()?,
            replicas: node.replicas.iter().map(|replica| convert("replicas", replica)).collect::<Result<_>>()?,
        })
    }

    /// One of the node's addresses, its own or a replica's, as a C string.
    pub(crate) fn lend(&self, addr: &str) -> Option<*const c_char> {
        let mut known = self.replicas.iter().chain([&self.addr]);
        Some(known.find(|known| known.as_bytes() == addr.as_bytes())?.as_ptr())
    }
}

pub(crate) fn strings(router: Option<&RouterHandle>, index: i32) -> Option<&NodeStrings> {
    router?.strings.get(usize::try_from(index).ok()?)
}

/// How many nodes there are, those that are down or removed included. A NULL router has 0.
///
/// Indexes start at 0 and follow the topology's order. A derived router keeps every index, and appends new nodes.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_count(router: Option<&RouterHandle>) -> i32 {
    guard::value(0, || router?.strings.len().try_into().ok())
}

/// A node's address as written, or NULL if there is no such node, as for `SHARDROUTE_NO_OWNER`.
///
/// The string lives as long as the router.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_addr(router: Option<&RouterHandle>, index: i32) -> *const c_char {
    guard::value(ptr::null(), || Some(strings(router, index)?.addr.as_ptr()))
}

/// A node's name, which in a cluster is its ID, or NULL if it has none or there is no such node.
///
/// The string lives as long as the router.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_name(router: Option<&RouterHandle>, index: i32) -> *const c_char {
    guard::value(ptr::null(), || Some(strings(router, index)?.name.as_ref()?.as_ptr()))
}

/// A node's weight as written, or NaN if it has none or there is no such node.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_weight(router: Option<&RouterHandle>, index: i32) -> f64 {
    guard::value(f64::NAN, || Some(router?.router.node(index)?.weight.as_ref()?.as_f64()))
}

/// A node's state: one of the `SHARDROUTE_STATE_` constants. Only a node that is up owns keys.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_state(router: Option<&RouterHandle>, index: i32) -> i32 {
    guard::value(SHARDROUTE_STATE_NONE, || {
        Some(match router?.router.node(index)?.state {
            State::Up => SHARDROUTE_STATE_UP,
            State::Down => SHARDROUTE_STATE_DOWN,
            State::Removed => SHARDROUTE_STATE_REMOVED,
        })
    })
}

/// How many replicas a node has, or 0 if there is no such node.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_replica_count(router: Option<&RouterHandle>, index: i32) -> usize {
    guard::value(0, || Some(strings(router, index)?.replicas.len()))
}

/// The address of one of a node's replicas, counted from 0, or NULL if there is no such node or replica.
///
/// The string lives as long as the router.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_replica(
    router: Option<&RouterHandle>,
    index: i32,
    position: usize,
) -> *const c_char {
    guard::value(ptr::null(), || Some(strings(router, index)?.replicas.get(position)?.as_ptr()))
}
