//! How a workload falls on a topology, and how large a deployment should be.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::{
    prelude::*,
    types::{PyDict, PyTuple},
};
use shardroute::{
    AnalyzeRequest, Error, ErrorKind,
    analyze::{Analyzer as CoreAnalyzer, MAX_TOP, PartialAnalysis},
    workload::LoadSummary,
};
use shardroute_core::document::Field;
use shardroute_formats::workload::Options;
use shardroute_report::Report;

use crate::{bridge, drawn, edit::Argument, error::OrRaise, json, load, numbers, topology};

/// Takes a workload in pieces, in memory that does not grow with it. Analyzers pickle and merge, and threads may
/// share one.
#[pyclass(frozen, module = "shardroute")]
pub struct Analyzer {
    router: shardroute::Router,
    /// Never locked while Python code runs, so a workload's generator may wait for another thread or call back.
    counts: Mutex<Counts>,
}

struct Counts {
    total: CoreAnalyzer,
    /// While one `add` works on a copy of `total`: what others have merged since, which that copy lacks.
    missed: Option<Missed>,
}

/// Empty until something is missed, since an analyzer is large.
type Missed = Option<CoreAnalyzer>;

impl Analyzer {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy of the total to count into, unless another call has one. That spares a lone thread the cost of merging.
    fn take_copy(&self) -> Option<CoreAnalyzer> {
        let mut counts = self.counts();
        if counts.missed.is_some() {
            return None;
        }
        counts.missed = Some(None);
        Some(counts.total.clone())
    }

    /// Makes the copy the total, unless counting into it failed.
    fn return_copy(&self, py: Python<'_>, copy: PyResult<CoreAnalyzer>) -> PyResult<()> {
        // One lock throughout: without a GIL, what another thread merged in between would be lost.
        let mut counts = self.counts();
        let missed = counts.missed.take().flatten();
        let mut copy = copy?;
        if let Some(Err(error)) = missed.map(|missed| copy.merge(&missed.partial())) {
            drop(counts);
            return Err(error).or_raise(py);
        }
        counts.total = copy;
        Ok(())
    }

    fn merge_part(&self, part: &PartialAnalysis) -> shardroute::Result<()> {
        let mut counts = self.counts();
        counts.total.merge(part)?;
        match &mut counts.missed {
            Some(missed) => missed.get_or_insert_with(|| CoreAnalyzer::new(&self.router)).merge(part),
            None => Ok(()),
        }
    }

    fn partial(&self) -> PartialAnalysis {
        self.counts().total.partial()
    }
}

fn count(mut core: CoreAnalyzer, load: &Bound<'_, PyAny>, options: Options) -> PyResult<CoreAnalyzer> {
    let summary = load::stream(load, options, &mut core)?;
    core.add_summary(summary);
    Ok(core)
}

#[pymethods]
impl Analyzer {
    #[new]
    fn new(router: &Bound<'_, PyAny>) -> PyResult<Self> {
        let router = topology::from_argument("router", router)?;
        Ok(Self { counts: Mutex::new(Counts { total: CoreAnalyzer::new(&router), missed: None }), router })
    }

    /// Counts some more of the workload. After an error, none of it has been counted.
    #[pyo3(signature = (load, *, load_format=None, hex=false))]
    fn add(&self, load: &Bound<'_, PyAny>, load_format: Option<&str>, hex: bool) -> PyResult<()> {
        let py = load.py();
        let options = file_options(load_format, hex).or_raise(py)?;
        match self.take_copy() {
            Some(copy) => self.return_copy(py, count(copy, load, options)),
            None => self.merge_part(&count(CoreAnalyzer::new(&self.router), load, options)?.partial()).or_raise(py),
        }
    }

    /// Adds what another has counted against the same topology, and returns this one.
    fn merge<'py>(this: Bound<'py, Self>, other: &Bound<'py, Self>) -> PyResult<Bound<'py, Self>> {
        this.get().merge_part(&other.get().partial()).or_raise(this.py())?;
        Ok(this)
    }

    /// The analysis of all that has been counted so far. `top` is the length of its lists.
    #[pyo3(signature = (*, top=None, whole_load=false))]
    fn result<'py>(&self, py: Python<'py>, top: Argument<'_, 'py>, whole_load: bool) -> PyResult<Bound<'py, PyAny>> {
        let request = request(self.router.clone(), top, whole_load)?;
        let total = self.counts().total.clone();
        let analysis = py.detach(|| request.finish(total, LoadSummary::default())).or_raise(py)?;
        drawn::result(py, analysis, move |analysis| Ok(Report::analysis(&request.router, analysis, &[])))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let document = json::result(py, self.router.topology())?;
        let part = json::result(py, &self.partial())?;
        (py.get_type::<Self>(), (document,), part).into_pyobject(py)
    }

    fn __setstate__(&self, state: &Bound<'_, PyAny>) -> PyResult<()> {
        let value = json::from_python(state, ErrorKind::InvalidArgument)?;
        let part = Field::root(&value, ErrorKind::InvalidArgument).deserialize();
        let part = part.map_err(|error| ErrorKind::InvalidArgument.error(format!("got a damaged pickle: {error}")));
        part.and_then(|part| self.merge_part(&part)).or_raise(state.py())
    }
}

fn request(router: shardroute::Router, top: Argument<'_, '_>, whole_load: bool) -> PyResult<AnalyzeRequest> {
    let mut request = AnalyzeRequest { whole_load, ..AnalyzeRequest::new(router) };
    if let Some(top) = top {
        request.top = numbers::whole("top", top, 1..=MAX_TOP as u64)? as usize;
    }
    Ok(request)
}

fn file_options(load_format: Option<&str>, hex: bool) -> shardroute::Result<Options> {
    let format = load_format.map(str::parse).transpose().map_err(|error: Error| error.at_option("load_format"))?;
    Ok(Options { format, hex, named_as_table: false })
}

/// Load by node, skew, and the keys, tags and slots behind it.
#[pyfunction]
#[pyo3(signature = (router, load, *, top=None, whole_load=false, load_format=None, hex=false))]
pub fn analyze<'py>(
    router: &Bound<'py, PyAny>,
    load: &Bound<'py, PyAny>,
    top: Argument<'_, 'py>,
    whole_load: bool,
    load_format: Option<&str>,
    hex: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let analyzer = Analyzer::new(router)?;
    // A bad `top` is refused before a long workload is read.
    request(analyzer.router.clone(), top, whole_load)?;
    analyzer.add(load, load_format, hex)?;
    analyzer.result(router.py(), top, whole_load)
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
