//! Routing commands. A `table` is null for the built-in one, or came from [`table_new`] and has not been freed.

use alloc::{borrow::Cow, boxed::Box, vec::Vec};

use shardroute::{
    Router,
    command::{CommandTable, Part, Route},
};
use shardroute_core::document;
use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    keys::Span,
    list::{self, List},
    words::{self, Words, Written},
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
pub unsafe fn command_keys(table: *const CommandTable, args: *const List, count: usize) -> Result<Written> {
    // SAFETY: the caller promises both.
    let keys = unsafe { table.as_ref().unwrap_or(&BUILT_IN).keys(list::items(args, count)) }?;
    Ok(words::write(|words| words.list(keys.iter())))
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
) -> Result<Written> {
    // SAFETY: the caller promises all three.
    let (router, table, args) = unsafe { (&*router, table.as_ref().unwrap_or(&BUILT_IN), list::items(args, count)) };
    Ok(write_route(&table.route(router, args)?, args))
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
) -> Result<Written> {
    let count = lengths.iter().sum();
    // SAFETY: the caller promises all three.
    let (router, table, mut args) =
        unsafe { (&*router, table.as_ref().unwrap_or(&BUILT_IN), list::items(args, count)) };
    let commands: Vec<_> = lengths.iter().filter_map(|&length| args.split_off(..length)).collect();
    Ok(write_route(&table.route_transaction(router, &commands)?, &[]))
}

/// In the order that `readRoute` in `js/src/commands.js` reads.
fn write_route(route: &Route<'_>, args: &[Span]) -> Written {
    words::write(|words| {
        write_name(words, route.kind as usize, route.kind.name());
        write_name(words, route.merge as usize, route.merge.name());
        words.optional(route.node);
        words.optional(route.slot);
        words.list(route.keys.iter());
        words.list(route.channels.iter());
        words.push(route.read_only.into());
        words.push(route.parts.len());
        if !route.parts.is_empty() {
            write_parts(words, &route.parts, args);
        }
    })
}

fn write_name(words: &mut Words, number: usize, name: &'static str) {
    words.push(number);
    words.push(name.as_ptr().expose_provenance());
    words.push(name.len());
}

/// An argument is its position in the original, so that JavaScript hands back the caller's own value; or, if it is
/// new, -1 and its bytes.
fn write_parts(words: &mut Words, parts: &[Part<'_>], args: &[Span]) {
    let place = |arg: &[u8]| (arg.as_ptr(), arg.len());
    let mut originals: Vec<_> = args.iter().map(|arg| place(arg.as_ref())).zip(0usize..).collect();
    originals.sort_unstable();
    let position = |arg: &[u8]| Some(originals[originals.binary_search_by_key(&place(arg), |found| found.0).ok()?].1);
    for part in parts {
        words.push(part.node);
        words.optional(part.slot);
        words.list(part.positions.iter().copied());
        words.push(part.args.len());
        for arg in &part.args {
            let original = matches!(arg, Cow::Borrowed(_)).then(|| position(arg)).flatten();
            words.optional(original);
            if original.is_none() {
                words.text(arg);
            }
        }
    }
}
