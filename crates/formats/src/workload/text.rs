//! The workloads that are lines of text.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use shardroute::{
    Error, Result, limits,
    workload::{Entry, Measures},
};
use shardroute_core::text;

use super::{
    Options, Summary, detect, invalid, key_list::KeyLines, lines::Lines, metadump::Metadump, monitor::Monitor,
    table::Table,
};

pub(super) struct Text {
    lines: Lines,
    parser: Parser,
}

impl Text {
    pub fn new(options: Options) -> Self {
        let parser = Parser { options, head: Vec::new(), body: None, any_rows: false, padded: None, list_note: None };
        Self { lines: Lines::new(limits::KEY), parser }
    }

    pub fn push<E: From<Error>>(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        self.lines.push(bytes, |lines| self.parser.take(lines, false, &mut each))
    }

    pub fn finish<E: From<Error>>(
        mut self,
        mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<Summary, E> {
        self.parser.take(self.lines.rest(), true, &mut each)?;
        let mut summary = match self.parser.body {
            Some(Body::Table(table)) => table.summary(),
            Some(Body::Monitor(log)) => log.summary(),
            Some(Body::Metadump(dump)) => dump.summary(),
            _ => Summary {
                measures: Measures::KEYS,
                notes: Vec::from_iter(self.parser.list_note.map(String::from)),
                ..Summary::default()
            },
        };
        if !self.parser.any_rows && summary.logs.is_empty() {
            let why: String = summary.notes.iter().map(|note| format!(". {}", note.trim_end_matches('.'))).collect();
            let expected = "a key list, a table with a header and rows, or a MONITOR log of commands with keys";
            return Err(invalid(format!("got no keys, expected {expected}{why}")).into());
        }
        summary.notes.extend(self.parser.padded);
        Ok(summary)
    }
}

struct Parser {
    options: Options,
    /// The first lines, until there are enough to tell the format.
    head: Vec<u8>,
    body: Option<Body>,
    any_rows: bool,
    /// A note on the first key with a blank at either end, which an editor may have put there.
    padded: Option<String>,
    /// A note on the first lines, in case they are a key list.
    list_note: Option<&'static str>,
}

pub(super) enum Body {
    Keys(KeyLines),
    Table(Box<Table>),
    Monitor(Box<Monitor>),
    Metadump(Metadump),
}

impl Parser {
    fn take<E: From<Error>>(
        &mut self,
        lines: &[u8],
        last: bool,
        each: &mut impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(body) = &mut self.body else {
            self.head.extend(lines);
            if !last && !detect::is_enough(&self.head) {
                return Ok(());
            }
            let head = core::mem::take(&mut self.head);
            let (body, start) = detect::choose(&head, self.options)?;
            self.body = Some(body);
            self.list_note = detect::note(&head).filter(|_| self.options.format.is_none() && !self.options.hex);
            return self.take(&head[start..], last, each);
        };
        let mut hand_over = |entries: &[Entry<'_>], measures| {
            self.any_rows |= !entries.is_empty();
            if self.padded.is_none() && !self.options.hex {
                let padded = entries.iter().find(|entry| matches!(entry.key, [b' ' | b'\t', ..] | [.., b' ' | b'\t']));
                self.padded = padded
                    .map(|entry| format!("Blanks count as part of a key, as in {}.", text::quote_bytes(entry.key)));
            }
            if entries.is_empty() { Ok(()) } else { each(entries, measures) }
        };
        match body {
            Body::Keys(list) => list.read(lines, &mut |keys| {
                hand_over(&keys.iter().map(|key| Entry::key(key)).collect::<Vec<_>>(), Measures::KEYS)
            }),
            Body::Table(table) => {
                let measures = table.measures();
                hand_over(&table.read(lines, last)?.entries(), measures)
            }
            Body::Monitor(log) => hand_over(&log.read(lines)?.entries(), Measures::LOG),
            Body::Metadump(dump) => hand_over(&dump.read(lines)?.entries(), Measures::SIZES),
        }
    }
}
