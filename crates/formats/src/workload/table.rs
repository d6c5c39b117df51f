//! A workload as a table, with a header that names `key` and any of `bytes` and `requests`.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Error, Result, workload::Measures};
use shardroute_core::text::{self, quote, quote_bytes};

use super::{
    Summary, invalid, number,
    records::{BYTES, Header, KeyColumn, REQUESTS, Records, RowReader},
    rows::Rows,
};

pub(super) struct Table {
    reader: RowReader,
    columns: Columns,
    notes: Vec<String>,
}

/// What is taken from each row.
struct Columns {
    key: KeyColumn,
    bytes: Option<usize>,
    requests: Option<usize>,
    /// The bytes and the requests so far.
    sums: [u64; 2],
    count: u64,
    /// How many keys are plain words, as the label of a total is in any language.
    labels: u64,
    /// The key and figures of the first row and of the latest, where the key is such a label.
    ends: [Option<(Vec<u8>, [u64; 2])>; 2],
    has_rounded_sizes: bool,
    rows: Rows,
}

impl Table {
    /// A table that is to be read from the start of its header, which is on this line.
    pub fn new(header: Header, first_line: usize, hex: bool) -> Result<Self> {
        let key = KeyColumn::find(&header, hex)?;
        let key = key.ok_or_else(|| header.lacks("`key`, and any of `bytes` and `requests`"))?;
        let bytes = header.column(BYTES)?;
        let requests = header.column(REQUESTS)?;
        let used: Vec<_> = [Some(key.index), bytes, requests].into_iter().flatten().collect();
        let unused = (0..header.width()).filter(|column| !used.contains(column));
        let unused: Vec<_> = unused.map(|column| header.names[column].trim()).filter(|name| !name.is_empty()).collect();
        for (wanted, _) in [("bytes", bytes), ("requests", requests)].iter().filter(|(_, column)| column.is_none()) {
            let resembles = |name: &str| name.to_ascii_lowercase().contains(&wanted[..wanted.len() - 1]);
            if let Some(name) = unused.iter().find(|name| resembles(name)) {
                let name = quote(name);
                return Err(invalid(format!("is the column {name} meant for `{wanted}`? Name it so, or remove it")));
            }
        }
        let mut notes = Vec::new();
        let bytes_name = bytes.map(|column| header.names[column].trim());
        if let Some(name) = bytes_name.filter(|name| !name.eq_ignore_ascii_case("bytes")) {
            refuse_doubtful_size(name, &unused)?;
            notes.push(format!("The column {} is read as bytes.", quote(name)));
        }
        if !unused.is_empty() {
            let names = text::list(unused.iter().map(|name| quote(name)), "and");
            notes.push(format!("Only the columns key, bytes and requests are read, not {names}."));
        }
        let columns = Columns {
            key,
            bytes,
            requests,
            sums: [0; 2],
            count: 0,
            labels: 0,
            ends: [None, None],
            has_rounded_sizes: false,
            rows: Rows::default(),
        };
        Ok(Self { reader: RowReader::new(header, first_line, used.len()), columns, notes })
    }

    pub fn measures(&self) -> Measures {
        Measures { keys: true, bytes: self.columns.bytes.is_some(), requests: self.columns.requests.is_some() }
    }

    pub fn summary(mut self) -> Summary {
        if self.columns.has_rounded_sizes {
            self.notes.push("Sizes with a unit are rounded. A kB is read as 1,000 bytes, and a KiB as 1,024.".into());
        }
        Summary { measures: self.measures(), notes: self.notes, ..Summary::default() }
    }

    /// The rows that these lines complete.
    pub fn read(&mut self, lines: &[u8], last: bool) -> Result<&Rows> {
        self.columns.rows.clear();
        self.reader.read(lines, last, |record| self.columns.take_row(record))?;
        if last {
            self.columns.refuse_total_at_either_end()?;
        }
        Ok(&self.columns.rows)
    }
}

/// A name such as `size` may count elements or kilobytes, and probably does beside another column of sizes or a unit.
fn refuse_doubtful_size(name: &str, others: &[&str]) -> Result<()> {
    const PARTS: [&str; 3] = ["byte", "memory", "unit"];
    const WORDS: [&str; 8] = ["mem", "uom", "kb", "kib", "mb", "mib", "gb", "gib"];
    let casts_doubt = |other: &&&str| {
        let other = other.to_ascii_lowercase();
        let mut words = other.split(|letter: char| !letter.is_ascii_alphabetic());
        PARTS.iter().any(|part| other.contains(part)) || words.any(|word| WORDS.contains(&word))
    };
    match others.iter().find(casts_doubt) {
        Some(other) if !name.to_ascii_lowercase().contains("bytes") => Err(invalid(format!(
            "got the columns {} and {}, which leave it open which holds bytes; name that column `bytes`, \
             and write any other unit in its cells, as in 1.5 kB",
            quote(name),
            quote(other)
        ))),
        _ => Ok(()),
    }
}

impl Columns {
    fn take_row(&mut self, record: &Records) -> Result<()> {
        let cell = |column: Option<usize>| column.map_or(&[][..], |column| record.cell(column));
        let size = number::size(cell(self.bytes)).map_err(|error| error.at("bytes"))?;
        let requests = number::whole(cell(self.requests)).map_err(|error| error.at("requests"))?;
        let figures = [size.bytes, requests];
        let key = record.cell(self.key.index);
        if figures == self.sums && figures != [0; 2] && says_total(key) {
            return Err(total_error(key));
        }
        let is_label = is_label(key);
        self.ends[usize::from(self.count > 0)] = is_label.then(|| (key.into(), figures));
        self.labels += u64::from(is_label);
        self.count += 1;
        self.key.read(record, &mut self.rows.keys)?;
        self.rows.close_row(1, size.bytes, requests);
        self.has_rounded_sizes |= size.is_rounded;
        self.sums = [0, 1].map(|at| self.sums[at].saturating_add(figures[at]));
        Ok(())
    }

    /// A real key can equal the sum of the others too, so the row also has to stand out by its label.
    fn refuse_total_at_either_end(&self) -> Result<()> {
        let is_total = |(key, figures): &&(Vec<u8>, [u64; 2])| {
            let stands_out = says_total(key) || (self.labels == 1 && self.count > 2);
            stands_out && *figures != [0; 2] && figures.map(|figure| figure.saturating_mul(2)) == self.sums
        };
        self.ends.iter().flatten().find(is_total).map_or(Ok(()), |(key, _)| Err(total_error(key)))
    }
}

fn is_label(key: &[u8]) -> bool {
    key.strip_suffix(b":")
        .unwrap_or(key)
        .iter()
        .all(|&byte| byte.is_ascii_alphabetic() || byte == b' ' || !byte.is_ascii())
}

fn says_total(key: &[u8]) -> bool {
    key.windows(5).any(|word| word.eq_ignore_ascii_case(b"total"))
}

fn total_error(key: &[u8]) -> Error {
    let message = format!(
        "got {}, with the sums of the other rows, so it looks like a total; remove the row, or if it is a key, \
         put it between two others",
        quote_bytes(key)
    );
    invalid(message).at("key")
}
