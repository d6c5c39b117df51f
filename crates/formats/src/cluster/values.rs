//! The values that `CLUSTER SLOTS` and `CLUSTER SHARDS` are made of, however a client library spells them.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Result, Slot, document::Value};
use shardroute_core::document::Field;

pub(super) fn items<'a>(list: &Field<'a>) -> Result<Vec<Field<'a>>> {
    Ok(list.items()?.collect())
}

/// A number, which may have arrived as text.
pub(super) fn number(field: &Field<'_>, max: u64) -> Result<u64> {
    match field.value.as_str().and_then(|text| text.parse().ok()) {
        Some(number) if number <= max => Ok(number),
        _ => field.whole(0..=max),
    }
}

pub(super) fn port(field: &Field<'_>) -> Result<u16> {
    Ok(number(field, u16::MAX.into())? as u16)
}

pub(super) fn range(first: &Field<'_>, last: &Field<'_>) -> Result<[u16; 2]> {
    let slot = |field| number(field, Slot::COUNT as u64 - 1).map(|slot| slot as u16);
    match [slot(first)?, slot(last)?] {
        [from, to] if from > to => Err(last.unexpected(format!("the last slot of a range that starts at {from}"))),
        range => Ok(range),
    }
}

/// Text, where null is the same as none at all.
pub(super) fn text<'a>(field: &Field<'a>) -> Result<&'a str> {
    if field.value.is_null() { Ok("") } else { field.value.as_str().ok_or_else(|| field.unexpected("text")) }
}

/// The meaning of one of a few words, in any letter case.
pub(super) fn word<T: Copy>(field: &Field<'_>, choices: &[(&str, T)]) -> Result<T> {
    let written = field.value.as_str().unwrap_or_default();
    let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(written));
    found.map_or_else(|| field.choice(choices), |choice| Ok(choice.1))
}

/// A map: an object, or as in RESP2 a list of names and values in turn.
pub(super) struct Named<'a> {
    whole: Field<'a>,
    entries: Vec<(&'a str, Field<'a>)>,
}

impl<'a> Named<'a> {
    pub fn new(field: &Field<'a>) -> Result<Self> {
        let entries = match field.value {
            Value::Object(_) => field.entries()?,
            Value::Array(list) if list.len() % 2 == 0 => {
                let mut entries = Vec::new();
                for [name, value] in items(field)?.as_chunks().0 {
                    entries.push((text(name)?, value.clone()));
                }
                entries
            }
            _ => return Err(field.unexpected("names, each with its value; is the reply cut short?")),
        };
        Ok(Self { whole: field.clone(), entries })
    }

    pub fn get(&self, name: &str) -> Option<&Field<'a>> {
        self.entries.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    pub fn require(&self, name: &str) -> Result<&Field<'a>> {
        self.get(name).ok_or_else(|| self.whole.error(format!("`{name}` is missing; is the reply cut short?")))
    }

    /// Text that is there and not empty.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.get(name).map(text).transpose()?.filter(|text| !text.is_empty()).map(String::from))
    }
}
