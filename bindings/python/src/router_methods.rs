//! The methods of `Router`, except for `route`, which is in `raw`.

use pyo3::{
    prelude::*,
    types::{PyList, PyTuple},
};
use shardroute::cluster::View;
use shardroute_formats::ParseOptions;
use shardroute_report::Report;

use crate::{
    column,
    command::{self, CommandTable, Route},
    edit::{self, Argument},
    error::OrRaise,
    group::{self, Groups},
    json, keys, numbers, raw,
    redirect::Redirect,
    router::Router,
    schemes, topology,
};

impl Router {
    /// Each key's owner, and whether the keys came as an Arrow column.
    fn owners(&self, keys: &Bound<'_, PyAny>) -> PyResult<(Vec<i32>, bool)> {
        let fill = |keys: &[&[u8]], owners: &mut [i32]| self.core.route_into(keys, owners);
        match column::answers(keys, fill)? {
            Some(owners) => Ok((owners, true)),
            None => Ok((keys::answers(keys, fill)?, false)),
        }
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

    /// The names that `pool` can pick from in such text. There are none in a format that holds one topology.
    #[staticmethod]
    fn pools(text: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        topology::read_text(text, shardroute_formats::pools)
    }

    /// A router from a file in any known format, with the options of `parse`.
    #[staticmethod]
    #[pyo3(signature = (path, pool=None, host=None))]
    fn load(path: &Bound<'_, PyAny>, pool: Option<&str>, host: Option<&str>) -> PyResult<Self> {
        Self::wrap(path.py(), topology::from_file(path, &ParseOptions { pool, host })?)
    }

    /// A router from a node's reply to `CLUSTER SLOTS`, `SHARDS` or `NODES`. `host` is the host that was asked.
    #[staticmethod]
    #[pyo3(signature = (value, host=None))]
    fn from_reply(value: &Bound<'_, PyAny>, host: Option<&str>) -> PyResult<Self> {
        let router = shardroute_formats::cluster::router(&topology::view(value)?, host);
        Self::wrap(value.py(), router.or_raise(value.py())?)
    }

    /// The same from several nodes' replies, merged by config epoch as Redis settles them.
    #[staticmethod]
    #[pyo3(signature = (replies, host=None))]
    fn from_replies(replies: &Bound<'_, PyAny>, host: Option<&str>) -> PyResult<Self> {
        let py = replies.py();
        let views = topology::views(replies)?;
        Self::wrap(py, py.detach(|| shardroute_formats::cluster::router(&View::merge(&views)?, host)).or_raise(py)?)
    }

    /// The node that owns each key, in order, with None for a key that has no owner.
    fn route_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let py = keys.py();
        raw::list_of(py, &self.owners(keys)?.0, |&owner| Ok(self.node_at(py, owner.try_into().ok())))
    }

    /// Each key's owner as an index into `nodes`, in an int32 array. A key with none raises, or gets `unowned`.
    #[pyo3(signature = (keys, unowned=None))]
    fn route_indexes<'py>(&self, keys: &Bound<'py, PyAny>, unowned: Option<i32>) -> PyResult<Bound<'py, PyAny>> {
        let (mut owners, is_column) = self.owners(keys)?;
        let mut fill_gaps = || column::fill_gaps(&mut owners, unowned);
        let first_gap = if is_column { keys.py().detach(fill_gaps) } else { fill_gaps() };
        if first_gap.is_some() && unowned.is_none() {
            shardroute_core::require_owners(&owners).or_raise(keys.py())?;
        }
        column::int32_array(keys.py(), owners, is_column)
    }

    /// Each step from a key to its node.
    fn explain<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        json::result(key.py(), &self.core.explain(&*keys::read(key)?))
    }

    /// The keys sorted by owner, each with its position, so that replies can be put back in order.
    fn group(&self, keys: &Bound<'_, PyAny>) -> PyResult<Groups> {
        group::group(self, keys)
    }

    /// Up to `n` distinct nodes for a key, in fallback order.
    fn candidates<'py>(&self, key: &Bound<'py, PyAny>, n: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let count = numbers::whole("n", n, 0..=u64::MAX)?.try_into().unwrap_or(usize::MAX);
        let nodes = self.core.candidates(&*keys::read(key)?, count);
        raw::list_of(key.py(), &nodes, |node| Ok(self.node_at(key.py(), Some(node.index))))
    }

    /// A key's slot in this router's scheme, or None if the scheme has no slots.
    fn slot(&self, key: &Bound<'_, PyAny>) -> PyResult<Option<u16>> {
        Ok(self.core.slot(&*keys::read(key)?))
    }

    /// The node that owns a slot, or None if no node does.
    fn owner<'py>(&self, slot: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let owner = self.core.owner(numbers::slot(slot, self.core.slot_count())?).or_raise(slot.py())?;
        Ok(self.node_at(slot.py(), owner.map(|node| node.index)))
    }

    /// A short hash tag that lands on a slot, or on a node.
    #[pyo3(signature = (*, slot=None, node=None))]
    fn tag<'py>(
        &self,
        py: Python<'py>,
        slot: Argument<'_, 'py>,
        node: Argument<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        schemes::tag(py, &self.core, slot, node)
    }

    /// The nodes that a span of a `range` table touches, in order, each with its part of the span.
    #[pyo3(signature = (prefix, first=None, last=None, *, start=None, end=None))]
    fn route_span<'py>(
        &self,
        py: Python<'py>,
        prefix: &str,
        first: Argument<'_, 'py>,
        last: Argument<'_, 'py>,
        start: Argument<'_, 'py>,
        end: Argument<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        schemes::route_span(py, &self.core, prefix, [first, last], [start, end])
    }

    /// The owner of a `layered` key whose fields are given apart: in the topology's order, or by name.
    fn route_fields<'py>(&self, fields: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let owner = self.core.route_fields(&schemes::fields(&self.core, fields)?).or_raise(fields.py())?;
        Ok(self.node_at(fields.py(), owner.map(|node| node.index)))
    }

    /// The address that takes a read of a key. Count `turn` up, or draw it at random, to spread reads.
    #[pyo3(signature = (key, read_from="replica", turn=0))]
    fn route_read(&self, key: &Bound<'_, PyAny>, read_from: &str, turn: usize) -> PyResult<Option<&str>> {
        Ok(self.core.route_read(&*keys::read(key)?, read_from.parse().or_raise(key.py())?, turn))
    }

    /// Where a command goes, given its name and arguments.
    #[pyo3(signature = (args, table=None))]
    fn route_command(this: &Bound<'_, Self>, args: &Bound<'_, PyAny>, table: Option<&CommandTable>) -> PyResult<Route> {
        command::route(this, args, table)
    }

    /// Where a transaction goes as a whole. `WATCH`, `MULTI` and `EXEC` may be among the commands, or be left out.
    #[pyo3(signature = (commands, table=None))]
    fn route_transaction(
        this: &Bound<'_, Self>,
        commands: &Bound<'_, PyAny>,
        table: Option<&CommandTable>,
    ) -> PyResult<Route> {
        command::route_transaction(this, commands, table)
    }

    /// The router after a redirect. Only `MOVED` changes anything, and it rebuilds nothing.
    fn moved(&self, py: Python<'_>, redirect: &Redirect) -> PyResult<Self> {
        Self::derive(py, self.core.moved(&redirect.0).or_raise(py)?, Some(self))
    }

    /// A router for when these nodes are down. They stay listed, and own nothing.
    fn without(&self, nodes: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = nodes.py();
        let labels = edit::labels(&self.core, "nodes", nodes)?;
        Self::derive(py, py.detach(|| self.core.without(&labels)).or_raise(py)?, Some(self))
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
        Self::derive(py, py.detach(|| shardroute_bridge::edit_value(&self.core, &request)).or_raise(py)?, Some(self))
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

    /// The URL that a Redis client connects to for each node, or None for a node that is not up.
    #[pyo3(signature = (db=None))]
    fn redis_urls(&self, py: Python<'_>, db: Option<u32>) -> PyResult<Vec<Option<String>>> {
        self.core.redis_urls(db).or_raise(py)
    }

    /// The topology document, with every option spelt out.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, &self.core.to_json())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>().getattr("_unpickle")?, (self.core.to_json(), self.warnings(py), self.core.save_origin()))
            .into_pyobject(py)
    }

    /// What else the router's text said, such as its nodes' other addresses, travels beside its document.
    #[staticmethod]
    #[pyo3(signature = (document, warnings, origin=""))]
    fn _unpickle(py: Python<'_>, document: &str, warnings: Vec<String>, origin: &str) -> PyResult<Self> {
        let core = py.detach(|| shardroute::Router::from_json(document)).or_raise(py)?;
        let core = core.clone().restore_origin(origin).unwrap_or(core);
        let known = core.warnings();
        Self::wrap(py, core.with_warnings(warnings.into_iter().filter(|warning| !known.contains(warning))))
    }

    fn _repr_html_(&self, py: Python<'_>) -> String {
        py.detach(|| Report::topology(&self.core, &[]).fragment())
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let scheme = self.core.scheme().name;
        let count = self.nodes.len();
        let plural = if count == 1 { "" } else { "s" };
        format!("<shardroute.Router {scheme}, {count} node{plural}, fingerprint {}>", self.fingerprint(py))
    }
}
