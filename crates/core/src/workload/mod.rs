//! What is known about the keys that a deployment holds or serves.

pub mod coverage;
mod detail;

use alloc::{string::String, vec::Vec};

pub use detail::{Detail, Ttl, ValueType};
use serde::{Deserialize, Serialize};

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
    /// What else is known of it.
    pub detail: Detail,
}

impl AsRef<[u8]> for Entry<'_> {
    fn as_ref(&self) -> &[u8] {
        self.key
    }
}

/// One of the three ways to weigh a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// How many keys there are.
    Keys,
    /// The memory that they take.
    Bytes,
    /// How many requests they get.
    Requests,
}

impl Measure {
    /// All three, in order.
    pub const ALL: [Self; 3] = [Self::Keys, Self::Bytes, Self::Requests];

    /// Its name in options, results and messages.
    pub const fn name(self) -> &'static str {
        ["keys", "bytes", "requests"][self as usize]
    }
}

/// Which nodes a workload was taken from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Covers {
    /// That is not known, and is judged from how its keys fall on the nodes.
    #[default]
    Unknown,
    /// All of them, even if some have none of it.
    EveryNode,
    /// All of them in this measure. In the others, it is not known.
    EveryNodeFor(Measure),
    /// All but those at these addresses.
    AllBut(Vec<String>),
}

/// Which figures a workload has. The others are 0 in every row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Measures {
    /// Whether it stands for stored keys, as a log of requests does not.
    pub keys: bool,
    /// Whether it has sizes.
    pub bytes: bool,
    /// Whether it has request counts.
    pub requests: bool,
}

impl Measures {
    /// Those of a plain list of keys.
    pub const KEYS: Self = Self { keys: true, bytes: false, requests: false };
    /// Those of a dump, a scan or a sample of servers.
    pub const SIZES: Self = Self { keys: true, bytes: true, requests: false };
    /// Those of a log of requests.
    pub const LOG: Self = Self { keys: false, bytes: false, requests: true };

    /// Requests if the workload has them, or else bytes, or else keys.
    pub const fn most_informative(self) -> Measure {
        match self {
            Self { requests: true, .. } => Measure::Requests,
            Self { bytes: true, .. } => Measure::Bytes,
            _ => Measure::Keys,
        }
    }

    /// Whether the workload has this figure.
    pub const fn has(self, measure: Measure) -> bool {
        [self.keys, self.bytes, self.requests][measure as usize]
    }
}

impl<'a> Entry<'a> {
    /// One stored key, of which nothing else is known.
    pub const fn key(key: &'a [u8]) -> Self {
        Self { key, keys: 1, bytes: 0, requests: 0, detail: Detail::Unknown }
    }
}
