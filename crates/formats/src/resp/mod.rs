//! Redis replies, as bytes and as `redis-cli` prints them, and [streams of commands](stream).
//!
//! Either way a reply becomes a JSON-shaped [`Value`](shardroute::document::Value): strings are text, sets are lists
//! and maps are objects. An error reply becomes an error that quotes it.
//!
//! ```
//! use shardroute_formats::resp;
//!
//! let reply = resp::parse(b"*2\r\n:7\r\n$2\r\nok\r\n")?;
//! assert_eq!(reply.to_string(), r#"[7,"ok"]"#);
//! assert_eq!(resp::parse_terminal("1) (integer) 7\n2) \"ok\"\n")?, reply);
//! # Ok::<(), shardroute::Error>(())
//! ```

mod inline;
pub mod stream;
mod terminal;
mod wire;
mod write;

use alloc::{format, string::String};

use shardroute::{
    Error, ErrorKind,
    document::{Number, Value},
};
use shardroute_core::{document::to_json, text::quote};
pub use terminal::parse_terminal;
pub(crate) use wire::parse_without_floats;
pub use wire::{parse, parse_prefix};
pub use write::write_command;

/// The error for a reply that is itself an error.
pub(crate) fn refusal(reply: &str) -> Error {
    // An unknown command is repeated with its arguments, which may hold a password.
    let reply = reply.split(", with args").next().unwrap_or(reply);
    let advice = match reply.split(' ').next() {
        Some("NOAUTH" | "WRONGPASS") => "; ask again with the right password",
        Some("NOPERM") => "; ask again as a user who may run the command",
        _ if reply.contains("cluster support disabled") => "; this server is not part of a Redis Cluster",
        _ if reply.contains("nknown subcommand") => "; before Redis 7, use CLUSTER NODES or CLUSTER SLOTS",
        _ => "",
    };
    ErrorKind::InvalidArgument.error(format!("the server answered with the error {}{advice}", quote(reply)))
}

/// JSON has no `inf` or `nan`, so those stay text.
fn double(text: &str) -> Option<Value> {
    Some(Number::from_f64(text.parse().ok()?).map_or_else(|| text.into(), Value::Number))
}

fn map_key(key: Value) -> Result<String, &'static str> {
    match key {
        Value::String(key) => Ok(key),
        Value::Array(_) | Value::Object(_) => Err("got a list or map as a map's key, expected text or a number"),
        scalar => Ok(to_json(&scalar)),
    }
}
