//! Comparing old copies with new ones. Nothing here writes.

use std::collections::BTreeMap;

use shardroute::Result;

use super::{Phase, Pool, PoolServer, ServerId};
use crate::migrate::{
    Verification,
    engine::{Contents, Key, Pace, Weight, batches::Batches, store::clock_skew},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// There is no new copy.
    Missing,
    /// There is no old copy.
    Extra,
    /// In what they differ.
    Different(&'static str),
}

impl<S: PoolServer> Pool<S> {
    pub(super) fn compare(
        &mut self,
        route: [ServerId; 2],
        keys: &[Key],
        mut each: impl FnMut(&[u8], Verdict),
    ) -> Result<()> {
        let [source, target] = self.ends(route[0], route[1]);
        let mut batches = Batches::measure(source, keys)?.measure_also(target)?;
        while let Some(batch) = batches.next(&[source.memory()?, target.memory()?], None, u64::MAX)? {
            let copies = source.contents(batch)?.into_iter().zip(target.contents(batch)?);
            let now = source.now();
            let skew = clock_skew(source, target);
            for (key, (old, new)) in batch.keys.iter().zip(copies) {
                each(key, judge(old.as_ref(), new.as_ref(), now, skew));
            }
        }
        Ok(())
    }

    /// The same for moving keys of any servers.
    pub(super) fn compare_anywhere(&mut self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<(Key, Verdict)>> {
        let mut routes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for key in keys {
            if let (Some(source), Some(target)) = (self.before.owner(&key), self.after.owner(&key)) {
                routes.entry([source, target]).or_default().push(key);
            }
        }
        let mut verdicts = Vec::new();
        for (route, keys) in routes {
            self.compare(route, &keys, |key, verdict| verdicts.push((key.to_vec(), verdict)))?;
        }
        Ok(verdicts)
    }

    /// Compares both ways, and finds the keys that are on a server which does not own them.
    pub fn verify(&mut self, pace: &dyn Pace) -> Result<Verification> {
        let mut found = Verification::default();
        let mut has_old_copies = false;
        for server in self.ids() {
            let addr = self.servers[server].addr().to_owned();
            self.for_each_page(server, |pool, page| {
                for (&target, keys) in &page.leaving {
                    has_old_copies = true;
                    found.compared += keys.len() as u64;
                    let new_addr = pool.servers[target].addr().to_owned();
                    pool.compare([server, target], keys, |key, verdict| match verdict {
                        Verdict::Missing => found.missing.push(key, &new_addr),
                        Verdict::Different(what) => found.different.push_differing(key, &new_addr, what),
                        Verdict::Same | Verdict::Extra => {}
                    })?;
                }
                for (&source, keys) in &page.arriving {
                    let extra = pool.find_extra([source, server], keys)?;
                    extra.iter().for_each(|key| found.extra.push(key, &addr));
                }
                page.strays.iter().for_each(|key| found.strays.push(key, &addr));
                page.unowned.iter().for_each(|key| found.unowned.push(key, &addr));
                found.keys += page.len;
                pace.advance(Weight { keys: page.len, bytes: 0 })
            })?;
        }
        // Once old copies have been deleted, a new copy is expected to be the only one.
        if self.phase() >= Some(Phase::Cleaning) || (self.phase().is_none() && !has_old_copies) {
            found.extra = Default::default();
        }
        Ok(found)
    }

    /// Those of these new copies that have no old copy.
    pub(super) fn find_extra(&mut self, route: [ServerId; 2], keys: &[Key]) -> Result<Vec<Key>> {
        let sizes = self.servers[route[0]].sizes(keys)?;
        let absent: Vec<_> =
            keys.iter().zip(sizes).filter(|(_, size)| *size == 0).map(|(key, _)| key.clone()).collect();
        let mut extra = Vec::new();
        if !absent.is_empty() {
            self.compare(route, &absent, |key, verdict| {
                extra.extend((verdict == Verdict::Extra).then(|| key.to_vec()))
            })?;
        }
        Ok(extra)
    }
}

/// The two copies are read at different moments, so one that is about to expire may be missing from either side.
fn judge(old: Option<&Contents>, new: Option<&Contents>, now: i64, skew: i64) -> Verdict {
    match (old, new) {
        (Some(old), Some(new)) => old.difference(new, now, skew).map_or(Verdict::Same, Verdict::Different),
        (Some(old), None) if !old.is_expiring(now) => Verdict::Missing,
        (None, Some(new)) if !new.is_expiring(now + skew) => Verdict::Extra,
        _ => Verdict::Same,
    }
}
