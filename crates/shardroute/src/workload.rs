//! What is known about the keys that a deployment holds or serves.

/// One row of a workload. A key may come in many rows, which add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The key.
    pub key: &'a [u8],
    /// How many stored keys the row stands for: 1, more in a sample, or 0 in a log of requests.
    pub keys: u64,
    /// The memory that they take, or 0 if that is not known.
    pub bytes: u64,
    /// How many requests they get, or 0 if that is not known.
    pub requests: u64,
}

impl AsRef<[u8]> for Entry<'_> {
    fn as_ref(&self) -> &[u8] {
        self.key
    }
}
