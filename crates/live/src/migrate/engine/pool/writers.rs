//! Noticing a client that writes to a moving key.

use shardroute::{Error, ErrorKind, Result, text::quote_bytes};

use super::{Pool, PoolServer, ServerId, compare::Verdict};

/// The two ends of a batch are looked at every time, and all the servers once in this many batches.
const BATCHES_BETWEEN_ROUNDS: usize = 32;

/// Which copies no client may write to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub old_copies: bool,
    pub new_copies: bool,
    /// Whether it also counts if an old copy is deleted while its new copy stays.
    pub deletions: bool,
}

impl<S: PoolServer> Pool<S> {
    pub(super) fn look_before_batch(&mut self, ends: [ServerId; 2], guard: Guard) -> Result<()> {
        self.batches += 1;
        if self.batches.is_multiple_of(BATCHES_BETWEEN_ROUNDS) {
            return self.look_everywhere(guard);
        }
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
                return Err(self.writer(server, &key, "old"));
            }
            // The rest have been deleted, have expired, or have a namesake in another database.
            if guard.deletions {
                let mut changed = None;
                self.compare([server, target], &keys, |key, verdict| {
                    if matches!(verdict, Verdict::Different(_) | Verdict::Extra) {
                        changed = Some(key.to_vec());
                    }
                })?;
                changed.map_or(Ok(()), |key| Err(self.writer(server, &key, "old")))?;
            }
        }
        for keys in page.arriving.into_values().filter(|_| guard.new_copies) {
            if let Some(key) = self.servers[server].find_written(&keys)? {
                return Err(self.writer(server, &key, "new"));
            }
        }
        Ok(())
    }

    fn writer(&self, server: ServerId, key: &[u8], topology: &str) -> Error {
        let message = format!("a client is writing to {}, by the {topology} topology", quote_bytes(key));
        ErrorKind::Unsafe.error(message).at(self.servers[server].addr())
    }
}

/// Adds what to do next to a refusal. A failed connection needs no such advice.
pub(super) fn advise(error: Error, advice: &str) -> Error {
    match error.kind() {
        ErrorKind::Unsafe => ErrorKind::Unsafe.error(format!("{error}. {advice}")),
        _ => error,
    }
}
