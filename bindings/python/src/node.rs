//! The `Node` class.

use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyString, PyTuple, PyType},
};
use shardroute::State;

use crate::repr;

/// A server that can own keys. Nodes are immutable and hashable, and compare by value.
// The fields are ready-made objects, which Python reads with no call into Rust.
#[pyclass(frozen, module = "shardroute")]
pub struct Node {
    /// Its place in `Router.nodes`, which every derived router keeps.
    #[pyo3(get)]
    index: Py<PyAny>,
    /// Its address, as written.
    #[pyo3(get)]
    pub addr: Py<PyString>,
    /// Its name, if it has one. In a cluster, the node ID.
    #[pyo3(get)]
    name: Py<PyAny>,
    /// Its weight as written, if it has one.
    #[pyo3(get)]
    weight: Py<PyAny>,
    /// The addresses of its replicas.
    #[pyo3(get)]
    replicas: Py<PyTuple>,
    /// "up", "down" or "removed". Only a node that is up owns keys.
    #[pyo3(get)]
    state: Py<PyString>,
    /// In a slot scheme, its slots as (first, last) ranges, ends inclusive.
    #[pyo3(get)]
    slots: Py<PyAny>,
    /// Kept, since a node is often the key to a dict of connections.
    hash: isize,
}

const FIELDS: [&str; 7] = ["index", "addr", "name", "weight", "replicas", "state", "slots"];

#[derive(FromPyObject, IntoPyObject)]
enum Weight {
    Whole(u64),
    Other(f64),
}

impl Node {
    pub fn wrap(py: Python<'_>, node: &shardroute::Node) -> PyResult<Self> {
        let shardroute::Node { index, addr, name, weight, replicas, state, slots } = node;
        let weight =
            weight.as_ref().map(|weight| weight.as_u64().map_or(Weight::Other(weight.as_f64()), Weight::Whole));
        let state = match state {
            State::Up => "up",
            State::Down => "down",
            State::Removed => "removed",
        };
        Self::new(py, *index, addr, name.as_deref(), weight, replicas.clone(), state, slots.clone())
    }

    /// What picks this node in `router`: its name, unless it has none or shares it, and then its address.
    pub fn label(&self, py: Python<'_>, router: &shardroute::Router) -> PyResult<String> {
        let name: Option<String> = self.name.extract(py)?;
        let is_unique = |name: &String| router.find_nodes(name).is_ok_and(|found| found.len() == 1);
        name.filter(is_unique).map_or_else(|| self.addr.extract(py), Ok)
    }

    /// In the order of [`FIELDS`].
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.index, &self.addr, &self.name, &self.weight, &self.replicas, &self.state, &self.slots).into_pyobject(py)
    }
}

#[pymethods]
impl Node {
    #[new]
    #[pyo3(
        signature = (index, addr, name=None, weight=None, replicas=Vec::new(), state="up", slots=None),
        text_signature = "(index, addr, name=None, weight=None, replicas=(), state='up', slots=None)"
    )]
    #[expect(clippy::too_many_arguments, reason = "one for each field")]
    fn new(
        py: Python<'_>,
        index: usize,
        addr: &str,
        name: Option<&str>,
        weight: Option<Weight>,
        replicas: Vec<String>,
        state: &str,
        slots: Option<Vec<[u16; 2]>>,
    ) -> PyResult<Self> {
        let slots = slots.map(|ranges| PyTuple::new(py, ranges.into_iter().map(<(u16, u16)>::from))).transpose()?;
        Ok(Self {
            hash: (index, addr).into_pyobject(py)?.hash()?,
            index: index.into_py_any(py)?,
            addr: PyString::new(py, addr).unbind(),
            name: name.into_py_any(py)?,
            weight: weight.into_py_any(py)?,
            replicas: PyTuple::new(py, replicas)?.unbind(),
            state: PyString::intern(py, state).unbind(),
            slots: slots.into_py_any(py)?,
        })
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        Ok(self.hash == other.hash && (std::ptr::eq(self, other) || self.values(py)?.eq(other.values(py)?)?))
    }

    fn __hash__(&self) -> isize {
        self.hash
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((py.get_type::<Self>(), self.values(py)?))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        repr::of(this, &FIELDS)
    }
}
