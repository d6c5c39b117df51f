//! Calls for the `range` scheme.

use alloc::{
    borrow::Cow,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use serde::Serialize;

use super::Router;
use crate::{
    ErrorKind, Node, Result,
    document::{Fields, TABLES},
    lookup::Lookup,
    placement::{KeyRange, RangeOrder, RangeTable, Ranges},
    scheme::range::write_table,
    text::{self, quote, text_or_hex},
};

/// Part of a range table. Ids are decimal text, since JavaScript would round 64-bit numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    /// The table's prefix.
    pub prefix: String,
    /// The first id, in a table by number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<String>,
    /// The last id, in a table by number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<String>,
    /// Where it starts, in a table by bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// `start` as hex, if it is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_hex: Option<String>,
    /// What it stops before, in a table by bytes, unless it runs to the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<String>,
    /// `end` as hex, if it is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_hex: Option<String>,
}

/// The part of a span that one node holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct OwnedSpan {
    /// The node to ask. It may be down, which a scan has to know.
    pub node: Node,
    /// What to ask it for.
    #[serde(flatten)]
    pub span: Span,
}

impl Span {
    pub(crate) fn new(table: &RangeTable, range: &KeyRange) -> Self {
        let mut span = Self { prefix: table.prefix.clone(), ..Self::default() };
        if table.by == RangeOrder::Number {
            let (first, last) = range.numbers();
            span.first = Some(first.to_string());
            span.last = Some(last.to_string());
        } else {
            (span.start, span.start_hex) = text_or_hex(&range.start);
            (span.end, span.end_hex) = range.end.as_deref().map(text_or_hex).unwrap_or_default();
        }
        span
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |text: &Option<String>, hex: &Option<String>| {
            text.as_deref().map(quote).or(hex.as_ref().map(|hex| format!("0x{hex}")))
        };
        write!(f, "{} ", quote(&self.prefix))?;
        match (
            &self.first,
            &self.last,
            bound(&self.start, &self.start_hex).unwrap_or_default(),
            bound(&self.end, &self.end_hex),
        ) {
            (Some(first), Some(last), ..) => write!(f, "{first} to {last}"),
            (.., start, Some(end)) => write!(f, "from {start} up to {end}"),
            (.., start, None) => write!(f, "from {start} on"),
        }
    }
}

impl Router {
    /// The nodes that hold the ids from `first` to `last` of a table by number, in the order of the ids.
    ///
    /// ```
    /// let router = shardroute::Router::from_json(r#"{"scheme": "range", "nodes": ["R0", "R1"], "tables": [
    ///     {"prefix": "user:", "ranges": [{"first": 1, "last": 33, "node": "R0"}, {"first": 34, "last": 66, "node": "R1"}]}]}"#)?;
    /// let parts = router.route_span("user:", 30, 40)?;
    /// assert_eq!((parts[1].node.addr.as_str(), parts[1].span.first.as_deref()), ("R1", Some("34")));
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn route_span(&self, prefix: &str, first: u64, last: u64) -> Result<Vec<OwnedSpan>> {
        let end = last.checked_add(1).map(u64::to_be_bytes);
        self.spans(
            self.range_table(prefix, Some(RangeOrder::Number))?,
            &first.to_be_bytes(),
            end.as_ref().map(|end| &end[..]),
        )
    }

    /// The same for a table by bytes, from `start` up to, and not including, `end`.
    pub fn route_byte_span(&self, prefix: &str, start: &[u8], end: Option<&[u8]>) -> Result<Vec<OwnedSpan>> {
        self.spans(self.range_table(prefix, Some(RangeOrder::Bytes))?, start, end)
    }

    /// Either of those, for bounds that are written as in the table's own ranges. An absent bound is open.
    #[doc(hidden)]
    pub fn read_span(&self, prefix: &str, bounds: &mut Fields<'_>) -> Result<Vec<OwnedSpan>> {
        let table = self.range_table(prefix, None)?;
        let (start, end) = crate::scheme::range::read_bounds(bounds, table.by)?;
        self.spans(table, &start, end.as_deref())
    }

    fn spans(&self, table: &RangeTable, start: &[u8], end: Option<&[u8]>) -> Result<Vec<OwnedSpan>> {
        if end.is_some_and(|end| end <= start) {
            return Err(ErrorKind::InvalidArgument.error("the span ends before it starts"));
        }
        let passed = table.ranges.partition_point(|range| range.end.as_deref().is_some_and(|end| end <= start));
        let mut parts: Vec<KeyRange> = Vec::new();
        for range in table.ranges[passed..].iter().take_while(|range| end.is_none_or(|end| *range.start < *end)) {
            let end = [range.end.as_deref(), end].into_iter().flatten().min().map(Vec::from);
            match parts.last_mut() {
                Some(part) if part.node == range.node && part.end.as_ref() == Some(&range.start) => part.end = end,
                _ => parts.push(KeyRange { start: start.max(&range.start).into(), end, node: range.node }),
            }
        }
        Ok(parts
            .iter()
            .map(|part| OwnedSpan { node: self.nodes()[part.node].clone(), span: Span::new(table, part) })
            .collect())
    }

    /// The tables of a `range` topology, by ascending prefix.
    pub fn range_tables(&self) -> Option<&[RangeTable]> {
        self.ranges().map(|ranges| &*ranges.tables)
    }

    /// The index of a key's table, and its position there, whether or not a range holds it.
    #[doc(hidden)]
    pub fn range_position<'a>(&self, key: &'a [u8]) -> Option<(usize, Cow<'a, [u8]>)> {
        let ranges = self.ranges()?;
        let index = ranges.table_of(key)?;
        let table = &ranges.tables[index];
        Some((index, table.position(&key[table.prefix.len()..])?))
    }

    pub(crate) fn ranges(&self) -> Option<&Ranges> {
        if let Lookup::Ranges(ranges) = self.lookup() { Some(ranges) } else { None }
    }

    fn range_table(&self, prefix: &str, by: Option<RangeOrder>) -> Result<&RangeTable> {
        let scheme = self.scheme().name;
        let tables = self
            .range_tables()
            .ok_or_else(|| ErrorKind::Unsupported.error(format!("{scheme} has no spans; only range has")))?;
        let message = match tables.iter().find(|table| table.prefix == prefix) {
            Some(table) if by.is_none_or(|by| by == table.by) => return Ok(table),
            Some(_) => format!("the table {} is ordered in the other way", quote(prefix)),
            None => {
                format!("got {}, expected {}", quote(prefix), text::list(tables.iter().map(|t| quote(&t.prefix)), "or"))
            }
        };
        Err(ErrorKind::InvalidArgument.error(message).at("prefix"))
    }
}

impl crate::Topology {
    /// A `range` topology with other tables, whose ranges refer to this one's nodes by index.
    #[doc(hidden)]
    pub fn with_range_tables(self, tables: &[RangeTable]) -> Self {
        let tables: Vec<_> = tables.iter().map(|table| write_table(table, &self.nodes)).collect();
        self.with(TABLES, tables)
    }
}
