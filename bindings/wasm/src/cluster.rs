//! What a cluster client needs: replies, slot owners, redirects and replicas.

use alloc::{format, string::String};

use shardroute::{
    ErrorKind, Router,
    cluster::{self, Redirect, RedirectKind},
};
use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    from_json,
    list::{self, List},
    read_reply,
    router::export,
    words::{self, Written},
};

/// Builds a router from a cluster's reply, given as JSON.
#[wasm_bindgen]
pub fn router_from_reply(reply: &str, host: Option<String>) -> Result<*mut Router> {
    Ok(export(shardroute_formats::cluster::router(&read_reply(&from_json(reply)?)?, host.as_deref())?))
}

/// The index of the node that owns a slot, or -1.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_owner(router: *const Router, slot: i32) -> Result<i32> {
    // SAFETY: the caller promises a live address.
    let owner = unsafe { &*router }.owner(narrow(slot)?)?;
    Ok(owner.map_or(-1, |node| node.index as i32))
}

fn narrow(slot: i32) -> shardroute::Result<u16> {
    let wrong = |_| ErrorKind::InvalidArgument.error(format!("got {slot}, expected a slot's number")).at("slot");
    slot.try_into().map_err(wrong)
}

/// The redirect in an error reply, in the order that `js/src/replies.js` reads, or null. The list holds the reply, and
/// may go on to the host that gave it.
///
/// # Safety
///
/// As for [`list::items`].
#[wasm_bindgen]
pub unsafe fn parse_redirect(texts: *const List, count: usize) -> Written {
    // SAFETY: the caller promises a list or a batch.
    let texts = unsafe { list::items(texts, count) };
    let host = texts.get(1).and_then(|host| str::from_utf8(host.as_ref()).ok());
    let Some(redirect) = cluster::parse_redirect(&texts[0], host) else { return core::ptr::null() };
    words::write(|words| {
        words.push(redirect.kind as usize);
        words.optional(redirect.slot);
        words.text(redirect.addr.unwrap_or_default().as_bytes());
        words.optional(redirect.host.map(|host| host.encode_utf16().count()));
        words.optional(redirect.port);
        for flag in [redirect.retry, redirect.asking, redirect.wait, redirect.refresh] {
            words.push(flag.into());
        }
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
        slot: slot.map(narrow).transpose()?,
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
    let reader = node.reader(from.parse().map_err(|error: shardroute::Error| error.at("from"))?, turn);
    Ok(node.replicas.iter().position(|replica| replica == reader).map_or(-1, |at| at as i32))
}
