//! Typed access to a value that remembers its path, for error messages.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt::Display, ops::RangeInclusive};

use serde::de::DeserializeOwned;

use super::{Map, Packed, Value, to_json};
use crate::{
    Error, ErrorKind, Result,
    text::{self, quote},
};

/// A value, and where it is in its document.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// The value as written.
    pub value: &'a Value,
    path: String,
    kind: ErrorKind,
}

impl<'a> Field<'a> {
    /// A whole document, whose faults are errors of this kind.
    pub fn root(value: &'a Value, kind: ErrorKind) -> Self {
        Self { value, path: String::new(), kind }
    }

    /// Where it is, such as `nodes[2].weight`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// An error at this field.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.locate(self.kind.error(message))
    }

    /// Locates an error at this field, or inside it if the error has a location of its own.
    pub fn locate(&self, error: Error) -> Error {
        if self.path.is_empty() { error } else { error.within(&self.path) }
    }

    /// The error for a value that is not what belongs here.
    pub fn unexpected(&self, expected: impl Display) -> Error {
        self.error(format!("got {}, expected {expected}", self.described()))
    }

    fn described(&self) -> String {
        match self.value {
            Value::String(text) => quote(text),
            Value::Array(items) => format!("a list of {}", items.len()),
            Value::Object(_) => "an object".into(),
            scalar => to_json(scalar),
        }
    }

    /// The value as text.
    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.unexpected("text (in YAML, put it in quotes)"))
    }

    /// The value as a boolean.
    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.unexpected("true or false"))
    }

    /// The value as a whole number in a range.
    pub fn whole(&self, range: RangeInclusive<u64>) -> Result<u64> {
        let number = self.value.as_number().and_then(whole_number).filter(|number| range.contains(number));
        number.ok_or_else(|| self.unexpected(format!("a whole number from {} to {}", range.start(), range.end())))
    }

    /// The meaning of the value, which is one of a few words.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        Ok(choices[self.place_among(&words)?].1)
    }

    /// Which of a few words the value is.
    pub(crate) fn place_among(&self, words: &[&str]) -> Result<usize> {
        // YAML reads `version: 3` as a number. It cannot tell 2.10 from 2.1, so only whole numbers stand for text.
        let word = match self.value {
            Value::String(word) => word,
            Value::Number(number) if number.is_u64() => &to_json(self.value),
            _ => return Err(self.unexpected(format!("{}, as text", text::quoted_list(words, "or")))),
        };
        let wrong = || self.error(format!("got {}; {}", quote(word), text::expected_among(word, words)));
        words.iter().position(|known| known == word).ok_or_else(wrong)
    }

    /// The value as any type that serde can read, with errors in a document's words and not Rust's.
    ///
    /// ```
    /// use shardroute_core::{ErrorKind, document::{Field, Value}};
    ///
    /// let error = Field::root(&Value::from(-1), ErrorKind::InvalidPlan).deserialize::<u64>().unwrap_err();
    /// assert_eq!(error.message(), "got integer `-1`, expected a whole number of 0 or more");
    /// ```
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.value).map_err(|error| {
            let message = error.to_string();
            let Some((found, expected)) = message.rsplit_once(", expected ") else { return self.error(message) };
            let expected = match expected {
                "u8" => "a whole number from 0 to 255",
                "u16" => "a whole number from 0 to 65535",
                "u32" => "a whole number from 0 to 4294967295",
                "u64" | "usize" => "a whole number of 0 or more",
                "f32" | "f64" => "a number",
                "a sequence" => "a list",
                _ if expected.starts_with("struct ") => "an object",
                _ => expected,
            };
            let found = found.replace("invalid type:", "got").replace("invalid value:", "got");
            self.error(format!("{found}, expected {expected}"))
        })
    }

    /// The items of a list.
    pub fn items(&self) -> Result<impl ExactSizeIterator<Item = Field<'a>> + use<'a>> {
        let items = self.value.as_array().ok_or_else(|| self.unexpected("a list"))?;
        let list = self.clone();
        Ok(items.iter().enumerate().map(move |(index, value)| list.item(index, value)))
    }

    /// Reads each item of a list.
    pub fn list<T>(&self, mut read: impl FnMut(Field<'a>) -> Result<T>) -> Result<Vec<T>> {
        let items = self.items()?;
        let mut list = Vec::with_capacity(items.len());
        for item in items {
            list.push(read(item)?);
        }
        Ok(list)
    }

    /// Visits each item of a list, whether it is in place or packed.
    pub(crate) fn each(&self, packed: &Packed, visit: &mut dyn FnMut(Field<'_>) -> Result<()>) -> Result<()> {
        self.items()?.try_for_each(&mut *visit)?;
        packed.items().enumerate().try_for_each(|(index, value)| visit(self.item(index, &value)))
    }

    /// The fields of an object whose field names are fixed.
    pub fn fields(&self) -> Result<Fields<'a>> {
        let map = self.value.as_object().ok_or_else(|| self.unexpected("an object"))?;
        Ok(Fields { map, object: self.clone(), known: Vec::new() })
    }

    /// A field of an object that has others of no interest. Null is the same as absent.
    pub fn get(&self, name: &str) -> Option<Field<'a>> {
        self.value.get(name).filter(|value| !value.is_null()).map(|value| self.child(name, value))
    }

    /// The entries of an object whose field names are the user's own.
    pub fn entries(&self) -> Result<Vec<(&'a str, Field<'a>)>> {
        Ok(self.fields()?.map.iter().map(|(name, value)| (name.as_str(), self.child(name, value))).collect())
    }

    fn item<'v>(&self, index: usize, value: &'v Value) -> Field<'v> {
        Field { value, path: format!("{}[{index}]", self.path), kind: self.kind }
    }

    fn child(&self, name: &str, value: &'a Value) -> Field<'a> {
        let plain = name.len() <= 80 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let path = match (plain && !name.is_empty(), self.path.as_str()) {
            (true, "") => name.into(),
            (true, parent) => format!("{parent}.{name}"),
            (false, parent) => format!("{parent}[{}]", quote(name)),
        };
        Field { value, path, kind: self.kind }
    }
}

/// A whole number's value. `2.0` counts, since JavaScript cannot tell it from `2`.
pub(crate) fn whole_number(number: &super::Number) -> Option<u64> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let float = || number.as_f64().filter(|float| (0.0..=EXACT).contains(float) && libm::trunc(*float) == *float);
    number.as_u64().or_else(|| float().map(|float| float as u64))
}

/// An object being read. It remembers the names asked for, so that it can refuse every other.
#[derive(Debug)]
pub struct Fields<'a> {
    map: &'a Map<String, Value>,
    object: Field<'a>,
    known: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    /// A field that may be absent. Null is the same as absent.
    pub fn get(&mut self, name: &'static str) -> Option<Field<'a>> {
        if !self.known.contains(&name) {
            self.known.push(name);
        }
        self.map.get(name).filter(|value| !value.is_null()).map(|value| self.object.child(name, value))
    }

    /// Reads a field that may be absent.
    pub fn optional<T>(&mut self, name: &'static str, read: impl FnOnce(Field<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    /// A field that must be present; `expected` says what it holds.
    pub fn require(&mut self, name: &'static str, expected: impl Display) -> Result<Field<'a>> {
        self.get(name).ok_or_else(|| self.missing(name, &expected))
    }

    fn missing(&self, name: &str, expected: &dyn Display) -> Error {
        let misspelt =
            self.map.keys().find(|found| *found != name && text::nearest(found, [name].iter().copied()).is_some());
        let hint = misspelt.map(|found| format!(" (is {} meant for it?)", quote(found))).unwrap_or_default();
        self.object.child(name, &Value::Null).error(format!("missing{hint}; expected {expected}"))
    }

    /// The fields that have not been asked for.
    fn rest(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.map.iter().filter(|(name, _)| !self.known.contains(&name.as_str()))
    }

    /// Refuses any field that has not been asked for. `owner` says whose fields these are.
    pub fn finish(&self, owner: impl Display) -> Result<()> {
        let Some((name, value)) = self.rest().next() else { return Ok(()) };
        let expected = text::expected_among(name, &self.known);
        Err(self.object.child(name, value).error(format!("not a field of {owner}; {expected}")))
    }
}
