//! A node of a topology.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use serde::Serialize;

use crate::{
    Error, ErrorKind, Result,
    document::{Field, Number, Value, whole_number},
    text::quote,
};

/// A server that can own keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "NodeInfo"))]
pub struct Node {
    /// Its index in the topology's list, which every derived router keeps.
    pub index: usize,
    /// Its address, as written.
    pub addr: String,
    /// Its name, which some schemes hash. In a cluster, the node ID.
    pub name: Option<String>,
    /// Its weight as written. The scheme says what none means.
    pub weight: Option<Weight>,
    /// The addresses of its replicas.
    pub replicas: Vec<String>,
    /// Whether it is serving.
    pub state: State,
    /// In a slot scheme, its slots as `[first, last]` ranges, ends inclusive.
    pub slots: Option<Vec<[u16; 2]>>,
}

/// Whether a node is serving. One that is not stays listed, and owns nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Serving.
    #[default]
    Up,
    /// Still configured, but failed.
    Down,
    /// Taken out of the configuration.
    Removed,
}

impl Node {
    /// A node with only an address.
    pub fn new(addr: impl Into<String>) -> Self {
        Self { addr: addr.into(), ..Self::default() }
    }

    /// Gives it a name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Gives it a weight.
    pub fn weighing(self, weight: u64) -> Self {
        Self { weight: Some(weight.into()), ..self }
    }

    /// Reads a node of a document: an object, or a string that is its address.
    pub fn read(field: &Field<'_>) -> Result<Self> {
        match field.value {
            Value::String(addr) => return Ok(Self::new(addr)),
            Value::Object(_) => {}
            _ => return Err(field.unexpected("an address, or an object with `addr`")),
        }
        let text = |field: Field<'_>| field.text().map(String::from);
        let states = [("up", State::Up), ("down", State::Down), ("removed", State::Removed)];
        let mut fields = field.fields()?;
        let node = Self {
            index: 0,
            addr: text(fields.require("addr", "the node's address, such as \"10.0.0.1:6379\"")?)?,
            name: fields.optional("name", text)?,
            weight: fields.optional("weight", |weight| Weight::read(&weight))?,
            replicas: fields.optional("replicas", |replicas| replicas.list(text))?.unwrap_or_default(),
            slots: fields.optional("slots", |slots| slots.list(slot_range))?,
            state: fields.optional("state", |state| state.choice(&states))?.unwrap_or_default(),
        };
        fields.finish("a node")?;
        Ok(node)
    }

    /// Its name if it has one, or else its address.
    pub fn name_or_addr(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.addr)
    }

    /// Whether it is serving.
    pub fn is_up(&self) -> bool {
        self.state == State::Up
    }

    /// Whether it is in the configuration, serving or not.
    pub fn is_configured(&self) -> bool {
        self.state != State::Removed
    }

    /// Whether any slot is listed for it.
    pub fn holds_slots(&self) -> bool {
        self.slots.as_ref().is_some_and(|slots| !slots.is_empty())
    }

    /// How many slots are listed for it.
    pub fn slot_count(&self) -> u32 {
        self.slots.iter().flatten().map(|&[first, last]| (first..=last).len() as u32).sum()
    }

    /// What a placement holds for it: its index, or no owner if it is not up.
    pub(crate) fn owner(&self) -> i32 {
        if self.is_up() { self.index as i32 } else { crate::NO_OWNER }
    }

    /// The error for a field of this node that its scheme does not take.
    pub(crate) fn invalid(&self, field: &str, message: impl Into<String>) -> Error {
        ErrorKind::InvalidTopology.error(message).at_node(self.index, field)
    }

    /// The error for an address that its scheme does not take.
    pub(crate) fn invalid_addr(&self, expected: &str) -> Error {
        self.invalid("addr", format!("got {}, expected {expected}", quote(&self.addr)))
    }
}

fn slot_range(field: Field<'_>) -> Result<[u16; 2]> {
    if field.value.as_array().is_none_or(|ends| ends.len() != 2) {
        return Err(field.unexpected("a range [first, last], as in \"slots\": [[0, 5460]]"));
    }
    let mut range = [0; 2];
    for (slot, end) in range.iter_mut().zip(field.items()?) {
        *slot = end.whole(0..=crate::Slot::COUNT as u64 - 1)? as u16;
    }
    Ok(range)
}

/// A number, kept as written: some schemes round weights in ways that would show a conversion.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Weight(Number);

impl Weight {
    /// Reads a weight of a document.
    pub fn read(field: &Field<'_>) -> Result<Self> {
        field.value.as_number().cloned().map(Self).ok_or_else(|| field.unexpected("a number"))
    }

    /// The weight, if it is a whole number and not negative.
    pub fn as_u64(&self) -> Option<u64> {
        whole_number(&self.0)
    }

    /// The nearest float.
    pub fn as_f64(&self) -> f64 {
        self.0.as_f64().unwrap_or(f64::NAN)
    }
}

impl From<u64> for Weight {
    fn from(weight: u64) -> Self {
        Self(weight.into())
    }
}

impl core::str::FromStr for Weight {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |_| ErrorKind::InvalidArgument.error(format!("got the weight {}, expected a number", quote(text)));
        text.parse().map(Self).map_err(wrong)
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_string())
    }
}
