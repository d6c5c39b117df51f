//! What moves between two topologies.

mod counted;
mod database;
mod matching;
mod notes;
mod positions;
mod ranges;
mod result;
mod sampled;
mod shapes;
mod sums;
mod tally;

use alloc::format;

pub use counted::CountedDiff;
pub use database::{DatabaseEffect, Traffic};
pub(crate) use ranges::pieces as range_pieces;
pub use result::{Diff, Flow, Holding, KeyClass, Method, MovedArc, MovedKey, MovedSlots, MovedSpan, NodeShare};

use crate::{ErrorKind, Result, Router, cluster::Respelled};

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
    let after = Respelled::new(before, after);
    let mut diff = diff_by_address(before, &after.router);
    diff.notes.extend(after.note);
    diff
}

/// The same, between two sides that spell each server in the same way.
pub(crate) fn diff_by_address(before: &Router, after: &Router) -> Diff {
    let exact = positions::diff(before, after).or_else(|| ranges::diff(before, after));
    notes::annotate(exact.unwrap_or_else(|| sampled::diff(before, after)), [before, after])
}

impl Diff {
    /// Sets `within_limit` by whether at most this share moves. Generated keys cannot vouch for a diff that `needs_keys`.
    pub fn check_limit(&mut self, max_moved: f64) -> Result<()> {
        // 2^32 positions do not divide evenly, so "80%" can be a few parts in a billion more.
        const SLACK: f64 = 1.0 + 1e-8;
        if !(0.0..=1.0).contains(&max_moved) {
            return Err(ErrorKind::InvalidArgument.error(format!("got {max_moved}, expected a share from 0 to 1")));
        }
        if self.needs_keys {
            return Err(ErrorKind::InvalidArgument.error(
                "what this change moves depends on what your keys look like, so a limit needs real keys; \
                 give some with --keys or --load",
            ));
        }
        self.within_limit = Some(self.moved <= max_moved * SLACK);
        Ok(())
    }
}
