//! A CSV or TSV table, with a header that names `key` and any of `bytes` and `requests`.

use alloc::{format, string::String, vec, vec::Vec};

use csv_core::{ReadRecordResult, ReaderBuilder};
use shardroute::{
    Result, limits,
    text::{self, quote, quote_bytes},
    workload::Measures,
};

use super::{Summary, decode_hex, invalid, number, refuse_utf16, rows::Rows};

pub(super) const DELIMITERS: [u8; 3] = *b",;\t";
const MOST_COLUMNS: usize = 1 << 14;

/// Splits bytes into records, and holds the latest.
struct Records {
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
            (self.filled, self.count, self.complete) = (0, 0, false);
        }
        while !input.is_empty() && !self.complete {
            let (result, read, written, ended) =
                self.reader.read_record(input, &mut self.cells[self.filled..], &mut self.ends[self.count..]);
            (*input, self.filled, self.count) = (&input[read..], self.filled + written, self.count + ended);
            match result {
                ReadRecordResult::Record => self.complete = true,
                ReadRecordResult::OutputFull => {
                    self.cells.resize((2 * limits::KEY.check(self.filled)?).min(limits::KEY.max + 1), 0);
                }
                ReadRecordResult::OutputEndsFull if self.count > MOST_COLUMNS => {
                    return Err(invalid(format!("got more than {MOST_COLUMNS} columns")));
                }
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.count, 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
        Ok(self.complete)
    }

    #[inline]
    fn cell(&self, column: usize) -> &[u8] {
        &self.cells[column.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[column]]
    }

    /// Whether there is nothing but blanks from this column on.
    fn is_blank_from(&self, column: usize) -> bool {
        (column..self.count).all(|column| self.cell(column).trim_ascii().is_empty())
    }
}

/// A line, read as the names of columns.
pub(super) struct Header {
    delimiter: u8,
    /// As written, less any empty ones at the end.
    pub names: Vec<String>,
}

impl Header {
    pub fn new(line: &[u8], delimiter: u8) -> Self {
        let mut records = Records::new(delimiter);
        let complete = records.advance(&mut &[line, b"\n"].concat()[..]).unwrap_or(false);
        let count = if complete { records.count } else { 0 };
        let mut names: Vec<String> = (0..count).map(|at| String::from_utf8_lossy(records.cell(at)).into()).collect();
        while names.pop_if(|name| name.trim().is_empty()).is_some() {}
        Self { delimiter, names }
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn names_key(&self) -> bool {
        self.columns(&["key", "key_hex"]).next().is_some()
    }

    pub fn names_figure(&self) -> bool {
        self.columns(&["bytes", "requests"]).next().is_some()
    }

    fn columns(&self, wanted: &[&str]) -> impl Iterator<Item = usize> {
        let is_wanted = |name: &str| wanted.iter().any(|wanted| name.trim().eq_ignore_ascii_case(wanted));
        (0..self.width()).filter(move |&column| is_wanted(&self.names[column]))
    }

    fn column(&self, wanted: &[&str]) -> Result<Option<usize>> {
        match self.columns(wanted).collect::<Vec<_>>()[..] {
            [first, second, ..] => {
                Err(invalid(format!("columns {} and {} are both `{}`; keep one", first + 1, second + 1, wanted[0])))
            }
            ref found => Ok(found.first().copied()),
        }
    }
}

pub(super) struct Table {
    records: Records,
    header: Header,
    key: usize,
    hex: bool,
    /// The columns of bytes and requests, and their sums so far.
    figures: [Option<usize>; 2],
    sums: [u64; 2],
    /// The number of the header's line, where `records` started.
    first_line: usize,
    past_header: bool,
    notes: Vec<String>,
    rows: Rows,
}

impl Table {
    /// A table that is to be read from the start of its header, which is on this line.
    pub fn new(header: Header, first_line: usize, hex: bool) -> Result<Self> {
        let Some(key) = header.column(&["key", "key_hex"])? else {
            return Err(invalid(format!(
                "got the columns {}, expected a header that names `key`, and any of `bytes` and `requests`",
                text::list(header.names.iter().map(|name| quote(name)), "and")
            )));
        };
        let figures = [header.column(&["bytes"])?, header.column(&["requests"])?];
        let unused = (0..header.width()).filter(|&column| column != key && !figures.contains(&Some(column)));
        let unused: Vec<_> = unused.map(|column| header.names[column].trim()).filter(|name| !name.is_empty()).collect();
        for (wanted, _) in ["bytes", "requests"].into_iter().zip(figures).filter(|(_, column)| column.is_none()) {
            let resembles = |name: &str| name.to_ascii_lowercase().contains(&wanted[..wanted.len() - 1]);
            if let Some(name) = unused.iter().find(|name| resembles(name)) {
                let name = quote(name);
                return Err(invalid(format!("is the column {name} meant for `{wanted}`? Name it so, or remove it")));
            }
        }
        let notes = (!unused.is_empty()).then(|| {
            let names = text::list(unused.iter().map(|name| quote(name)), "and");
            format!("Only the columns key, bytes and requests are read, not {names}.")
        });
        Ok(Self {
            records: Records::new(header.delimiter),
            key,
            hex: hex || header.columns(&["key_hex"]).next().is_some(),
            header,
            figures,
            sums: [0; 2],
            first_line,
            past_header: false,
            notes: notes.into_iter().collect(),
            rows: Rows::default(),
        })
    }

    pub fn measures(&self) -> Measures {
        Measures { keys: true, bytes: self.figures[0].is_some(), requests: self.figures[1].is_some() }
    }

    pub fn summary(self) -> Summary {
        Summary { measures: self.measures(), notes: self.notes }
    }

    /// The rows that these lines complete.
    pub fn read(&mut self, lines: &[u8], last: bool) -> Result<&Rows> {
        self.rows.clear();
        self.read_records(lines)?;
        if last {
            self.read_records(b"\n")?;
            if !self.records.complete && self.records.filled + self.records.count > 0 {
                return Err(invalid("a quote is opened and never closed").at_line(self.record_line(false)));
            }
        }
        Ok(&self.rows)
    }

    fn read_records(&mut self, lines: &[u8]) -> Result<()> {
        let mut rest = lines;
        while self.records.advance(&mut rest).map_err(|error| error.at_line(self.record_line(false)))? {
            if core::mem::replace(&mut self.past_header, true) {
                let took_line_feed = || lines[..lines.len() - rest.len()].ends_with(b"\n");
                self.take_row()
                    .map_err(|error| error.within(format!("line {}", self.record_line(took_line_feed()))))?;
            }
        }
        Ok(())
    }

    /// The line on which the latest record starts.
    fn record_line(&self, took_line_feed: bool) -> usize {
        let inside = memchr::memchr_iter(b'\n', &self.records.cells[..self.records.filled]).count();
        self.first_line + self.records.reader.line() as usize - 1 - inside - usize::from(took_line_feed)
    }

    fn take_row(&mut self) -> Result<()> {
        let (record, width) = (&self.records, self.header.width());
        if record.is_blank_from(0) {
            return Ok(());
        }
        if record.count < width || !record.is_blank_from(width) {
            return Err(invalid(format!(
                "got {} cells, expected {width} as in the header; a key or number that holds {:?} needs quotes, \
                 and an empty cell needs its separator",
                record.count,
                char::from(self.header.delimiter)
            )));
        }
        let mut figures = [0; 2];
        for ((figure, column), name) in figures.iter_mut().zip(self.figures).zip(["bytes", "requests"]) {
            if let Some(column) = column {
                *figure = number::whole(record.cell(column)).map_err(|error| error.at(name))?;
            }
        }
        let key = record.cell(self.key);
        // PowerShell's `>>` adds UTF-16 to a file that began as UTF-8.
        refuse_utf16(key)?;
        self.check_key(key, figures)?;
        if self.hex {
            decode_hex(key.trim_ascii(), &mut self.rows.keys)?;
        } else {
            self.rows.keys.extend_from_slice(key);
        }
        self.rows.close_row(1, figures[0], figures[1]);
        self.sums = [0, 1].map(|at| self.sums[at].saturating_add(figures[at]));
        Ok(())
    }

    /// Refuses a cell that may well not be the key that it spells.
    fn check_key(&self, key: &[u8], figures: [u64; 2]) -> Result<()> {
        let is_padded = |cell: &[u8]| cell.trim_ascii().len() != cell.len();
        let doubt = if key.is_empty() {
            "expected a key beside the row's figures"
        } else if !key.is_ascii() && str::from_utf8(key).is_err() {
            "which is not UTF-8; save the table as CSV UTF-8, or put binary keys in a `key_hex` column"
        } else if is_padded(key) && !self.hex && is_padded(self.header.names[self.key].as_bytes()) {
            "whose blanks could be part of the key, or padding as in the header; take the padding out"
        } else if figures == self.sums
            && figures != [0; 2]
            && key.to_ascii_lowercase().windows(5).any(|w| w == b"total")
        {
            "with the sums of the rows above, so it could be a key or a total; remove the row, or move it to the top"
        } else {
            return Ok(());
        };
        Err(invalid(format!("got {}, {doubt}", quote_bytes(key))).at("key"))
    }
}
