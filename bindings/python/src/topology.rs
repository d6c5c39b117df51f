//! The ways to come by a core router: a document, text or a file.

use pyo3::{
    prelude::*,
    types::{PyBytes, PyMapping, PyString},
};
use shardroute::{ErrorKind, Router, Topology, limits};
use shardroute_formats::{
    ParseOptions,
    cluster::{self, View},
};

use crate::{
    error::{OrRaise, raise, wrong_type},
    json, keys,
};

/// An argument that is a `Router` or a document.
pub fn from_argument(argument: &str, value: &Bound<'_, PyAny>) -> PyResult<Router> {
    if let Ok(router) = value.cast::<crate::router::Router>() {
        return Ok(router.get().core.clone());
    }
    if value.cast::<PyMapping>().is_err() {
        return Err(wrong_type(argument, value, "a Router or a dict; Router.parse reads text, and Router.load a file"));
    }
    from_document(value).or_else(|error| {
        error.add_note(value.py(), format!("in the topology given as `{argument}`"))?;
        Err(error)
    })
}

/// What one cluster node says, as text, as RESP bytes or as redis-py hands it back.
pub fn view(reply: &Bound<'_, PyAny>) -> PyResult<View> {
    let py = reply.py();
    if keys::is_string(reply) {
        let bytes = keys::to_bytes(reply, None)?;
        let bytes = bytes.as_bytes();
        return py.detach(|| cluster::read_view(bytes)).or_raise(py);
    }
    let reply = json::from_reply(reply)?;
    py.detach(|| cluster::read_reply(&reply)).or_raise(py)
}

/// The same for each of several nodes.
pub fn views(replies: &Bound<'_, PyAny>) -> PyResult<Vec<View>> {
    if replies.cast::<PyMapping>().is_ok() {
        return Err(wrong_type("replies", replies, "an iterable of replies; put a single one in a list"));
    }
    let read = |(at, reply): (usize, PyResult<Bound<'_, PyAny>>)| {
        view(&reply?).or_else(|error| {
            error.add_note(replies.py(), format!("in replies[{at}]"))?;
            Err(error)
        })
    };
    keys::iterate(replies, "replies", "replies")?.enumerate().map(read).collect()
}

pub fn from_document(document: &Bound<'_, PyAny>) -> PyResult<Router> {
    let py = document.py();
    if document.cast::<PyMapping>().is_err() {
        return Err(wrong_type("document", document, "a dict; Router.parse reads text, and Router.load a file"));
    }
    let document = json::from_python(document, ErrorKind::InvalidTopology)?;
    py.detach(|| Router::new(Topology::from_value(&document)?)).or_raise(py)
}

pub fn from_text(text: &Bound<'_, PyAny>, options: &ParseOptions<'_>) -> PyResult<Router> {
    read_text(text, |bytes| shardroute_formats::parse(bytes, options))
}

pub fn read_text<T: Send>(
    text: &Bound<'_, PyAny>,
    read: impl FnOnce(&[u8]) -> shardroute::Result<T> + Send,
) -> PyResult<T> {
    let py = text.py();
    let bytes = match text.cast::<PyString>() {
        Ok(text) => text.encode_utf8()?,
        Err(_) if keys::is_string(text) => keys::to_bytes(text, None)?,
        Err(_) => return Err(wrong_type("text", text, "str or bytes; Router reads a dict, and Router.load a file")),
    };
    let bytes = bytes.as_bytes();
    py.detach(|| read(bytes)).or_raise(py)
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
