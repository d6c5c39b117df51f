//! The `CommandTable` class.

use pyo3::prelude::*;
use serde_json::Value;
use shardroute::{Result, command};
use shardroute_core::document;

use super::args::read_args;
use crate::{
    error::OrRaise,
    json, keys,
    pickle::{self, Reduced},
};

/// The names that redis-py gives to the items of a command's entry, in the server's order.
const REDIS_PY_FIELDS: [&str; 10] = [
    "name",
    "arity",
    "flags",
    "first_key_pos",
    "last_key_pos",
    "step_count",
    "acl_categories",
    "tips",
    "key_specifications",
    "subcommands",
];

/// The commands of Redis and Valkey, and any that servers' own `COMMAND` replies add. It is immutable.
#[pyclass(frozen, module = "shardroute")]
pub struct CommandTable {
    pub(super) core: command::CommandTable,
    /// The replies that it was built from, as JSON, which is what a pickle holds.
    replies: Vec<String>,
}

fn read_reply(reply: &Bound<'_, PyAny>) -> PyResult<Value> {
    if keys::is_string(reply) {
        return shardroute_formats::resp::parse(keys::to_bytes(reply, None)?.as_bytes()).or_raise(reply.py());
    }
    let as_sent = |entry: &Value| -> Value {
        REDIS_PY_FIELDS.iter().map(|&name| entry.get(name).cloned().unwrap_or(Value::Array(Vec::new()))).collect()
    };
    Ok(match json::from_reply(reply)? {
        Value::Object(by_name) => by_name.values().map(as_sent).collect(),
        reply => reply,
    })
}

impl CommandTable {
    fn extended(replies: &[Value]) -> Result<Self> {
        let mut core = command::CommandTable::new();
        for reply in replies {
            core.extend(reply)?;
        }
        Ok(Self { core, replies: replies.iter().map(document::to_json).collect() })
    }
}

#[pymethods]
impl CommandTable {
    #[new]
    #[pyo3(signature = (*replies))]
    fn new(py: Python<'_>, replies: Vec<Bound<'_, PyAny>>) -> PyResult<Self> {
        Self::extended(&replies.iter().map(read_reply).collect::<PyResult<Vec<_>>>()?).or_raise(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        pickle::by_values::<Self>((&self.replies,).into_pyobject(py)?)
    }

    #[staticmethod]
    fn _unpickle(py: Python<'_>, replies: Vec<String>) -> PyResult<Self> {
        let replies = replies.iter().map(|reply| document::from_json(reply)).collect::<Result<Vec<_>>>();
        replies.and_then(|replies| Self::extended(&replies)).or_raise(py)
    }

    /// Which arguments are keys, as `COMMAND GETKEYS` finds them. The command's name is argument 0.
    fn keys(&self, args: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
        Ok(self.core.keys(&read_args(args, "args")?).or_raise(args.py())?.to_vec())
    }
}
