//! A diff from the user's own keys.

use alloc::format;

use super::{
    Diff, Holding, Method, MovedKey,
    matching::{Matching, ServerIndex},
    notes,
    outage::Promoted,
    positions, ranges,
    sums::Sums,
    tally::{Tally, route_twice},
};
use crate::{
    ErrorKind, Node, Respelled, Result, Router,
    key::tag::TagRule,
    text::text_or_hex,
    workload::{
        Covers, Entry, Measure, Measures,
        coverage::{self, Coverage},
    },
};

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
pub struct CountedDiff<'a> {
    tally: Tally<'a>,
    after: Respelled,
    coverage: Coverage,
    promotion: Option<PromotionCount>,
    /// In the order of [`Measure::ALL`].
    sums: [Sums; 3],
    /// The rules before and after, if there were tags and the rule changes.
    tag_change: Option<[TagRule; 2]>,
    untagged_keys: u64,
    untagged_requests: u64,
}

/// The same count, against the pool in which failed nodes' replicas have taken over.
#[derive(Clone, Debug)]
struct PromotionCount {
    promoted: Promoted,
    matching: Matching,
    sums: [Sums; 3],
}

impl<'a> CountedDiff<'a> {
    /// Starts with no keys.
    pub fn new(before: &'a Router, after: &'a Router) -> Self {
        let respelled = Respelled::new(before, after);
        let tally = Tally::with_matching([before, after], Matching::new(before, &respelled.router));
        let sums = Measure::ALL.map(|_| tally.sums.clone());
        let promotion = Promoted::new([before, after]).map(|promoted| {
            let matching = Matching::new(before, &promoted.router);
            PromotionCount { sums: Measure::ALL.map(|_| Sums::new(&matching)), promoted, matching }
        });
        Self {
            tag_change: notes::tag_change(tally.routers),
            tally,
            after: respelled,
            coverage: Coverage::new(before.nodes().len()),
            promotion,
            sums,
            untagged_keys: 0,
            untagged_requests: 0,
        }
    }

    /// Says which of the nodes before the change the workload was taken from.
    pub fn covers(&mut self, covers: Covers) {
        self.coverage.declared = covers;
    }

    /// Counts some more keys.
    pub fn add<K: AsRef<[u8]>>(&mut self, keys: &[K]) {
        self.add_each(keys, |key| Entry::key(key.as_ref()), |_, _| {});
    }

    /// Counts some more rows of a workload, and calls `moved` with each key that moves and its owners before and after.
    pub fn add_load<'k>(&mut self, entries: &'k [Entry<'_>], moved: impl FnMut(&'k [u8], [Option<&'a Node>; 2])) {
        self.add_each(entries, |entry| *entry, moved);
    }

    fn add_each<'k, K: AsRef<[u8]>>(
        &mut self,
        rows: &'k [K],
        as_entry: impl Fn(&'k K) -> Entry<'k>,
        mut moved: impl FnMut(&'k [u8], [Option<&'a Node>; 2]),
    ) {
        let Tally { routers, matching, .. } = &self.tally;
        if let Some(PromotionCount { promoted, matching, sums }) = &mut self.promotion {
            route_twice([routers[0], &promoted.router], rows, |row, from, to| {
                add_entry(sums, matching.servers(from, to), &as_entry(row));
            });
        }
        route_twice(*routers, rows, |row, from, to| {
            let entry @ Entry { key, keys, requests, .. } = as_entry(row);
            self.coverage.add(routers[0], from as usize, &entry);
            add_entry(&mut self.sums, matching.servers(from, to), &entry);
            if self.tag_change.is_some_and(|rules| loses_tag(rules, key)) {
                self.untagged_keys = self.untagged_keys.saturating_add(keys);
                self.untagged_requests = self.untagged_requests.saturating_add(requests);
            }
            if matching.moves(from, to) {
                moved(key, [routers[0].node(from), routers[1].node(to)]);
            }
        });
    }

    /// The figures. It is an error if there were no keys, since "nothing moves" would be a false comfort.
    pub fn finish(self) -> Result<Diff> {
        self.finish_load(Measures::KEYS)
    }

    /// The same, for a workload that has these measures.
    pub fn finish_load(self, measures: Measures) -> Result<Diff> {
        let Self { mut tally, sums, .. } = self;
        let totals = [0, 1, 2].map(|at| measures.has(Measure::ALL[at]).then(|| sums[at].totals(&tally.matching)));
        let main = (0..3).find(|&at| totals[at].as_ref().is_some_and(|totals| totals.all > 0));
        let main =
            main.ok_or_else(|| ErrorKind::InvalidArgument.error("got no keys, expected at least one").at("keys"))?;
        let each = |amount: &dyn Fn(usize) -> Option<u128>| {
            let [keys, bytes, requests] = [0, 1, 2].map(|at| Some(amount(at)?.try_into().unwrap_or(u64::MAX)));
            Holding { keys, bytes, requests }
        };

        tally.sums = sums[main].clone();
        let mut diff = tally.finish_with(Method::Counted, |flow, servers| {
            let amount = |at: usize| totals[at].as_ref().map(|_| sums[at].leaving.get(&servers).copied().unwrap_or(0));
            Holding { keys: flow.keys, bytes: flow.bytes, requests: flow.requests } = each(&amount);
        });
        for (server, node) in (1..).zip(&mut diff.nodes) {
            [node.load_before, node.load_after] =
                [0, 1].map(|side| Some(each(&|at| Some(totals[at].as_ref()?.held[side][server]))));
        }
        Holding { keys: diff.keys, bytes: diff.bytes, requests: diff.requests } =
            each(&|at| Some(totals[at].as_ref()?.all));
        Holding { keys: diff.moved_keys, bytes: diff.moved_bytes, requests: diff.moved_requests } =
            each(&|at| Some(totals[at].as_ref()?.moved));
        if let Some(requests) = totals[2].as_ref().filter(|requests| requests.all > 0) {
            diff.cold = requests.cold();
            diff.stays_cold = requests.share(requests.orphaned);
            diff.cold_if_emptied = requests.share(requests.readdressed);
        }
        diff.measure = Measure::ALL[main];
        diff.untagged_keys =
            self.tag_change.map(|_| if measures.keys { self.untagged_keys } else { self.untagged_requests });
        diff.spans = ranges::diff(tally.routers[0], tally.routers[1]).map(|exact| exact.spans).unwrap_or_default();
        positions::add_list(&mut diff, &tally);
        diff.notes.extend(self.after.note);
        let before = tally.routers[0];
        diff.uncovered = self.coverage.uncovered(before, |node| node, &Measure::ALL);
        if !diff.uncovered.is_empty() {
            diff.notes.push(format!("These figures are not for all keys: {}.", coverage::describe(&diff.uncovered)));
        }
        let mut diff = notes::annotate(diff, [before, &self.after.router]);
        if let Some(PromotionCount { promoted, matching, sums }) = self.promotion {
            let sums = sums[main].clone();
            let change = Tally { routers: [before, &promoted.router], matching, sums }.finish(Method::Counted);
            promoted.add_to(&mut diff, &change);
        }
        Ok(diff)
    }
}

#[inline]
fn add_entry(sums: &mut [Sums; 3], servers: (ServerIndex, ServerIndex), entry: &Entry<'_>) {
    for (sums, amount) in sums.iter_mut().zip([entry.keys, entry.bytes, entry.requests]) {
        if amount > 0 {
            sums.add(servers, amount.into());
        }
    }
}

/// Whether a key has a tag, and the new rule hashes anything but that tag, bare or in its delimiters.
fn loses_tag([old, new]: [TagRule; 2], key: &[u8]) -> bool {
    let (Some(tag), Some([open, close])) = (old.find(key), old.delimiters()) else { return false };
    new.find(key).is_none_or(|hashed| {
        hashed != tag && hashed.strip_prefix(&[open]).and_then(|rest| rest.strip_suffix(&[close])) != Some(tag)
    })
}

impl MovedKey {
    /// From what [`CountedDiff::add_load`] hands over.
    pub fn new(key: &[u8], owners: [Option<&Node>; 2]) -> Self {
        let (key, key_hex) = text_or_hex(key);
        let [from, to] = owners.map(|node| Some(node?.addr.clone()));
        Self { key, key_hex, from, to }
    }
}
