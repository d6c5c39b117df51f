//! Text formats, explanations and the bridge's calls: what `shardroute/core` leaves out.

use alloc::{boxed::Box, string::String, vec::Vec};

use shardroute::{ErrorKind, Router, cluster::View};
use shardroute_bridge::{Counted, Inputs};
use shardroute_core::document::{Field, from_json, to_json};
use shardroute_formats::{ParseOptions, cluster};
use wasm_bindgen::prelude::*;

use crate::{
    error::{Result, camel_case},
    list::{self, List},
    router::export,
};

/// Builds a router from text in any known format.
#[wasm_bindgen]
pub fn router_parse(text: &[u8], pool: Option<String>, host: Option<String>) -> Result<*mut Router> {
    Ok(export(shardroute_formats::parse(text, &ParseOptions { pool: pool.as_deref(), host: host.as_deref() })?))
}

/// Builds a router from several nodes' replies. `request` is JSON, with `views` and optionally `host`.
#[wasm_bindgen]
pub fn router_from_replies(request: &str) -> Result<*mut Router> {
    let request = from_json(request)?;
    let mut fields = Field::root(&request, ErrorKind::InvalidArgument).fields()?;
    let replies = fields.require("views", "a list of cluster replies")?;
    let views = replies.list(|reply| cluster::read_reply(reply.value).map_err(|error| reply.locate(error)))?;
    let host = fields.optional("host", |host| host.text())?;
    fields.finish("`fromReplies`")?;
    Ok(export(cluster::router(&View::merge(&views)?, host)?))
}

/// The names of the pools in text of any known format, as JSON.
#[wasm_bindgen]
pub fn pool_names(text: &[u8]) -> Result<String> {
    Ok(to_json(&shardroute_formats::pools(text)?))
}

/// A router with the edits in `request`, which is JSON.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_edit(router: *const Router, request: &str) -> Result<*mut Router> {
    // SAFETY: the caller promises a live address.
    Ok(export(shardroute_bridge::edit(unsafe { &*router }, request)?))
}

/// A router that hides its credentials, as `before` does if that is not null.
///
/// # Safety
///
/// `router` is live, and `before` is live or null.
#[wasm_bindgen]
pub unsafe fn router_hide_credentials(router: *const Router, before: *const Router) -> *mut Router {
    // SAFETY: the caller promises a live address.
    let router = unsafe { &*router }.clone();
    // SAFETY: the caller promises a live address or null.
    export(match unsafe { before.as_ref() } {
        Some(before) => router.hide_credentials_like(before),
        None => router.hide_credentials(),
    })
}

/// The router's warnings, as JSON.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_warnings(router: *const Router) -> String {
    // SAFETY: the caller promises a live address.
    to_json(&unsafe { &*router }.warnings())
}

/// The URL of each node, as JSON.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_redis_urls(router: *const Router, db: Option<u32>) -> Result<String> {
    // SAFETY: the caller promises a live address.
    Ok(to_json(&unsafe { &*router }.redis_urls(db)?))
}

/// The router's fingerprint.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_fingerprint(router: *const Router) -> String {
    // SAFETY: the caller promises a live address.
    unsafe { &*router }.fingerprint()
}

/// Each step from a key to its node, as JSON.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_explain(router: *const Router, key: &[u8]) -> String {
    // SAFETY: the caller promises a live address.
    to_json(&unsafe { &*router }.explain(key))
}

/// Room for an analysis that takes several calls.
#[wasm_bindgen]
pub fn counted_new() -> *mut Counted {
    Box::into_raw(Box::default())
}

/// Gives that room back.
///
/// # Safety
///
/// `counted` came from [`counted_new`] and is not used again.
#[wasm_bindgen]
pub unsafe fn counted_free(counted: *mut Counted) {
    // SAFETY: the caller hands back the box that `counted_new` made.
    drop(unsafe { Box::from_raw(counted) });
}

/// One of the bridge's calls, with JSON in and out. With `are_files`, the items of `keys` are workload files.
///
/// # Safety
///
/// Each of `routers` is a live address; `keys` and `counted` are each null or have not been freed.
#[wasm_bindgen]
pub unsafe fn call(
    name: &str,
    request: &str,
    routers: &[usize],
    keys: *const List,
    are_files: bool,
    counted: *const Counted,
) -> Result<String> {
    // SAFETY: the caller promises live addresses.
    let routers: Vec<&Router> = routers.iter().map(|&address| unsafe { &*(address as *const Router) }).collect();
    // SAFETY: the caller promises null or a list.
    let keys: Option<Vec<_>> =
        (!keys.is_null()).then(|| unsafe { list::items(keys, 0) }.iter().map(AsRef::as_ref).collect());
    let files = keys.as_deref().filter(|_| are_files);
    let keys = keys.as_deref().filter(|_| !are_files);
    // SAFETY: the caller promises null or a live address.
    let counted = unsafe { counted.as_ref() };
    Ok(shardroute_bridge::call(
        name,
        request,
        Inputs { routers: &routers, keys, files, counted, spell_option: Some(camel_case) },
    )?)
}
