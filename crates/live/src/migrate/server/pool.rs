//! What a pool's protocols ask of a server, beyond reading and writing keys.

use std::time::Duration;

use redis::{cmd, pipe};
use shardroute::{ErrorKind, Result};

use super::{Info, Session, contents::contents_in, is_own_key};
use crate::{
    migrate::engine::{
        Batch, Contents, Entry, Key, Store,
        pool::{PoolServer, Record},
    },
    parallel::all_at_once,
};

/// The key of a plan's record. In a cluster, a hash tag follows.
pub const RECORD: &str = "shardroute:migration";
const SCAN_COUNT: usize = 1000;
/// A server's `timeout` can be as short as a second.
const KEEP_ALIVE: Duration = Duration::from_millis(400);

impl PoolServer for Session {
    fn each<J: Send, T: Send>(
        jobs: Vec<(&mut Self, J)>,
        work: impl Fn(&mut Self, J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        all_at_once(jobs, |(server, job)| work(server, job))
    }

    fn contents_in(entry: &Entry) -> Option<Contents> {
        contents_in(entry)
    }

    fn evicts_by_usage(&self) -> bool {
        ["lru", "lfu"].iter().any(|measure| self.info.text("maxmemory_policy").ends_with(measure))
    }

    fn now(&self) -> i64 {
        self.server_time()
    }

    fn scan(&mut self, cursor: u64, only_streams: bool) -> Result<(u64, Vec<Key>)> {
        let mut command = cmd("SCAN");
        command.arg(cursor).arg("COUNT").arg(SCAN_COUNT).arg(only_streams.then_some(&["TYPE", "stream"]));
        let (next, mut keys): (u64, Vec<Key>) = self.connection.query(&command)?;
        keys.retain(|key| !is_own_key(key));
        Ok((next, keys))
    }

    fn contents(&mut self, batch: Batch) -> Result<Vec<Option<Contents>>> {
        self.read_contents(batch)
    }

    fn is_tracked(&self) -> bool {
        self.tracker.is_some()
    }

    fn tracks_every_change(&self, contents: &Contents) -> bool {
        let may_lose_fields = contents.kind == "hash" && self.info.expired_fields().is_some();
        self.is_tracked() && !(contents.is_stream() || may_lose_fields || self.has_other_databases)
    }

    fn keep_alive(&mut self) -> Result<()> {
        if self.connection.idle_time() > KEEP_ALIVE { self.connection.query(&cmd("PING")) } else { Ok(()) }
    }

    /// Tracking names no database, and reports expiry like any other change.
    fn find_written(&mut self, changed: &[Key]) -> Result<Vec<Key>> {
        let mut written = Vec::new();
        if changed.is_empty() {
            return Ok(written);
        }
        let info = Info::read(&mut self.connection, "default")?;
        // A field's expiry is counted before we hear of it, so the count is compared with the last but one.
        let fields_expired = info.expired_fields() != self.expired_fields[0];
        self.expired_fields = [self.expired_fields[1], info.expired_fields()];
        let others: Vec<_> = info.databases().into_keys().filter(|&database| database != self.database()).collect();
        for changed in changed.chunks(SCAN_COUNT) {
            let kinds = changed.iter().zip(self.on_each_key::<String>("TYPE", changed)?);
            let existing = kinds.filter(|(_, kind)| kind != "none" && !(fields_expired && kind == "hash"));
            let mut existing: Vec<_> = existing.map(|(key, _)| key.clone()).collect();
            for database in &others {
                self.connection.query::<()>(cmd("SELECT").arg(database))?;
                let mut has_namesake = self.on_each_key::<bool>("EXISTS", &existing)?.into_iter();
                self.connection.query::<()>(cmd("SELECT").arg(self.access.database()))?;
                existing.retain(|_| has_namesake.next() == Some(false));
            }
            written.append(&mut existing);
        }
        Ok(written)
    }

    fn record(&mut self) -> Result<Option<Record>> {
        let Some(key) = &self.record_key else { return Ok(None) };
        let text: Option<Vec<u8>> = self.connection.query(cmd("GET").arg(key))?;
        text.map(|text| serde_json::from_slice(&text)).transpose().map_err(|_| {
            let message = format!("its key {key} is not a record that this release can read");
            ErrorKind::Unsafe.error(message).at(self.addr())
        })
    }

    fn set_record(&mut self, record: Option<&Record>) -> Result<()> {
        let Some(key) = self.record_key.clone() else { return Ok(()) };
        match record {
            Some(record) => self.set_own(&[key], &[&to_json(record)]),
            None => self.connection.query(cmd("UNLINK").arg(key)),
        }
    }

    fn replace_record(&mut self, record: &Record) -> Result<()> {
        self.set_own(self.record_key.clone().as_slice(), &[&to_json(record), "XX"])
    }

    fn watch(&mut self, keys: &[Key]) -> Result<()> {
        if self.is_in_cluster() {
            return Ok(());
        }
        self.connection.query(cmd("WATCH").arg(keys))
    }

    fn unlink_watched(&mut self, keys: &[Key]) -> Result<bool> {
        // A cluster has no transaction across slots.
        if self.is_in_cluster() {
            return self.unlink(keys).map(|()| true);
        }
        let is_done = self.transaction("UNLINK", pipe().cmd("UNLINK").arg(keys))?.is_some();
        keys.iter().filter(|_| is_done).for_each(|key| self.note_own_write(key));
        Ok(is_done)
    }
}

fn to_json(record: &Record) -> String {
    serde_json::to_string(record).expect("a record is plain data")
}

impl Session {
    pub fn is_in_cluster(&self) -> bool {
        self.info.number("cluster_enabled") == 1
    }
}
