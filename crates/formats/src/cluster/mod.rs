//! What a Redis Cluster node says about its cluster: `CLUSTER NODES`, nodes.conf, `CLUSTER SLOTS` and `CLUSTER SHARDS`.
//!
//! ```
//! use shardroute::document::from_json;
//! use shardroute_formats::cluster;
//!
//! let reply = from_json(r#"[[0, 16383, ["", 7000, "fd7be1b020b7ce9d2a087b39ca0f52334427b2c9", []]]]"#)?;
//! let router = cluster::from_reply(&reply, Some("10.0.0.5"))?;
//! assert_eq!(router.route("foo").unwrap().addr, "10.0.0.5:7000");
//! # Ok::<(), shardroute::Error>(())
//! ```

mod check;
mod nodes;
mod paste;
mod piped;
mod redis_py;
mod routing;
mod shards;
mod slots;
mod values;

use alloc::{format, string::String};

use hashbrown::HashMap;
pub(crate) use nodes::is_node_line;
pub use nodes::read_nodes;
use paste::Shape;
pub(crate) use paste::{error_reply, is_notice};
pub use routing::router;
pub use shardroute::cluster::{Form, Health, Member, View};
use shardroute::{ErrorKind, Result, Router, document::Value, limits};
use shardroute_core::document::{self, Field};

use crate::resp;

const REPLY: &str = "the reply to CLUSTER NODES, CLUSTER SLOTS or CLUSTER SHARDS";

/// Reads a cluster reply in any form, or gives `None` if the text is something else.
pub fn recognise(text: &str) -> Option<Result<View>> {
    let text = text.trim_start_matches('\u{FEFF}');
    let (skipped, body) = paste::without_prompts(text);
    // Blank lines stand in for the prompts, so that errors have the right line numbers.
    let tidy = || "\n".repeat(skipped) + &paste::tidy(body);
    let shape = Shape::of(body)
        .or_else(|| nodes::is_nodes(text).then_some(Shape::Nodes))
        .or_else(|| check::is_report(text).then_some(Shape::CheckReport))?;
    let read = || match shape {
        Shape::Nodes => read_nodes(text),
        Shape::CheckReport => check::read(text),
        Shape::Refusal(reply) => Err(resp::refusal(reply)),
        Shape::Resp => read_reply(&read_resp(body)?),
        Shape::Json => read_reply(&document::from_json(&tidy())?),
        Shape::Terminal => read_reply(&resp::parse_terminal(&tidy())?),
        Shape::PipedSlots => read_reply(&piped::slots(&tidy())?),
        Shape::PipedShards => read_reply(&piped::shards(&tidy())?),
    };
    Some(limits::TEXT.check(text.len()).and_then(|_| read()))
}

/// Reads a cluster reply in any form, from the bytes of a file or a socket.
pub fn read_view(bytes: &[u8]) -> Result<View> {
    limits::TEXT.check(bytes.len())?;
    recognise(crate::decode(bytes)?).unwrap_or_else(|| {
        Err(ErrorKind::UnknownFormat.error(format!("got other text, expected nodes.conf or {REPLY}")))
    })
}

/// Reads the nested values that a client library hands back, in which numbers may be text.
pub fn read_reply(reply: &Value) -> Result<View> {
    match reply {
        Value::String(text) => read_view(text.as_bytes()),
        Value::Object(_) => redis_py::read(&Field::root(reply, ErrorKind::Syntax)),
        _ => read_list(reply),
    }
}

/// Like [`read_reply`], for only what a server sends: nested values, `CLUSTER NODES` text, or the bytes from a socket.
///
/// A small build that calls this one leaves out the readers of JSON, of `redis-cli`'s output and of redis-py's dicts.
pub fn read_server_reply(reply: &Value) -> Result<View> {
    let parsed;
    let reply = match reply {
        Value::String(bytes) if bytes.starts_with(['*', '$', '=', '-']) => {
            parsed = resp::parse_without_floats(bytes.as_bytes())?;
            &parsed
        }
        _ => reply,
    };
    match reply.as_str().map(|text| text.trim_start_matches('\u{FEFF}')) {
        None => read_list(reply),
        Some(text) if nodes::is_nodes(text) => limits::TEXT.check(text.len()).and_then(|_| read_nodes(text)),
        Some(_) => Err(ErrorKind::UnknownFormat.error(format!(
            "got other text, expected {REPLY} as a server sends it; only the full library reads redis-cli's output"
        ))),
    }
}

fn read_list(reply: &Value) -> Result<View> {
    let field = Field::root(reply, ErrorKind::Syntax);
    match reply {
        Value::Array(entries) if entries.first().is_some_and(shards::is_shard) => shards::read(&field),
        Value::Array(_) => slots::read(&field),
        _ => Err(field.unexpected(REPLY)),
    }
}

/// Builds a router from the nested values that a client library hands back. `host` is the host that was asked.
pub fn from_reply(reply: &Value, host: Option<&str>) -> Result<Router> {
    router(&read_reply(reply)?, host)
}

/// An editor's line ends throw out the length of a `CLUSTER NODES` string, and tidying puts that right.
fn read_resp(body: &str) -> Result<Value> {
    match resp::parse(body.as_bytes()).or_else(|error| resp::parse(paste::tidy(body).as_bytes()).or(Err(error)))? {
        Value::String(text) if !nodes::is_nodes(&text) => {
            Err(ErrorKind::UnknownFormat.error(format!("got another reply, expected {REPLY}")))
        }
        reply => Ok(reply),
    }
}

fn is_id(word: &str) -> bool {
    word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Dragonfly takes its IDs from the operator, who may write `master-1`.
fn is_custom_id(word: &str) -> bool {
    word.len() <= 128
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// Dragonfly can give every replica of a master the same ID. Each after the first then goes by its address.
fn tell_apart_twin(member: &mut Member, ids: &HashMap<String, usize>, earlier: &[Member]) {
    let Some(twin) = ids.get(&member.id).and_then(|&index| earlier.get(index)) else { return };
    if !member.is_master && !twin.is_master && member.addr(None) != twin.addr(None) {
        member.id = member.addr(None);
    }
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}
