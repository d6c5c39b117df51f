//! Comparing two sides that find a key's position in the same way.

use alloc::{format, string::ToString, vec::Vec};

use super::{Diff, Method, MovedArc, MovedSlots, matching::Matching, tally::Tally};
use crate::{
    Router,
    key::spelling::Spelling,
    lookup::Hashed,
    placement::{Owner, Placement, Runs},
};

/// Past this much work, two modulo pools are sampled: their joint period grows as the product of their sizes.
const MAX_EXACT_STEPS: u128 = 1 << 26;

/// Enough for 60 ketama nodes to come or go. Two unrelated rings of 1,000 nodes have 320,000.
const MAX_ARCS: usize = 10_000;

pub(super) fn diff(before: &Router, after: &Router) -> Option<Diff> {
    let sides @ [ours, theirs] = comparable([before, after])?;
    let mut tally = Tally::new(before, after);
    let runs = overlay([before, after], &mut |from, to, count| tally.add(from, to, count))?;
    let mut diff = tally.finish(Method::Exact);
    list(&mut diff, &tally.matching, sides, &runs);
    if (ours.locator.tag, &ours.locator.spelling) != (theirs.locator.tag, &theirs.locator.spelling) {
        let cleans = sides.iter().any(|side| side.locator.spelling == Spelling::Cleaned);
        let unusual = if cleans { "space or control byte" } else { "NUL" };
        diff.notes.push(format!(
            "These figures are for keys that are text of up to 250 bytes with no {unusual}; others may differ."
        ));
    }
    Some(diff)
}

/// Calls `visit` with each pair of owners and a number of positions that they share, if those can be counted.
pub(super) fn overlay<'a>(
    routers: [&'a Router; 2],
    visit: &mut dyn FnMut(Owner, Owner, u128),
) -> Option<[Runs<'a>; 2]> {
    let [ours, theirs] = comparable(routers)?;
    let runs = [ours.runs()?, theirs.runs()?];
    runs[0].overlay(&runs[1], MAX_EXACT_STEPS, visit).then_some(runs)
}

/// Adds the slots or arcs that change hands to a diff that was found in another way.
pub(super) fn add_list(diff: &mut Diff, tally: &Tally<'_>) {
    if let Some(sides) = comparable(tally.routers)
        && let [Some(ours), Some(theirs)] = sides.map(Hashed::runs)
    {
        list(diff, &tally.matching, sides, &[ours, theirs]);
    }
}

fn comparable(routers: [&Router; 2]) -> Option<[&Hashed; 2]> {
    let sides = [routers[0].lookup().as_hashed()?, routers[1].lookup().as_hashed()?];
    sides[0].locator.agrees_with(&sides[1].locator).then_some(sides)
}

fn list(diff: &mut Diff, matching: &Matching, sides: [&Hashed; 2], [ours, theirs]: &[Runs<'_>; 2]) {
    if ours.period() != theirs.period() || sides.iter().any(|side| side.placement.is_secret()) {
        return;
    }
    let mut moving = ours.pieces(theirs).filter(|&(.., from, to)| matching.moves(from, to));
    match sides.map(|side| &side.placement) {
        [Placement::Slots(_), Placement::Slots(_)] => diff.slots.extend(moving.map(|(first, last, from, to)| {
            let [from, to] = matching.addrs_of(from, to);
            MovedSlots { first: first as u16, last: last as u16, from, to }
        })),
        [Placement::Ring(_) | Placement::WideRing(_), Placement::Ring(_) | Placement::WideRing(_)] => {
            let arcs = moving.by_ref().take(MAX_ARCS).map(|(first, last, from, to)| {
                let [from, to] = matching.addrs_of(from, to);
                MovedArc { first: first.to_string(), last: last.to_string(), from, to }
            });
            diff.arcs = Vec::from_iter(arcs);
            diff.arcs_left_out = moving.count() as u64;
        }
        _ => {}
    }
}
