//! Routing commands.

use alloc::{string::String, vec::Vec};

use shardroute::{Result, command::CommandTable, document::Value};
use shardroute_core::document::Field;

use crate::request::{Request, read_key, reply};

pub(crate) const CALLS: crate::Calls =
    &[("route_command", route_command), ("route_transaction", route_transaction), ("command_keys", command_keys)];

const ARGS: &str = "a command's name and arguments";

/// `topology`, `args`, and optionally `table`.
fn route_command(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let table = read_table(request)?;
    let args = read_args(request.fields.require("args", ARGS)?)?;
    request.finish()?;
    reply(&table.route(&router, &args)?.describe(&router))
}

/// `topology`, `commands`, and optionally `table`.
fn route_transaction(request: &mut Request<'_>) -> Result<String> {
    let router = request.router("topology")?;
    let table = read_table(request)?;
    let commands = request.fields.require("commands", "a list of commands")?.list(read_args)?;
    request.finish()?;
    reply(&table.route_transaction(&router, &commands)?.describe(&router))
}

/// `args`, and optionally `table`. Gives the positions of the keys.
fn command_keys(request: &mut Request<'_>) -> Result<String> {
    let table = read_table(request)?;
    let args = read_args(request.fields.require("args", ARGS)?)?;
    request.finish()?;
    reply(&table.keys(&args)?.to_vec())
}

/// Each argument is written as a key is, or is a whole number.
fn read_args(args: Field<'_>) -> Result<Vec<Vec<u8>>> {
    args.list(|arg| match arg.value {
        Value::Number(number) if !number.is_f64() => Ok(alloc::format!("{number}").into()),
        _ => read_key(&arg),
    })
}

/// `table` is a server's reply to `COMMAND`.
fn read_table(request: &mut Request<'_>) -> Result<CommandTable> {
    let mut table = CommandTable::new();
    request.fields.optional("table", |reply| table.extend(reply.value).map_err(|error| reply.locate(error)))?;
    Ok(table)
}
