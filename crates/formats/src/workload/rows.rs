//! A batch of rows whose keys had to be decoded, and so cannot borrow from the file.

use alloc::vec::Vec;

use shardroute::workload::Entry;

#[derive(Default)]
pub(super) struct Rows {
    /// The keys, end to end. A row's key is appended here before the row is closed.
    pub keys: Vec<u8>,
    /// Where each row's key ends, and its figures.
    rows: Vec<(usize, Entry<'static>)>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.rows.clear();
    }

    pub fn close_row(&mut self, keys: u64, bytes: u64, requests: u64) {
        self.rows.push((self.keys.len(), Entry { key: &[], keys, bytes, requests }));
    }

    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut start = 0;
        let entry = |&(end, figures)| Entry { key: &self.keys[core::mem::replace(&mut start, end)..end], ..figures };
        self.rows.iter().map(entry).collect()
    }
}
