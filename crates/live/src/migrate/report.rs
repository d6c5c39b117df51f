//! What a migration says as it goes, and at its end.

use serde::Serialize;
use shardroute::{ErrorKind, Result, text::text_or_hex};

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
    /// From 0 to 1, as well as can be told.
    pub share: f64,
    /// The slots that have moved, and how many there are to move, in a cluster.
    pub slots: Option<(u64, u64)>,
    /// The keys that have moved.
    pub keys: u64,
    /// Their size.
    pub bytes: u64,
}

/// What one run did.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// Whether the whole plan is now carried out.
    pub finished: bool,
    /// Why not, otherwise.
    pub stopped: Option<String>,
    /// The slots that it moved, in a cluster.
    pub slots: Option<u64>,
    /// The keys that it moved or copied.
    pub keys: u64,
    /// Their size.
    pub bytes: u64,
    /// How long it took.
    pub seconds: f64,
    /// Keys that have different values on their old and new servers. Both were kept.
    pub conflicts: KeyList,
    /// Keys on a server that owns them neither before nor after. They were left there.
    pub strays: KeyList,
    /// Keys that the new topology gives to no node. They were left where they are.
    pub unowned: KeyList,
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
}

impl KeyList {
    pub(super) fn push(&mut self, key: &[u8], addr: &str) {
        self.count += 1;
        if self.keys.len() < 10_000 && self.bytes < 1_000_000 {
            self.bytes += key.len();
            let (key, key_hex) = text_or_hex(key);
            self.keys.push(ListedKey { key, key_hex, addr: addr.into() });
        }
    }
}
