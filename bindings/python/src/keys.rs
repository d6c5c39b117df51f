//! Which Python values are keys, and how a batch of them is read.

use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyByteArray, PyBytes, PyIterator, PyList, PyMemoryView, PyString},
};

use crate::{error::wrong_type, raw::Chunk};

/// Enough keys to fill the SIMD lanes many times over, and few enough to stay in the cache.
const CHUNK: usize = 1024;

/// Any key as `bytes`, or the reason why it is none. `position` is its place in a batch.
pub fn to_bytes<'py>(key: &Bound<'py, PyAny>, position: Option<usize>) -> PyResult<Bound<'py, PyBytes>> {
    let py = key.py();
    let place = || position.map_or("key".to_owned(), |position| format!("keys[{position}]"));
    if let Ok(text) = key.cast::<PyString>() {
        text.encode_utf8().or_else(|error| {
            error.add_note(py, format!("{}: a lone surrogate has no UTF-8 form; pass the key as bytes", place()))?;
            Err(error)
        })
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Ok(bytes.clone())
    } else if let Ok(array) = key.cast::<PyByteArray>() {
        Ok(PyBytes::new(py, &array.to_vec()))
    } else if key.is_instance_of::<PyMemoryView>() {
        Ok(key.call_method0("tobytes")?.cast_into()?)
    } else {
        Err(wrong_type(&place(), key, "str, bytes, bytearray or memoryview"))
    }
}

/// Whether a value is of one of the types that [`to_bytes`] takes.
pub fn is_string(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyMemoryView>()
}

/// Iterates over an argument that should hold several `things`. One string is refused, though Python can iterate it.
pub fn iterate<'py>(value: &Bound<'py, PyAny>, argument: &str, things: &str) -> PyResult<Bound<'py, PyIterator>> {
    let refuse = |hint| wrong_type(argument, value, &format!("an iterable of {things}{hint}"));
    if is_string(value) {
        return Err(refuse("; put a single one in a list"));
    }
    value.try_iter().map_err(|error| {
        let not_iterable = error.is_instance_of::<PyTypeError>(value.py()) && error.traceback(value.py()).is_none();
        if not_iterable { refuse("") } else { error }
    })
}

/// Reads any iterable of keys, a chunk at a time.
pub fn for_each_chunk<'py>(
    keys: &Bound<'py, PyAny>,
    mut visit: impl FnMut(Chunk<'py>) -> PyResult<()>,
) -> PyResult<()> {
    let py = keys.py();
    let mut iterator = None;
    let mut start = 0;
    loop {
        let chunk = match (keys.cast_exact::<PyList>(), &mut iterator) {
            (Ok(list), _) => Chunk::of_list(list, start, CHUNK),
            (_, Some(iterator)) => Chunk::of_iterator(py, iterator, start, CHUNK)?,
            (_, None) => Chunk::of_iterator(py, iterator.insert(iterate(keys, "keys", "keys")?), start, CHUNK)?,
        };
        let is_last = chunk.len() < CHUNK;
        visit(chunk)?;
        if is_last {
            return Ok(());
        }
        start += CHUNK;
        py.check_signals()?;
    }
}

/// One answer for each key of an iterable, from one of the core's batch calls.
pub fn answers<T: Copy + Default>(keys: &Bound<'_, PyAny>, fill: impl Fn(&[&[u8]], &mut [T])) -> PyResult<Vec<T>> {
    let mut answers = Vec::new();
    for_each_chunk(keys, |mut chunk| {
        let start = answers.len();
        answers.resize(start + chunk.len(), T::default());
        fill(&chunk.keys()?, &mut answers[start..]);
        Ok(())
    })?;
    Ok(answers)
}
