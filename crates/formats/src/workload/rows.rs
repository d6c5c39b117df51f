//! A batch of rows that holds its own keys.

use alloc::vec::Vec;

use shardroute::workload::{Detail, Entry};

/// Rows whose keys had to be decoded, or have to outlive the bytes that they were read from.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// The keys, end to end. A row's key is appended here before the row is closed.
    pub(super) keys: Vec<u8>,
    /// Where the key of the row that is not yet closed starts.
    open: usize,
    rows: Vec<Row>,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    key_end: usize,
    keys: u64,
    bytes: u64,
    requests: u64,
    detail: Detail,
}

impl Rows {
    /// Drops the rows that are closed.
    pub(super) fn clear(&mut self) {
        self.keys.drain(..self.open);
        self.open = 0;
        self.rows.clear();
    }

    #[inline]
    pub(super) fn open_key(&self) -> &[u8] {
        &self.keys[self.open..]
    }

    pub(super) fn drop_open_row(&mut self) {
        self.keys.truncate(self.open);
    }

    pub(super) fn close_row(&mut self, keys: u64, bytes: u64, requests: u64) {
        self.close(Entry { keys, bytes, requests, ..Entry::default() });
    }

    #[inline]
    pub(super) fn close_stored_row(&mut self, bytes: u64, detail: Detail) {
        self.close(Entry { bytes, detail, ..Entry::key(&[]) });
    }

    #[inline]
    fn close(&mut self, Entry { keys, bytes, requests, detail, .. }: Entry<'_>) {
        self.open = self.keys.len();
        self.rows.push(Row { key_end: self.open, keys, bytes, requests, detail });
    }

    /// Adds a copy of a row.
    pub fn push(&mut self, entry: Entry<'_>) {
        self.keys.extend_from_slice(entry.key);
        self.close(entry);
    }

    /// The rows, in order.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut start = 0;
        let entry = |&Row { key_end, keys, bytes, requests, detail }| {
            let key = &self.keys[core::mem::replace(&mut start, key_end)..key_end];
            Entry { key, keys, bytes, requests, detail }
        };
        self.rows.iter().map(entry).collect()
    }
}

impl From<&[Entry<'_>]> for Rows {
    fn from(entries: &[Entry<'_>]) -> Self {
        let keys = Vec::with_capacity(entries.iter().map(|entry| entry.key.len()).sum());
        let mut rows = Self { keys, open: 0, rows: Vec::with_capacity(entries.len()) };
        entries.iter().for_each(|&entry| rows.push(entry));
        rows
    }
}
