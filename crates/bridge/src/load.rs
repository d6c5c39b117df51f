//! A request's workload.

use alloc::vec::Vec;

use shardroute::{
    ErrorKind, Result,
    workload::{Covers, Entry, Measures},
};
use shardroute_core::document::Field;
use shardroute_formats::workload::{self, Options, Summary};

use crate::request::{Request, read_key, read_key_fields};

const BATCH: usize = 4096;

/// What takes a workload's rows, a batch at a time.
pub type Sink<'a> = dyn FnMut(&[Entry<'_>], Measures) -> Result<()> + Send + 'a;

/// A workload that a binding reads for itself, given the request's `load_format` and `hex`.
pub type Stream<'a> = &'a dyn Fn(Options, &mut Sink<'_>) -> Result<Summary>;

/// Refuses `load_format` and `hex` where there is no file, since keys in hex would otherwise be counted as they stand.
pub fn refuse_file_options(options: Options) -> Result<()> {
    if options.format.is_none() && !options.hex {
        return Ok(());
    }
    let error = ErrorKind::InvalidArgument.error("this is for the content of a file, and got none; leave it out");
    Err(error.at(if options.hex { "hex" } else { "load_format" }))
}

/// What `whole_load` says.
pub(crate) fn covers(request: &mut Request<'_>) -> Result<Covers> {
    Ok(if request.flag("whole_load")? { Covers::EveryNode } else { Covers::Unknown })
}

/// A workload that has yet to be read.
pub(crate) enum Load<'a> {
    File(Field<'a>, Options),
    /// Each is a key, or has `key` or `key_hex` and any of `bytes` and `requests`.
    Rows(Field<'a>),
    Keys(&'a [&'a [u8]]),
    Stream(Stream<'a>, Options),
}

impl<'a> Load<'a> {
    /// `load` (with `load_format` and `hex`), or `keys`, or what the binding handed over in place of either.
    pub fn find(request: &mut Request<'a>) -> Result<Option<Self>> {
        let fields = &mut request.fields;
        let format =
            fields.optional("load_format", |field| field.text()?.parse().map_err(|error| field.locate(error)))?;
        let hex = fields.optional("hex", |field| field.flag())?.unwrap_or(false);
        let options = Options { format, hex, named_as_table: false };
        let keys = request.inputs.keys.map(Self::Keys).or(fields.get("keys").map(Self::Rows));
        let file_or_rows =
            |load: Field<'a>| if load.value.is_string() { Self::File(load, options) } else { Self::Rows(load) };
        let load = request.stream.map(|stream| Self::Stream(stream, options)).or(fields.get("load").map(file_or_rows));
        match (keys, load) {
            (Some(_), Some(_)) => {
                Err(ErrorKind::InvalidArgument.error("got both `keys` and `load`, expected one").at("load"))
            }
            (None, load @ Some(Self::File(..) | Self::Stream(..))) => Ok(load),
            (keys, rows) => refuse_file_options(options).map(|()| keys.or(rows)),
        }
    }

    /// Streams it through `each`, and says what it holds.
    pub fn read(self, each: &mut Sink<'_>) -> Result<Summary> {
        let measures = match self {
            Self::Stream(stream, options) => return stream(options, each),
            Self::File(file, options) => {
                return workload::read(file.text()?.as_bytes(), options, each).map_err(|error| file.locate(error));
            }
            Self::Rows(rows) => read_rows(&rows, each)?,
            Self::Keys([]) => {
                return Err(ErrorKind::InvalidArgument.error("got no keys, expected at least one").at("keys"));
            }
            Self::Keys(keys) => {
                for keys in keys.chunks(BATCH) {
                    each(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS)?;
                }
                Measures::KEYS
            }
        };
        Ok(Summary { measures, ..Summary::default() })
    }
}

fn read_rows(load: &Field<'_>, each: &mut Sink<'_>) -> Result<Measures> {
    let rows = load.value.as_array().filter(|rows| !rows.is_empty());
    let rows = rows.ok_or_else(|| load.unexpected("a list of at least one key or row"))?;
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
    if !row.value.is_object() {
        return Ok((read_key(row)?, Entry::key(&[])));
    }
    let mut fields = row.fields()?;
    let key = read_key_fields(&mut fields)?;
    let [bytes, requests] = ["bytes", "requests"].map(|name| fields.optional(name, |field| field.whole(0..=u64::MAX)));
    fields.finish("a row")?;
    Ok((key, Entry { bytes: bytes?.unwrap_or(0), requests: requests?.unwrap_or(0), ..Entry::key(&[]) }))
}
