//! How a workload falls on a topology, and how large a deployment should be.

use pyo3::{
    prelude::*,
    types::{PyDict, PyTuple},
};
use shardroute::{
    Error, ErrorKind,
    analyze::{Analyzer as CoreAnalyzer, DEFAULT_TOP, MOST_TOP},
};
use shardroute_formats::workload::Options;
use shardroute_report::Report;

use crate::{bridge, drawn, edit::Argument, error::OrRaise, json, load, numbers, topology};

/// Takes a workload in pieces, in memory that does not grow with it. Analyzers pickle, and merge.
#[pyclass(module = "shardroute")]
pub struct Analyzer {
    router: shardroute::Router,
    core: CoreAnalyzer,
}

#[pymethods]
impl Analyzer {
    #[new]
    fn new(router: &Bound<'_, PyAny>) -> PyResult<Self> {
        let router = topology::from_argument("router", router)?;
        Ok(Self { core: CoreAnalyzer::new(&router), router })
    }

    /// Counts some more of the workload. After an error, none of it has been counted.
    #[pyo3(signature = (load, *, load_format=None, hex=false))]
    fn add(&mut self, load: &Bound<'_, PyAny>, load_format: Option<&str>, hex: bool) -> PyResult<()> {
        let format = load_format.map(str::parse).transpose().map_err(|error: Error| error.at("load_format"));
        let (options, mut core) =
            (Options { format: format.or_raise(load.py())?, hex, named_as_table: false }, self.core.clone());
        let summary = load::stream(load, options, &mut |entries, measures| core.add(entries, measures))?;
        core.note(summary.notes);
        self.core = core;
        Ok(())
    }

    /// Adds what another has counted against the same topology, and returns this one.
    fn merge<'py>(this: Bound<'py, Self>, other: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        let part = other.try_borrow()?.core.partial();
        this.try_borrow_mut()?.core.merge(&part).or_raise(this.py())?;
        Ok(this)
    }

    /// The analysis of all that has been counted so far. `top` is the length of its lists.
    #[pyo3(signature = (*, top=None))]
    fn result<'py>(&self, py: Python<'py>, top: Argument<'_, 'py>) -> PyResult<Bound<'py, PyAny>> {
        let top = read_top(top)?;
        let (router, analysis) = (self.router.clone(), py.detach(|| self.core.finish(top)).or_raise(py)?);
        drawn::result(py, analysis, move |analysis| Ok(Report::analysis(&router, analysis, &[])))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (document, part) = (json::result(py, self.router.topology())?, json::result(py, &self.core.partial())?);
        (py.get_type::<Self>(), (document,), part).into_pyobject(py)
    }

    fn __setstate__(&mut self, state: &Bound<'_, PyAny>) -> PyResult<()> {
        let part = serde_json::from_value(json::from_python(state, ErrorKind::InvalidArgument)?);
        let part = part.map_err(|error| ErrorKind::InvalidArgument.error(format!("got a damaged pickle: {error}")));
        part.and_then(|part| self.core.merge(&part)).or_raise(state.py())
    }
}

fn read_top(top: Argument<'_, '_>) -> PyResult<usize> {
    Ok(top
        .map(|top| numbers::whole("top", top, 1..=MOST_TOP as u64))
        .transpose()?
        .map_or(DEFAULT_TOP, |top| top as usize))
}

/// Load by node, skew, and the keys, tags and slots behind it.
#[pyfunction]
#[pyo3(signature = (router, load, *, top=None, load_format=None, hex=false))]
pub fn analyze<'py>(
    router: &Bound<'py, PyAny>,
    load: &Bound<'py, PyAny>,
    top: Argument<'_, 'py>,
    load_format: Option<&str>,
    hex: bool,
) -> PyResult<Bound<'py, PyAny>> {
    read_top(top)?;
    let mut analyzer = Analyzer::new(router)?;
    analyzer.add(load, load_format, hex)?;
    analyzer.result(router.py(), top)
}

/// How many shards some data and traffic need, and how large, with the working.
#[pyfunction]
#[pyo3(signature = (data, qps, **options))]
pub fn capacity<'py>(
    data: &Bound<'py, PyAny>,
    qps: &Bound<'py, PyAny>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = bridge::keywords(data.py(), options)?;
    options.set_item("data", data)?;
    options.set_item("qps", qps)?;
    bridge::call(data.py(), "capacity", &json::from_python(&options, ErrorKind::InvalidArgument)?, &[])
}
