//! Range tables. Ids can run to 2^64, so each stretch between two bounds is drawn equally wide.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use shardroute::{KeyRange, RangeOrder, RangeTable, Router};
use shardroute_core::text::quote;

use super::band::{Band, Run};
use crate::{
    html::caption,
    palette::Palette,
    words::{counted, grouped},
};

const MAX_TABLES: usize = 12;
const MAX_TICKS: usize = 6;

/// For each table, a strip for each side that has it, all cut at the same bounds.
pub fn draw(sides: &[(&str, &Router)], palette: &Palette<'_>, marks: &[&[u8]]) -> String {
    let tables = sides.iter().flat_map(|(_, router)| router.range_tables().unwrap_or_default());
    let prefixes: BTreeSet<_> = tables.map(|table| table.prefix.as_str()).collect();
    let mut html = String::new();
    for prefix in choose(&prefixes, sides, marks) {
        let having: Vec<_> =
            sides.iter().filter_map(|&(name, router)| Some((name, router, find(router, prefix)?))).collect();
        let ranges = having.iter().flat_map(|(.., table)| &table.ranges);
        let bounds: BTreeSet<_> = ranges.clone().flat_map(|range| range.end.iter().chain([&range.start])).collect();
        let bounds: Vec<&[u8]> = bounds.into_iter().map(Vec::as_slice).collect();
        let is_open = ranges.clone().any(|range| range.end.is_none());
        let stretches = (bounds.len() + usize::from(is_open)).max(2) as f64 - 1.0;
        let position = |bound: &[u8]| bounds.partition_point(|known| *known < bound) as f64 / stretches;

        for (side, &(name, router, table)) in having.iter().enumerate() {
            let runs = table.ranges.iter().map(|range| Run {
                start: position(&range.start),
                end: range.end.as_deref().map_or(1.0, position),
                owner: owner(router, range),
            });
            let pins = (1..).zip(marks).filter_map(|(number, key)| {
                let (index, position) = router.range_position(key)?;
                let passed = bounds.partition_point(|known| **known <= *position) as f64;
                (router.range_tables()?[index].prefix == prefix)
                    .then(|| (number, ((passed - 0.5) / stretches).clamp(0.0, 1.0)))
            });
            let ticks =
                bounds.iter().step_by(bounds.len().div_ceil(MAX_TICKS).max(1)).filter(|_| side + 1 == having.len());
            let ticks: Vec<_> = ticks.map(|bound| (position(bound), written(table.by, bound))).collect();
            let title = if sides.len() > 1 { format!("{} · {name}", quote(prefix)) } else { quote(prefix) };
            html += &Band { runs: runs.collect(), pins: pins.collect() }.strip(palette, &title, &ticks);
        }
    }
    let more = prefixes.len().saturating_sub(MAX_TABLES);
    let more = if more > 0 { format!(" The map leaves out {}.", counted(more as u64, "table")) } else { String::new() };
    html + &caption(&format!("Each number or word is where a range starts. Widths are not to scale.{more}"))
}

/// The tables to draw. Those that hold a marked key have the first claim, and then those that differ between the sides.
fn choose<'a>(prefixes: &BTreeSet<&'a str>, sides: &[(&str, &'a Router)], marks: &[&[u8]]) -> BTreeSet<&'a str> {
    let table_of =
        |router: &'a Router, key| Some(router.range_tables()?[router.range_position(key)?.0].prefix.as_str());
    let marked = marks.iter().flat_map(|key| sides.iter().filter_map(move |(_, router)| table_of(router, key)));
    let layout = |router: &'a Router, prefix| {
        let table = find(router, prefix)?;
        Some((
            table.by,
            Vec::from_iter(table.ranges.iter().map(|range| (&range.start, &range.end, owner(router, range)))),
        ))
    };
    let differs = |prefix| sides.windows(2).any(|pair| layout(pair[0].1, prefix) != layout(pair[1].1, prefix));
    let changed = prefixes.iter().copied().filter(|&prefix| differs(prefix));
    let mut chosen = BTreeSet::new();
    for prefix in marked.chain(changed).chain(prefixes.iter().copied()) {
        chosen.insert(prefix);
        if chosen.len() == MAX_TABLES {
            break;
        }
    }
    chosen
}

fn find<'a>(router: &'a Router, prefix: &str) -> Option<&'a RangeTable> {
    let tables = router.range_tables()?;
    tables.binary_search_by(|table| table.prefix.as_str().cmp(prefix)).ok().map(|index| &tables[index])
}

fn owner<'a>(router: &'a Router, range: &KeyRange) -> Option<&'a str> {
    router.nodes().get(range.node).filter(|node| node.is_up()).map(|node| node.addr.as_str())
}

fn written(by: RangeOrder, bound: &[u8]) -> String {
    match (by, bound.try_into()) {
        (RangeOrder::Number, Ok(number)) => grouped(u64::from_be_bytes(number)),
        _ => shardroute_core::text::quote_bytes(&bound[..bound.len().min(12)]),
    }
}
