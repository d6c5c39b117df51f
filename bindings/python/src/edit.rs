//! The arguments of `Router.edit` and `Router.without`, as the core takes them.

use pyo3::{
    prelude::*,
    types::{PyDict, PyList, PyMapping, PyString},
};
use serde_json::Value;
use shardroute::{ErrorKind, Router};
use shardroute_core::text::quote;

use crate::{
    error::{raise, wrong_type},
    json,
    keys::iterate,
    node::Node,
};

/// An optional argument.
pub type Argument<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// The request for a call whose keywords are those of an edit of `router`, `fail`, and some plain values.
pub fn with_options(router: &Router, keywords: &Bound<'_, PyDict>) -> PyResult<Value> {
    let take = |name| {
        keywords.call_method1("pop", (name, None::<bool>))?.extract::<Option<Bound<'_, PyAny>>>().map_err(PyErr::from)
    };
    let edit = [take("add")?, take("remove")?, take("replace")?, take("weights")?, take("options")?];
    if let Some(failed) = keywords.get_item("fail")? {
        keywords.set_item("fail", labels(router, "fail", &failed)?)?;
    }
    let mut whole = json::from_python(keywords, ErrorKind::InvalidArgument)?;
    for (name, value) in
        request(keywords.py(), router, edit.each_ref().map(Option::as_ref))?.as_object().into_iter().flatten()
    {
        whole[name] = value.clone();
    }
    Ok(whole)
}

/// The request for an edit of `router`.
pub fn request<'py>(
    py: Python<'py>,
    router: &Router,
    [add, remove, replace, weights, options]: [Argument<'_, 'py>; 5],
) -> PyResult<Value> {
    let request = PyDict::new(py);
    if let Some(add) = add {
        // Iterating over one node's dict would add servers called "addr" and "name".
        if add.cast::<PyMapping>().is_ok() {
            return Err(wrong_type("add", add, "an iterable of nodes; put a single one in a list"));
        }
        request.set_item("add", PyList::new(py, iterate(add, "add", "nodes")?.collect::<PyResult<Vec<_>>>()?)?)?;
    }
    if let Some(remove) = remove {
        request.set_item("remove", labels(router, "remove", remove)?)?;
    }
    for (argument, changes) in [("replace", replace), ("weights", weights)] {
        if let Some(changes) = changes {
            request.set_item(argument, by_label(router, argument, changes)?)?;
        }
    }
    if let Some(options) = options {
        request.set_item("options", mapping("options", options)?)?;
    }
    json::from_python(&request, ErrorKind::InvalidEdit)
}

/// The name or address of each node in an iterable.
pub fn labels(router: &Router, argument: &str, nodes: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let nodes = iterate(nodes, argument, "nodes")?.enumerate();
    nodes.map(|(position, node)| label(router, &format!("{argument}[{position}]"), &node?)).collect()
}

fn by_label<'py>(router: &Router, argument: &str, changes: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    let labelled = PyDict::new(changes.py());
    for change in mapping(argument, changes)?.items()? {
        let node = label(router, argument, &change.get_item(0)?)?;
        if labelled.contains(&node)? {
            let error = ErrorKind::InvalidEdit.error(format!("got {} twice, expected each node once", quote(&node)));
            return Err(raise(changes.py(), error.at(argument)));
        }
        labelled.set_item(node, change.get_item(1)?)?;
    }
    Ok(labelled)
}

pub fn label(router: &Router, location: &str, node: &Bound<'_, PyAny>) -> PyResult<String> {
    if let Ok(node) = node.cast::<Node>() {
        node.get().label(node.py(), router)
    } else if node.is_instance_of::<PyString>() {
        node.extract()
    } else {
        Err(wrong_type(location, node, "a Node, or a node's name or address"))
    }
}

fn mapping<'a, 'py>(argument: &str, value: &'a Bound<'py, PyAny>) -> PyResult<&'a Bound<'py, PyMapping>> {
    value.cast().map_err(|_| wrong_type(argument, value, "a dict"))
}
