//! A request's workload.

use alloc::vec::Vec;

use shardroute::{
    Result,
    document::{Field, Value},
    workload::{Entry, Measures},
};
use shardroute_formats::workload::{self, Options, Summary};

use crate::request::{Request, read_key};

const BATCH: usize = 4096;

/// Streams the request's workload through `each`, and says what it holds. `None` if the request has none.
///
/// It is `load`: the text of a file (with `load_format` and `hex`), or a list of keys, or of rows with `key` or
/// `key_hex` and any of `bytes` and `requests`. Without `load`, it is the keys that the binding handed over.
pub(crate) fn read(
    request: &mut Request<'_>,
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<()>,
) -> Result<Option<Summary>> {
    let parse_format = |field: Field<'_>| field.text()?.parse().map_err(|error| field.locate(error));
    let format = request.fields.optional("load_format", parse_format)?;
    let hex = request.fields.optional("hex", |field| field.flag())?.unwrap_or(false);
    let measures = match (request.fields.get("load"), request.inputs.keys) {
        (None, None) => return Ok(None),
        (None, Some([])) => {
            return Err(shardroute::ErrorKind::InvalidArgument.error("got no keys, expected at least one"));
        }
        (None, Some(keys)) => {
            for keys in keys.chunks(BATCH) {
                each(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS)?;
            }
            Measures::KEYS
        }
        (Some(load), _) => match load.value {
            Value::String(text) => {
                let summary = workload::read(text.as_bytes(), Options { format, hex, named_as_table: false }, each);
                return summary.map(Some).map_err(|error| load.locate(error));
            }
            Value::Array(rows) if !rows.is_empty() => read_rows(&load, rows, each)?,
            _ => return Err(load.unexpected("a workload: the text of a file, or a list of at least one key or row")),
        },
    };
    Ok(Some(Summary { measures, notes: Vec::new() }))
}

fn read_rows(
    load: &Field<'_>,
    rows: &[Value],
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<()>,
) -> Result<Measures> {
    let any_has = |name| rows.iter().any(|row| row.get(name).is_some_and(|figure| !figure.is_null()));
    let measures = Measures { keys: true, bytes: any_has("bytes"), requests: any_has("requests") };
    let mut items = load.items()?;
    while items.len() > 0 {
        let rows = items.by_ref().take(BATCH).map(|row| read_row(&row)).collect::<Result<Vec<_>>>()?;
        each(&rows.iter().map(|(key, figures)| Entry { key, ..*figures }).collect::<Vec<_>>(), measures)?;
    }
    Ok(measures)
}

fn read_row(row: &Field<'_>) -> Result<(Vec<u8>, Entry<'static>)> {
    let (key, mut figures) = (read_key(row)?, Entry::key(&[]));
    if row.value.is_object() {
        let mut fields = row.fields()?;
        if let (Some(_), Some(second)) = (fields.get("key"), fields.get("key_hex")) {
            return Err(second.error("got both `key` and `key_hex`, expected one"));
        }
        for (name, figure) in [("bytes", &mut figures.bytes), ("requests", &mut figures.requests)] {
            *figure = fields.optional(name, |field| field.whole(0..=u64::MAX))?.unwrap_or(0);
        }
        fields.finish("a row")?;
    }
    Ok((key, figures))
}
