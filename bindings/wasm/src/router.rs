//! Making, describing and freeing routers.
//!
//! JavaScript holds a router by its address, which the hot calls take as it is. An address is *live* from the
//! call that returned it until [`router_free`]; `js/src/handle.js` passes no other kind.

use alloc::{boxed::Box, string::String, vec::Vec};

use shardroute::{Router, Topology};
use shardroute_core::document::{from_json, to_json};
use wasm_bindgen::prelude::*;

use crate::error::Result;

#[wasm_bindgen(raw_module = "./environment.js")]
extern "C" {
    #[wasm_bindgen(js_name = environmentVariable)]
    fn environment_variable(name: &str) -> Option<String>;
}

/// Lets a topology refer to an environment variable. It is called once, when the module starts.
#[wasm_bindgen]
pub fn use_environment() {
    shardroute::read_variables_from(environment_variable);
}

/// Hands a router over to JavaScript.
pub fn export(router: Router) -> *mut Router {
    Box::into_raw(Box::new(router))
}

/// Builds a router from a topology document.
#[wasm_bindgen]
pub fn router_new(document: &str) -> Result<*mut Router> {
    let topology = Topology::from_value(&from_json(document)?)?;
    Ok(export(Router::new(topology)?))
}

/// Frees a router.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_free(router: *mut Router) {
    // SAFETY: a live address is a box that `export` made.
    drop(unsafe { Box::from_raw(router) });
}

/// The router's nodes as JSON, with null for each that is the same in `parent`.
///
/// # Safety
///
/// `router` is live, and `parent` is live or null.
#[wasm_bindgen]
pub unsafe fn router_nodes(router: *const Router, parent: *const Router) -> String {
    // SAFETY: the caller promises a live address.
    let nodes = unsafe { &*router }.nodes();
    // SAFETY: the caller promises a live address or null.
    let parent_nodes = unsafe { parent.as_ref() }.map_or(&[][..], Router::nodes);
    let changed = nodes.iter().map(|node| (parent_nodes.get(node.index) != Some(node)).then_some(node));
    to_json(&changed.collect::<Vec<_>>())
}

/// The router's topology document.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_document(router: *const Router) -> String {
    // SAFETY: the caller promises a live address.
    unsafe { &*router }.to_json()
}

/// A router in which these nodes are down.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_without(router: *const Router, nodes: Vec<String>) -> Result<*mut Router> {
    // SAFETY: the caller promises a live address.
    Ok(export(unsafe { &*router }.without(&nodes)?))
}
