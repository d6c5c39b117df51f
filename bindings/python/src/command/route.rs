//! The `Route` and `Part` classes.

use std::borrow::Cow;

use pyo3::{
    prelude::*,
    types::{PyBytes, PyList, PyString},
};
use shardroute::command::{self, Positions};

use crate::{
    error::OrRaise,
    numbers,
    pickle::{self, Reduced},
    repr,
    router::Router,
};

/// Where a command goes.
#[pyclass(frozen, module = "shardroute")]
pub struct Route {
    router: Py<Router>,
    kind: Cow<'static, str>,
    /// An index in the router.
    node: Option<usize>,
    slot: Option<u16>,
    keys: Positions,
    channels: Positions,
    read_only: bool,
    merge: Cow<'static, str>,
    parts: Vec<Py<Part>>,
}

/// One of the commands that a split command becomes.
#[pyclass(frozen, get_all, module = "shardroute")]
pub struct Part {
    /// The node that gets it.
    node: Py<PyAny>,
    /// Its slot, in a slot scheme.
    slot: Option<u16>,
    /// The whole command, name first.
    args: Py<PyList>,
    /// For each of its keys, which of the original's keys it is: its place in a reply merged in key order.
    positions: Py<PyList>,
}

impl Route {
    pub(super) fn wrap(router: &Bound<'_, Router>, route: command::Route<'_>) -> PyResult<Self> {
        let py = router.py();
        let wrap = |part: command::Part<'_>| {
            let args = PyList::new(py, part.args.iter().map(|arg| PyBytes::new(py, arg)))?.unbind();
            let node = router.get().node_at(py, Some(part.node)).unbind();
            Py::new(py, Part { node, slot: part.slot, args, positions: numbers::list(py, &part.positions)?.unbind() })
        };
        let command::Route { kind, node, slot, keys, channels, read_only, merge, parts, .. } = route;
        Ok(Self {
            router: router.clone().unbind(),
            kind: kind.name().into(),
            node,
            slot,
            keys,
            channels,
            read_only,
            merge: merge.name().into(),
            parts: parts.into_iter().map(wrap).collect::<PyResult<_>>()?,
        })
    }

    fn owner(&self) -> Option<&shardroute::Node> {
        self.node.map(|index| &self.router.get().core.nodes()[index])
    }
}

#[pymethods]
impl Route {
    /// Which nodes get it.
    #[getter]
    fn kind(&self) -> &str {
        &self.kind
    }

    /// The node, if it goes to one node.
    #[getter]
    fn node<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        self.router.get().node_at(py, self.node)
    }

    /// That node's address.
    #[getter]
    fn addr(&self) -> Option<&Py<PyString>> {
        self.node.map(|index| &self.router.get().nodes[index].get().addr)
    }

    /// The slot, if it goes to one node of a slot scheme.
    #[getter]
    fn slot(&self) -> Option<u16> {
        self.slot
    }

    /// Which arguments are keys. The command's name is argument 0.
    #[getter]
    fn keys(&self) -> Vec<usize> {
        self.keys.to_vec()
    }

    /// Which arguments are hashed without being keys, as the channels of sharded pub/sub are.
    #[getter]
    fn channels(&self) -> Vec<usize> {
        self.channels.to_vec()
    }

    /// Whether it only reads, so that a replica may answer it.
    #[getter]
    fn read_only(&self) -> bool {
        self.read_only
    }

    /// How to make one reply of several.
    #[getter]
    fn merge(&self) -> &str {
        &self.merge
    }

    /// The commands to send in its place, if it is split.
    #[getter]
    fn parts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, &self.parts)
    }

    /// Like `addr`, but a command that only reads may go to a replica, as in `Router.route_read`.
    #[pyo3(signature = (read_from="replica", turn=0))]
    fn reader(&self, py: Python<'_>, read_from: &str, turn: usize) -> PyResult<Option<&str>> {
        let from = read_from.parse().or_raise(py)?;
        Ok(self.owner().map(|node| if self.read_only { node.reader(from, turn) } else { &node.addr }))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        let Self { router, kind, node, slot, keys, channels, read_only, merge, parts } = self;
        let values = (router, &**kind, node, slot, keys.to_vec(), channels.to_vec(), read_only, &**merge, parts);
        pickle::by_values::<Self>(values.into_pyobject(py)?)
    }

    #[staticmethod]
    #[expect(clippy::too_many_arguments, reason = "one for each field")]
    fn _unpickle(
        router: Py<Router>,
        kind: String,
        node: Option<usize>,
        slot: Option<u16>,
        keys: Vec<usize>,
        channels: Vec<usize>,
        read_only: bool,
        merge: String,
        parts: Vec<Py<Part>>,
    ) -> Self {
        let [keys, channels] = [keys, channels].map(Positions::from_iter);
        Self { router, kind: kind.into(), node, slot, keys, channels, read_only, merge: merge.into(), parts }
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        repr::of(this, &["kind", "addr", "slot", "keys", "channels", "read_only", "merge", "parts"])
    }
}

#[pymethods]
impl Part {
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        pickle::by_fields(this, &["node", "slot", "args", "positions"])
    }

    #[staticmethod]
    fn _unpickle(node: Py<PyAny>, slot: Option<u16>, args: Py<PyList>, positions: Py<PyList>) -> Self {
        Self { node, slot, args, positions }
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        repr::of(this, &["node", "slot", "args", "positions"])
    }
}
