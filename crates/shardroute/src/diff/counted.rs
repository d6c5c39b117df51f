//! A diff from the user's own keys.

use super::{Diff, Method, tally::Tally};
use crate::{ErrorKind, Result, Router};

/// Counts what moves as keys stream past, in memory that does not grow with them.
///
/// ```
/// use shardroute::{CountedDiff, Router};
///
/// let before = Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1"]}"#)?;
/// let after = Router::from_json(r#"{"scheme": "modulo", "nodes": ["b:1"]}"#)?;
/// let mut diff = CountedDiff::new(&before, &after);
/// diff.add(&["user:1", "user:2"]);
/// assert_eq!(diff.finish()?.moved_keys, Some(2));
/// # Ok::<(), shardroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CountedDiff<'a>(Tally<'a>);

impl<'a> CountedDiff<'a> {
    /// Starts with no keys.
    pub fn new(before: &'a Router, after: &'a Router) -> Self {
        Self(Tally::new(before, after))
    }

    /// Counts some more keys.
    pub fn add<K: AsRef<[u8]>>(&mut self, keys: &[K]) {
        self.0.add_keys(keys);
    }

    /// The figures. It is an error if there were no keys, since "nothing moves" would be a false comfort.
    pub fn finish(self) -> Result<Diff> {
        if self.0.total() == 0 {
            return Err(ErrorKind::InvalidArgument.error("got no keys, expected at least one").at("keys"));
        }
        Ok(self.0.finish(Method::Counted))
    }
}
