//! Python data to JSON and back.
//!
//! `json.dumps` would not say where a bad value is, and would turn `None` and `True` as mapping keys into text.

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyBool, PyFloat, PyList, PyMapping, PySet, PyString, PyTuple},
};
use serde::Serialize;
use serde_json::{Map, Value};
use shardroute::{
    ErrorKind,
    limits::{self, Limit},
};

use crate::{
    error::{OrRaise, raise, type_name},
    keys,
};

/// JSON text as dicts and lists.
pub fn to_python<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((text,))
}

/// One of the core's results as dicts and lists.
pub fn result<'py>(py: Python<'py>, result: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(result).map_err(|error| ErrorKind::Internal.error(error.to_string()));
    to_python(py, &text.or_raise(py)?)
}

/// Mappings, lists and scalars as JSON. Anything else is an error of this `kind`.
pub fn from_python(value: &Bound<'_, PyAny>, kind: ErrorKind) -> PyResult<Value> {
    Reader::new(value.py(), kind, false).value(value)
}

/// The same for a server's reply as redis-py hands it back, which also has bytes, sets, and tuples as keys.
pub fn from_reply(reply: &Bound<'_, PyAny>) -> PyResult<Value> {
    Reader::new(reply.py(), ErrorKind::Syntax, true).value(reply)
}

struct Reader<'py> {
    py: Python<'py>,
    kind: ErrorKind,
    is_reply: bool,
    /// Where the current value is, as in `.nodes[2].weight`.
    path: String,
    /// The containers around the current value.
    parents: Vec<Bound<'py, PyAny>>,
    /// Counted on the way, like `text`, since a small object that repeats its parts can stand for a huge document.
    values: usize,
    text: usize,
}

impl<'py> Reader<'py> {
    fn new(py: Python<'py>, kind: ErrorKind, is_reply: bool) -> Self {
        Self { py, kind, is_reply, path: String::new(), parents: Vec::new(), values: 0, text: 0 }
    }

    fn value(&mut self, value: &Bound<'py, PyAny>) -> PyResult<Value> {
        self.values += 1;
        self.check(limits::VALUES, self.values)?;
        if let Ok(text) = value.cast::<PyString>() {
            self.string(text).map(Value::String)
        } else if value.is_none() {
            Ok(Value::Null)
        } else if let Ok(flag) = value.cast::<PyBool>() {
            Ok(Value::Bool(flag.is_true()))
        } else if let Ok(number) = value.cast::<PyFloat>().map(|number| number.value()) {
            if number.is_finite() { Ok(number.into()) } else { Err(self.refuse(number, "a finite number")) }
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            self.inside(value, |reader| reader.items(value))
        } else if self.is_reply && keys::is_string(value) {
            self.decoded(value).map(Value::String)
        } else if self.is_reply && value.is_instance_of::<PySet>() {
            self.inside(value, |reader| reader.items(value))
        } else if value.hasattr("__index__")? {
            let number = value.extract::<u64>().map(Value::from).or_else(|_| value.extract::<i64>().map(Value::from));
            number.map_err(|_| self.refuse(type_name(value), "an integer that fits in 64 bits"))
        } else if let Ok(mapping) = value.cast::<PyMapping>() {
            self.inside(value, |reader| reader.fields(mapping))
        } else {
            Err(self.refuse(type_name(value), "a dict, list, tuple, str, int, float, bool or None"))
        }
    }

    fn inside(
        &mut self,
        container: &Bound<'py, PyAny>,
        read: impl FnOnce(&mut Self) -> PyResult<Value>,
    ) -> PyResult<Value> {
        if self.parents.iter().any(|parent| parent.is(container)) {
            return Err(self.refuse(format!("a {} that contains itself", type_name(container)), "no cycle"));
        }
        self.parents.push(container.clone());
        self.check(limits::DEPTH, self.parents.len())?;
        let value = read(self)?;
        self.parents.pop();
        Ok(value)
    }

    fn items(&mut self, items: &Bound<'py, PyAny>) -> PyResult<Value> {
        items.try_iter()?.enumerate().map(|(index, item)| self.member(&format!("[{index}]"), &item?)).collect()
    }

    fn fields(&mut self, mapping: &Bound<'py, PyMapping>) -> PyResult<Value> {
        let mut fields = Map::new();
        for field in mapping.items()? {
            let name = field.get_item(0)?;
            let name = match name.cast::<PyString>() {
                Ok(name) => self.string(name)?,
                Err(_) if self.is_reply && keys::is_string(&name) => self.decoded(&name)?,
                Err(_) if self.is_reply => self.value(&name)?.to_string(),
                Err(_) => return Err(self.refuse(format!("a field name of type {}", type_name(&name)), "str")),
            };
            let value = self.member(&format!(".{}", name.escape_debug()), &field.get_item(1)?)?;
            fields.insert(name, value);
        }
        Ok(Value::Object(fields))
    }

    fn member(&mut self, step: &str, value: &Bound<'py, PyAny>) -> PyResult<Value> {
        let parent = self.path.len();
        self.path += step;
        let value = self.value(value)?;
        self.path.truncate(parent);
        Ok(value)
    }

    fn string(&mut self, text: &Bound<'py, PyString>) -> PyResult<String> {
        let text = text.to_str().map_err(|_| self.refuse("a lone surrogate", "text that has a UTF-8 form"))?;
        self.text += text.len();
        self.check(limits::TEXT, self.text)?;
        Ok(text.to_owned())
    }

    fn decoded(&mut self, bytes: &Bound<'py, PyAny>) -> PyResult<String> {
        let bytes = keys::to_bytes(bytes, None)?;
        self.text += bytes.as_bytes().len();
        self.check(limits::TEXT, self.text)?;
        str::from_utf8(bytes.as_bytes()).map(String::from).map_err(|_| self.refuse("other bytes", "UTF-8 text"))
    }

    fn check(&self, limit: Limit, amount: usize) -> PyResult<usize> {
        limit.check(amount).map_err(|error| raise(self.py, error.at(self.place())))
    }

    fn refuse(&self, found: impl std::fmt::Display, expected: &str) -> PyErr {
        raise(self.py, self.kind.error(format!("got {found}, expected {expected}")).at(self.place()))
    }

    fn place(&self) -> &str {
        match self.path.strip_prefix('.') {
            Some(path) => path,
            None if !self.path.is_empty() => &self.path,
            None if self.is_reply => "reply",
            None => "document",
        }
    }
}
