//! Keys sorted by owner, for scatter and gather.

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyByteArray, PyIterator, PyList, PyMemoryView, PyTuple},
};

use crate::{
    keys, numbers,
    pickle::{self, Reduced},
    raw, repr,
    router::Router,
};

/// The keys that one node owns, or that none does.
#[pyclass(frozen, generic, module = "shardroute")]
pub struct Group {
    /// Their owner, or None for the keys that have none.
    #[pyo3(get)]
    node: Py<PyAny>,
    /// The keys as they were given, in their order.
    #[pyo3(get)]
    keys: Py<PyList>,
    /// Where each was among the keys given.
    #[pyo3(get)]
    positions: Py<PyList>,
    slots: Option<Box<[u16]>>,
    /// Few callers want the slots, so they become a list only when asked for.
    slot_list: PyOnceLock<Py<PyList>>,
}

/// A `Group` for each node that owns any of the keys, by index.
#[pyclass(frozen, get_all, sequence, generic, module = "shardroute")]
pub struct Groups {
    /// The same as a list.
    groups: Py<PyList>,
    /// The keys that no node owns.
    unowned: Py<Group>,
}

pub fn group(router: &Router, keys: &Bound<'_, PyAny>) -> PyResult<Groups> {
    let py = keys.py();
    let keys = to_list(keys)?;
    let marks = keys::answers(&keys, |keys, marks| router.core.mark_into(keys, marks))?;
    let groups = router.core.group_marks(&marks);
    let wrap = |owner: Option<usize>, positions: &[usize], slots: Option<&[u16]>| {
        let group = Group {
            node: router.node_at(py, owner).unbind(),
            keys: raw::pick(&keys, positions)?.unbind(),
            positions: numbers::list(py, positions)?.unbind(),
            slots: slots.map(Into::into),
            slot_list: PyOnceLock::new(),
        };
        Py::new(py, group)
    };
    let owned = groups.iter().map(|group| wrap(Some(group.node.index), group.positions, group.slots));
    let owned = PyList::new(py, owned.collect::<PyResult<Vec<_>>>()?)?.unbind();
    let slots = router.core.slot_count().map(|_| groups.unowned().iter().map(|&at| marks[at] as u16));
    Ok(Groups { groups: owned, unowned: wrap(None, groups.unowned(), slots.map(Vec::from_iter).as_deref())? })
}

fn to_list<'py>(keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    if let Ok(list) = keys.cast_exact::<PyList>() {
        return Ok(list.clone());
    }
    if let Ok(tuple) = keys.cast_exact::<PyTuple>() {
        return Ok(tuple.to_list());
    }
    let list = PyList::empty(keys.py());
    for key in keys::iterate(keys, "keys", "keys")? {
        let key = key?;
        // A generator may refill one buffer for every key.
        let is_mutable = key.is_instance_of::<PyByteArray>() || key.is_instance_of::<PyMemoryView>();
        list.append(if is_mutable { keys::to_bytes(&key, None)?.into_any() } else { key })?;
    }
    Ok(list)
}

#[pymethods]
impl Group {
    /// The slot of each, in a slot scheme.
    #[getter]
    fn slots(&self, py: Python<'_>) -> PyResult<Option<&Py<PyList>>> {
        let Some(slots) = &self.slots else { return Ok(None) };
        self.slot_list.get_or_try_init(py, || Ok(numbers::list(py, slots)?.unbind())).map(Some)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        pickle::by_fields(this, &["node", "keys", "positions", "slots"])
    }

    #[staticmethod]
    fn _unpickle(node: Py<PyAny>, keys: Py<PyList>, positions: Py<PyList>, slots: Option<Vec<u16>>) -> Self {
        Self { node, keys, positions, slots: slots.map(Into::into), slot_list: PyOnceLock::new() }
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        repr::of(this, &["node", "keys", "positions", "slots"])
    }
}

#[pymethods]
impl Groups {
    fn __len__(&self, py: Python<'_>) -> usize {
        self.groups.bind(py).len()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> PyResult<Bound<'py, PyAny>> {
        self.groups.bind(py).as_any().get_item(index)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.groups.bind(py).try_iter()
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        pickle::by_fields(this, &["groups", "unowned"])
    }

    #[staticmethod]
    fn _unpickle(groups: Py<PyList>, unowned: Py<Group>) -> Self {
        Self { groups, unowned }
    }

    fn __repr__(&self) -> String {
        format!("Groups({}, unowned={})", self.groups, self.unowned)
    }
}
