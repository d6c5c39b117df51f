//! Who owns what: rings, slot maps, range tables or shares, for one topology or for both sides of a change.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Diff, Router};
use shardroute_core::text::percent;

use super::{
    band::{Band, Run},
    ranges,
};
use crate::{
    grid,
    palette::Palette,
    table::{Cell, Kind::Extras, Table},
    words::{counted, grouped},
};

/// Slots or arcs that change hands: the first and last position, and the new owner.
pub type Handover<'a> = (u64, u64, Option<&'a str>);

pub fn heading(routers: &[&Router]) -> &'static str {
    let kind = |router: &&Router| match router.slot_count() {
        Some(_) => "Slot map",
        None if router.range_tables().is_some() => "Range tables",
        None if router.ring_size().is_some() => "Ring",
        None => "Shares",
    };
    if routers.iter().all(|router| kind(router) == kind(&routers[0])) { kind(&routers[0]) } else { "Before and after" }
}

pub fn one(router: &Router, palette: &Palette<'_>, marks: &[&[u8]]) -> String {
    draw(&[("", router)], Vec::new(), palette, marks)
}

/// Both sides and, where they have the same positions, what changes hands. The heading comes first.
pub fn change(
    [before, after]: [&Router; 2],
    moving: Vec<Handover<'_>>,
    palette: &Palette<'_>,
    marks: &[&[u8]],
) -> (String, String) {
    (heading(&[before, after]).into(), draw(&[("Before", before), ("After", after)], moving, palette, marks))
}

/// Nothing if the diff's list is cut, since part of it would mislead.
pub fn handovers(diff: &Diff) -> Vec<Handover<'_>> {
    let slots = diff.slots.iter().map(|run| (run.first.into(), run.last.into(), run.to.as_deref()));
    let arcs = diff.arcs.iter().filter(|_| diff.arcs_left_out == 0);
    slots
        .chain(arcs.filter_map(|arc| Some((arc.first.parse().ok()?, arc.last.parse().ok()?, arc.to.as_deref()))))
        .collect()
}

fn draw(sides: &[(&str, &Router)], mut moving: Vec<Handover<'_>>, palette: &Palette<'_>, marks: &[&[u8]]) -> String {
    let mut html = String::new();
    let mut has_unowned = false;
    let is_mixed = heading(&[sides[0].1]) != heading(&[sides[sides.len() - 1].1]);
    for (at, &(name, router)) in sides.iter().enumerate().filter(|(_, side)| side.1.range_tables().is_none()) {
        let is_last = at + 1 == sides.len() && moving.is_empty();
        let band = Band { pins: pins(router, marks), ..band(router, palette) };
        has_unowned |= band.has_unowned();
        let nodes = router.nodes().iter().filter(|node| node.is_up()).count() as u64;
        html += &match router.ring_size() {
            Some(_) => band.ring(palette, name, [&grouped(nodes), if nodes == 1 { "node" } else { "nodes" }]),
            None => band.strip(palette, name, &if is_last || is_mixed { ticks(router) } else { Vec::new() }),
        };
    }
    if let Some(size) = size(sides[0].1).filter(|_| !moving.is_empty()) {
        moving.sort_unstable();
        let runs = moving.iter().map(|&(first, last, owner)| Run {
            start: first as f64 / size,
            end: (last as f64 + 1.0) / size,
            owner,
        });
        let band = Band { runs: runs.collect(), pins: pins(sides[0].1, marks) };
        let share: f64 = band.runs.iter().map(|run| run.end - run.start).sum();
        html += &match sides[0].1.ring_size() {
            Some(_) => band.ring(palette, "Moves, by taker", [&percent(share), "of the ring"]),
            None => {
                let slots = counted((share * size + 0.5) as u64, "slot");
                band.strip(palette, &format!("Moves, by taker: {slots}"), &ticks(sides[0].1))
            }
        };
    }
    if sides.iter().any(|(_, router)| router.range_tables().is_some()) {
        html += &ranges::draw(sides, palette, marks);
    }
    format!("<div class=\"maps\">{html}</div>{}{}", palette.legend(has_unowned), marked(sides, palette, marks))
}

/// How many positions its ring or slot table has.
fn size(router: &Router) -> Option<f64> {
    router.slot_count().map(|slots| slots as f64).or(router.ring_size().map(|size| size as f64))
}

fn band<'a>(router: &'a Router, palette: &Palette<'_>) -> Band<'a> {
    let addr = |owner: i32| router.node(owner).map(|node| node.addr.as_str());
    let total = size(router).unwrap_or(1.0);
    if let Some(slots) = router.slot_owners() {
        return Band::from_sizes(slots.chunk_by(|a, b| a == b).map(|run| (run.len() as f64, addr(run[0]))), total);
    }
    if let Some(arcs) = router.ring_arcs() {
        let is_picked: Vec<_> = router.nodes().iter().map(|node| palette.picked.contains(&&*node.addr)).collect();
        let stands_out = |owner| usize::try_from(owner).map_or(true, |index| is_picked[index]);
        let ends = arcs.map(|(last, owner)| ((last as f64 + 1.0) / total, owner));
        return Band::from_ends(ends, addr, stands_out);
    }
    let shares = router.shares();
    let unowned = Some(1.0 - shares.iter().sum::<f64>()).filter(|&rest| rest > 1e-9).map(|rest| (rest, None));
    Band::from_sizes((0..).zip(shares).map(|(owner, share)| (share, addr(owner))).chain(unowned), total)
}

fn ticks(router: &Router) -> Vec<(f64, String)> {
    let tick = |quarter: usize| match router.slot_count() {
        Some(slots) => format!("{}", (slots * quarter / 4).min(slots - 1)),
        None => format!("{}%", 25 * quarter),
    };
    (0..=4).map(|quarter| (quarter as f64 / 4.0, tick(quarter))).collect()
}

fn pins(router: &Router, marks: &[&[u8]]) -> Vec<(usize, f64)> {
    let position = |key| {
        Some((router.slot(key).map(u64::from).or_else(|| router.ring_position(key))? as f64 + 0.5) / size(router)?)
    };
    (1..).zip(marks).filter_map(|(number, key)| Some((number, position(key)?))).collect()
}

fn marked(sides: &[(&str, &Router)], palette: &Palette<'_>, marks: &[&[u8]]) -> String {
    let owner = |side: usize, index: usize| {
        sides.get(side).map(|(_, router)| Cell::Owner(router.route(marks[index]).map(|node| node.addr.as_str())))
    };
    let slot = |index: usize| sides.iter().rev().find_map(|(_, router)| router.slot(marks[index]));
    let table = Table::indexed(marks.len(), |index| index)
        .words("Key", |index| Cell::Pinned(index + 1, marks[index]))
        .column(Extras, "Slot", |index| slot(index).map(|slot| format!("{slot}")))
        .words(if sides.len() > 1 { "Before" } else { "Node" }, |index| owner(0, index))
        .words("After", |index| owner(1, index));
    grid::draw(&table.build(usize::MAX), palette)
}
