//! A long list, held as text.

use alloc::string::String;

use super::{Value, strict, to_json};

/// The one field of a topology that is packed.
pub const TABLES: &str = "tables";

/// The items of a list, as JSON. As values they would take 20 times the memory, since each object has room for 11 fields.
///
/// The document that they belong to has an empty list in their place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Packed {
    /// An item on each line.
    lines: String,
}

impl Packed {
    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Appends an item.
    pub fn push(&mut self, item: &Value) {
        self.lines += &to_json(item);
        self.lines.push('\n');
    }

    /// Makes one item at a time.
    pub(crate) fn items(&self) -> impl Iterator<Item = Value> {
        self.lines.split_terminator('\n').map(strict::from_own_json)
    }
}
