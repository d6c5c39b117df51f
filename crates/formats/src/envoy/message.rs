//! Protobuf's JSON mapping as Envoy reads it: either spelling of a name, numbers in quotes, and enums in any case.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Error, ErrorKind, Result, document::Value};
use shardroute_core::document::Field;

pub(super) trait Message<'a> {
    /// The field at the end of a path of names in snake case.
    fn find(&self, path: &[&str]) -> Option<Field<'a>>;

    /// The items of a repeated field, which may be absent.
    fn repeated(&self, path: &[&str]) -> Result<Vec<Field<'a>>>;

    /// Text, which is the same as none if it is empty.
    fn string(&self, path: &[&str]) -> Result<Option<&'a str>>;

    fn number(&self, path: &[&str]) -> Result<Option<u64>>;

    fn is_true(&self, path: &[&str]) -> Result<bool>;

    /// An enum's name, in upper case.
    fn word(&self, path: &[&str]) -> Result<Option<String>>;

    /// Whether its `@type` names this message.
    fn is_a(&self, name: &str) -> bool;

    /// The error for a setting that changes where keys go in a way that we do not follow.
    fn not_modelled(&self, what: &str) -> Error;
}

impl<'a> Message<'a> for Field<'a> {
    fn find(&self, path: &[&str]) -> Option<Field<'a>> {
        let Some((name, rest)) = path.split_first() else { return Some(self.clone()) };
        let is_it = |written: &str| {
            written == *name
                || written.bytes().map(|byte| byte.to_ascii_lowercase()).eq(name.bytes().filter(|&byte| byte != b'_'))
        };
        let written = self.value.as_object()?.keys().find(|written| is_it(written))?;
        self.get(written)?.find(rest)
    }

    fn repeated(&self, path: &[&str]) -> Result<Vec<Field<'a>>> {
        self.find(path).map_or(Ok(Vec::new()), |field| field.list(Ok))
    }

    fn string(&self, path: &[&str]) -> Result<Option<&'a str>> {
        Ok(self.find(path).map(|field| field.text()).transpose()?.filter(|text| !text.is_empty()))
    }

    fn number(&self, path: &[&str]) -> Result<Option<u64>> {
        let Some(field) = self.find(path) else { return Ok(None) };
        let quoted = field.value.as_str().and_then(|digits| digits.parse().ok());
        quoted.map_or_else(|| field.whole(0..=u64::MAX), Ok).map(Some)
    }

    fn is_true(&self, path: &[&str]) -> Result<bool> {
        self.find(path).map_or(Ok(false), |field| field.flag())
    }

    fn word(&self, path: &[&str]) -> Result<Option<String>> {
        Ok(self.string(path)?.map(str::to_ascii_uppercase))
    }

    fn is_a(&self, name: &str) -> bool {
        self.value.get("@type").and_then(Value::as_str).is_some_and(|url| url.rsplit('.').next() == Some(name))
    }

    fn not_modelled(&self, what: &str) -> Error {
        self.locate(ErrorKind::Unsupported.error(format!("{what}, which shardroute does not model")))
    }
}
