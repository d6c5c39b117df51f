//! Which Python values are keys, and how a batch of them is read.

use std::borrow::Cow;

use pyo3::{
    exceptions::PyTypeError,
    intern,
    prelude::*,
    pybacked::{PyBackedBytes, PyBackedStr},
    types::{PyByteArray, PyBytes, PyIterator, PyList, PyMemoryView, PyString, PyTuple},
};

use crate::{error::wrong_type, raw};

/// Enough keys to fill the SIMD lanes many times over, and few enough to stay in the cache.
const CHUNK: usize = 1024;

/// Any key as `bytes`, or the reason why it is none. `position` is its index in a batch.
pub fn to_bytes<'py>(key: &Bound<'py, PyAny>, position: Option<usize>) -> PyResult<Bound<'py, PyBytes>> {
    let py = key.py();
    let location = || position.map_or("key".to_owned(), |position| format!("keys[{position}]"));
    if let Ok(text) = key.cast::<PyString>() {
        text.encode_utf8().or_else(|error| {
            error.add_note(py, format!("{}: a lone surrogate has no UTF-8 form; pass the key as bytes", location()))?;
            Err(error)
        })
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Ok(bytes.clone())
    } else if let Ok(array) = key.cast::<PyByteArray>() {
        Ok(PyBytes::new(py, &array.to_vec()))
    } else if key.is_instance_of::<PyMemoryView>() {
        Ok(key.call_method0("tobytes")?.cast_into()?)
    } else {
        Err(wrong_type(&location(), key, "str, bytes, bytearray or memoryview"))
    }
}

/// One key's bytes, in place where it is immutable.
pub fn read<'a>(key: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, [u8]>> {
    if let Ok(Ok(text)) = key.cast::<PyString>().map(|text| text.to_str()) {
        Ok(text.as_bytes().into())
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Ok(bytes.as_bytes().into())
    } else {
        Ok(to_bytes(key, None)?.as_bytes().to_vec().into())
    }
}

/// Whether a value is of one of the types that [`to_bytes`] takes.
pub fn is_string(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyMemoryView>()
}

/// Whether a value is a data frame. Iterating over one gives its labels or its columns, never its rows.
pub fn is_frame(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(!value.is_exact_instance_of::<PyList>() && value.get_type().hasattr(intern!(value.py(), "columns"))?)
}

/// Iterates over an argument that should hold several `things`. One string is refused, though Python can iterate it.
pub fn iterate<'py>(value: &Bound<'py, PyAny>, argument: &str, things: &str) -> PyResult<Bound<'py, PyIterator>> {
    let refuse = |hint| wrong_type(argument, value, &format!("an iterable of {things}{hint}"));
    if is_string(value) {
        return Err(refuse("; put a single one in a list"));
    }
    if is_frame(value)? {
        return Err(refuse("; pick one of its columns"));
    }
    value.try_iter().map_err(|error| {
        let not_iterable = error.is_instance_of::<PyTypeError>(value.py()) && error.traceback(value.py()).is_none();
        if not_iterable { refuse("") } else { error }
    })
}

/// A key that stays as it is, whatever Python code runs.
pub enum Held {
    Text(PyBackedStr),
    Binary(PyBackedBytes),
}

impl Held {
    /// A mutable key is copied at once, since a generator may refill one buffer for every key.
    pub fn new(key: &Bound<'_, PyAny>, position: usize) -> PyResult<Self> {
        match key.cast::<PyString>().map(|text| text.clone().try_into()) {
            Ok(Ok(text)) => Ok(Self::Text(text)),
            _ => Ok(Self::Binary(to_bytes(key, Some(position))?.into())),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

/// The keys of any iterable, after the first `skipped`.
pub fn hold(keys: &Bound<'_, PyAny>, skipped: usize) -> PyResult<impl Iterator<Item = PyResult<Held>>> {
    let py = keys.py();
    Ok(iterate(keys, "keys", "keys")?.enumerate().skip(skipped).map(move |(position, key)| {
        if position % CHUNK == 0 {
            py.check_signals()?;
        }
        Held::new(&key?, position)
    }))
}

/// One answer for each key of an iterable, from one of the core's batch calls.
pub fn answers<T: Copy + Default + Send>(
    keys: &Bound<'_, PyAny>,
    mut fill: impl FnMut(&[&[u8]], &mut [T]) + Send,
) -> PyResult<Vec<T>> {
    let mut answers = Vec::new();
    let mut answer = |answers: &mut Vec<T>, keys: &[&[u8]]| {
        let start = answers.len();
        answers.resize(start + keys.len(), T::default());
        fill(keys, &mut answers[start..]);
        keys.len()
    };

    // A list is read in place for as long as it holds only exact `str` and `bytes`.
    let from_tuple = keys.cast_exact::<PyTuple>().ok().map(PyTupleMethods::to_list);
    if let Some(list) = keys.cast_exact::<PyList>().ok().or(from_tuple.as_ref()) {
        answers.reserve(list.len());
        while raw::with_keys(list, answers.len(), CHUNK, |keys| answer(&mut answers, keys)) == CHUNK {
            keys.py().check_signals()?;
        }
        if answers.len() >= list.len() {
            return Ok(answers);
        }
    }
    let mut rest = hold(keys, answers.len())?;
    loop {
        let chunk = rest.by_ref().take(CHUNK).collect::<PyResult<Vec<_>>>()?;
        if answer(&mut answers, &chunk.iter().map(Held::as_bytes).collect::<Vec<_>>()) < CHUNK {
            return Ok(answers);
        }
    }
}
