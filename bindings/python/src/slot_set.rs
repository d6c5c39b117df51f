//! The `SlotSet` class.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pyo3::{
    prelude::*,
    pyclass::CompareOp,
    types::{PyIterator, PyList, PyString, PyTuple, PyType},
};
use shardroute::cluster;

use crate::{
    error::{OrRaise, wrong_type},
    keys, numbers,
};

/// An immutable set of Redis Cluster slots, in 2 KB. It has the operators of `frozenset`, and `~` for the rest.
#[pyclass(frozen, module = "shardroute")]
pub struct SlotSet(cluster::SlotSet);

fn range(item: &Bound<'_, PyAny>) -> PyResult<[u16; 2]> {
    if !item.is_instance_of::<PyTuple>() && !item.is_instance_of::<PyList>() {
        return numbers::slot(item, None).map(|slot| [slot, slot]);
    }
    let ends: [Bound<'_, PyAny>; 2] =
        item.extract().map_err(|_| wrong_type("slots", item, "a slot, or a pair (first, last)"))?;
    Ok([numbers::slot(&ends[0], None)?, numbers::slot(&ends[1], None)?])
}

#[pymethods]
impl SlotSet {
    #[new]
    #[pyo3(signature = (slots=None))]
    fn new(py: Python<'_>, slots: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let Some(slots) = slots else { return Ok(Self(cluster::SlotSet::default())) };
        if let Ok(text) = slots.cast::<PyString>() {
            return text.to_str()?.parse().map(Self).or_raise(py);
        }
        let ranges = keys::iterate(slots, "slots", "slots and ranges")?.map(|item| range(&item?));
        cluster::SlotSet::from_ranges(&ranges.collect::<PyResult<Vec<_>>>()?).map(Self).or_raise(py)
    }

    /// Its slots as the fewest (first, last) ranges, in order.
    #[getter]
    fn ranges<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.ranges().into_iter().map(<(u16, u16)>::from))
    }

    /// Whether the sets share no slot.
    fn isdisjoint(&self, other: &Self) -> bool {
        self.0.is_disjoint(&other.0)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __contains__(&self, slot: &Bound<'_, PyAny>) -> bool {
        slot.extract().is_ok_and(|slot| self.0.contains(slot))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        numbers::list(py, &self.0.iter().collect::<Vec<_>>())?.try_iter()
    }

    fn __or__(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0))
    }

    fn __and__(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0))
    }

    fn __sub__(&self, other: &Self) -> Self {
        Self(self.0.difference(&other.0))
    }

    fn __xor__(&self, other: &Self) -> Self {
        Self(self.0.symmetric_difference(&other.0))
    }

    fn __invert__(&self) -> Self {
        Self(self.0.complement())
    }

    fn __richcmp__(&self, other: &Self, comparison: CompareOp) -> bool {
        let within = self.0.is_subset(&other.0);
        let around = self.0.is_superset(&other.0);
        if within || around { comparison.matches(around.cmp(&within)) } else { matches!(comparison, CompareOp::Ne) }
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_string(),))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("SlotSet('{}')", self.0)
    }
}
