//! Routing calls that allocate or can fail.

use alloc::string::String;

use shardroute::Router;
use shardroute_core::document::to_json;
use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    list::{self, List},
    output::{self, OutputPtr},
};

/// Fails if any key has no owner.
#[wasm_bindgen]
pub fn require_owners(indexes: &[i32]) -> Result<()> {
    Ok(shardroute_core::require_owners(indexes)?)
}

/// Gives the positions with no owner; then how many groups there are; then each one's node, positions and slots.
///
/// # Safety
///
/// `router` is live, and `marks` came from [`mark_batch`](crate::hot::mark_batch) on it.
#[wasm_bindgen]
pub unsafe fn router_group(router: *const Router, marks: &[i32]) -> OutputPtr {
    // SAFETY: the caller promises a live address.
    let groups = unsafe { &*router }.group_marks(marks);
    output::write(|output| {
        output.list(groups.unowned().iter().copied());
        output.push(groups.iter().count());
        for group in groups.iter() {
            output.push(group.node.index);
            output.list(group.positions.iter().copied());
            output.list(group.slots.unwrap_or_default().iter().copied());
        }
    })
}

/// The indexes of up to `max` nodes for the one key in the list.
///
/// # Safety
///
/// `router` is live, and `key` is as for [`list::items`], with one item.
#[wasm_bindgen]
pub unsafe fn router_candidates(router: *const Router, key: *const List, max: usize) -> OutputPtr {
    // SAFETY: the caller promises both.
    let nodes = unsafe { (*router).candidates(&list::items(key, 1)[0], max) };
    output::write(|output| output.list(nodes.iter().map(|node| node.index)))
}

/// The names of a layered topology's fields, as JSON.
///
/// # Safety
///
/// `router` is live.
#[wasm_bindgen]
pub unsafe fn router_field_names(router: *const Router) -> Result<String> {
    // SAFETY: the caller promises a live address.
    Ok(to_json(&unsafe { &*router }.field_names()?))
}

/// The index of the node that owns a key with these fields, or -1.
///
/// # Safety
///
/// `router` is live, and the rest are as for [`list::items`].
#[wasm_bindgen]
pub unsafe fn router_route_fields(router: *const Router, fields: *const List, count: usize) -> Result<i32> {
    // SAFETY: the caller promises both.
    let owner = unsafe { (*router).route_fields(list::items(fields, count)) }?;
    Ok(owner.map_or(-1, |node| node.index as i32))
}
