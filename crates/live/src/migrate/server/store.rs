//! Reading and writing keys.

use std::time::Instant;

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result};
use shardroute_core::text::quote_bytes;
use shardroute_report::words::counted;

use super::{Info, Packed, Session, is_own_key};
use crate::migrate::engine::{Batch, Changes, Entry, Key, Memory, Store, Usage, hand_over::lost_copies};

/// How long one `WAIT` lasts. It is repeated until the replicas have had their time.
const WAIT_MS: u64 = 500;
/// A replica that is further behind than this is disconnected, by default.
const MAX_LAG_BYTES: u64 = 256 << 20;
/// Measuring a key visits all of it, and nothing is known of its size beforehand.
const UNKNOWN_BYTES: u64 = 20 << 20;

impl Store for Session {
    fn addr(&self) -> &str {
        self.connection.addr()
    }

    fn clock_offset(&self) -> i64 {
        self.clock_offset
    }

    fn memory(&mut self) -> Result<Memory> {
        let info = Info::read(&mut self.connection, "default")?;
        info.require_still_master()?;
        let evicted = info.number("evicted_keys").saturating_sub(self.info.number("evicted_keys"));
        Ok(Memory { evicted: if self.may_evict { 0 } else { evicted }, ..info.memory(self.may_evict) })
    }

    fn sizes(&mut self, keys: &[Key]) -> Result<Vec<u64>> {
        // The default of five samples can be wrong several times over.
        let mut replies = self.call_each("MEMORY USAGE", keys, &["SAMPLES", "0"], UNKNOWN_BYTES)?;
        // A key whose slot has moved since it was listed is no longer here.
        let has_moved =
            |reply: &&mut Value| matches!(reply, Value::ServerError(error) if ["ASK", "MOVED"].contains(&error.code()));
        replies.iter_mut().filter(has_moved).for_each(|reply| *reply = Value::Nil);
        Ok(self
            .convert_all::<Option<u64>>("MEMORY USAGE", replies)?
            .into_iter()
            .map(Option::unwrap_or_default)
            .collect())
    }

    /// A server keeps only the figure that its policy uses, and refuses to give the other.
    fn usages(&mut self, keys: &[Key]) -> Result<Vec<Option<Usage>>> {
        let (name, usage): (_, fn(i64) -> Usage) = if self.info.text("maxmemory_policy").contains("lfu") {
            ("OBJECT FREQ", Usage::Frequency)
        } else {
            ("OBJECT IDLETIME", Usage::IdleSeconds)
        };
        let replies = self.call_each(name, keys, &[], 0)?;
        Ok(replies
            .into_iter()
            .map(|reply| if let Value::Int(number) = reply { Some(usage(number)) } else { None })
            .collect())
    }

    fn dump(&mut self, batch: Batch) -> Result<Vec<Entry>> {
        let replies = self.call_each("DUMP", batch.keys, &[], batch.bytes)?;
        let payloads: Vec<Option<Vec<u8>>> = self.convert_all("DUMP", replies)?;
        let deadlines =
            if self.may_have_deadlines()? { self.deadlines(batch.keys)? } else { vec![None; batch.keys.len()] };
        let mut entries = Vec::with_capacity(payloads.len());
        for ((key, payload), deadline) in batch.keys.iter().zip(payloads).zip(deadlines) {
            let Some(payload) = payload else { continue };
            entries.push(Entry { key: key.clone(), is_tracked: is_tracked(&payload), payload, deadline, usage: None });
        }
        Ok(entries)
    }

    fn restore(&mut self, entries: &[Entry], replace: bool) -> Result<Vec<Key>> {
        let name = if self.asking { "RESTORE-ASKING" } else { "RESTORE" };
        let mut commands = Packed::default();
        for Entry { key, payload, deadline, usage, .. } in entries {
            commands.add(name, |command| {
                command.arg(key).arg(deadline.unwrap_or(0)).arg(payload);
                command.arg(deadline.map(|_| "ABSTTL")).arg(replace.then_some("REPLACE"));
                match usage {
                    Some(Usage::IdleSeconds(seconds)) => command.arg("IDLETIME").arg(seconds),
                    Some(Usage::Frequency(count)) => command.arg("FREQ").arg(count),
                    None => command,
                }
            });
        }
        // A payload is compressed, and grows several times over as it is read.
        let bytes = entries.iter().map(|entry| entry.payload.len() as u64 * 8).sum();
        self.unconfirmed_bytes += bytes;
        self.add_relabelling(&mut commands);
        let replies = self.write(&commands, bytes)?;
        if replies[entries.len()..].contains(&Value::Int(1)) {
            return Err(lost_copies(self.addr()));
        }
        let mut existing = Vec::new();
        for (entry, reply) in entries.iter().zip(replies) {
            match reply {
                Value::ServerError(error) if error.code() == "BUSYKEY" => existing.push(entry.key.clone()),
                Value::ServerError(error) => {
                    return Err(self.connection.refusal(&format!("RESTORE of {}", quote_bytes(&entry.key)), &error));
                }
                _ => self.note_own_write(&entry.key),
            }
        }
        Ok(existing)
    }

    fn unlink(&mut self, keys: &[Key]) -> Result<()> {
        keys.iter().for_each(|key| self.note_own_write(key));
        let replies = self.run_writes(&self.pack_each("UNLINK", keys, &[]))?;
        self.convert_all::<()>("UNLINK", replies).map(drop)
    }

    fn wait_for_replicas(&mut self) -> Result<()> {
        let started = Instant::now();
        let limit = self.patience(self.unconfirmed_bytes.min(MAX_LAG_BYTES));
        self.unconfirmed_bytes = 0;
        let wait = WAIT_MS.min(self.access.timeout().as_millis() as u64 / 2).max(1);
        while self.replicas > 0 {
            let confirmed: usize = self.connection.query(cmd("WAIT").arg(self.replicas).arg(wait))?;
            if confirmed >= self.replicas {
                break;
            }
            if started.elapsed() > limit {
                let message = format!(
                    "only {confirmed} of its {} confirmed our writes, so a failover could lose them; check that each \
                     replica is running and shows master_link_status:up",
                    counted(self.replicas as u64, "replica")
                );
                return Err(ErrorKind::Unsafe.error(message).at(self.addr()));
            }
        }
        Ok(())
    }

    fn changes(&mut self) -> Result<Changes> {
        let Some(tracker) = &mut self.tracker else { return Ok(Changes::default()) };
        let mut changes = tracker.changes()?;
        changes.keys.retain(|key| !self.own_writes.contains(key) && !is_own_key(key));
        self.own_writes.clear();
        Ok(changes)
    }
}

impl Session {
    /// One question can save one for each key. A key that has expired since it was dumped is reported by tracking.
    fn may_have_deadlines(&mut self) -> Result<bool> {
        if self.tracker.is_none() || self.is_in_cluster() || self.info.has_expiring_keys(self.database()) {
            return Ok(true);
        }
        Ok(Info::read(&mut self.connection, "keyspace")?.has_expiring_keys(self.database()))
    }

    pub(super) fn note_own_write(&mut self, key: &Key) {
        if self.tracker.is_some() {
            self.own_writes.insert(key.clone());
        }
    }
}

/// A payload starts with its RDB type. Those that are not listed are streams, or newer than this list.
fn is_tracked(payload: &[u8]) -> bool {
    matches!(payload.first(), Some(0..=14 | 16..=18 | 20 | 22..=25))
}
