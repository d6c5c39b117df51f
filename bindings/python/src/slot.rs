//! Redis Cluster slots in batches. The single call is in `raw`.

use pyo3::{prelude::*, types::PyList};
use shardroute::ErrorKind;

use crate::{column, error::raise, keys, numbers};

/// The Redis Cluster slot of each key, in order.
#[pyfunction]
pub fn slot_many<'py>(keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    let slots = match of_column(keys, None)? {
        Some(slots) => slots.into_iter().map(|slot| slot as u16).collect(),
        None => keys::answers(keys, |keys, slots| shardroute::slots_into(keys, slots))?,
    };
    numbers::list(keys.py(), &slots)
}

/// The same in an int32 array. A null in a column raises, or gets `null`.
#[pyfunction]
#[pyo3(signature = (keys, null=None))]
pub fn slot_indexes<'py>(keys: &Bound<'py, PyAny>, null: Option<i32>) -> PyResult<Bound<'py, PyAny>> {
    match of_column(keys, null)? {
        Some(slots) => column::int32_array(keys.py(), slots, true),
        None => column::int32_array(keys.py(), keys::answers(keys, fill)?, false),
    }
}

fn of_column(keys: &Bound<'_, PyAny>, null: Option<i32>) -> PyResult<Option<Vec<i32>>> {
    let Some(mut slots) = column::answers(keys, fill)? else { return Ok(None) };
    match (keys.py().detach(|| column::fill_gaps(&mut slots, null)), null) {
        (Some(row), None) => {
            let error = ErrorKind::InvalidArgument.error("got a null, expected a key; `slot_indexes` takes `null=-1`");
            Err(raise(keys.py(), error.at(format!("keys[{row}]"))))
        }
        _ => Ok(Some(slots)),
    }
}

fn fill(keys: &[&[u8]], slots: &mut [i32]) {
    let mut narrow = [0; 256];
    for (keys, slots) in keys.chunks(narrow.len()).zip(slots.chunks_mut(narrow.len())) {
        shardroute::slots_into(keys, &mut narrow[..keys.len()]);
        slots.iter_mut().zip(&narrow).for_each(|(slot, &narrow)| *slot = narrow.into());
    }
}
