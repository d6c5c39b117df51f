//! Text formats, explanations and the bridge's calls: what a module that only routes leaves out.

use shardroute::Router;
use shardroute_bridge::Inputs;
use shardroute_formats::ParseOptions;
use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    keys,
    router::{export, json},
};

/// Builds a router from text in any known format.
#[wasm_bindgen]
pub fn router_parse(text: &[u8], pool: Option<String>, host: Option<String>) -> Result<*mut Router> {
    Ok(export(shardroute_formats::parse(text, &ParseOptions { pool: pool.as_deref(), host: host.as_deref() })?))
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

/// Each step from a key to its node, as JSON.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_explain(router: *const Router, key: &[u8]) -> String {
    // SAFETY: the caller promises a live address.
    json(&unsafe { &*router }.explain(key))
}

/// The keys for a [`call`], gathered batch by batch.
#[derive(Default)]
pub struct KeyList {
    /// One allocation for each batch, so that a long list is never copied to grow.
    batches: Vec<Vec<u8>>,
    lengths: Vec<Vec<usize>>,
}

impl KeyList {
    fn keys(&self) -> Vec<&[u8]> {
        let mut keys = Vec::with_capacity(self.lengths.iter().map(Vec::len).sum());
        for (batch, lengths) in self.batches.iter().zip(&self.lengths) {
            let mut rest = batch.as_slice();
            keys.extend(lengths.iter().filter_map(|&len| rest.split_off(..len)));
        }
        keys
    }
}

/// An empty list.
#[wasm_bindgen]
pub fn key_list_new() -> *mut KeyList {
    Box::into_raw(Box::default())
}

/// Copies a batch to the end of a list.
///
/// # Safety
///
/// `list` came from [`key_list_new`] and has not been freed; `count` is as for [`keys::batch`].
#[wasm_bindgen]
pub unsafe fn key_list_append(list: *mut KeyList, count: usize) {
    // SAFETY: the caller promises both.
    let (list, batch) = unsafe { (&mut *list, keys::batch(count)) };
    let batch: Vec<&[u8]> = batch.iter().map(AsRef::as_ref).collect();
    list.batches.push(batch.concat());
    list.lengths.push(batch.iter().map(|key| key.len()).collect());
}

/// Frees a list.
///
/// # Safety
///
/// `list` came from [`key_list_new`] and is not used again.
#[wasm_bindgen]
pub unsafe fn key_list_free(list: *mut KeyList) {
    // SAFETY: the caller hands back the box that `key_list_new` made.
    drop(unsafe { Box::from_raw(list) });
}

/// One of the bridge's calls, with JSON in and out.
///
/// # Safety
///
/// Each of `routers` is a live address; `keys` is null or a list that has not been freed.
#[wasm_bindgen]
pub unsafe fn call(name: &str, request: &str, routers: &[usize], keys: *const KeyList) -> Result<String> {
    // SAFETY: the caller promises live addresses.
    let routers: Vec<&Router> = routers.iter().map(|&address| unsafe { &*(address as *const Router) }).collect();
    // SAFETY: the caller promises null or a list.
    let keys = unsafe { keys.as_ref() }.map(KeyList::keys);
    Ok(shardroute_bridge::call(name, request, Inputs { routers: &routers, keys: keys.as_deref() })?)
}
