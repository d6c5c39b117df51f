//! An exact diff between two `range` topologies.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{Diff, Method, MovedSpan, tally::Tally};
use crate::{
    Router, Span,
    placement::{KeyRange, Owner, RangeOrder, RangeTable, Ranges},
};

/// A stretch of one table that some range holds, and within which neither side's owner changes.
pub(crate) struct Piece<'a> {
    table: &'a RangeTable,
    range: KeyRange,
    pub owners: [Owner; 2],
    pub amount: u128,
}

pub(super) fn diff(before: &Router, after: &Router) -> Option<Diff> {
    let mut pieces = pieces(before.ranges()?, after.ranges()?)?;
    let mut tally = Tally::new(before, after);
    pieces.iter().for_each(|piece| tally.add(piece.owners[0], piece.owners[1], piece.amount));

    let matching = &tally.matching;
    let servers = |piece: &Piece<'_>| matching.servers(piece.owners[0], piece.owners[1]);
    pieces.retain(|piece| matching.moves(piece.owners[0], piece.owners[1]));
    pieces.dedup_by(|next, kept| {
        let touch = next.table.prefix == kept.table.prefix && kept.range.end.as_ref() == Some(&next.range.start);
        (touch && servers(next) == servers(kept)).then(|| kept.range.end = next.range.end.take()).is_some()
    });
    let moved = |piece: &Piece<'_>| {
        let [from, to] = matching.addrs_of(piece.owners[0], piece.owners[1]);
        MovedSpan { span: Span::new(piece.table, &piece.range), from, to }
    };
    let spans = pieces.iter().map(moved).collect();
    let note =
        "Shares are of the ids that either side's ranges hold, used or not; count your own keys for a share of data.";
    Some(Diff { spans, notes: [note.into()].into(), ..tally.finish(Method::Exact) })
}

/// Cuts the tables at both sides' bounds, unless the sides would read some key in different ways.
///
/// Every id counts once. A table by bytes has no count, so it weighs as much as the average table by number.
pub(crate) fn pieces<'a>(before: &'a Ranges, after: &'a Ranges) -> Option<Vec<Piece<'a>>> {
    let mut tables: BTreeMap<&str, [Option<&RangeTable>; 2]> = BTreeMap::new();
    for (side, ranges) in [before, after].into_iter().enumerate() {
        ranges.tables.iter().for_each(|table| tables.entry(&table.prefix).or_default()[side] = Some(table));
    }
    let mut pieces = Vec::new();
    for (prefix, sides) in &tables {
        let table = sides[0].or(sides[1])?;
        for (ranges, own) in [before, after].into_iter().zip(sides) {
            let outer = || ranges.table_of(prefix.as_bytes()).map(|index| &ranges.tables[index]);
            if own.map_or_else(|| outer().is_some_and(|outer| reads_keys_of(outer, prefix)), |own| own.by != table.by) {
                return None;
            }
        }
        let bounds = sides
            .iter()
            .flatten()
            .flat_map(|table| &table.ranges)
            .flat_map(|range| range.end.iter().chain([&range.start]));
        let mut bounds: Vec<_> = bounds.collect();
        bounds.sort_unstable();
        bounds.dedup();
        for (at, &start) in bounds.iter().enumerate() {
            let [ours, theirs] = sides.map(|side| side?.range_at(start));
            if let Some(held) = ours.or(theirs) {
                let range =
                    KeyRange { start: start.clone(), end: bounds.get(at + 1).map(|&end| end.clone()), node: held.node };
                let amount = u128::from(range.numbers().1 - range.numbers().0) + 1;
                pieces.push(Piece { table, range, owners: [before.owner_of(ours), after.owner_of(theirs)], amount });
            }
        }
    }
    weigh(&mut pieces);
    Some(pieces)
}

/// Whether a table has a position for keys that start with a longer prefix.
fn reads_keys_of(table: &RangeTable, longer: &str) -> bool {
    table.by == RangeOrder::Bytes || longer.as_bytes()[table.prefix.len()].is_ascii_digit()
}

fn weigh(pieces: &mut [Piece<'_>]) {
    const FINE: u128 = 1 << 24;
    let same_table = |a: &Piece<'_>, b: &Piece<'_>| a.table.prefix == b.table.prefix;
    let total = |pieces: &[Piece<'_>]| pieces.iter().map(|piece| piece.amount).sum::<u128>();
    let numbered = pieces.chunk_by(same_table).filter(|table| table[0].table.by == RangeOrder::Number);
    let (ids, tables) = numbered.fold((0, 0), |(ids, tables), table| (ids + total(table), tables + 1));
    let average = ids.checked_div(tables).unwrap_or(1 << 64) * FINE;
    for table in pieces.chunk_by_mut(same_table) {
        let scale = average as f64 / total(table) as f64;
        for piece in table {
            let by_bytes = piece.table.by == RangeOrder::Bytes;
            piece.amount = if by_bytes { ((piece.amount as f64 * scale) as u128).max(1) } else { piece.amount * FINE };
        }
    }
}
