//! Reading JSON-shaped input strictly, with errors that say where and what would work.

mod fields;
mod strict;

pub(crate) use fields::whole_number;
pub use fields::{Field, Fields};
pub use serde_json::{Map, Number, Value};
pub use strict::{Budget, from_json};
