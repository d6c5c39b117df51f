//! The arguments of the calls that belong to some schemes.

use pyo3::{exceptions::PyTypeError, prelude::*, types::PyMapping};
use serde_json::{Value, json};
use shardroute::{ErrorKind, Router};
use shardroute_core::text;

use crate::{
    bridge,
    edit::{self, Argument},
    error::{OrRaise, raise, wrong_type},
    json,
    keys::{self, Held},
    numbers,
};

pub fn tag<'py>(
    py: Python<'py>,
    router: &Router,
    slot: Argument<'_, 'py>,
    node: Argument<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let request = match (slot, node) {
        (Some(slot), None) => json!({"topology": 0, "slot": numbers::slot(slot, router.slot_count())?}),
        (None, Some(node)) => json!({"topology": 0, "node": edit::label(router, "node", node)?}),
        _ => return Err(PyTypeError::new_err("tag() takes either `slot` or `node`")),
    };
    bridge::call(py, "tag", &request, &[router])
}

pub fn route_span<'py>(
    py: Python<'py>,
    router: &Router,
    prefix: &str,
    ids: [Argument<'_, 'py>; 2],
    bytes: [Argument<'_, 'py>; 2],
) -> PyResult<Bound<'py, PyAny>> {
    let mut request = json!({"topology": 0, "prefix": prefix});
    for (name, id) in ["first", "last"].into_iter().zip(ids) {
        if let Some(id) = id {
            request[name] = json::from_python(id, ErrorKind::InvalidArgument)?;
        }
    }
    for (name, bound) in ["start", "end"].into_iter().zip(bytes) {
        match bound.map(|bound| hold(name, bound)).transpose()?.map(|bound| text::text_or_hex(bound.as_bytes())) {
            Some((None, hex)) => request[format!("{name}_hex")] = Value::from(hex),
            Some((text, _)) => request[name] = Value::from(text),
            None => {}
        }
    }
    bridge::call(py, "route_span", &request, &[router])
}

/// A key's fields in the topology's order, from a sequence or from a mapping by name.
pub fn fields(router: &Router, fields: &Bound<'_, PyAny>) -> PyResult<Vec<Held>> {
    let py = fields.py();
    let Ok(by_name) = fields.cast::<PyMapping>() else {
        let fields = keys::iterate(fields, "fields", "fields")?.enumerate();
        return fields.map(|(at, field)| hold(format_args!("fields[{at}]"), &field?)).collect();
    };
    let names = router.field_names().or_raise(py)?;
    if by_name.len()? != names.len() || !names.iter().all(|name| by_name.contains(name).unwrap_or(false)) {
        let expected = text::list(names.iter().map(|name| text::quote(name)), "and");
        let error = ErrorKind::InvalidArgument.error(format!("got {}, expected {expected}", by_name.keys()?));
        return Err(raise(py, error.at("fields")));
    }
    names.iter().map(|name| hold(format_args!("fields.{name}"), &by_name.get_item(name)?)).collect()
}

fn hold(location: impl ToString, value: &Bound<'_, PyAny>) -> PyResult<Held> {
    if keys::is_string(value) {
        Held::new(value, 0)
    } else {
        Err(wrong_type(&location.to_string(), value, "str or bytes"))
    }
}
