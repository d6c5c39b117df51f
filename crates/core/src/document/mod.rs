//! Reading JSON-shaped input strictly, with errors that say where and what would work.

mod fields;
pub mod limits;
mod packed;
mod strict;

pub(crate) use fields::whole_number;
pub use fields::{Field, Fields};
pub use packed::{Packed, TABLES};
pub use serde_json::{Map, Number, Value};
pub use strict::{Budget, from_json, from_json_packed};

/// Compact JSON.
///
/// # Panics
///
/// If the value has a map whose keys are not text, which none of this crate's types has.
pub fn to_json(value: &impl serde::Serialize) -> alloc::string::String {
    serde_json::to_string(value).expect("every key is text")
}

/// The same as a value, for a document that holds another.
///
/// # Panics
///
/// As [`to_json`] does.
pub fn to_value(value: &impl serde::Serialize) -> Value {
    serde_json::to_value(value).expect("every key is text")
}
