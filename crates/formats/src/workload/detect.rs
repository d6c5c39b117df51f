//! Telling a workload's format from its first lines, and refusing those that could be read in two ways.

use alloc::{boxed::Box, format, vec::Vec};

use shardroute::{Error, Result, limits};
use shardroute_core::text::quote_bytes;

use super::{
    CHUNK, Format, Options, invalid,
    key_list::{KeyLines, refuse_utf16},
    lines::BYTE_ORDER_MARK,
    metadump::{self, Metadump},
    monitor, other_output,
    records::{DELIMITERS, Header},
    shapes,
    table::Table,
    text::Body,
};
use crate::binary;

/// How many lines are looked at, besides blank ones, and how far into the file they may start.
pub(super) const HEAD_LINES: usize = 12;
const HEAD_BYTES: usize = 16 * CHUNK;

const IF_KEYS: &str = "give `load_format=keys`";

/// A line that is not blank.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    start: usize,
    text: &'a [u8],
}

fn head_lines(head: &[u8]) -> Vec<Line<'_>> {
    let pieces = head.split_inclusive(|&byte| byte == b'\n' || byte == b'\r').scan((1, 0), |(number, start), piece| {
        let text = piece.strip_suffix(b"\n").or(piece.strip_suffix(b"\r")).unwrap_or(piece);
        let line = Line { number: *number, start: *start, text: text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text) };
        *number += usize::from(piece.ends_with(b"\n"));
        *start += piece.len();
        Some(line)
    });
    let has_content = |line: &Line<'_>| line.text.iter().any(|byte| !b",;\t \"".contains(byte));
    pieces.take_while(|line| line.start < HEAD_BYTES).filter(has_content).take(HEAD_LINES).collect()
}

/// Whether more lines would change nothing.
pub(super) fn is_enough(head: &[u8]) -> bool {
    head.len() >= HEAD_BYTES || head_lines(head).len() == HEAD_LINES
}

/// What the user should know about a key list that starts so.
pub(super) fn note(head: &[u8]) -> Option<&'static str> {
    shapes::note(&head_lines(head).iter().map(|line| line.text).collect::<Vec<_>>())
}

/// The reader for a file that starts so, and the offset at which it is to start.
pub(super) fn choose(head: &[u8], options: Options) -> Result<(Body, usize)> {
    if let Some(message) = binary::describe(head) {
        return Err(invalid(message));
    }
    let mut lines = head_lines(head);
    for line in &lines {
        refuse_utf16(line.text).map_err(|error| error.at_line(line.number))?;
    }
    // Neither Excel's hint nor PowerShell's is needed: the header shows the separator.
    if lines
        .first()
        .is_some_and(|line| matches!(line.text, [b's', b'e', b'p', b'=', _]) || line.text.starts_with(b"#TYPE "))
    {
        lines.remove(0);
    }
    let format = match (options.format, &lines[..]) {
        (_, []) => Format::Keys,
        (Some(format), _) => format,
        (None, _) => recognise(&lines, options)?,
    };
    Ok(match format {
        Format::Rdb => unreachable!("a dump is not read as lines"),
        Format::Keys => (Body::Keys(KeyLines::new(options.hex, limits::KEY)), 0),
        Format::Monitor => (Body::Monitor(Box::default()), 0),
        Format::Metadump => (Body::Metadump(Metadump::default()), 0),
        Format::Csv => {
            let line = with_key(&lines).find(|line| Header::of(line.text).names_key()).unwrap_or(&lines[0]);
            let table = Table::new(Header::of(line.text), line.number, options.hex);
            (Body::Table(Box::new(table.map_err(|error| error.at_line(line.number))?)), line.start)
        }
    })
}

/// The lines that are worth reading as headers, which takes a new CSV reader for each separator.
fn with_key<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a Line<'a>> {
    lines.iter().filter(|line| line.text.windows(3).take(CHUNK).any(|word| word.eq_ignore_ascii_case(b"key")))
}

fn recognise(lines: &[Line<'_>], options: Options) -> Result<Format> {
    let is_idle_log = matches!(lines, [Line { text: b"OK", .. }]);
    if is_idle_log || lines.iter().any(|line| monitor::Command::of(line.text).is_some()) {
        return Ok(Format::Monitor);
    }
    if lines.iter().any(|line| metadump::is_item(line.text)) {
        return Ok(Format::Metadump);
    }
    let first = &lines[0];
    let top = Header::of(first.text);
    if top.names_columns() || (top.names_key() && options.named_as_table) {
        return Ok(Format::Csv);
    }
    for line in lines {
        if let Some(found) = other_output::by_line(line.text, line.start == first.start) {
            return Err(found.error(IF_KEYS).at_line(line.number));
        }
    }
    let texts: Vec<_> = lines.iter().map(|line| line.text).collect();
    let words = Header::new(&first.text[..first.text.len().min(CHUNK)], b' ');
    let is_full_header = |header: &Header| header.names_key() && header.names_figure();
    let separates = |delimiter: &u8| {
        texts.iter().all(|text| has_outside_brackets(text, *delimiter) && !shapes::is_serialised(text))
    };
    if let Some(line) = with_key(lines).find(|line| Header::is_of_workload(line.text)) {
        Err(doubt(line, "a header below a title", "remove the lines above it, or give `load_format=csv`"))
    } else if top.names_key() || (top.width() == 1 && top.names[0].trim().eq_ignore_ascii_case("keys")) {
        Err(doubt(first, "a header", "name it `key` and give `load_format=csv`, or remove the line"))
    } else if is_full_header(&words) || is_full_header(&Header::new(first.text, b'|')) {
        Err(doubt(first, "a header", "separate the columns with commas, semicolons or tabs"))
    } else if DELIMITERS.iter().any(separates) {
        Err(doubt(first, "a row of a table with no `key` column", "start it with a header such as key,bytes,requests"))
    } else if let Some(found) = shapes::sure(&texts).or_else(|| shapes::likely(&texts)).filter(|_| !options.hex) {
        Err(found.error(IF_KEYS).at_line(first.number))
    } else {
        Ok(Format::Keys)
    }
}

/// A separator inside brackets, as in Spring's `SimpleKey [1,2]`, is part of the key.
fn has_outside_brackets(line: &[u8], delimiter: u8) -> bool {
    let opened = line.iter().position(|byte| b"[({".contains(byte)).unwrap_or(line.len());
    let closed = line[opened..].iter().rposition(|byte| b"])}".contains(byte)).unwrap_or(0);
    line[..opened].contains(&delimiter) || line[opened + closed..].contains(&delimiter)
}

fn doubt(line: &Line<'_>, reading: &str, remedy: &str) -> Error {
    let found = quote_bytes(line.text);
    let message = format!("{found} could be a key, or {reading}. If it is a key, {IF_KEYS}; if not, {remedy}");
    invalid(message).at_line(line.number)
}
