//! A small proof that the old copies have not changed since they were copied.
//!
//! Once clients have switched, the new copies rightly differ from the old, so comparing the two cannot show whether a
//! client also wrote to an old one. A seal can: it is a sum of the old copies' digests. Keys and fields go on expiring,
//! so there is a sum for each span of deadlines, and only the spans that are still in the future are compared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shardroute::Result;

use super::{Pool, PoolServer, ServerId};
use crate::migrate::engine::{Contents, Digest, Pace, Weight, batches::Batches, contents::EXPIRY_TOLERANCE_MS};

/// A span of deadlines is at most an eighth as long as it is far from the start.
const SIGNIFICANT_BITS: u32 = 4;
const NEVER: u64 = u64::MAX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    /// In Unix milliseconds.
    started: i64,
    /// By the milliseconds from `started` to the beginning of each span.
    sums: BTreeMap<u64, u64>,
}

impl Seal {
    pub fn new(started: i64) -> Self {
        Self { started, sums: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    pub fn add(&mut self, key: &[u8], contents: &Contents) {
        self.change(key, contents, u64::wrapping_add);
    }

    pub fn remove(&mut self, key: &[u8], contents: &Contents) {
        self.change(key, contents, u64::wrapping_sub);
    }

    fn change(&mut self, key: &[u8], contents: &Contents, operation: fn(u64, u64) -> u64) {
        let name = Digest::of(key).then(&contents.kind);
        let value = (name.then_digest(contents.value).then_digest(contents.stream_state), contents.deadline);
        let fields = contents.expiring_fields.iter().map(|&(field, deadline)| {
            (name.then_digest(field), Some(deadline.min(contents.deadline.unwrap_or(i64::MAX))))
        });
        for (digest, deadline) in fields.chain((!contents.has_only_expiring_fields()).then_some(value)) {
            let span = self.span(deadline);
            let sum = operation(self.sums.remove(&span).unwrap_or(0), digest.0);
            self.sums.extend((sum != 0).then_some((span, sum)));
        }
    }

    fn span(&self, deadline: Option<i64>) -> u64 {
        let Some(deadline) = deadline else { return NEVER };
        let distance = deadline.saturating_sub(self.started).max(0) as u64;
        let dropped = (u64::BITS - distance.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
        distance >> dropped << dropped
    }

    fn matches(&self, later: &Self, now: i64) -> bool {
        let future = (now + EXPIRY_TOLERANCE_MS - self.started).max(0) as u64..;
        self.sums.range(future.clone()).eq(later.sums.range(future))
    }
}

impl<S: PoolServer> Pool<S> {
    /// Reads a server's old copies, or only the streams among them, and returns the first seal that they match.
    pub(super) fn match_seal(
        &mut self,
        source: ServerId,
        seals: &[Seal],
        only_streams: bool,
        pace: &dyn Pace,
    ) -> Result<Option<Seal>> {
        let Some(first) = seals.first() else { return Ok(None) };
        // SCAN can repeat keys while a table shrinks, which spoils the sums, so a mismatch is tried again.
        for _ in 0..2 {
            let mut found = Seal::new(first.started);
            self.scan(source, only_streams, |pool, page| {
                let keys: Vec<_> = page.leaving.into_values().flatten().collect();
                let source = &mut pool.servers[source];
                let mut batches = Batches::measure(source, &keys)?;
                while let Some(batch) = batches.next(&[source.memory()?], None, u64::MAX)? {
                    source.existing_contents(batch)?.iter().for_each(|(key, contents)| found.add(key, contents));
                    pace.advance(batch.weight())?;
                }
                pace.advance(Weight::default())
            })?;
            if let Some(seal) = seals.iter().find(|seal| seal.matches(&found, self.servers[source].now())) {
                return Ok(Some(seal.clone()));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3_600_000;

    fn seal(keys: &[(&str, &str, Option<i64>)]) -> Seal {
        let mut seal = Seal::new(0);
        for &(key, value, deadline) in keys {
            seal.add(key.as_bytes(), &Contents { value: Digest::of(value), deadline, ..Contents::default() });
        }
        seal
    }

    #[test]
    fn expiry_leaves_a_seal_whole_and_a_write_breaks_it() {
        let sealed = seal(&[("a", "1", None), ("b", "2", Some(HOUR)), ("c", "3", Some(3 * HOUR))]);
        let matches = |keys| sealed.matches(&seal(keys), 2 * HOUR);
        assert!(matches(&[("c", "3", Some(3 * HOUR)), ("a", "1", None)]));
        assert!(!matches(&[("a", "9", None), ("c", "3", Some(3 * HOUR))]));
        assert!(!matches(&[("a", "1", None), ("c", "3", Some(4 * HOUR))]));
        assert!(!matches(&[("a", "1", None), ("b", "2", Some(5 * HOUR)), ("c", "3", Some(3 * HOUR))]));
        assert!(!matches(&[("a", "1", None)]));
    }
}
