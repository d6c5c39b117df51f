//! What a change of topology would move.

use pyo3::{prelude::*, types::PyDict};
use serde_json::Value;
use shardroute::{
    CountedDiff, Diff, Edit, ErrorKind, MovedKey, Result, Router, Traffic,
    document::{Field, Fields},
    units,
    workload::{Entry, Measures},
};

use shardroute_formats::workload::Summary;
use shardroute_report::Report;

use crate::{
    bridge, drawn,
    edit::{self, Argument},
    error::{OrRaise, raise},
    keys, load, topology,
};

/// What moves between two topologies, or after an edit or a failure. With `keys` or `load`, it is counted on those.
#[pyfunction]
#[pyo3(signature = (before, after=None, keys=None, *, load=None, load_format=None, hex=false, list=false, **keywords))]
#[expect(clippy::too_many_arguments, reason = "one for each keyword")]
pub fn diff<'py>(
    before: &Bound<'py, PyAny>,
    after: Argument<'_, 'py>,
    keys: Argument<'_, 'py>,
    load: Argument<'_, 'py>,
    load_format: Option<&str>,
    hex: bool,
    list: bool,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, before) = (before.py(), topology::from_argument("before", before)?);
    let after = after.map(|after| topology::from_argument("after", after)).transpose()?;
    let request = edit::with_options(after.as_ref().unwrap_or(&before), &bridge::keywords(py, keywords)?)?;
    let Request { after, traffic, max_moved } = py.detach(|| read(&request, &before, after)).or_raise(py)?;
    let refuse = |message| Err(raise(py, ErrorKind::InvalidArgument.error(message)));
    // Not the bridge's call, which would need the whole workload in memory.
    let mut diff = match (keys, load) {
        (Some(_), Some(_)) => return refuse("got both `keys` and `load`, expected one"),
        (None, None) if list => return refuse("got no keys to list, expected `keys` or `load`"),
        (None, None) => py.detach(|| shardroute::diff(&before, &after)),
        (Some(keys), None) => count(py, [&before, &after], list, |add| {
            keys::answers(keys, |keys, _: &mut [()]| add(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>()))?;
            Ok(Summary { measures: Measures::KEYS, notes: Vec::new() })
        })?,
        (None, Some(load)) => count(py, [&before, &after], list, |add| {
            load::stream(load, load_format, hex, |entries, _| {
                add(entries);
                Ok(())
            })
        })?,
    };
    traffic.map(|traffic| diff.estimate_database(traffic)).transpose().or_raise(py)?;
    max_moved.map(|limit| diff.check_limit(limit).map_err(|error| error.at("max_moved"))).transpose().or_raise(py)?;
    drawn::result(py, diff, move |diff| Ok(Report::diff(&before, &after, diff, &[])))
}

/// Counts the rows that `read` hands to its argument.
fn count(
    py: Python<'_>,
    [before, after]: [&Router; 2],
    list: bool,
    read: impl FnOnce(&mut (dyn FnMut(&[Entry<'_>]) + Send)) -> PyResult<Summary>,
) -> PyResult<Diff> {
    let (mut counted, mut moved) = (CountedDiff::new(before, after), Vec::new());
    let summary = read(&mut |entries| {
        counted.add_load(entries, |key, owners| moved.extend(list.then(|| MovedKey::new(key, owners))));
    })?;
    let mut diff = counted.finish_load(summary.measures).or_raise(py)?;
    diff.notes.extend(summary.notes);
    Ok(Diff { list: list.then_some(moved), ..diff })
}

struct Request {
    after: Router,
    traffic: Option<Traffic>,
    max_moved: Option<f64>,
}

fn read(request: &Value, before: &Router, given: Option<Router>) -> Result<Request> {
    let mut fields = Field::root(request, ErrorKind::InvalidArgument).fields()?;
    let edit = Edit::read(&mut fields)?;
    let failed = fields.optional("fail", |nodes| nodes.list(|node| node.text()))?.unwrap_or_default();
    let (traffic, max_moved) = (read_traffic(&mut fields)?, fields.optional("max_moved", share)?);
    fields.finish("`diff`")?;
    if given.is_none() && edit.is_empty() && failed.is_empty() {
        return Err(
            ErrorKind::InvalidArgument.error("got nothing to compare with, expected `after`, an edit or `fail`")
        );
    }
    let after = given.unwrap_or_else(|| before.clone());
    let after = if edit.is_empty() { after } else { after.edit(&edit)? };
    Ok(Request { after: if failed.is_empty() { after } else { after.without(&failed)? }, traffic, max_moved })
}

fn read_traffic(fields: &mut Fields<'_>) -> Result<Option<Traffic>> {
    let number = |field: Field<'_>| field.value.as_f64().ok_or_else(|| field.unexpected("a number"));
    let (reads, db_capacity) = (fields.optional("reads_per_request", number)?, fields.optional("db_capacity", number)?);
    if [fields.get("qps"), fields.get("hit_rate")].iter().all(Option::is_none) && reads.or(db_capacity).is_none() {
        return Ok(None);
    }
    let qps = number(fields.require("qps", "requests a second, to estimate the database's load")?)?;
    let hit_rate = share(fields.require("hit_rate", "today's hit rate, such as 0.99")?)?;
    Ok(Some(Traffic { qps, reads_per_request: reads.unwrap_or(1.0), hit_rate, db_capacity }))
}

fn share(field: Field<'_>) -> Result<f64> {
    match (field.value.as_str(), field.value.as_f64()) {
        (Some(text), _) => units::parse_share(text).map_err(|error| field.locate(error)),
        (_, Some(share @ 0.0..=1.0)) => Ok(share),
        _ => Err(field.unexpected("a share such as 0.25 or \"25%\"")),
    }
}
