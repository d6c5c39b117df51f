//! Glob patterns whose matches all share a slot.

use crate::{Slot, slot};

/// The Redis Cluster slot of every key that a `SCAN` or `KEYS` pattern can match, if there is only one.
///
/// ```
/// use shardroute::{command::pattern_slot, slot};
///
/// assert_eq!(pattern_slot("cart:{u1}:*"), Some(slot("u1")));
/// assert_eq!(pattern_slot("*{u1}"), None);
/// ```
pub fn pattern_slot(pattern: impl AsRef<[u8]>) -> Option<Slot> {
    let pattern = pattern.as_ref();
    let Some(wild) = pattern.iter().position(|byte| b"*?[\\".contains(byte)) else { return Some(slot(pattern)) };
    // Every match starts with these bytes, so a whole tag among them is the tag of every match.
    let literal = &pattern[..wild];
    (crate::hash_tag(literal).len() < literal.len()).then(|| slot(literal))
}
