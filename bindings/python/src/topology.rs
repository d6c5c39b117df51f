//! The ways to come by a core router: a document, text or a file.

use pyo3::{
    prelude::*,
    types::{PyBytes, PyMapping, PyString},
};
use shardroute::{ErrorKind, Router, Topology, limits};
use shardroute_formats::ParseOptions;

use crate::{
    error::{OrRaise, raise, wrong_type},
    json, keys,
};

pub fn from_document(document: &Bound<'_, PyAny>) -> PyResult<Router> {
    let py = document.py();
    if document.cast::<PyMapping>().is_err() {
        return Err(wrong_type("document", document, "a dict; Router.parse reads text, and Router.load a file"));
    }
    let document = json::from_python(document, ErrorKind::InvalidTopology)?;
    py.detach(|| Router::new(Topology::from_value(&document)?)).or_raise(py)
}

pub fn from_text(text: &Bound<'_, PyAny>, options: &ParseOptions<'_>) -> PyResult<Router> {
    let py = text.py();
    let bytes = match text.cast::<PyString>() {
        Ok(text) => text.encode_utf8()?,
        Err(_) if keys::is_string(text) => keys::to_bytes(text, None)?,
        Err(_) => return Err(wrong_type("text", text, "str or bytes; Router reads a dict, and Router.load a file")),
    };
    let bytes = bytes.as_bytes();
    py.detach(|| shardroute_formats::parse(bytes, options)).or_raise(py)
}

pub fn from_file(path: &Bound<'_, PyAny>, options: &ParseOptions<'_>) -> PyResult<Router> {
    let py = path.py();
    let path = py.import("os")?.call_method1("fsdecode", (path,))?;
    // Python opens it, so that a failure is the usual `OSError`. One byte past the limit is enough to be refused.
    let file = py.import("io")?.call_method1("open", (&path, "rb"))?;
    let content = file.call_method1("read", (limits::TEXT.max + 1,));
    file.call_method0("close")?;
    let content = content?.cast_into::<PyBytes>()?;
    let bytes = content.as_bytes();
    py.detach(|| shardroute_formats::parse(bytes, options)).map_err(|error| raise(py, error.within(path)))
}
