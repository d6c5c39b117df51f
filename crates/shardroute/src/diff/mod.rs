//! What moves between two topologies.

mod counted;
mod matching;
mod ranges;
mod sampled;
mod shapes;
mod tally;

use alloc::{string::String, sync::Arc, vec::Vec};

pub use counted::CountedDiff;
pub(crate) use ranges::pieces as range_pieces;
use serde::Serialize;
use tally::Tally;

use crate::{Router, Span};

/// Past this much work, two modulo pools are sampled: their joint period grows as the product of their sizes.
const MAX_EXACT_STEPS: u128 = 1 << 26;

/// What a change of topology moves. Every share is from 0 to 1, of all keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diff {
    /// How the figures were found.
    pub method: Method,
    /// The share whose owner changes.
    pub moved: f64,
    /// The share that stays with its named node while the node's address changes. The new host may be empty.
    pub readdressed: f64,
    /// The share that a replica takes over, with the data already there.
    pub failed_over: f64,
    /// For a sampled diff, how far `moved` may be from the truth, at 95% confidence.
    pub margin: Option<f64>,
    /// How many keys were counted or sampled.
    pub keys: Option<u64>,
    /// How many of those move.
    pub moved_keys: Option<u64>,
    /// What moves from node to node, largest first. These add up to `moved`.
    pub flows: Vec<Flow>,
    /// The nodes behind `readdressed`.
    pub readdresses: Vec<Flow>,
    /// The nodes behind `failed_over`.
    pub failovers: Vec<Flow>,
    /// Each address's share before and after.
    pub nodes: Vec<NodeShare>,
    /// Between two `range` topologies, the spans that move.
    pub spans: Vec<MovedSpan>,
    /// Where the answer depends on what keys look like, a figure for each class. `moved` is then for the first.
    pub classes: Vec<KeyClass>,
    /// What else is worth knowing about this change.
    pub notes: Vec<String>,
}

/// How a diff's figures were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// A share of all the positions that the hash can produce.
    Exact,
    /// A share of generated keys.
    Sampled,
    /// A share of the user's own keys.
    Counted,
}

/// Keys that go from one address to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Flow {
    /// The address before, or null for no owner.
    pub from: Option<Arc<str>>,
    /// The address after, or null for no owner.
    pub to: Option<Arc<str>>,
    /// Their share of all keys.
    pub share: f64,
    /// How many they are, in a counted diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<u64>,
}

/// Part of a range table that goes from one address to another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MovedSpan {
    /// Which keys.
    #[serde(flatten)]
    pub span: Span,
    /// The address before, or null for no owner.
    pub from: Option<Arc<str>>,
    /// The address after, or null for no owner.
    pub to: Option<Arc<str>>,
}

/// An address's share of all keys, on each side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NodeShare {
    /// The address.
    pub addr: Arc<str>,
    /// Its share before.
    pub before: f64,
    /// Its share after.
    pub after: f64,
}

/// The figure for keys of one shape.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KeyClass {
    /// Which keys these are.
    pub name: String,
    /// The share of them that moves.
    pub moved: f64,
    /// How far that may be from the truth, at 95% confidence.
    pub margin: f64,
}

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
    exact(before, after).or_else(|| ranges::diff(before, after)).unwrap_or_else(|| sampled::diff(before, after))
}

fn exact(before: &Router, after: &Router) -> Option<Diff> {
    let (ours, theirs) = (before.lookup().as_hashed()?, after.lookup().as_hashed()?);
    if !ours.locator.agrees_with(&theirs.locator) {
        return None;
    }
    let mut tally = Tally::new(before, after);
    if !ours.runs()?.overlay(&theirs.runs()?, MAX_EXACT_STEPS, &mut |from, to, count| tally.add(from, to, count)) {
        return None;
    }
    let mut diff = tally.finish(Method::Exact);
    if (ours.locator.tag, &ours.locator.spelling) != (theirs.locator.tag, &theirs.locator.spelling) {
        diff.notes
            .push("These figures are for keys that are text of up to 250 bytes with no NUL; others may differ.".into());
    }
    Some(diff)
}
