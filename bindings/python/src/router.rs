//! What a `Router` holds. Its methods are in `router_methods`, above the modules that take a `Router` as an argument.

use pyo3::{prelude::*, types::PyTuple};

use crate::node::Node;

/// Places keys as the system in a topology document does. It is immutable, and threads may share it.
#[pyclass(frozen, weakref, module = "shardroute")]
pub struct Router {
    pub core: shardroute::Router,
    /// Made once, in the core's order, so that a lookup only hands out a reference.
    pub nodes: Vec<Py<Node>>,
    pub node_tuple: Py<PyTuple>,
}

impl Router {
    pub fn wrap(py: Python<'_>, core: shardroute::Router) -> PyResult<Self> {
        Self::derive(py, core, None)
    }

    /// Shares the nodes that are as they were in `parent`.
    pub fn derive(py: Python<'_>, core: shardroute::Router, parent: Option<&Self>) -> PyResult<Self> {
        let wrap = |node: &shardroute::Node| match parent {
            Some(parent) if parent.core.nodes().get(node.index) == Some(node) => {
                Ok(parent.nodes[node.index].clone_ref(py))
            }
            _ => Py::new(py, Node::wrap(py, node)?),
        };
        let nodes = core.nodes().iter().map(wrap).collect::<PyResult<Vec<_>>>()?;
        Ok(Self { node_tuple: PyTuple::new(py, &nodes)?.unbind(), nodes, core })
    }

    /// The node with this index, or `None` for no owner.
    #[inline]
    pub fn node_at<'py>(&self, py: Python<'py>, index: Option<usize>) -> Bound<'py, PyAny> {
        index.map_or_else(|| py.None().into_bound(py), |index| self.nodes[index].bind(py).as_any().clone())
    }
}
