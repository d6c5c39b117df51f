//! Routing commands. A `table` is null for the built-in one, or came from [`table_new`] and has not been freed.

use alloc::{borrow::Cow, boxed::Box, vec::Vec};

use shardroute::{
    Router,
    command::{CommandTable, Destination, Part, Route},
};
use shardroute_core::document;
use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    keys::{self, Span},
    list::{self, List},
    output::{self, Output, OutputPtr},
};

static BUILT_IN: CommandTable = CommandTable::new();

/// A table with the built-in commands.
#[wasm_bindgen]
pub fn table_new() -> *mut CommandTable {
    Box::into_raw(Box::new(CommandTable::new()))
}

/// Adds the commands in a reply to `COMMAND`, given as JSON, and says how many were new.
///
/// # Safety
///
/// `table` is a table, and not null.
#[wasm_bindgen]
pub unsafe fn table_extend(table: *mut CommandTable, reply: &str) -> Result<usize> {
    // SAFETY: the caller promises a table.
    Ok(unsafe { &mut *table }.extend(&document::from_json(reply)?)?)
}

/// Frees a table.
///
/// # Safety
///
/// `table` came from [`table_new`] and is not used again.
#[wasm_bindgen]
pub unsafe fn table_free(table: *mut CommandTable) {
    // SAFETY: the caller hands back the box that `table_new` made.
    drop(unsafe { Box::from_raw(table) });
}

/// The positions of a command's keys.
///
/// # Safety
///
/// `table` is a table, and the rest are as for [`list::items`].
#[wasm_bindgen]
pub unsafe fn command_keys(table: *const CommandTable, args: *const List, count: usize) -> Result<OutputPtr> {
    // SAFETY: the caller promises both.
    let keys = unsafe { table.as_ref().unwrap_or(&BUILT_IN).keys(list::items(args, count)) }?;
    Ok(output::write(|output| output.list(keys.iter())))
}

/// Where a command goes.
///
/// # Safety
///
/// `router` is live, `table` is a table, and the rest are as for [`list::items`].
#[wasm_bindgen]
pub unsafe fn route_command(
    router: *const Router,
    table: *const CommandTable,
    args: *const List,
    count: usize,
) -> Result<OutputPtr> {
    // SAFETY: the caller promises all three.
    unsafe {
        let table = table.as_ref().unwrap_or(&BUILT_IN);
        let args = list::items(args, count);
        Ok(write_route(&table.route(&*router, args)?, args, table.is_routed_by_one_key(args)))
    }
}

/// The index of the node for a command whose only key is in the buffer, or -1. The first answer is its slot, or -1.
///
/// # Safety
///
/// As for [`keys::single`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn route_only_key(router: &Router, len: usize) -> i32 {
    // SAFETY: the caller wrote `len` bytes.
    let Destination { slot, node } = Destination::of(router, unsafe { keys::single(len) });
    // SAFETY: one key is a batch, and this is the only use of the answers.
    let answers = unsafe { keys::answers(1) };
    answers[0] = slot.map_or(-1, i32::from);
    node.map_or(-1, |node| node as i32)
}

/// Where a transaction goes. The list holds its commands end to end, and `lengths` how many arguments each has.
///
/// # Safety
///
/// As for [`route_command`].
#[wasm_bindgen]
pub unsafe fn route_transaction(
    router: *const Router,
    table: *const CommandTable,
    args: *const List,
    lengths: &[usize],
) -> Result<OutputPtr> {
    let count = lengths.iter().sum();
    // SAFETY: the caller promises all three.
    unsafe {
        let table = table.as_ref().unwrap_or(&BUILT_IN);
        let mut args = list::items(args, count);
        let commands: Vec<_> = lengths.iter().filter_map(|&length| args.split_off(..length)).collect();
        Ok(write_route(&table.route_transaction(&*router, &commands)?, &[], false))
    }
}

/// In the order that `js/src/commands.js` reads.
fn write_route(route: &Route<'_>, args: &[Span], is_routed_by_one_key: bool) -> OutputPtr {
    output::write(|output| {
        write_name(output, route.kind as usize, route.kind.name());
        write_name(output, route.merge as usize, route.merge.name());
        output.optional(route.node);
        output.optional(route.slot);
        output.list(route.keys.iter());
        output.list(route.channels.iter());
        output.push(route.read_only.into());
        output.push(route.parts.len());
        if !route.parts.is_empty() {
            write_parts(output, &route.parts, args);
        }
        output.push(is_routed_by_one_key.into());
    })
}

fn write_name(output: &mut Output, number: usize, name: &'static str) {
    output.push(number);
    output.push(name.as_ptr().expose_provenance());
    output.push(name.len());
}

/// An argument is its position in the original, so that JavaScript hands back the caller's own value; or, if it is
/// new, -1 and its bytes.
fn write_parts(output: &mut Output, parts: &[Part<'_>], args: &[Span]) {
    let identity = |arg: &[u8]| (arg.as_ptr(), arg.len());
    let mut originals: Vec<_> = args.iter().map(|arg| identity(arg.as_ref())).zip(0usize..).collect();
    originals.sort_unstable();
    let position = |arg: &[u8]| {
        let index = originals.binary_search_by_key(&identity(arg), |&(identity, _)| identity).ok()?;
        Some(originals[index].1)
    };
    for part in parts {
        output.push(part.node);
        output.optional(part.slot);
        output.list(part.positions.iter().copied());
        output.push(part.args.len());
        for arg in &part.args {
            let original = matches!(arg, Cow::Borrowed(_)).then(|| position(arg)).flatten();
            output.optional(original);
            if original.is_none() {
                output.text(arg);
            }
        }
    }
}
