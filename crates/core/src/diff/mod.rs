//! What moves between two topologies.

mod counted;
mod database;
mod keyspaces;
mod limit;
mod matching;
mod notes;
mod outage;
mod positions;
mod ramp;
mod ranges;
mod result;
mod sampled;
mod shapes;
mod sums;
mod tally;

pub use counted::CountedDiff;
pub use database::{DatabaseEffect, NativeStep, Traffic};
pub use keyspaces::keyspaces;
pub use outage::{OutageEffect, Promotion};
pub(crate) use ranges::pieces as range_pieces;
pub use result::{Diff, Flow, Holding, KeyClass, Method, MovedArc, MovedKey, MovedSlots, MovedSpan, NodeShare};

use crate::{Respelled, Router};

/// What moves between two topologies: exact where both find a key's position in the same way, and else sampled.
///
/// ```
/// use shardroute::{Method, Router, diff};
///
/// let two = Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1", "b:1"]}"#)?;
/// let four = Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1", "b:1", "c:1", "d:1"]}"#)?;
/// let change = diff(&two, &four);
/// assert_eq!((change.method, change.moved), (Method::Exact, 0.5));
/// # Ok::<(), shardroute::Error>(())
/// ```
pub fn diff(before: &Router, after: &Router) -> Diff {
    let after = Respelled::new(before, &after.as_served());
    let mut diff = diff_by_address(before, &after.router);
    if let Some(promoted) = outage::Promoted::new([before, &after.router]) {
        let change = diff_by_address(before, &promoted.router);
        promoted.add_to(&mut diff, &change);
    }
    diff.notes.extend(after.note);
    diff
}

/// The same, between two sides that spell each server in the same way.
pub fn diff_by_address(before: &Router, after: &Router) -> Diff {
    let exact = positions::diff(before, after)
        .or_else(|| ranges::diff(before, after))
        .or_else(|| ramp::Stretch::between([before, after])?.diff());
    notes::annotate(exact.unwrap_or_else(|| sampled::diff(before, after)), [before, after])
}
