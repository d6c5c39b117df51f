//! A workload: a path, an open file, an Arrow column or table, or an iterable of keys or rows. Each is streamed.

use pyo3::{
    intern,
    prelude::*,
    types::{PyList, PyMapping, PyString, PyTuple},
};
use shardroute::{
    ErrorKind, Result,
    workload::{Entry, LoadSummary, Measures, Sink},
};
use shardroute_bridge::refuse_file_options;
use shardroute_formats::workload::{CHUNK, Options, Reader};

use crate::{
    column::{self, workload::BATCH},
    error::{OrRaise, raise, wrong_type},
    keys::{self, Held},
    numbers,
};

const WORKLOAD: &str = "a path, an open file, or keys, dicts or a table with `key`, `bytes` and `requests`";

/// Gives the rows to `sink`, with the GIL released. `options` say how to read a file.
pub fn stream(load: &Bound<'_, PyAny>, options: Options, sink: &mut dyn Sink) -> PyResult<LoadSummary> {
    let py = load.py();
    if load.is_instance_of::<PyString>() || load.hasattr("__fspath__")? {
        let path = py.import("os")?.call_method1("fsdecode", (load,))?;
        let name = path.to_string();
        let named_as_table = [".csv", ".tsv"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending));
        let file = py.import("io")?.call_method1("open", (&path, "rb"))?;
        let read = read_file(&file, Options { named_as_table, ..options }, sink);
        file.call_method0("close")?;
        read?.map(|summary| summary.named(&name)).map_err(|error| raise(py, error.within(name)))
    } else if is_list_of_paths(load)? {
        let mut all = LoadSummary::default();
        for path in load.try_iter()? {
            all.append(stream(&path?, options, sink)?, None);
        }
        Ok(all)
    } else if load.hasattr("read")? {
        read_file(load, options, sink)?.or_raise(py)
    } else if keys::is_string(load) || load.cast::<PyMapping>().is_ok() {
        // Iterating over a dict would count its labels as keys.
        Err(wrong_type("load", load, WORKLOAD))
    } else {
        refuse_file_options(options).or_raise(py)?;
        match column::workload::stream(load, sink)?.map_or_else(|| read_rows(load, sink), Ok)? {
            0 => {
                Err(raise(py, ErrorKind::InvalidWorkload.error(format!("got no keys, expected {WORKLOAD}")).at("load")))
            }
            _ => Ok(LoadSummary::default()),
        }
    }
}

/// A string in a list is a key, so only path objects count.
fn is_list_of_paths(load: &Bound<'_, PyAny>) -> PyResult<bool> {
    let is_list = load.is_instance_of::<PyList>() || load.is_instance_of::<PyTuple>();
    Ok(is_list && !load.is_empty()? && load.get_item(0)?.hasattr("__fspath__")?)
}

/// The same for an argument that can hold only keys.
pub fn stream_keys(keys: &Bound<'_, PyAny>, options: Options, sink: &mut dyn Sink) -> PyResult<LoadSummary> {
    refuse_file_options(options).or_raise(keys.py())?;
    let mut outcome = Ok(());
    keys::answers(keys, |keys, _: &mut [()]| {
        if outcome.is_ok() {
            outcome = sink.add_rows(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS);
        }
    })?;
    outcome.map(|()| LoadSummary::default()).or_raise(keys.py())
}

/// The outer error is Python's, and the inner one is about the content.
fn read_file(file: &Bound<'_, PyAny>, options: Options, sink: &mut dyn Sink) -> PyResult<Result<LoadSummary>> {
    let py = file.py();
    let mut reader = Reader::new(options);
    let mut add = |rows: &[Entry<'_>], measures| sink.add_rows(rows, measures);
    loop {
        py.check_signals()?;
        let chunk = keys::to_bytes(&file.call_method1(intern!(py, "read"), (CHUNK,))?, None)?;
        let chunk = chunk.as_bytes();
        if chunk.is_empty() {
            return Ok(reader.finish(add).map(LoadSummary::from));
        }
        if let Err(error) = py.detach(|| reader.push(chunk, &mut add)) {
            return Ok(Err(error));
        }
    }
}

struct Row {
    key: Held,
    bytes: Option<u64>,
    requests: Option<u64>,
}

/// Gives the number of rows. The first batch decides which figures they have.
fn read_rows(load: &Bound<'_, PyAny>, sink: &mut dyn Sink) -> PyResult<usize> {
    let py = load.py();
    let refuse = |message: String| Err(raise(py, ErrorKind::InvalidWorkload.error(message).at("load")));
    let mut rows = keys::iterate(load, "load", "keys or rows")?.enumerate().map(|(at, row)| read_row(&row?, at));
    let mut count = 0;
    let mut known = None;
    loop {
        py.check_signals()?;
        let batch = rows.by_ref().take(BATCH).collect::<PyResult<Vec<_>>>()?;
        if batch.is_empty() {
            return Ok(count);
        }
        count += batch.len();
        let bytes = batch.iter().any(|r| r.bytes.is_some());
        let requests = batch.iter().any(|r| r.requests.is_some());
        let measures = *known.get_or_insert(Measures { keys: true, bytes, requests });
        if (bytes && !measures.bytes) || (requests && !measures.requests) {
            return refuse(format!("got a figure that the first {BATCH} rows lack; give it there too, even as 0"));
        }
        let entries = batch.iter().map(|Row { key, bytes, requests }| Entry {
            bytes: bytes.unwrap_or(0),
            requests: requests.unwrap_or(0),
            ..Entry::key(key.as_bytes())
        });
        py.detach(|| sink.add_rows(&entries.collect::<Vec<_>>(), measures)).or_raise(py)?;
    }
}

fn read_row(row: &Bound<'_, PyAny>, at: usize) -> PyResult<Row> {
    if keys::is_string(row) {
        return Ok(Row { key: Held::new(row, at)?, bytes: None, requests: None });
    }
    let refuse = |message: String| raise(row.py(), ErrorKind::InvalidWorkload.error(message).at(format!("load[{at}]")));
    let fields = row.cast::<PyMapping>().map_err(|_| {
        wrong_type(&format!("load[{at}]"), row, "a key, or a dict with `key` and any of `bytes` and `requests`")
    })?;
    let mut key = None;
    let mut bytes = None;
    let mut requests = None;
    for field in fields.items()? {
        let (name, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = field.extract()?;
        let figure = || match value.extract::<u64>() {
            _ if value.is_none() => Ok(None),
            Ok(figure) => Ok(Some(figure)),
            Err(_) => numbers::whole(&format!("load[{at}].{name}"), &value, 0..=u64::MAX).map(Some),
        };
        match name.extract().unwrap_or("") {
            "key" => key = Some(Held::new(&value, at)?),
            "bytes" => bytes = figure()?,
            "requests" => requests = figure()?,
            _ => return Err(refuse(format!("got the field {}, expected `key`, `bytes` or `requests`", name.repr()?))),
        }
    }
    Ok(Row { key: key.ok_or_else(|| refuse("got a row with no `key`".into()))?, bytes, requests })
}
