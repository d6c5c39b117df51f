//! A command's route: borrowed for the hot call, and as plain data for JSON.

use alloc::{borrow::Cow, string::String, vec::Vec};

use serde::Serialize;

use super::{Merge, Positions};
use crate::Router;

/// Which nodes get a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RouteKind {
    /// The one in `node`.
    Node = 0,
    /// Any one; no key decides.
    AnyNode = 1,
    /// Every master.
    AllMasters = 2,
    /// Every master and every replica.
    AllNodes = 3,
    /// Each of `parts` goes to its own node. Together they are not atomic.
    Split = 4,
    /// Every master, each with a cursor of its own that starts at 0.
    Cursor = 5,
}

impl RouteKind {
    /// The name that results give it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Node => "node",
            Self::AnyNode => "any_node",
            Self::AllMasters => "all_masters",
            Self::AllNodes => "all_nodes",
            Self::Split => "split",
            Self::Cursor => "cursor",
        }
    }
}

/// Where a command goes. It borrows the arguments of a command that is split.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route<'a> {
    /// Which nodes get it.
    pub kind: RouteKind,
    /// The node's index, if it goes to one node.
    pub node: Option<usize>,
    /// The slot, if it goes to one node of a slot scheme.
    pub slot: Option<u16>,
    /// Which arguments are keys.
    pub keys: Positions,
    /// Which arguments are hashed without being keys, as the channels of sharded pub/sub are.
    pub channels: Positions,
    /// Whether it only reads, so that a replica may answer it.
    pub read_only: bool,
    /// How to make one reply of several.
    pub merge: Merge,
    /// The commands to send in its place, if it is split.
    pub parts: Vec<Part<'a>>,
}

/// One of the commands that a split command becomes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part<'a> {
    /// The index of its node.
    pub node: usize,
    /// Its slot, in a slot scheme.
    pub slot: Option<u16>,
    /// The whole command, name first.
    pub args: Vec<Cow<'a, [u8]>>,
    /// For each of its keys, which of the original's keys it is, from 0: its index in a reply merged in key order.
    pub positions: Vec<usize>,
}

/// Where a command goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CommandRoute {
    /// Which nodes get it.
    pub kind: RouteKind,
    /// The node's index, if it goes to one node.
    pub node: Option<usize>,
    /// That node's address.
    pub addr: Option<String>,
    /// The slot, if it goes to one node of a slot scheme.
    pub slot: Option<u16>,
    /// Which arguments are keys. The command's name is argument 0.
    pub keys: Vec<usize>,
    /// Which arguments are hashed without being keys, as the channels of sharded pub/sub are.
    pub channels: Vec<usize>,
    /// Whether it only reads, so that a replica may answer it.
    pub read_only: bool,
    /// How to make one reply of several.
    pub merge: Merge,
    /// The commands to send in its place, if it is split.
    pub parts: Vec<CommandPart>,
}

/// One of the commands that a split command becomes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CommandPart {
    /// The index of its node.
    pub node: usize,
    /// That node's address.
    pub addr: String,
    /// Its slot, in a slot scheme.
    pub slot: Option<u16>,
    /// The whole command, name first, if it is all UTF-8.
    pub args: Option<Vec<String>>,
    /// Otherwise, each argument in hex.
    pub args_hex: Option<Vec<String>>,
    /// For each of its keys, which of the original's keys it is, from 0: its index in a reply merged in key order.
    pub positions: Vec<usize>,
}

impl Route<'_> {
    #[inline]
    pub(super) fn new(kind: RouteKind, read_only: bool) -> Self {
        let (keys, channels) = Default::default();
        Self { kind, node: None, slot: None, keys, channels, read_only, merge: Merge::None, parts: Vec::new() }
    }

    /// The same as plain data, with addresses.
    ///
    /// # Panics
    ///
    /// If the router lacks a node of the one that made this route.
    pub fn describe(&self, router: &Router) -> CommandRoute {
        let addr = |node: usize| router.nodes()[node].addr.clone();
        let describe = |&Part { node, slot, ref args, ref positions }: &Part<'_>| {
            let text: Option<Vec<_>> = args.iter().map(|arg| str::from_utf8(arg).ok().map(String::from)).collect();
            let args_hex = text.is_none().then(|| args.iter().map(hex::encode).collect());
            CommandPart { node, addr: addr(node), slot, args: text, args_hex, positions: positions.clone() }
        };
        let Self { kind, node, slot, read_only, merge, .. } = *self;
        let keys = self.keys.to_vec();
        let channels = self.channels.to_vec();
        let parts = self.parts.iter().map(describe).collect();
        CommandRoute { kind, node, addr: node.map(addr), slot, keys, channels, read_only, merge, parts }
    }
}
