//! The parts that requests have in common.

use alloc::{format, string::String, vec::Vec};
use core::str::FromStr;

use serde::Serialize;
use shardroute::{Error, ErrorKind, Result, Router, Topology, document::Value};
use shardroute_core::{
    document::{Field, Fields},
    spell_note,
};
use shardroute_formats::{ParseOptions, parse, pick_pools};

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

    /// Names the options in a result's notes as the caller would write them.
    pub fn respell(&self, notes: &mut [String]) {
        if let Some(spell) = self.inputs.spell_option {
            notes.iter_mut().for_each(|note| *note = spell_note(note, spell));
        }
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<&'a str>> {
        self.fields.optional(name, |field| field.text())
    }

    /// False unless it is given.
    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.fields.optional(name, |field| field.flag())?.unwrap_or(false))
    }

    pub fn texts(&mut self, name: &'static str) -> Result<Vec<String>> {
        Ok(self.fields.optional(name, |list| list.list(|item| item.text().map(String::from)))?.unwrap_or_default())
    }

    pub fn router(&mut self, name: &'static str) -> Result<Router> {
        let field = self.fields.require(name, TOPOLOGY)?;
        self.read_router(&field)
    }

    /// `before`, and `after` if it is there.
    pub fn sides(&mut self) -> Result<(Router, Option<Router>)> {
        let before = self.fields.require("before", TOPOLOGY)?;
        let after_pool = self.text("after_pool")?;
        if after_pool.is_some() {
            self.fields.require("after", "the text of the file that holds `after_pool`")?.text()?;
        }
        let Some(after) = self.fields.get("after") else { return Ok((self.read_router(&before)?, None)) };
        let texts = [&before, &after].map(|side| side.value.as_str().map(str::as_bytes));
        let takes_pool = texts[0].is_some() || (texts[1].is_some() && after_pool.is_none());
        let pool = if takes_pool { self.text("pool")? } else { None };
        let [before_pool, after_pool] = pick_pools(texts, pool, after_pool);
        Ok((self.read_pool(&before, before_pool)?, Some(self.read_pool(&after, after_pool)?)))
    }

    /// The request's `pool` and `host` apply to a topology that is given as text.
    pub fn read_router(&mut self, field: &Field<'_>) -> Result<Router> {
        let pool = if field.value.is_string() { self.text("pool")? } else { None };
        self.read_pool(field, pool)
    }

    fn read_pool(&mut self, field: &Field<'_>, pool: Option<&str>) -> Result<Router> {
        let router = match field.value {
            Value::Object(_) => Topology::from_value(field.value).and_then(Router::new),
            Value::String(text) => parse(text.as_bytes(), &ParseOptions { pool, host: self.text("host")? }),
            other => {
                let given = other.as_u64().and_then(|index| self.inputs.routers.get(usize::try_from(index).ok()?));
                return given.map(|&router| router.clone()).ok_or_else(|| field.unexpected(TOPOLOGY));
            }
        };
        router.map_err(|error| field.locate(error))
    }
}

/// A value that is written as text, such as the name of a format.
pub(crate) fn parse_text<T: FromStr<Err = Error>>(field: Field<'_>) -> Result<T> {
    field.text()?.parse().map_err(|error| field.locate(error))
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
