//! Arrow columns, in and out, through the PyCapsule interface. Nothing is copied, and no package is needed.
#![allow(unsafe_code)]

mod abi;
mod capsule;
mod indexes;
mod read;
pub mod workload;

use capsule::each_array;
pub use indexes::{IndexColumn, int32_array};
use pyo3::prelude::*;
use read::{Fill, Layout};

/// An answer for each row, and -1 for a null, worked out with the GIL released. `None` if `keys` is no column.
pub fn answers(keys: &Bound<'_, PyAny>, fill: impl Fill) -> PyResult<Option<Vec<i32>>> {
    let mut answers = Vec::new();
    let layout = each_array(keys, "keys", Layout::of_keys, |layout, array| {
        // SAFETY: `each_array` gives arrays with what was made of their own schema.
        unsafe { layout.open(array) }
            .and_then(|keys| keys.answer(&fill, &mut answers))
            .map_err(|error| error.at("keys"))
    })?;
    Ok(layout.map(|_| answers))
}

/// Puts `filler`, if there is one, in place of each -1, and says where the first was.
pub fn fill_gaps(answers: &mut [i32], filler: Option<i32>) -> Option<usize> {
    // A fold has no early exit, so it is vectorised.
    if answers.iter().fold(0, |signs, answer| signs | answer) >= 0 {
        return None;
    }
    let first = answers.iter().position(|&answer| answer < 0);
    answers.iter_mut().filter(|answer| **answer < 0).for_each(|answer| *answer = filler.unwrap_or(*answer));
    first
}
