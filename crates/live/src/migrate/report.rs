//! What a migration says as it goes, and at its end.

use std::{fmt, time::Duration};

use serde::Serialize;
use shardroute::{ErrorKind, Result};
use shardroute_core::text::{quote, text_or_hex};
use shardroute_report::words::counted;

/// Hears how a migration is going, and can stop it. It may be called from several threads.
pub trait Observer: Sync {
    /// Something that was checked or done.
    fn note(&self, text: &str);

    /// Something to look at, which does not stop the migration.
    fn warn(&self, text: &str);

    /// How far it has come. This is called often.
    fn progress(&self, progress: &Progress);

    /// Whether to stop at the next point where nothing is half done.
    fn is_interrupted(&self) -> bool;

    /// The error that ends an interrupted migration.
    fn check_interrupt(&self) -> Result<()> {
        if self.is_interrupted() { Err(ErrorKind::Unsafe.error("interrupted")) } else { Ok(()) }
    }
}

/// How far this run has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// What it is doing, in a word or two. The other fields start again when this changes.
    pub activity: &'static str,
    /// From 0 to 1, if that can be told.
    pub share: Option<f64>,
    /// The slots that have moved, and how many there are to move, in a cluster.
    pub slots: Option<(u64, u64)>,
    /// The keys that have been dealt with.
    pub keys: u64,
    /// The memory that they take, or 0 if they are not being read.
    pub bytes: u64,
    /// How far a live migration is behind its clients.
    pub lag: Option<Lag>,
}

/// One pass of a live migration over the keys that clients had changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lag {
    /// How many there were.
    pub keys: u64,
    /// How long it took to copy them.
    pub time: Duration,
}

impl fmt::Display for Lag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the lag is {} and {} ms", counted(self.keys, "key"), self.time.as_millis())
    }
}

/// Where a live migration has left the clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Clients {
    /// The switch was never begun.
    NotSwitched,
    /// The switch was begun, and failed.
    Unknown,
    /// The switch succeeded.
    Switched,
}

/// What one run did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// Whether the whole plan is now carried out.
    pub finished: bool,
    /// Why not, otherwise.
    pub stopped: Option<String>,
    /// What to do next.
    pub next: Option<String>,
    /// The slots that it moved, in a cluster.
    pub slots: Option<u64>,
    /// The keys that it moved or copied, or in a cleanup, deleted.
    pub keys: u64,
    /// The memory that they take.
    pub bytes: u64,
    /// The new copies that it deleted because their old copies had been deleted.
    pub deleted: u64,
    /// The servers that a cleanup took out of a cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<Vec<String>>,
    /// How long it took.
    pub seconds: f64,
    /// Keys that have different values on their old and new servers. Both were kept.
    pub conflicts: KeyList,
    /// Keys on a server that owns them neither before nor after. They were left there.
    pub strays: KeyList,
    /// Keys that the new topology gives to no node. They were left where they are.
    pub unowned: KeyList,
    /// Where a live migration has left the clients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clients: Option<Clients>,
    /// How long it last held writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_seconds: Option<f64>,
    /// How much of that the switch itself took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switch_seconds: Option<f64>,
    /// Old copies that clients changed after the switch. The new servers lack those writes.
    pub stragglers: KeyList,
    /// The addresses of clients that were then seen to use old copies.
    pub old_clients: Vec<String>,
}

/// What `verify` found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verification {
    /// Whether it found nothing wrong.
    pub ok: bool,
    /// How many keys it looked at, over all the servers.
    pub keys: u64,
    /// How many old copies it compared with their new copies.
    pub compared: u64,
    /// Keys that are on their old server, and not on their new one.
    pub missing: KeyList,
    /// Keys that differ between the two.
    pub different: KeyList,
    /// Keys that are on their new server, and not on their old one.
    pub extra: KeyList,
    /// Keys on a server that does not own them. Redis 8 lets some be counted but not named.
    pub strays: KeyList,
    /// Keys that the new topology gives to no node.
    pub unowned: KeyList,
    /// How a cluster's slots differ from the plan, if they do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

impl Verification {
    pub(super) fn concluded(self) -> Self {
        let lists = [&self.missing, &self.different, &self.extra, &self.strays, &self.unowned];
        Self { ok: self.unfinished.is_none() && lists.iter().all(|list| list.count == 0), ..self }
    }
}

/// How many keys there are of some kind, and the first of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct KeyList {
    /// How many there are.
    pub count: u64,
    /// Up to 10,000 of them, or 1 MB.
    pub keys: Vec<ListedKey>,
    #[serde(skip)]
    bytes: usize,
}

/// A key, and the server that it was found on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ListedKey {
    /// The key, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key as hex, if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hex: Option<String>,
    /// The server.
    pub addr: String,
    /// How its two copies differ, as in `value` or `TTL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<&'static str>,
}

impl KeyList {
    pub(super) fn push(&mut self, key: &[u8], addr: &str) {
        self.add(key, addr, None);
    }

    pub(super) fn push_differing(&mut self, key: &[u8], addr: &str, difference: &'static str) {
        self.add(key, addr, Some(difference));
    }

    fn add(&mut self, key: &[u8], addr: &str, difference: Option<&'static str>) {
        self.count += 1;
        if self.keys.len() < 10_000 && self.bytes < 1_000_000 {
            self.bytes += key.len();
            let (key, key_hex) = text_or_hex(key);
            self.keys.push(ListedKey { key, key_hex, addr: addr.into(), difference });
        }
    }

    /// The first key, quoted for a message.
    pub(super) fn example(&self) -> Option<String> {
        let first = self.keys.first()?;
        first.key.as_deref().map(quote).or_else(|| Some(format!("hex {}", quote(first.key_hex.as_ref()?))))
    }
}
