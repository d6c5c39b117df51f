//! Noticing a client that writes to a moving key.

use shardroute::{Error, ErrorKind, Result};
use shardroute_core::text::quote_bytes;

use super::{Pool, PoolServer, ServerId, compare::Verdict, record::ExtraKeys};

/// The two ends of a batch are looked at every time, and all the servers once in this many batches.
const BATCHES_BETWEEN_ROUNDS: usize = 32;

/// Which copies no client may write to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub old_copies: bool,
    pub new_copies: bool,
    /// Whether it also counts if an old copy is deleted while its new copy stays.
    pub deletions: bool,
    /// What to do about a writer.
    pub advice: &'static str,
}

impl<S: PoolServer> Pool<S> {
    pub(super) fn look_before_batch(&mut self, ends: [ServerId; 2], guard: Guard) -> Result<()> {
        self.batches += 1;
        if self.batches.is_multiple_of(BATCHES_BETWEEN_ROUNDS) {
            return self.look_everywhere(guard);
        }
        self.keep_alive()?;
        ends.into_iter().try_for_each(|server| self.look_at(server, guard))
    }

    pub(super) fn look_everywhere(&mut self, guard: Guard) -> Result<()> {
        self.ids().try_for_each(|server| self.look_at(server, guard))
    }

    /// Fails if a client has written to a guarded copy since the last look, or if the server has lost our record.
    pub(super) fn look_at(&mut self, server: ServerId, guard: Guard) -> Result<()> {
        let changes = self.servers[server].changes()?;
        self.require_same_record(server)?;
        let page = self.sort(server, changes.keys);
        for (target, keys) in page.leaving.into_iter().filter(|_| guard.old_copies) {
            if let Some(key) = self.servers[server].find_written(&keys)? {
                return Err(self.writer(server, &key, guard));
            }
            // The rest have been deleted, have expired, or have a namesake in another database.
            if guard.deletions {
                let mut changed = None;
                self.compare([server, target], &keys, |key, verdict| {
                    if matches!(verdict, Verdict::Different(_) | Verdict::Extra) {
                        changed = Some(key.to_vec());
                    }
                })?;
                changed.map_or(Ok(()), |key| Err(self.writer(server, &key, guard)))?;
            }
        }
        for (source, mut keys) in page.arriving.into_iter().filter(|_| guard.new_copies) {
            // A server that has other uses has other writers, whose keys no old server has.
            if self.records[server].as_ref().is_none_or(|record| record.extra_keys != ExtraKeys::Copies) {
                keys = self.keep_existing(source, keys)?;
            }
            if let Some(key) = self.servers[server].find_written(&keys)? {
                return Err(self.writer(server, &key, guard));
            }
        }
        Ok(())
    }

    pub(super) fn writer(&self, server: ServerId, key: &[u8], guard: Guard) -> Error {
        let topology = if self.before.owner(key) == Some(server) { "old" } else { "new" };
        let message =
            format!("a client is writing to {}, by the {topology} topology. {}", quote_bytes(key), guard.advice);
        ErrorKind::Unsafe.error(message).at(self.servers[server].addr())
    }
}
