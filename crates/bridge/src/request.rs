//! The parts that requests have in common.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;
use shardroute::{ErrorKind, Result, Router, Topology, document::Value};
use shardroute_core::document::{Field, Fields};
use shardroute_formats::{ParseOptions, pools};

use crate::{Inputs, Stream};

const TOPOLOGY: &str = "a topology: a document, or the text of a file";

pub(crate) struct Request<'a> {
    name: &'a str,
    pub fields: Fields<'a>,
    pub inputs: Inputs<'a>,
    /// Stands in for `load`.
    pub stream: Option<Stream<'a>>,
}

impl<'a> Request<'a> {
    pub fn new(name: &'a str, request: &'a Value, inputs: Inputs<'a>) -> Result<Self> {
        Ok(Self { name, fields: Field::root(request, ErrorKind::InvalidArgument).fields()?, inputs, stream: None })
    }

    pub fn streaming(self, stream: Option<Stream<'a>>) -> Self {
        Self { stream, ..self }
    }

    /// Refuses any field that the call has not read.
    pub fn finish(&self) -> Result<()> {
        self.fields.finish(format_args!("`{}`", self.name))
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<&'a str>> {
        self.fields.optional(name, |field| field.text())
    }

    /// False unless it is given.
    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.fields.optional(name, |field| field.flag())?.unwrap_or(false))
    }

    pub fn texts(&mut self, name: &'static str) -> Result<Vec<&'a str>> {
        Ok(self.fields.optional(name, |list| list.list(|item| item.text()))?.unwrap_or_default())
    }

    pub fn router(&mut self, name: &'static str) -> Result<Router> {
        let field = self.fields.require(name, TOPOLOGY)?;
        self.read_router(&field)
    }

    /// `before`, and `after` if it is there. `pool` need only apply to one of them, and `after_pool` is for `after` alone.
    pub fn sides(&mut self) -> Result<(Router, Option<Router>)> {
        let before = self.fields.require("before", TOPOLOGY)?;
        if let Some(pool) = self.text("after_pool")? {
            let after = self.fields.require("after", "the text of the file that holds `after_pool`")?;
            return Ok((self.read_router(&before)?, Some(self.parse(&after, Some(pool))?)));
        }
        let Some(after) = self.fields.get("after") else { return Ok((self.read_router(&before)?, None)) };
        let are_text = before.value.is_string() && after.value.is_string();
        let (before, after) = match (self.read_router(&before), self.read_router(&after)) {
            (Err(_), Ok(after)) if are_text && has_no_pools(&before) => (self.parse(&before, None)?, after),
            (Ok(before), Err(_)) if are_text && has_no_pools(&after) => (before, self.parse(&after, None)?),
            (before, after) => (before?, after?),
        };
        Ok((before, Some(after)))
    }

    /// The request's `pool` and `host` apply to a topology that is given as text.
    pub fn read_router(&mut self, field: &Field<'_>) -> Result<Router> {
        match field.value {
            Value::Object(_) => {
                Topology::from_value(field.value).and_then(Router::new).map_err(|error| field.locate(error))
            }
            Value::String(_) => self.text("pool").and_then(|pool| self.parse(field, pool)),
            other => {
                let given = other.as_u64().and_then(|index| self.inputs.routers.get(usize::try_from(index).ok()?));
                given.map(|&router| router.clone()).ok_or_else(|| field.unexpected(TOPOLOGY))
            }
        }
    }

    fn parse(&mut self, field: &Field<'_>, pool: Option<&str>) -> Result<Router> {
        let options = ParseOptions { pool, host: self.text("host")? };
        shardroute_formats::parse(field.text()?.as_bytes(), &options).map_err(|error| field.locate(error))
    }
}

fn has_no_pools(text: &Field<'_>) -> bool {
    text.value.as_str().is_some_and(|text| pools(text.as_bytes()).is_ok_and(|names| names.is_empty()))
}

/// A key in a list: text, or an object with `key` or `key_hex`.
pub(crate) fn read_key(field: &Field<'_>) -> Result<Vec<u8>> {
    match field.value {
        Value::String(key) => Ok(key.as_bytes().into()),
        Value::Object(_) => read_key_fields(&mut field.fields()?),
        _ => Err(field.unexpected("a key: text, or {\"key_hex\": ...}")),
    }
}

/// One key, from `key` or `key_hex`.
pub(crate) fn read_key_fields(fields: &mut Fields<'_>) -> Result<Vec<u8>> {
    match (fields.get("key"), fields.get("key_hex")) {
        (Some(_), Some(second)) => Err(second.error("got both `key` and `key_hex`, expected one")),
        (None, Some(key)) => hex::decode(key.text()?).map_err(|_| key.unexpected("pairs of hex digits")),
        (_, None) => Ok(fields.require("key", "the key as text, or `key_hex`")?.text()?.into()),
    }
}

/// The text that the command line takes, or else what `plain` makes of the value.
pub(crate) fn amount<T>(
    field: &Field<'_>,
    parse: fn(&str) -> Result<T>,
    plain: impl FnOnce() -> Result<T>,
) -> Result<T> {
    field.value.as_str().map_or_else(plain, |text| parse(text).map_err(|error| field.locate(error)))
}

pub(crate) fn reply(result: &impl Serialize) -> Result<String> {
    serde_json::to_string(result).map_err(|error| ErrorKind::Internal.error(format!("cannot write JSON: {error}")))
}
