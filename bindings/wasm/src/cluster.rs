//! What a cluster client needs: replies, slot owners, redirects and replicas.

use alloc::{format, string::String};

use shardroute::{
    ErrorKind, Router,
    cluster::{self, Redirect, RedirectKind},
};
use shardroute_core::document::from_json;
#[cfg(feature = "full")]
use shardroute_formats::cluster::read_reply;
// The readers of redis-cli's output and of pasted JSON would add 30 KB to the gzipped `shardroute/core`.
#[cfg(not(feature = "full"))]
use shardroute_formats::cluster::read_server_reply as read_reply;
use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    list::{self, List},
    output::{self, OutputPtr},
    router::export,
};

/// Builds a router from a cluster's reply, given as JSON.
#[wasm_bindgen]
pub fn router_from_reply(reply: &str, host: Option<String>) -> Result<*mut Router> {
    let view = read_reply(&from_json(reply)?)?;
    Ok(export(shardroute_formats::cluster::router(&view, host.as_deref())?))
}

/// The index of the node that owns a slot, or -1.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_owner(router: *const Router, slot: i32) -> Result<i32> {
    // SAFETY: the caller promises a live address.
    let owner = unsafe { &*router }.owner(to_slot(slot)?)?;
    Ok(owner.map_or(-1, |node| node.index as i32))
}

fn to_slot(slot: i32) -> shardroute::Result<u16> {
    let out_of_range = |_| ErrorKind::InvalidArgument.error(format!("got {slot}, expected a slot's number")).at("slot");
    slot.try_into().map_err(out_of_range)
}

/// The redirect in an error reply, in the order that `js/src/replies.js` reads, or null. The list holds the reply, and
/// may go on to the host that gave it.
///
/// # Safety
///
/// As for [`list::items`].
#[wasm_bindgen]
pub unsafe fn parse_redirect(texts: *const List, count: usize) -> OutputPtr {
    // SAFETY: the caller promises a list or a batch.
    let texts = unsafe { list::items(texts, count) };
    let host = texts.get(1).and_then(|host| str::from_utf8(host.as_ref()).ok());
    let Some(redirect) = cluster::parse_redirect(&texts[0], host) else { return core::ptr::null() };
    let addr = redirect.addr.as_deref().unwrap_or_default().as_bytes();
    // JavaScript can then slice the address from its own string, which is far quicker than decoding it.
    let ends_with_addr = addr.is_ascii() && texts[0].as_ref().ends_with(addr);
    let suffix_length = redirect.host.as_ref().map_or(0, |host| addr.len() - host.len());
    output::write(|output| {
        output.numbers([
            redirect.kind as i32,
            redirect.slot.map_or(-1, i32::from),
            redirect.port.map_or(-1, i32::from),
            redirect.retry.into(),
            redirect.asking.into(),
            redirect.wait.into(),
            redirect.refresh.into(),
            suffix_length as i32,
            if ends_with_addr { addr.len() as i32 } else { -1 },
        ]);
        output.text(addr);
    })
}

/// The router after a redirect with these fields. Only `MOVED` changes one, so the other kinds are not told apart.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_moved(
    router: *const Router,
    is_moved: bool,
    slot: Option<i32>,
    addr: Option<String>,
) -> Result<*mut Router> {
    let redirect = Redirect {
        kind: if is_moved { RedirectKind::Moved } else { RedirectKind::Ask },
        slot: slot.map(to_slot).transpose()?,
        addr,
        host: None,
        port: None,
        retry: true,
        asking: !is_moved,
        wait: false,
        refresh: is_moved,
    };
    // SAFETY: the caller promises a live address.
    Ok(export(unsafe { &*router }.moved(&redirect)?))
}

/// Which of a node's replicas takes a read, or -1 for the node itself.
///
/// # Safety
///
/// `router` is live, and has a node at `index`.
#[wasm_bindgen]
pub unsafe fn router_reader(router: *const Router, index: usize, from: &str, turn: usize) -> Result<i32> {
    // SAFETY: the caller promises a live address.
    let node = &unsafe { &*router }.nodes()[index];
    let from = from.parse().map_err(|error: shardroute::Error| error.at("from"))?;
    let reader = node.reader(from, turn);
    Ok(node.replicas.iter().position(|replica| replica == reader).map_or(-1, |index| index as i32))
}
