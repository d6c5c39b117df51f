//! Our own ranges: reading and writing the `tables` option.

use alloc::{format, string::ToString, vec::Vec};

use hashbrown::HashSet;

use super::{Scheme, Spec, directory::Directory};
use crate::{
    Node, Result,
    document::{Field, Fields, Map, TABLES, Value},
    lookup::Lookup,
    placement::{KeyRange, RangeOrder, RangeTable, Ranges},
    sort::sort_by,
    text::{quote, text_or_hex},
};

pub(super) const SCHEME: Scheme = Scheme::new("range", build);

fn build(spec: &mut Spec<'_>) -> Result<Lookup> {
    let option = spec.require(TABLES, "a list of tables, each with a `prefix` and `ranges`")?;
    let mut directory = Directory::listed(spec)?;
    let mut prefixes = HashSet::new();
    let mut tables = Vec::new();
    option.each(spec.given_tables, &mut |field| {
        let table = read_table(&field, &mut directory)?;
        if !prefixes.insert(table.prefix.clone()) {
            return Err(field.error(format!("a second table for {}; join the two", quote(&table.prefix))));
        }
        tables.push(table);
        Ok(())
    })?;
    if tables.is_empty() {
        return Err(option.unexpected("at least one table"));
    }
    tables.iter().for_each(|table| spec.spelt_tables.push(&write_table(table, &directory.nodes)));
    spec.spell(TABLES, Value::Array(Vec::new()));
    Ok(Lookup::Ranges(Ranges::new(tables, directory.nodes.iter().map(Node::owner).collect())))
}

fn read_table(field: &Field<'_>, directory: &mut Directory) -> Result<RangeTable> {
    let mut fields = field.fields()?;
    let prefix = fields.require("prefix", "what the table's keys start with, which may be \"\"")?.text()?.into();
    let orders = [("number", RangeOrder::Number), ("bytes", RangeOrder::Bytes)];
    let by = fields.optional("by", |by| by.choice(&orders))?.unwrap_or(RangeOrder::Number);
    let listed = fields.require("ranges", "a list of ranges")?;
    fields.finish("a table")?;

    let mut ranges = listed.list(|field| Ok((read_range(&field, by, directory)?, field)))?;
    sort_by(&mut ranges, |a, b| a.0.start.cmp(&b.0.start));
    if let Some([(_, earlier), (_, later)]) =
        ranges.array_windows().find(|[a, b]| a.0.end.as_ref().is_none_or(|end| *end > b.0.start))
    {
        return Err(later.error(format!("overlaps {}; a key has one owner", earlier.path())));
    }
    Ok(RangeTable { prefix, by, ranges: ranges.into_iter().map(|(range, _)| range).collect() })
}

fn read_range(field: &Field<'_>, by: RangeOrder, directory: &mut Directory) -> Result<KeyRange> {
    let mut fields = field.fields()?;
    let (start, end) = read_bounds(&mut fields, by)?;
    let node = fields.require("node", "a node's name or address")?;
    fields.finish(if by == RangeOrder::Number { "a range by number" } else { "a range by bytes" })?;
    if end.as_ref().is_some_and(|end| *end <= start) {
        return Err(field.error("this range ends before it starts, and holds no key"));
    }
    Ok(KeyRange { start, end, node: directory.find(node.text()?, &node)? })
}

/// Numbers run from `first` to `last`, inclusive; bytes from `start` up to `end`. An absent bound is open.
pub(crate) fn read_bounds(fields: &mut Fields<'_>, by: RangeOrder) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    if by == RangeOrder::Number {
        let first = fields.optional("first", id)?.unwrap_or(0);
        let last = fields.optional("last", id)?;
        return Ok((first.to_be_bytes().into(), last.and_then(|last| Some(last.checked_add(1)?.to_be_bytes().into()))));
    }
    let mut bound = |text, hex| match (fields.get(text), fields.get(hex)) {
        (Some(_), Some(second)) => Err(second.error(format!("got this and `{text}`, expected one of them"))),
        (None, Some(hex)) => hex::decode(hex.text()?).map(Some).map_err(|_| hex.unexpected("pairs of hex digits")),
        (text, None) => text.map(|text| Ok(text.text()?.into())).transpose(),
    };
    // As in HBase, an empty end is no end.
    Ok((bound("start", "start_hex")?.unwrap_or_default(), bound("end", "end_hex")?.filter(|end| !end.is_empty())))
}

fn id(field: Field<'_>) -> Result<u64> {
    let written = field.value.as_str().filter(|digits| !digits.starts_with('+')).and_then(|digits| digits.parse().ok());
    written.map_or_else(|| field.whole(0..=u64::MAX), Ok)
}

/// A table as a document has it, with every field spelt out.
pub(crate) fn write_table(RangeTable { prefix, by, ranges }: &RangeTable, nodes: &[Node]) -> Value {
    let mut fields = Map::new();
    fields.insert("prefix".into(), prefix.as_str().into());
    fields.insert("by".into(), if *by == RangeOrder::Number { "number" } else { "bytes" }.into());
    fields.insert("ranges".into(), ranges.iter().map(|range| write_range(range, *by, nodes)).collect());
    Value::Object(fields)
}

fn write_range(range: &KeyRange, by: RangeOrder, nodes: &[Node]) -> Value {
    let mut fields = Map::new();
    fields.insert("node".into(), nodes[range.node].name_or_addr().into());
    if by == RangeOrder::Number {
        let (first, last) = range.numbers();
        for (name, id) in [("first", first), ("last", last)] {
            // JavaScript would round a larger number.
            fields.insert(name.into(), if id < 1 << 53 { id.into() } else { id.to_string().into() });
        }
    } else {
        for (name, bound) in [("start", Some(&range.start)), ("end", range.end.as_ref())] {
            match bound.map(|bound| text_or_hex(bound)).unwrap_or_default() {
                (_, Some(hex)) => fields.insert(format!("{name}_hex"), hex.into()),
                (text, None) => fields.insert(name.into(), text.into()),
            };
        }
    }
    Value::Object(fields)
}
