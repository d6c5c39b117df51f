//! A small proof that a server's copies have not changed since they were copied.
//!
//! Once clients have switched, the new copies rightly differ from the old, so comparing the two cannot show which side
//! was written to. A seal can: it is a sum of one side's digests. Keys and fields go on expiring, so there is a sum for
//! each span of deadlines. A span that has begun can only be counted.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
};

use serde::{Deserialize, Serialize};
use shardroute::Result;

use super::{Copies, Pool, PoolServer, Record, ServerId};
use crate::migrate::engine::{
    Contents, Digest, Pace, Weight, batches::Batches, contents::EXPIRY_TOLERANCE_MS, store::skew_between,
};

/// A span of deadlines is at most a sixteenth as long as it is far from the start, or else about a second.
const SIGNIFICANT_BITS: u32 = 5;
const SHORTEST_SPAN_BITS: u32 = 10;
const NEVER: u64 = u64::MAX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    /// In Unix milliseconds.
    started: i64,
    /// The count and the sum of each span's digests, by the milliseconds from `started` to the span's beginning.
    spans: BTreeMap<u64, (i64, u64)>,
}

/// A seal that a server's copies were found to match.
pub struct Matched {
    pub seal: Seal,
    /// The digests of the keys in which client tracking could miss a later change.
    pub untracked: HashSet<Digest>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Among {
    AllKeys,
    Streams,
}

impl Seal {
    pub fn new(started: i64) -> Self {
        Self { started, spans: BTreeMap::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn add(&mut self, key: &[u8], contents: &Contents) {
        self.change(key, contents, 1);
    }

    pub fn remove(&mut self, key: &[u8], contents: &Contents) {
        self.change(key, contents, -1);
    }

    fn change(&mut self, key: &[u8], contents: &Contents, sign: i64) {
        for (digest, deadline) in contents.parts(key) {
            let start = self.span_of(deadline);
            let (count, sum) = self.spans.entry(start).or_default();
            *count += sign;
            *sum = sum.wrapping_add(digest.0.wrapping_mul(sign as u64));
            if (*count, *sum) == (0, 0) {
                self.spans.remove(&start);
            }
        }
    }

    fn span_of(&self, deadline: Option<i64>) -> u64 {
        let Some(deadline) = deadline else { return NEVER };
        let distance = deadline.saturating_sub(self.started).max(0) as u64;
        let dropped = (u64::BITS - distance.leading_zeros()).saturating_sub(SIGNIFICANT_BITS).max(SHORTEST_SPAN_BITS);
        distance >> dropped << dropped
    }

    /// Nothing has expired in the spans that start here or later.
    fn first_future_span(&self, now: i64) -> u64 {
        (now + EXPIRY_TOLERANCE_MS - self.started).max(0) as u64
    }

    fn matches(&self, later: &Self, now: i64) -> bool {
        let future = self.first_future_span(now);
        let has_not_grown =
            |(start, (count, _)): (&u64, &(i64, u64))| self.spans.get(start).is_some_and(|span| *count <= span.0);
        self.spans.range(future..).eq(later.spans.range(future..)) && later.spans.range(..future).all(has_not_grown)
    }
}

/// The seals that a copy builds up. Each list has an entry for each server.
pub struct Seals {
    pub old: Vec<Seal>,
    new: Vec<Seal>,
    clock_offsets: Vec<i64>,
}

impl Seals {
    pub fn new(servers: &[impl PoolServer]) -> Self {
        let seals: Vec<_> = servers.iter().map(|server| Seal::new(server.now())).collect();
        let clock_offsets = servers.iter().map(|server| server.clock_offset()).collect();
        Self { old: seals.clone(), new: seals, clock_offsets }
    }

    /// Adds a key that both ends of the route have. Its `contents` are as the new owner has them.
    pub fn add(&mut self, route: [ServerId; 2], key: &[u8], contents: &Contents) {
        self.change(route, key, contents, 1);
    }

    pub fn remove(&mut self, route: [ServerId; 2], key: &[u8], contents: &Contents) {
        self.change(route, key, contents, -1);
    }

    fn change(&mut self, route: [ServerId; 2], key: &[u8], contents: &Contents, sign: i64) {
        self.new[route[1]].change(key, contents, sign);
        let old = self.on_source(route, contents);
        self.old[route[0]].change(key, &old, sign);
    }

    /// The contents of a new copy, as its old owner has them.
    pub fn on_source<'a>(&self, [source, target]: [ServerId; 2], contents: &'a Contents) -> Cow<'a, Contents> {
        let mut contents = Cow::Borrowed(contents);
        match skew_between(self.clock_offsets[source], self.clock_offsets[target]) {
            0 => {}
            skew => contents.to_mut().shift_deadline(-skew),
        }
        contents
    }

    /// Whether any new copy on this server has expired, or is about to.
    pub fn has_expiring_copies(&self, server: ServerId, now: i64) -> bool {
        self.new[server].spans.range(..self.new[server].first_future_span(now)).next().is_some()
    }

    pub fn write_into(&self, server: ServerId, record: &mut Record) {
        record.old_copies = vec![self.old[server].clone()];
        record.new_copies = Some(self.new[server].clone());
    }
}

impl<S: PoolServer> Pool<S> {
    /// Reads a server's copies, and returns the first of the seals that they match.
    pub(super) fn match_seal(
        &mut self,
        server: ServerId,
        copies: Copies,
        among: Among,
        seals: &[Seal],
        pace: &dyn Pace,
    ) -> Result<Option<Matched>> {
        let Some(first) = seals.first() else { return Ok(None) };
        // SCAN can repeat keys while a table shrinks, which spoils the sums, so a mismatch is tried again.
        for _ in 0..2 {
            let Matched { seal: found, untracked } = self.read_seal(server, copies, among, first.started, pace)?;
            if let Some(seal) = seals.iter().find(|seal| seal.matches(&found, self.servers[server].now())) {
                return Ok(Some(Matched { seal: seal.clone(), untracked }));
            }
        }
        Ok(None)
    }

    fn read_seal(
        &mut self,
        server: ServerId,
        copies: Copies,
        among: Among,
        started: i64,
        pace: &dyn Pace,
    ) -> Result<Matched> {
        let mut found = Matched { seal: Seal::new(started), untracked: HashSet::new() };
        self.scan(server, among == Among::Streams, |pool, page| {
            let keys: Vec<_> = page.into_copies(copies).into_values().flatten().collect();
            let server = &mut pool.servers[server];
            let mut batches = Batches::measure(server, &keys)?;
            while let Some(batch) = batches.next(&[server.memory()?], None, u64::MAX)? {
                for (key, contents) in server.existing_contents(batch)? {
                    found.seal.add(key, &contents);
                    if !server.tracks_every_change(&contents) {
                        found.untracked.extend(contents.parts(key).map(|(digest, _)| digest));
                    }
                }
                pace.advance(batch.weight())?;
            }
            pace.advance(Weight::default())
        })?;
        Ok(found)
    }

    pub(super) fn match_old_copies(&mut self, source: ServerId, pace: &dyn Pace) -> Result<Option<Matched>> {
        let seals = self.records[source].as_ref().map(|record| record.old_copies.clone()).unwrap_or_default();
        self.match_seal(source, Copies::Old, Among::AllKeys, &seals, pace)
    }

    pub(super) fn has_unchanged_new_copies(&mut self, target: ServerId, pace: &dyn Pace) -> Result<bool> {
        let seal = self.records[target].as_ref().and_then(|record| record.new_copies.clone());
        Ok(self.match_seal(target, Copies::New, Among::AllKeys, seal.as_slice(), pace)?.is_some())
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
        assert!(!matches(&[("a", "1", None), ("b", "2", Some(2 * HOUR + 3000)), ("c", "3", Some(3 * HOUR))]));
        assert!(!matches(&[("a", "1", None)]));
    }
}
