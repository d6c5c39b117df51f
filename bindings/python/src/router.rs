//! The `Router` class. Its `route` method is in `raw`.

use pyo3::{
    prelude::*,
    sync::PyOnceLock,
    types::{PyBytes, PyList, PyTuple, PyType},
};
use shardroute::ErrorKind;
use shardroute_formats::ParseOptions;

use crate::{edit, error::OrRaise, json, keys, node::Node, topology};

/// Places keys as the system in a topology document does. It is immutable, and threads may share it.
#[pyclass(frozen, weakref, module = "shardroute")]
pub struct Router {
    pub core: shardroute::Router,
    /// Made once, in the core's order, so that a lookup only hands out a reference.
    nodes: Vec<Py<Node>>,
    node_tuple: Py<PyTuple>,
}

impl Router {
    fn wrap(py: Python<'_>, core: shardroute::Router) -> PyResult<Self> {
        let nodes = core.nodes().iter().map(|node| Py::new(py, Node::wrap(py, node)?)).collect::<PyResult<Vec<_>>>()?;
        Ok(Self { node_tuple: PyTuple::new(py, &nodes)?.unbind(), nodes, core })
    }

    /// The node with this index, or `None` for no owner.
    #[inline]
    pub fn node_at<'py>(&self, py: Python<'py>, index: Option<usize>) -> Bound<'py, PyAny> {
        index.map_or_else(|| py.None().into_bound(py), |index| self.nodes[index].bind(py).clone().into_any())
    }

    fn owners(&self, keys: &Bound<'_, PyAny>) -> PyResult<Vec<i32>> {
        keys::answers(keys, |keys, owners| self.core.route_into(keys, owners))
    }
}

#[pymethods]
impl Router {
    #[new]
    fn new(document: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::wrap(document.py(), topology::from_document(document)?)
    }

    /// A router from text in any known format. `pool` picks one of several; `host` fills in an empty host.
    #[staticmethod]
    #[pyo3(signature = (text, pool=None, host=None))]
    fn parse(text: &Bound<'_, PyAny>, pool: Option<&str>, host: Option<&str>) -> PyResult<Self> {
        Self::wrap(text.py(), topology::from_text(text, &ParseOptions { pool, host })?)
    }

    /// A router from a file in any known format, with the options of `parse`.
    #[staticmethod]
    #[pyo3(signature = (path, pool=None, host=None))]
    fn load(path: &Bound<'_, PyAny>, pool: Option<&str>, host: Option<&str>) -> PyResult<Self> {
        Self::wrap(path.py(), topology::from_file(path, &ParseOptions { pool, host })?)
    }

    /// The node that owns each key, in order, with None for a key that has no owner.
    fn route_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let py = keys.py();
        PyList::new(py, self.owners(keys)?.into_iter().map(|owner| self.node_at(py, owner.try_into().ok())))
    }

    /// Each key's owner as an index into `nodes`, in an int32 array. A key with none raises, or gets `unowned`.
    #[pyo3(signature = (keys, unowned=None))]
    fn route_indexes<'py>(&self, keys: &Bound<'py, PyAny>, unowned: Option<i32>) -> PyResult<Bound<'py, PyAny>> {
        static ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();

        let py = keys.py();
        let mut owners = self.owners(keys)?;
        match unowned {
            None => shardroute::require_owners(&owners).or_raise(py)?,
            Some(unowned) => owners.iter_mut().filter(|owner| **owner < 0).for_each(|owner| *owner = unowned),
        }
        let bytes: Vec<[u8; 4]> = owners.into_iter().map(i32::to_ne_bytes).collect();
        ARRAY.import(py, "array", "array")?.call1(("i", PyBytes::new(py, bytes.as_flattened())))
    }

    /// Each step from a key to its node.
    fn explain<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let explanation = self.core.explain(keys::to_bytes(key, None)?.as_bytes());
        let text = serde_json::to_string(&explanation).map_err(|error| ErrorKind::Internal.error(error.to_string()));
        json::to_python(key.py(), &text.or_raise(key.py())?)
    }

    /// A router for when these nodes are down. They stay listed, and own nothing.
    fn without(&self, nodes: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = nodes.py();
        let labels = edit::labels(&self.core, "nodes", nodes)?;
        Self::wrap(py, py.detach(|| self.core.without(&labels)).or_raise(py)?)
    }

    /// A router for a changed configuration. Every node keeps its index.
    #[pyo3(signature = (*, add=None, remove=None, replace=None, weights=None, options=None))]
    fn edit<'py>(
        &self,
        py: Python<'py>,
        add: Option<&Bound<'py, PyAny>>,
        remove: Option<&Bound<'py, PyAny>>,
        replace: Option<&Bound<'py, PyAny>>,
        weights: Option<&Bound<'py, PyAny>>,
        options: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        let request = edit::request(py, &self.core, [add, remove, replace, weights, options])?;
        Self::wrap(py, py.detach(|| shardroute_bridge::edit(&self.core, &request)).or_raise(py)?)
    }

    /// Every node, at its index.
    #[getter]
    fn nodes(&self) -> &Py<PyTuple> {
        &self.node_tuple
    }

    /// The traps in this topology.
    #[getter]
    fn warnings(&self, py: Python<'_>) -> Vec<String> {
        py.detach(|| self.core.warnings())
    }

    /// A digest of the placement: routers that share it send every key to the same address.
    #[getter]
    fn fingerprint(&self, py: Python<'_>) -> String {
        py.detach(|| self.core.fingerprint())
    }

    /// The topology document, with every option spelt out.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.core.to_json())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>().getattr("_unpickle")?, (self.core.to_json(), self.warnings(py))).into_pyobject(py)
    }

    /// Warnings about the text that a router was read from are not in its document, so they travel beside it.
    #[staticmethod]
    fn _unpickle(py: Python<'_>, document: &str, warnings: Vec<String>) -> PyResult<Self> {
        let core = py.detach(|| shardroute::Router::from_json(document)).or_raise(py)?;
        let known = core.warnings();
        Self::wrap(py, core.with_warnings(warnings.into_iter().filter(|warning| !known.contains(warning))))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let (scheme, count) = (&self.core.topology().scheme, self.nodes.len());
        let plural = if count == 1 { "" } else { "s" };
        format!("<shardroute.Router {scheme}, {count} node{plural}, fingerprint {}>", self.fingerprint(py))
    }
}
