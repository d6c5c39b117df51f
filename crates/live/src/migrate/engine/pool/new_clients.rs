//! Keeping a live move from overwriting what clients have written by the new topology.

use std::mem;

use shardroute::{Error, ErrorKind, Result};
use shardroute_report::words::counted;

use super::{Census, Follower, LiveServer, Page, Phase, Pool, ServerId, compare::Verdict, record::ExtraKeys};
use crate::migrate::engine::Pace;

impl<S: LiveServer> Pool<S> {
    /// Following makes the new owners match the old, so whatever they have must be no more than this plan's copies.
    pub fn require_followable(&mut self, census: &Census, discard_changes: bool, pace: &dyn Pace) -> Result<()> {
        if let Some(example) = census.unowned.example() {
            let keys = counted(census.unowned.count, "key");
            let message =
                format!("the new topology has no owner for {keys}, such as {example}; give them one, or delete them");
            return Err(ErrorKind::Unsafe.error(message));
        }
        for target in self.ids() {
            let holdings = &census.servers[target];
            let extra = counted(holdings.extra.count, "key");
            let has_lost_record = self.records[target].is_none() && self.phase() == Some(Phase::Copying);
            let problem = match (self.classify_extra_keys(target, census), holdings.extra.example()) {
                (ExtraKeys::Foreign, Some(_)) if census.routes.is_empty() => format!(
                    "it already has {extra} that it is to own, and no other server has a key to give it, so there is \
                     nothing left to migrate in this direction"
                ),
                (ExtraKeys::Foreign, Some(example)) if !has_lost_record => format!(
                    "it already has {extra} that no old server has, such as {example}, and a live migration could not \
                     tell those from copies of deleted keys. If they are in use, stop the writes and migrate without \
                     --live. If they are only leftovers, delete them"
                ),
                _ if discard_changes => continue,
                (ExtraKeys::Orphans, Some(example)) => format!(
                    "an old server has lost its record of this plan, and so perhaps its keys, and this server has \
                     {extra} that no old server has, such as {example}. Those may be the only copies. If the old \
                     server was flushed on purpose, add --discard-changes, which deletes them"
                ),
                _ if self.records[target].is_none() && holdings.copies + holdings.extra.count > 0 => format!(
                    "it already has {} that it is to own, and no record of a copy, so clients may be using it. To \
                     replace those with what the old servers have, add --discard-changes",
                    counted(holdings.copies + holdings.extra.count, "key")
                ),
                _ if self.is_sealed(target) => {
                    self.require_no_switched_clients(target, pace)?;
                    continue;
                }
                _ => continue,
            };
            return Err(ErrorKind::Unsafe.error(problem).at(self.servers[target].addr()));
        }
        Ok(())
    }

    /// Fails if a client has written to a new copy since tracking began, or since the last call.
    pub fn require_no_new_clients(&mut self) -> Result<()> {
        for (server, look) in self.look_at_all()?.into_iter().enumerate() {
            self.require_record(server, look.record)?;
            let page = self.sort(server, look.changed);
            self.require_unwritten_new_copies(server, &page)?;
        }
        Ok(())
    }

    /// Where copies can expire, a client's deletion of one looks the same, until its old copy is known not to have changed.
    pub(super) fn note_unexplained_changes(
        &mut self,
        target: ServerId,
        page: Page,
        follower: &mut Follower,
    ) -> Result<()> {
        if follower.allows_eviction {
            return Ok(());
        }
        let can_expire = !follower.has_seals || follower.seals.has_expiring_copies(target, self.servers[target].now());
        for (key, verdict) in self.compare_anywhere(page.arriving.into_values().flatten())? {
            match verdict {
                Verdict::Same => {}
                Verdict::Missing if !can_expire => return Err(self.early_client(&key)),
                _ => _ = follower.unexplained.insert(key),
            }
        }
        Ok(())
    }

    /// For when every change to the old copies has been copied.
    pub(super) fn require_no_unexplained_changes(&mut self, follower: &mut Follower) -> Result<()> {
        let verdicts = self.compare_anywhere(mem::take(&mut follower.unexplained))?;
        match verdicts.into_iter().find(|(_, verdict)| *verdict != Verdict::Same) {
            Some((key, _)) => Err(self.early_client(&key)),
            None => Ok(()),
        }
    }

    pub(super) fn require_unwritten_new_copies(&mut self, target: ServerId, page: &Page) -> Result<()> {
        let keys: Vec<_> = page.arriving.values().flatten().cloned().collect();
        self.servers[target].find_written(&keys)?.first().map_or(Ok(()), |key| Err(self.early_client(key)))
    }

    fn early_client(&self, key: &[u8]) -> Error {
        let advice = format!(
            "The old servers lack that write. If every client has switched, run `{}`, which refuses unless all their \
             earlier writes were copied. Otherwise put that client back, copy what you need by hand, and run this \
             again with --discard-changes",
            self.commands().cleanup
        );
        self.writer(self.after.owner(key).expect("a new copy has an owner"), key, &advice)
    }
}
