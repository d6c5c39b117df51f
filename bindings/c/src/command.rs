//! From a command's arguments to its route.

use std::mem::MaybeUninit;

use shardroute::Result;

use crate::{
    command_route::Route,
    command_table::TableHandle,
    error::{ErrorHandle, Status},
    guard,
    pointer::{self, Keys},
    router::RouterHandle,
};

const ROUTE: &str = "a route from `shardroute_route_new`";

/// A command's name and arguments.
#[repr(C)]
pub struct Command {
    /// Where each starts, name first. None needs a NUL.
    pub(crate) argv: *const *const u8,
    /// The length of each.
    pub(crate) lens: *const usize,
    /// How many there are.
    pub(crate) argc: usize,
}

/// Fills `route` with where a command goes, given its name and arguments. `table` may be NULL.
///
/// Keys that must stay together and do not are `SHARDROUTE_ERROR_CROSS_SLOT`, and a key with no owner is
/// `SHARDROUTE_ERROR_UNOWNED`. A command with one key and up to 256 arguments allocates nothing. Threads may share the
/// router and the table, but not the route.
///
/// # Safety
///
/// Argument `i` is `lens[i]` bytes at `argv[i]`, and there are `argc` of them. The parts of a split command point into
/// those bytes, so keep them until the parts are sent. To route a part again, fill another route.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route_command(
    router: Option<&RouterHandle>,
    table: Option<&TableHandle>,
    argv: *const *const u8,
    lens: *const usize,
    argc: usize,
    route: Option<&mut Route>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        let route = pointer::required(route, "route", ROUTE)?;
        // SAFETY: the caller promises both arrays and each argument.
        let args = unsafe { Keys::named("argv", argv, lens, argc) }?;
        args.with_all(|args| TableHandle::or_built_in(table).route(router, args).map(|found| route.fill(found)))
    })
}

/// Fills `route` with where a transaction goes as a whole: to one node, or to any if it has no keys.
///
/// `WATCH`, `MULTI` and `EXEC` may be among the commands, or be left out. The route is never split, and lists no keys.
/// `table` may be NULL. Threads may share the router and the table, but not the route.
///
/// # Safety
///
/// `commands` is `count` commands. They and their arguments are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route_transaction(
    router: Option<&RouterHandle>,
    table: Option<&TableHandle>,
    commands: *const Command,
    count: usize,
    route: Option<&mut Route>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        let route = pointer::required(route, "route", ROUTE)?;
        let read = |(i, command): (usize, &Command)| {
            // SAFETY: the caller promises each command's arrays and arguments.
            let args = unsafe { Keys::named("argv", command.argv, command.lens, command.argc) };
            Ok(args.map_err(|error| error.at(format!("commands[{i}]")))?.with_all(<[_]>::to_vec))
        };
        // SAFETY: the caller promises `count` commands.
        let commands = unsafe { pointer::array(commands, count, "commands") }?;
        let commands: Vec<Vec<&[u8]>> = commands.iter().enumerate().map(read).collect::<Result<_>>()?;
        route.fill(TableHandle::or_built_in(table).route_transaction(router, &commands)?);
        Ok(())
    })
}
