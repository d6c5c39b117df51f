//! A CSV or TSV table as a header and rows of cells. Workloads and observations give the cells their meaning.

use alloc::{format, string::String, vec, vec::Vec};

use csv_core::{ReadRecordResult, ReaderBuilder};
use shardroute::{Error, Result, limits};
use shardroute_core::text::{self, quote, quote_bytes};

use super::{BYTE_ORDER_MARK, CHUNK, decode_hex, invalid, refuse_utf16};

/// The names of a column, best first. Letter case, blanks and punctuation do not count.
pub(crate) type Names = &'static [&'static str];

const KEY: Names = &["key", "key_hex", "key_name"];
/// `size_in_bytes` is from redis-rdb-tools and redis-rdb-cli, and `size` from HDT3213's rdb.
pub(super) const BYTES: Names =
    &["bytes", "size_in_bytes", "size_bytes", "memory_bytes", "memory_usage", "memory", "size"];
pub(super) const REQUESTS: Names = &["requests"];

pub(super) const DELIMITERS: [u8; 3] = *b",;\t";
const MAX_COLUMNS: usize = 1 << 14;

/// Splits bytes into records, and holds the latest.
pub(crate) struct Records {
    reader: csv_core::Reader,
    /// The cells end to end, and how much of that is in use.
    cells: Vec<u8>,
    filled: usize,
    /// Where each cell ends, and how many there are so far.
    ends: Vec<usize>,
    count: usize,
    complete: bool,
}

impl Records {
    fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { reader, cells: vec![0; 256], filled: 0, ends: vec![0; 8], count: 0, complete: false }
    }

    /// Reads from the front of `input`, and says whether that completed a record.
    #[inline]
    fn advance(&mut self, input: &mut &[u8]) -> Result<bool> {
        if self.complete {
            self.filled = 0;
            self.count = 0;
            self.complete = false;
        }
        while !input.is_empty() && !self.complete {
            let (result, read, written, ended) =
                self.reader.read_record(input, &mut self.cells[self.filled..], &mut self.ends[self.count..]);
            *input = &input[read..];
            self.filled += written;
            self.count += ended;
            match result {
                ReadRecordResult::Record => self.complete = true,
                ReadRecordResult::OutputFull => {
                    self.cells.resize((2 * limits::KEY.check(self.filled)?).min(limits::KEY.max + 1), 0);
                }
                ReadRecordResult::OutputEndsFull if self.count > MAX_COLUMNS => {
                    return Err(invalid(format!("got more than {MAX_COLUMNS} columns")));
                }
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.count, 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
        Ok(self.complete)
    }

    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        &self.cells[column.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[column]]
    }

    /// Whether there is nothing but blanks from this column on.
    fn is_blank_from(&self, column: usize) -> bool {
        (column..self.count).all(|column| self.cell(column).trim_ascii().is_empty())
    }
}

/// A line, read as the names of columns.
pub(crate) struct Header {
    delimiter: u8,
    /// As written, less any empty ones at the end.
    pub names: Vec<String>,
    /// How many cells it has, the empty ones included.
    cells: usize,
}

impl Header {
    pub fn new(line: &[u8], delimiter: u8) -> Self {
        let mut records = Records::new(delimiter);
        let complete = records.advance(&mut &[line, b"\n"].concat()[..]).unwrap_or(false);
        let cells = if complete { records.count } else { 0 };
        let mut names: Vec<String> = (0..cells).map(|at| String::from_utf8_lossy(records.cell(at)).into()).collect();
        while names.pop_if(|name| name.trim().is_empty()).is_some() {}
        Self { delimiter, names, cells }
    }

    /// With the separator that makes the most of the line.
    pub fn of(line: &[u8]) -> Self {
        let line = &line[..line.len().min(CHUNK)];
        let merit = |header: &Self| (header.names_key(), header.names_figure(), header.width());
        let [first, others @ ..] = DELIMITERS.map(|delimiter| Self::new(line, delimiter));
        others.into_iter().fold(first, |best, other| if merit(&other) > merit(&best) { other } else { best })
    }

    /// Whether a line names a key and a figure.
    pub fn is_of_workload(line: &[u8]) -> bool {
        let header = Self::of(line);
        header.names_key() && header.names_figure()
    }

    /// Whether it is a table's header, even one that lacks a column.
    pub fn names_columns(&self) -> bool {
        self.width() > 1 && (self.names_key() || self.names_figure())
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn names_key(&self) -> bool {
        self.names_any(KEY)
    }

    pub fn names_figure(&self) -> bool {
        self.names_any(BYTES) || self.names_any(REQUESTS)
    }

    pub fn names_any(&self, wanted: Names) -> bool {
        wanted.iter().any(|name| self.columns(name).next().is_some())
    }

    fn columns(&self, wanted: &str) -> impl Iterator<Item = usize> {
        fn letters(name: &str) -> impl Iterator<Item = char> {
            name.chars().filter(|&c| !c.is_whitespace() && !"_-()#".contains(c)).map(|c| c.to_ascii_lowercase())
        }
        (0..self.width()).filter(move |&column| letters(&self.names[column]).eq(letters(wanted)))
    }

    /// The column with the best of these names.
    pub fn column(&self, wanted: Names) -> Result<Option<usize>> {
        let Some(name) = wanted.iter().find(|name| self.columns(name).next().is_some()) else { return Ok(None) };
        match self.columns(name).collect::<Vec<_>>()[..] {
            [first, second, ..] => {
                Err(invalid(format!("columns {} and {} are both `{name}`; keep one", first + 1, second + 1)))
            }
            ref found => Ok(found.first().copied()),
        }
    }

    /// The error for a header that lacks a column.
    pub fn lacks(&self, expected: &str) -> Error {
        let names = text::list(self.names.iter().map(|name| quote(name)), "and");
        invalid(format!("got the columns {names}, expected a header that names {expected}"))
    }
}

/// The column that holds the keys.
pub(crate) struct KeyColumn {
    pub index: usize,
    hex: bool,
    has_padded_name: bool,
}

impl KeyColumn {
    pub fn find(header: &Header, hex: bool) -> Result<Option<Self>> {
        let hex_column = header.column(&["key_hex"])?;
        let Some(index) = header.column(KEY)? else { return Ok(None) };
        if hex_column.is_some_and(|other| other != index) {
            return Err(invalid("got both a `key` and a `key_hex` column; keep one"));
        }
        let has_padded_name = is_padded(header.names[index].as_bytes());
        Ok(Some(Self { index, hex: hex || hex_column.is_some(), has_padded_name }))
    }

    /// Appends a row's key, unless its cell may well not be the key that it spells.
    pub fn read(&self, record: &Records, keys: &mut Vec<u8>) -> Result<()> {
        let key = record.cell(self.index);
        // PowerShell's `>>` adds UTF-16 to a file that began as UTF-8.
        refuse_utf16(key)?;
        let doubt = if key.is_empty() {
            "expected a key beside the row's other cells"
        } else if !key.is_ascii() && str::from_utf8(key).is_err() {
            "which is not UTF-8; save the table as CSV UTF-8, or put binary keys in a `key_hex` column"
        } else if self.hex {
            return decode_hex(key.trim_ascii(), keys);
        } else if self.has_padded_name && is_padded(key) {
            "whose blanks could be part of the key, or padding as in the header; take the padding out"
        } else {
            keys.extend_from_slice(key);
            return Ok(());
        };
        Err(invalid(format!("got {}, {doubt}", quote_bytes(key))).at("key"))
    }
}

fn is_padded(cell: &[u8]) -> bool {
    cell.trim_ascii().len() != cell.len()
}

/// Hands over the rows below a header, and refuses one whose cells may have shifted.
pub(crate) struct RowReader {
    records: Records,
    header: Header,
    /// The number of the header's line, where `records` started.
    first_line: usize,
    past_header: bool,
    /// Whether the caller checks every cell, and so would notice text that has shifted into a column of numbers.
    reads_every_column: bool,
    /// How many cells the first row has.
    first_row_cells: Option<usize>,
    skips_comments: bool,
    key: Option<usize>,
}

impl RowReader {
    /// For a table that is to be read from the start of its header, which is on this line.
    pub fn new(header: Header, first_line: usize, columns_read: usize) -> Self {
        Self {
            records: Records::new(header.delimiter),
            reads_every_column: columns_read == header.width(),
            key: header.column(KEY).ok().flatten(),
            header,
            first_line,
            past_header: false,
            first_row_cells: None,
            skips_comments: false,
        }
    }

    /// Passes over a line that starts with `#` and has no separator.
    pub fn skipping_comments(self) -> Self {
        Self { skips_comments: true, ..self }
    }

    /// Calls `each` on the rows that these lines complete.
    pub fn read(&mut self, lines: &[u8], last: bool, mut each: impl FnMut(&Records) -> Result<()>) -> Result<()> {
        self.read_records(lines, &mut each)?;
        if last {
            self.read_records(b"\n", &mut each)?;
            if !self.records.complete && self.records.filled + self.records.count > 0 {
                return Err(invalid("a quote is opened and never closed").at_line(self.record_line(false)));
            }
        }
        Ok(())
    }

    fn read_records(&mut self, lines: &[u8], each: &mut impl FnMut(&Records) -> Result<()>) -> Result<()> {
        let mut rest = lines;
        while self.records.advance(&mut rest).map_err(|error| error.at_line(self.record_line(false)))? {
            let is_header = !core::mem::replace(&mut self.past_header, true);
            let is_comment = self.skips_comments && self.records.count == 1 && self.records.cell(0).starts_with(b"#");
            if is_header || is_comment || self.repeats_header() || self.records.is_blank_from(0) {
                continue;
            }
            let took_line_feed = || lines[..lines.len() - rest.len()].ends_with(b"\n");
            let taken = self.check_width().and_then(|()| self.check_quotes()).and_then(|()| each(&self.records));
            taken.map_err(|error| error.within(format!("line {}", self.record_line(took_line_feed()))))?;
        }
        Ok(())
    }

    /// As it does in tables that were joined with `cat`. A lone `key` could be a key.
    fn repeats_header(&self) -> bool {
        let is_name = |(column, name): (usize, &String)| {
            let cell = self.records.cell(column);
            cell.strip_prefix(BYTE_ORDER_MARK).unwrap_or(cell) == name.as_bytes()
        };
        (2..=self.records.count).contains(&self.header.width()) && self.header.names.iter().enumerate().all(is_name)
    }

    /// The line on which the latest record starts.
    fn record_line(&self, took_line_feed: bool) -> usize {
        let inside = memchr::memchr_iter(b'\n', &self.records.cells[..self.records.filled]).count();
        self.first_line + self.records.reader.line() as usize - 1 - inside - usize::from(took_line_feed)
    }

    /// A quote that is part of a key swallows the rows below it, as far as the next quote.
    fn check_quotes(&self) -> Result<()> {
        let Records { cells, filled, .. } = &self.records;
        if !cells[..*filled].contains(&b'\n') || self.header.width() == 1 {
            return Ok(());
        }
        let separators = |cell: &[u8]| memchr::memchr_iter(self.header.delimiter, cell).count();
        let holds_a_row = |cell: &[u8]| cell.contains(&b'\n') && separators(cell) + 1 >= self.header.width();
        if self.key.is_some_and(|column| holds_a_row(self.records.cell(column))) {
            return Err(invalid(
                "got a key whose quotes enclose whole rows; if a quote is part of the key, \
                 double it and quote the key, or use a `key_hex` column",
            ));
        }
        Ok(())
    }

    /// A separator inside a key shifts the cells after it. If the last column is empty, the only sign is one more
    /// empty cell, so that is let through only as a separator that ends every row.
    fn check_width(&mut self) -> Result<()> {
        let count = self.records.count;
        let width = self.header.width();
        let first = *self.first_row_cells.get_or_insert(count);
        let is_alike = self.reads_every_column && count == first;
        let (expected, source) = if count < width || !self.records.is_blank_from(width) {
            (width, "the header")
        } else if is_alike || count.max(first) <= self.header.cells {
            return Ok(());
        } else if first > self.header.cells && self.reads_every_column {
            (first, "the first row")
        } else {
            (width, "the header")
        };
        Err(invalid(format!(
            "got {count} cells, expected {expected} as in {source}; a key or number that holds {:?} needs quotes, \
             and an empty cell needs its separator",
            char::from(self.header.delimiter)
        )))
    }
}
