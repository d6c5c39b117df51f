//! What a server or its dump tells about a row, besides its figures.

use serde::Serialize;

/// What a row of a workload stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// A key, which other rows may name too.
    #[default]
    Unknown,
    /// A key as a server holds it. No other row stands for the same one, so such rows are counted exactly.
    Stored(ValueType, Ttl),
    /// A whole slot. The row's key is made up, and only picks the slot.
    Slot,
}

/// What kind of value a key has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ValueType {
    /// A string, a bitmap or a HyperLogLog; or any item of memcached.
    String,
    /// A list.
    List,
    /// A set.
    Set,
    /// A sorted set.
    Zset,
    /// A hash.
    Hash,
    /// A stream.
    Stream,
    /// An array.
    Array,
    /// A module's type, such as JSON or a vector set.
    Module,
}

impl ValueType {
    /// All of them, in order.
    pub const ALL: [Self; 8] =
        [Self::String, Self::List, Self::Set, Self::Zset, Self::Hash, Self::Stream, Self::Array, Self::Module];

    /// Its name in results. But for `module`, that is also what `TYPE` replies.
    pub const fn name(self) -> &'static str {
        ["string", "list", "set", "zset", "hash", "stream", "array", "module"][self as usize]
    }
}

/// How long a key has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ttl {
    /// Up to a minute.
    Minute,
    /// More than that, and up to an hour.
    Hour,
    /// More than that, and up to a day.
    Day,
    /// More than that, and up to a week.
    Week,
    /// More than a week.
    Longer,
    /// It does not expire.
    Never,
}

impl Ttl {
    /// All of them, in order.
    pub const ALL: [Self; 6] = [Self::Minute, Self::Hour, Self::Day, Self::Week, Self::Longer, Self::Never];

    /// That of a key with this many milliseconds left.
    pub const fn from_millis(left: u64) -> Self {
        match left {
            ..=60_000 => Self::Minute,
            60_001..=3_600_000 => Self::Hour,
            3_600_001..=86_400_000 => Self::Day,
            86_400_001..=604_800_000 => Self::Week,
            _ => Self::Longer,
        }
    }
}
