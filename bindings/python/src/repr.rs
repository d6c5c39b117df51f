//! How the small result classes show themselves.

use pyo3::prelude::*;

use crate::error::type_name;

/// `Class(field=value, ...)`, without the fields that are None or empty, or say that a node is up.
pub fn of(object: &Bound<'_, PyAny>, fields: &[&str]) -> PyResult<String> {
    let mut shown = Vec::new();
    for &field in fields {
        let value = object.getattr(field)?.repr()?.to_string();
        if !matches!(value.as_str(), "None" | "[]" | "()") && (field, value.as_str()) != ("state", "'up'") {
            shown.push(format!("{field}={value}"));
        }
    }
    Ok(format!("{}({})", type_name(object), shown.join(", ")))
}
