//! A request's workload.

use alloc::{format, vec::Vec};

use shardroute::{
    ErrorKind, Result,
    workload::{Entry, LoadSummary, Measures, Sink},
};
use shardroute_core::document::Field;
use shardroute_formats::workload::{self, Options};

use crate::request::{Request, parse_text, read_key, read_key_fields};

const BATCH: usize = 4096;

/// A workload that a binding reads for itself, given the request's `load_format` and `hex`.
pub type Stream<'a> = &'a dyn Fn(Options, &mut dyn Sink) -> Result<LoadSummary>;

/// Refuses `load_format` and `hex` where there is no file, since keys in hex would otherwise be counted as they stand.
pub fn refuse_file_options(options: Options) -> Result<()> {
    if options.format.is_none() && !options.hex {
        return Ok(());
    }
    let error = ErrorKind::InvalidArgument.error("this is for the content of a file, and got none; leave it out");
    Err(error.at_option(if options.hex { "hex" } else { "load_format" }))
}

/// A workload that has yet to be read.
pub(crate) enum Load<'a> {
    File(Field<'a>, Options),
    Files(&'a [&'a [u8]], Options),
    /// Each is a key, or has `key` or `key_hex` and any of `bytes` and `requests`.
    Rows(Field<'a>),
    Keys(&'a [&'a [u8]]),
    Stream(Stream<'a>, Options),
}

impl<'a> Load<'a> {
    /// `load` (with `load_format` and `hex`), or `keys`, or what the binding handed over in place of either.
    pub fn find(request: &mut Request<'a>) -> Result<Option<Self>> {
        let format = request.fields.optional("load_format", parse_text)?;
        let hex = request.flag("hex")?;
        let options = Options { format, hex, named_as_table: false };
        let fields = &mut request.fields;
        let keys = request.inputs.keys.map(Self::Keys).or(fields.get("keys").map(Self::Rows));
        let file_or_rows =
            |load: Field<'a>| if load.value.is_string() { Self::File(load, options) } else { Self::Rows(load) };
        let handed_over = request.stream.map(|stream| Self::Stream(stream, options));
        let handed_over = handed_over.or(request.inputs.files.map(|files| Self::Files(files, options)));
        let load = match handed_over {
            None => fields.get("load").map(file_or_rows),
            load => load,
        };
        match (keys, load) {
            (Some(_), Some(_)) => {
                Err(ErrorKind::InvalidArgument.error("got both `keys` and `load`, expected one").at("load"))
            }
            (None, load @ Some(Self::File(..) | Self::Files(..) | Self::Stream(..))) => Ok(load),
            (keys, rows) => refuse_file_options(options).map(|()| keys.or(rows)),
        }
    }

    /// Adds its rows to `sink`.
    pub fn read(self, sink: &mut dyn Sink) -> Result<LoadSummary> {
        match self {
            Self::Stream(stream, options) => return stream(options, sink),
            Self::File(file, options) => {
                let read =
                    workload::read(file.text()?.as_bytes(), options, |rows, measures| sink.add_rows(rows, measures));
                return read.map(LoadSummary::from).map_err(|error| file.locate(error));
            }
            Self::Files(files, options) => return read_files(files, options, sink),
            Self::Rows(rows) => read_rows(&rows, sink)?,
            Self::Keys([]) => {
                return Err(ErrorKind::InvalidArgument.error("got no keys, expected at least one").at("keys"));
            }
            Self::Keys(keys) => {
                for keys in keys.chunks(BATCH) {
                    sink.add_rows(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS)?;
                }
            }
        }
        Ok(LoadSummary::default())
    }
}

fn read_files(files: &[&[u8]], options: Options, sink: &mut dyn Sink) -> Result<LoadSummary> {
    if files.is_empty() {
        return Err(ErrorKind::InvalidArgument.error("got no files, expected at least one").at("load"));
    }
    let mut all = LoadSummary::default();
    for (index, file) in files.iter().enumerate() {
        let label = (files.len() > 1).then(|| format!("files[{index}]"));
        let name = label.as_deref().unwrap_or("load");
        let summary = workload::read(file, options, |rows, measures| sink.add_rows(rows, measures));
        let summary = summary.map_err(|error| error.within(name))?;
        all.append(LoadSummary::from(summary).named(name), label.as_deref());
    }
    Ok(all)
}

fn read_rows(load: &Field<'_>, sink: &mut dyn Sink) -> Result<()> {
    let rows = load.value.as_array().filter(|rows| !rows.is_empty());
    let rows = rows.ok_or_else(|| load.unexpected("a list of at least one key or row"))?;
    let any_has = |name| rows.iter().any(|row| row.get(name).is_some_and(|figure| !figure.is_null()));
    let measures = Measures { keys: true, bytes: any_has("bytes"), requests: any_has("requests") };
    let mut items = load.items()?;
    while items.len() > 0 {
        let rows = items.by_ref().take(BATCH).map(|row| read_row(&row)).collect::<Result<Vec<_>>>()?;
        sink.add_rows(&rows.iter().map(|(key, figures)| Entry { key, ..*figures }).collect::<Vec<_>>(), measures)?;
    }
    Ok(())
}

fn read_row(row: &Field<'_>) -> Result<(Vec<u8>, Entry<'static>)> {
    if !row.value.is_object() {
        return Ok((read_key(row)?, Entry::key(&[])));
    }
    let mut fields = row.fields()?;
    let key = read_key_fields(&mut fields)?;
    let [bytes, requests] = ["bytes", "requests"].map(|name| fields.optional(name, |field| field.whole(0..=u64::MAX)));
    fields.finish("a row")?;
    Ok((key, Entry { bytes: bytes?.unwrap_or(0), requests: requests?.unwrap_or(0), ..Entry::key(&[]) }))
}
