//! The parts that requests have in common.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;
use shardroute::{
    ErrorKind, Result, Router, Topology,
    document::{Field, Fields, Value},
};
use shardroute_formats::ParseOptions;

use crate::Inputs;

const TOPOLOGY: &str = "a topology: a document, or the text of a file";

pub(crate) struct Request<'a> {
    name: &'a str,
    pub fields: Fields<'a>,
    pub inputs: Inputs<'a>,
}

impl<'a> Request<'a> {
    pub fn new(name: &'a str, request: &'a Value, inputs: Inputs<'a>) -> Result<Self> {
        Ok(Self { name, fields: Field::root(request, ErrorKind::InvalidArgument).fields()?, inputs })
    }

    /// Refuses any field that the call has not read.
    pub fn finish(&self) -> Result<()> {
        self.fields.finish(format_args!("`{}`", self.name))
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<&'a str>> {
        self.fields.optional(name, |field| field.text())
    }

    pub fn texts(&mut self, name: &'static str) -> Result<Vec<&'a str>> {
        Ok(self.fields.optional(name, |list| list.list(|item| item.text()))?.unwrap_or_default())
    }

    pub fn router(&mut self, name: &'static str) -> Result<Router> {
        let field = self.fields.require(name, TOPOLOGY)?;
        self.read_router(&field)
    }

    pub fn optional_router(&mut self, name: &'static str) -> Result<Option<Router>> {
        self.fields.get(name).map(|field| self.read_router(&field)).transpose()
    }

    /// The request's `pool` and `host` apply to every topology that is given as text.
    pub fn read_router(&mut self, field: &Field<'_>) -> Result<Router> {
        let built = match field.value {
            Value::Object(_) => Topology::from_value(field.value).and_then(Router::new),
            Value::String(text) => {
                let options = ParseOptions { pool: self.text("pool")?, host: self.text("host")? };
                shardroute_formats::parse(text.as_bytes(), &options)
            }
            other => {
                let given = other.as_u64().and_then(|index| self.inputs.routers.get(usize::try_from(index).ok()?));
                return given.map(|&router| router.clone()).ok_or_else(|| field.unexpected(TOPOLOGY));
            }
        };
        built.map_err(|error| field.locate(error))
    }

    /// One key, from `key` or `key_hex`.
    pub fn key(&mut self) -> Result<Vec<u8>> {
        read_key_fields(&mut self.fields)
    }

    /// Calls `with` on the keys that the binding handed over, or else those in `keys`, if there are any.
    pub fn with_keys<T>(&mut self, with: impl FnOnce(&[&[u8]]) -> T) -> Result<Option<T>> {
        let listed = self.fields.optional("keys", |keys| keys.list(|key| read_key(&key)))?;
        let listed: Option<Vec<_>> = listed.as_ref().map(|keys| keys.iter().map(Vec::as_slice).collect());
        Ok(self.inputs.keys.or(listed.as_deref()).map(with))
    }
}

/// A key in a list: text, or an object with `key` or `key_hex`.
pub(crate) fn read_key(field: &Field<'_>) -> Result<Vec<u8>> {
    match field.value {
        Value::String(key) => Ok(key.as_bytes().into()),
        Value::Object(_) => read_key_fields(&mut field.fields()?),
        _ => Err(field.unexpected("a key: text, or {\"key_hex\": ...}")),
    }
}

fn read_key_fields(fields: &mut Fields<'_>) -> Result<Vec<u8>> {
    match fields.get("key_hex") {
        Some(key) => hex::decode(key.text()?).map_err(|_| key.unexpected("pairs of hex digits")),
        None => Ok(fields.require("key", "the key as text, or `key_hex`")?.text()?.into()),
    }
}

pub(crate) fn reply(result: &impl Serialize) -> Result<String> {
    serde_json::to_string(result).map_err(|error| ErrorKind::Internal.error(format!("cannot write JSON: {error}")))
}
