//! Noticing a client that writes to a moving key.

use shardroute::{Error, ErrorKind, Result};
use shardroute_core::text::quote_bytes;

use super::{Pool, PoolServer, Record, ServerId, compare::Verdict, in_parallel, record::ExtraKeys};
use crate::migrate::engine::Key;

/// The two ends of a batch are looked at every time, and all the servers once in this many batches.
const BATCHES_BETWEEN_ROUNDS: usize = 32;
/// With more doubtful keys than this, a copy ends by reading every old copy again.
const MAX_DOUBTFUL_KEYS: usize = 200_000;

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

/// What has happened on a server since the last look.
pub struct Look {
    pub changed: Vec<Key>,
    pub record: Option<Record>,
}

impl Look {
    pub fn at(server: &mut impl PoolServer) -> Result<Self> {
        Ok(Self { changed: server.changes()?.keys, record: server.record()? })
    }
}

impl<S: PoolServer> Pool<S> {
    pub(super) fn look_before_batch(&mut self, ends: [ServerId; 2], guard: Guard) -> Result<()> {
        self.batches += 1;
        if self.batches.is_multiple_of(BATCHES_BETWEEN_ROUNDS) {
            return self.look_everywhere(guard);
        }
        self.keep_alive()?;
        for server in ends {
            let look = Look::at(&mut self.servers[server])?;
            self.judge(server, look, guard)?;
        }
        Ok(())
    }

    pub(super) fn look_at_all(&mut self) -> Result<Vec<Look>> {
        let jobs = self.ids().map(|server| (server, ()));
        let looks = in_parallel(&mut self.servers, jobs, |_, server, ()| Look::at(server))?;
        Ok(looks.into_iter().map(|(_, look)| look).collect())
    }

    pub(super) fn look_everywhere(&mut self, guard: Guard) -> Result<()> {
        let looks = self.look_at_all()?;
        self.judge_all(looks, guard)
    }

    pub(super) fn judge_all(&mut self, looks: Vec<Look>, guard: Guard) -> Result<()> {
        looks.into_iter().enumerate().try_for_each(|(server, look)| self.judge(server, look, guard))
    }

    /// Fails if a client has written to a guarded copy since the last look, or if the server has lost our record.
    fn judge(&mut self, server: ServerId, look: Look, guard: Guard) -> Result<()> {
        self.require_record(server, look.record)?;
        let page = self.sort(server, look.changed);
        for (target, keys) in page.leaving.into_iter().filter(|_| guard.old_copies) {
            if let Some(key) = self.servers[server].find_written(&keys)?.first() {
                return Err(self.writer(server, key, guard.advice));
            }
            // The rest have been deleted, have expired, or have a namesake in another database.
            if guard.deletions {
                let mut changed = None;
                self.compare([server, target], &keys, |key, verdict| {
                    if matches!(verdict, Verdict::Different(_) | Verdict::Extra) {
                        changed = Some(key.to_vec());
                    }
                })?;
                changed.map_or(Ok(()), |key| Err(self.writer(server, &key, guard.advice)))?;
                self.doubtful.iter_mut().for_each(|doubtful| doubtful.extend(keys.iter().cloned()));
                self.doubtful.take_if(|doubtful| doubtful.len() > MAX_DOUBTFUL_KEYS);
            }
        }
        for (source, mut keys) in page.arriving.into_iter().filter(|_| guard.new_copies) {
            // A server that has other uses has other writers, whose keys no old server has.
            if self.records[server].as_ref().is_none_or(|record| record.extra_keys != ExtraKeys::Copies) {
                keys = self.keep_existing(source, keys)?;
            }
            if let Some(key) = self.servers[server].find_written(&keys)?.first() {
                return Err(self.writer(server, key, guard.advice));
            }
        }
        Ok(())
    }

    pub(super) fn writer(&self, server: ServerId, key: &[u8], advice: &str) -> Error {
        let topology = if self.before.owner(key) == Some(server) { "old" } else { "new" };
        let message = format!("a client is writing to {}, by the {topology} topology. {advice}", quote_bytes(key));
        ErrorKind::Unsafe.error(message).at(self.servers[server].addr())
    }
}
