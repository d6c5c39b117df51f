//! What the table knows about one command.

use alloc::{borrow::Cow, boxed::Box};

use serde::Serialize;

pub(super) const READ_ONLY: u8 = 1;
/// Its "keys" are not keys, but are hashed as if they were.
pub(super) const CHANNELS: u8 = 2;
/// Its first argument names a subcommand.
pub(super) const CONTAINER: u8 = 4;

#[derive(Clone, Debug)]
pub(super) struct Spec {
    /// How many words it has, its name included. If negative, at least that many.
    pub arity: i16,
    pub flags: u8,
    pub request: Request,
    pub merge: Merge,
    pub keys: Cow<'static, [KeySpec]>,
}

impl Spec {
    pub const fn new(arity: i16, flags: u8, request: Request, merge: Merge, keys: &'static [KeySpec]) -> Self {
        Self { arity, flags, request, merge, keys: Cow::Borrowed(keys) }
    }

    /// Whether it may have this many words.
    #[inline]
    pub fn takes(&self, words: usize) -> bool {
        let fewest = usize::from(self.arity.unsigned_abs());
        words == fewest || (words > fewest && self.arity <= 0)
    }

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

/// Where a command goes when it has no keys, or, for `Split`, when they are apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Request {
    AnyNode,
    AllMasters,
    AllNodes,
    Split,
    /// All masters, unless the pattern names a slot.
    Keys,
    /// A cursor for each master, unless the pattern names a slot.
    Scan,
    /// The owner of the slot in its second argument.
    NamedSlot,
    /// Any node of a cluster, which passes messages on. Separate servers do not.
    Broadcast,
    /// A module's command, with a rule that only the module knows.
    Unknown,
}

/// One way to find some of a command's keys. The command's name is argument 0.
#[derive(Clone, Debug)]
pub(super) enum KeySpec {
    /// Every `step` from `first`. `last` counts from `first`, or if negative from the end. A `limit` of 2 keeps the
    /// first half of the remaining arguments.
    Range {
        first: u16,
        last: i16,
        step: u16,
        limit: u16,
    },
    /// As many as the argument `at` says, every `step` from `first`.
    Counted {
        at: u16,
        first: u16,
        step: u16,
    },
    /// `then`, counted from just after a keyword. The search starts at `from`, and goes backwards if that is negative.
    After {
        keyword: Box<str>,
        from: i16,
        then: Box<KeySpec>,
    },
    Sort,
    Migrate,
    Streams,
    /// Its options start at this argument.
    GeoRadius {
        options: u16,
    },
    /// Only the server can tell.
    Unknown,
}

/// How the replies of several nodes become one. Unless it says otherwise, an error from any is the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ReplyMerge"))]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    /// There is only one reply.
    None = 0,
    /// Each reply is a list with an item for each key; put the items at their part's `positions`.
    KeyOrder = 1,
    /// Join the lists, in any order.
    Concatenate = 2,
    /// Any of the replies, if none is an error.
    AllSucceeded = 3,
    /// Any reply that is not an error, if there is one.
    OneSucceeded = 4,
    /// Add the numbers.
    Sum = 5,
    /// The smallest number.
    Min = 6,
    /// The largest number.
    Max = 7,
    /// 1 where every reply has 1, item by item.
    LogicalAnd = 8,
    /// 1 where any reply has 1, item by item.
    LogicalOr = 9,
    /// No general rule applies; keep each node's reply apart.
    Special = 10,
}

impl Merge {
    /// The name that results give it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::KeyOrder => "key_order",
            Self::Concatenate => "concatenate",
            Self::AllSucceeded => "all_succeeded",
            Self::OneSucceeded => "one_succeeded",
            Self::Sum => "sum",
            Self::Min => "min",
            Self::Max => "max",
            Self::LogicalAnd => "logical_and",
            Self::LogicalOr => "logical_or",
            Self::Special => "special",
        }
    }
}
