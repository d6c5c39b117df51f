//! Which scheme explains where keys were seen.

use pyo3::{
    prelude::*,
    types::{PyList, PyMapping, PyTuple},
};
use serde_json::{Value, json};
use shardroute::{ErrorKind, Identifier};

use crate::{
    edit::Argument,
    error::{OrRaise, wrong_type},
    json,
    keys::{self, Held},
    topology,
};

/// Ranks the schemes by how many observations they explain. A hint gives the nodes' order, names and weights.
#[pyfunction]
#[pyo3(signature = (observed, hint=None, *, hex=false))]
pub fn identify<'py>(observed: &Bound<'py, PyAny>, hint: Argument<'_, 'py>, hex: bool) -> PyResult<Bound<'py, PyAny>> {
    let py = observed.py();
    let (hint, router) = match hint {
        Some(nodes) if nodes.is_instance_of::<PyList>() || nodes.is_instance_of::<PyTuple>() => {
            (json::from_python(nodes, ErrorKind::InvalidArgument)?, None)
        }
        Some(topology) => (0.into(), Some(topology::from_argument("hint", topology)?)),
        None => (Value::Null, None),
    };
    let mut identifier = Identifier::default();
    if keys::is_string(observed) {
        shardroute_formats::read_observed(keys::to_bytes(observed, None)?.as_bytes(), hex, &mut identifier)
            .or_raise(py)?;
    } else if hex {
        return Err(wrong_type("observed", observed, "text, since `hex` is set"));
    } else {
        let pairs = observed.cast::<PyMapping>().map_or(Ok(observed.clone()), |keys| keys.call_method0("items"))?;
        for (at, pair) in keys::iterate(&pairs, "observed", "(key, address) pairs, a dict, or text")?.enumerate() {
            let (key, addr) = read_pair(&pair?, at)?;
            identifier.observe(key.as_bytes(), &addr).or_raise(py)?;
        }
    }
    json::result(
        py,
        &py.detach(|| shardroute_bridge::identify(&json!({"hint": hint}), router.as_ref().as_slice(), &identifier))
            .or_raise(py)?,
    )
}

fn read_pair(pair: &Bound<'_, PyAny>, at: usize) -> PyResult<(Held, String)> {
    let refuse = |found| wrong_type(&format!("observed[{at}]"), found, "a key, and its address as str");
    if keys::is_string(pair) {
        return Err(refuse(pair));
    }
    let [key, addr]: [Bound<'_, PyAny>; 2] = pair.extract().map_err(|_| refuse(pair))?;
    Ok((Held::new(&key, at)?, addr.extract().map_err(|_| refuse(&addr))?))
}
