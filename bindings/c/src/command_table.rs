//! The commands that a server adds to the built-in ones.

use std::mem::MaybeUninit;

use shardroute::command::CommandTable;
use shardroute_formats::resp;

use crate::{
    error::{ErrorHandle, Status},
    guard, pointer,
};

static BUILT_IN: CommandTable = CommandTable::new();

/// The commands of Redis and Valkey, and any that it has learnt. NULL stands for the built-in ones alone.
pub struct TableHandle(CommandTable);

impl TableHandle {
    #[inline]
    pub(crate) fn or_built_in(handle: Option<&Self>) -> &CommandTable {
        handle.map_or(&BUILT_IN, |handle| &handle.0)
    }
}

/// A table of the built-in commands. The caller owns it, and frees it with `shardroute_command_table_free`.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_command_table_new() -> Box<TableHandle> {
    Box::new(TableHandle(CommandTable::new()))
}

/// Learns the commands in the RESP2 or RESP3 bytes of a reply to `COMMAND` or `COMMAND INFO`, such as a module's.
///
/// `added` may be NULL, or else receives how many were new. After a failure the table is as it was. No other thread may
/// use the table meanwhile.
///
/// # Safety
///
/// `reply` is `len` bytes, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_command_table_extend(
    table: Option<&mut TableHandle>,
    reply: *const u8,
    len: usize,
    added: Option<&mut MaybeUninit<usize>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let table = pointer::required(table, "table", "a command table")?;
        // SAFETY: the caller promises `len` bytes.
        let count = table.0.extend(&resp::parse(unsafe { pointer::array(reply, len, "reply") }?)?)?;
        if let Some(added) = added {
            added.write(count);
        }
        Ok(())
    })
}

/// Frees a table. NULL does nothing. No other thread may still be using it.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_command_table_free(table: Option<Box<TableHandle>>) {
    guard::free(table);
}
