//! Redis Cluster slots in batches. The single call is in `raw`.

use std::hint::black_box;

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyInt, PyList},
};
use shardroute::Slot;

use crate::keys;

/// The Redis Cluster slot of each key, in order.
#[pyfunction]
pub fn slot_many<'py>(keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    // Making an int costs more than computing the slot (`benches/python/run`), so lists share one of each number.
    static NUMBERS: PyOnceLock<Vec<Py<PyInt>>> = PyOnceLock::new();

    let py = keys.py();
    let slots = keys::answers(keys, |keys, slots| shardroute::slots_into(keys, slots))?;
    let numbers = NUMBERS.get_or_init(py, || (0..Slot::COUNT).map(|number| PyInt::new(py, number).unbind()).collect());
    let number = |&slot: &u16| numbers[usize::from(slot)].bind(py);
    // Other work pushes them out of the cache between batches. In a loop this tight, the misses overlap.
    black_box(slots.iter().fold(0, |seen, slot| seen ^ number(slot).get_type_ptr().addr()));
    PyList::new(py, slots.iter().map(number))
}
