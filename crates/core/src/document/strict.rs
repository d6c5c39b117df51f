//! JSON text to a value, within the limits and with no repeated field.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Map, Packed, TABLES, Value};
use crate::{Error, ErrorKind, Result, document::limits, text::quote};

/// Counts what a document has used as it is read, so that reading stops at the first value past a limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    values: usize,
    bytes: usize,
}

impl Budget {
    /// Counts some values, the deepest inside `depth` lists and objects, that hold this many bytes of text.
    pub fn spend(&mut self, values: usize, depth: usize, bytes: usize) -> Result<()> {
        limits::DEPTH.check(depth)?;
        self.values = limits::VALUES.check(self.values + values)?;
        self.bytes = limits::TEXT.check(self.bytes.saturating_add(bytes))?;
        Ok(())
    }
}

/// Parses JSON text.
///
/// A field that appears twice is an error: parsers disagree on which one counts.
pub fn from_json(text: &str) -> Result<Value> {
    read_within_limits(text, &mut State::default())
}

/// The same for what may be a topology, with the items of its `tables` set apart.
pub fn from_json_packed(text: &str) -> Result<(Value, Packed)> {
    let mut state = State { packs: true, ..State::default() };
    Ok((read_within_limits(text, &mut state)?, state.packed))
}

/// Parses what we wrote ourselves, which may be past a limit since its defaults are spelt out.
pub(super) fn from_own_json(text: &str) -> Value {
    read(text, &mut State { is_unlimited: true, ..State::default() }).expect("it was written from a value")
}

fn read_within_limits(text: &str, state: &mut State) -> Result<Value> {
    limits::TEXT.check(text.len())?;
    // Text this long may hold too many values, and a million small objects would take 700 MB to find that out.
    if text.len() > 2 * limits::VALUES.max {
        read(text, &mut State { only_counts: true, ..State::default() })?;
    }
    read(text, state)
}

fn read(text: &str, state: &mut State) -> Result<Value> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = Strict { state, depth: 0, role: Role::Other }.deserialize(&mut json);
    value.and_then(|value| json.end().map(|()| value)).map_err(|error| {
        let line = error.line();
        let column = error.column();
        let syntax = || {
            if let Some(cause) = likely_cause(text, line, column) {
                return ErrorKind::Syntax.error(format!("not valid JSON: got {cause}"));
            }
            let message = error.to_string();
            let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
            ErrorKind::Syntax.error(format!("not valid JSON: {message}"))
        };
        state.refusal.take().unwrap_or_else(syntax).at(format!("line {line}, column {column}"))
    })
}

/// What people put in JSON by hand, where the parser would only say what it expected.
fn likely_cause(text: &str, line: usize, column: usize) -> Option<&'static str> {
    let line = text.as_bytes().split(|&byte| byte == b'\n').nth(line.checked_sub(1)?)?;
    match line.get(column.checked_sub(1)?..)? {
        [b'/', b'/' | b'*', ..] | [b'#', ..] => Some("a comment; remove it"),
        [b'\'', ..] => Some("a single quote, expected `\"`"),
        [0xE2, 0x80, 0x9C | 0x9D, ..] => Some("a curly quote, expected `\"`"),
        _ => None,
    }
}

#[derive(Default)]
struct State {
    budget: Budget,
    /// Whether lists and objects are left empty.
    only_counts: bool,
    is_unlimited: bool,
    /// Whether the items of the document's `tables` go to `packed`.
    packs: bool,
    packed: Packed,
    /// Our own reason for stopping, which serde's error cannot carry.
    refusal: Option<Error>,
}

impl State {
    fn allow<T, E: de::Error>(&mut self, outcome: Result<T>) -> Result<T, E> {
        outcome.map_err(|error| E::custom(self.refusal.insert(error)))
    }
}

/// What a value is for, if it turns out to be a list.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Nodes,
    Packed,
    Other,
}

struct Strict<'a> {
    state: &'a mut State,
    depth: usize,
    role: Role,
}

impl Strict<'_> {
    fn child(&mut self, role: Role) -> Strict<'_> {
        Strict { state: self.state, depth: self.depth + 1, role }
    }
}

impl<'de> DeserializeSeed<'de> for Strict<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if !self.state.is_unlimited {
            let spent = self.state.budget.spend(1, self.depth, 0);
            self.state.allow(spent)?;
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        let mut count = 0;
        while let Some(item) = seq.next_element_seed(self.child(Role::Other))? {
            count += 1;
            if self.role == Role::Nodes && !self.state.is_unlimited {
                self.state.allow(limits::NODES.check(count))?;
            }
            if self.role == Role::Packed {
                self.state.packed.push(&item);
            } else if !self.state.only_counts {
                items.push(item);
            }
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(name) = map.next_key::<String>()? {
            if fields.contains_key(&name) {
                let repeated = ErrorKind::Syntax.error(format!("{} appears twice; keep one", quote(&name)));
                return self.state.allow(Err(repeated));
            }
            let role = match name.as_str() {
                "nodes" => Role::Nodes,
                TABLES if self.state.packs && self.depth == 0 => Role::Packed,
                _ => Role::Other,
            };
            let value = map.next_value_seed(self.child(role))?;
            if !self.state.only_counts {
                fields.insert(name, value);
            }
        }
        Ok(Value::Object(fields))
    }
}
