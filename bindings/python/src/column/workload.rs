//! A workload as a column of keys, or as a table with `key` and any of `bytes` and `requests`.

use pyo3::prelude::*;
use shardroute::{
    Error, ErrorKind, Result,
    workload::{Entry, Measures, Sink},
};
use shardroute_core::text::quote_bytes;

use super::{
    abi::{Array, Schema},
    capsule::each_array,
    read::{Column, Layout, damaged, integer_size, unsigned},
};

/// How many rows go to a sink at once.
pub const BATCH: usize = 4096;

/// Streams the rows with the GIL released, and says how many there were. `None` if `load` is no column or table.
pub fn stream(load: &Bound<'_, PyAny>, sink: &mut dyn Sink) -> PyResult<Option<usize>> {
    let mut rows = 0;
    // SAFETY: `each_array` gives arrays with what was made of their own schema.
    let table = each_array(load, "load", Table::of, |table, array| unsafe { table.read(array, &mut rows, sink) })?;
    Ok(table.map(|_| rows))
}

struct Table {
    key: Layout,
    bytes: Option<Figure>,
    requests: Option<Figure>,
}

/// A column of whole numbers.
struct Figure {
    layout: Layout,
    max: u64,
}

fn refuse(message: impl Into<String>) -> Error {
    ErrorKind::InvalidWorkload.error(message.into())
}

impl Table {
    fn of(schema: &Schema) -> Result<Self> {
        let mut key = None;
        let mut bytes = None;
        let mut requests = None;
        if schema.format() != b"+s" {
            return Ok(Self { key: Layout::of_keys(schema)?, bytes, requests });
        }
        for (index, column) in schema.columns() {
            match column.name() {
                b"key" if key.is_none() => key = Some(Layout::Child(index, Layout::of_keys(column)?.into())),
                b"bytes" if bytes.is_none() => bytes = Figure::of(index, column)?,
                b"requests" if requests.is_none() => requests = Figure::of(index, column)?,
                other => {
                    let expected = "expected `key`, `bytes` or `requests`, each once";
                    return Err(refuse(format!("got the column {}, {expected}", quote_bytes(other))));
                }
            }
        }
        Ok(Self { key: key.ok_or_else(|| refuse("got a table with no `key` column"))?, bytes, requests })
    }

    fn measures(&self) -> Measures {
        Measures { keys: true, bytes: self.bytes.is_some(), requests: self.requests.is_some() }
    }

    /// # Safety
    ///
    /// The array has the schema that this was made of.
    unsafe fn read(&self, array: &Array, rows: &mut usize, sink: &mut dyn Sink) -> Result<()> {
        // SAFETY: as the caller promises.
        let open = |layout: &Layout| unsafe { layout.open(array) }.map_err(|error| error.at("load"));
        let figures = |figure: &Option<Figure>| figure.as_ref().map(|f| Ok((open(&f.layout)?, f.max))).transpose();
        let keys = open(&self.key)?;
        let bytes = figures(&self.bytes)?;
        let requests = figures(&self.requests)?;
        let mut entries = Vec::with_capacity(keys.len().min(BATCH));
        for index in 0..keys.len() {
            let row = *rows + index;
            let at = |field: &'static str| move |error: Error| error.at(format!("load[{row}]{field}"));
            let key = keys.get(index).ok_or_else(damaged);
            let key = key.and_then(|key| key.ok_or_else(|| refuse("got a null, expected a key")));
            entries.push(Entry {
                bytes: figure(bytes.as_ref(), index).map_err(at(".bytes"))?,
                requests: figure(requests.as_ref(), index).map_err(at(".requests"))?,
                ..Entry::key(key.map_err(at(""))?)
            });
            if entries.len() == BATCH || index + 1 == keys.len() {
                sink.add_rows(&entries, self.measures())?;
                entries.clear();
            }
        }
        *rows += keys.len();
        Ok(())
    }
}

impl Figure {
    /// `None` for a column of the null type.
    fn of(index: usize, column: &Schema) -> Result<Option<Self>> {
        let format = column.format();
        let (size, max) = match integer_size(format).filter(|_| column.dictionary().is_none()) {
            Some(size) => (size, u64::MAX >> (64 - 8 * size) >> u8::from(format[0].is_ascii_lowercase())),
            // What DuckDB's `sum` gives.
            None if matches!(format, b"d:38,0" | b"d:38,0,128") => (16, u64::MAX),
            None if format == b"n" => return Ok(None),
            None => {
                let name = quote_bytes(column.name());
                let kind = quote_bytes(format);
                return Err(refuse(format!("got the Arrow type {kind} in the column {name}, expected integers")));
            }
        };
        Ok(Some(Self { layout: Layout::Child(index, Layout::Fixed(size).into()), max }))
    }
}

/// A figure that is null or absent is 0.
fn figure(column: Option<&(Column<'_>, u64)>, index: usize) -> Result<u64> {
    let Some((column, max)) = column else { return Ok(0) };
    let number = column.get(index).ok_or_else(damaged)?.map_or(Some(0), unsigned);
    number
        .filter(|number| number <= max)
        .ok_or_else(|| refuse("got a number out of range, expected 0 or more, in 64 bits"))
}
