//! Where a command goes, as C reads it.

use std::{borrow::Cow, ptr};

use shardroute::command::{self, Merge, RouteKind};

use crate::{command::Command, guard, route::SHARDROUTE_NO_OWNER, slot::SHARDROUTE_NO_SLOT};

/// The command goes to the route's `node`.
pub const SHARDROUTE_ROUTE_NODE: i32 = 0;
/// Any one node will do; no key decides.
pub const SHARDROUTE_ROUTE_ANY_NODE: i32 = 1;
/// It goes to every master.
pub const SHARDROUTE_ROUTE_ALL_MASTERS: i32 = 2;
/// It goes to every master and every replica.
pub const SHARDROUTE_ROUTE_ALL_NODES: i32 = 3;
/// Each of the route's `parts` goes to its own node. Together they are not atomic.
pub const SHARDROUTE_ROUTE_SPLIT: i32 = 4;
/// It goes to every master, each with a cursor of its own that starts at 0.
pub const SHARDROUTE_ROUTE_CURSOR: i32 = 5;

/// There is only one reply.
pub const SHARDROUTE_MERGE_NONE: i32 = 0;
/// Each reply is a list with an item for each key; put the items at their part's `positions`.
pub const SHARDROUTE_MERGE_KEY_ORDER: i32 = 1;
/// Join the lists, in any order.
pub const SHARDROUTE_MERGE_CONCATENATE: i32 = 2;
/// Take any of the replies, if none is an error.
pub const SHARDROUTE_MERGE_ALL_SUCCEEDED: i32 = 3;
/// Take any reply that is not an error, if there is one.
pub const SHARDROUTE_MERGE_ONE_SUCCEEDED: i32 = 4;
/// Add the numbers.
pub const SHARDROUTE_MERGE_SUM: i32 = 5;
/// Take the smallest number.
pub const SHARDROUTE_MERGE_MIN: i32 = 6;
/// Take the largest number.
pub const SHARDROUTE_MERGE_MAX: i32 = 7;
/// Give 1 where every reply has 1, item by item.
pub const SHARDROUTE_MERGE_LOGICAL_AND: i32 = 8;
/// Give 1 where any reply has 1, item by item.
pub const SHARDROUTE_MERGE_LOGICAL_OR: i32 = 9;
/// No general rule applies; keep each node's reply apart.
pub const SHARDROUTE_MERGE_SPECIAL: i32 = 10;

/// Key positions that a new route has room for, so that even its first command need not allocate.
const USUAL_KEYS: usize = 16;

/// One of the commands that a split command becomes.
#[repr(C)]
pub struct Part {
    /// The index of its node.
    node: i32,
    /// Its slot, or `SHARDROUTE_NO_SLOT` if the scheme has none.
    slot: u16,
    /// What to send. Keys and values are not copied: they point into the original's arguments.
    command: Command,
    /// How many keys it has.
    key_count: usize,
    /// For each, which of the original's keys it is, from 0: its place in a reply merged in key order.
    positions: *const usize,
}

/// Where a command goes. Each thread keeps its own, and uses it again and again.
///
/// Its arrays live until it is next filled, or freed.
#[repr(C)]
pub struct Route {
    /// One of the `SHARDROUTE_ROUTE_` constants.
    kind: i32,
    /// The node's index if it goes to one node, and else `SHARDROUTE_NO_OWNER`.
    node: i32,
    /// The slot if it goes to one node of a slot scheme, and else `SHARDROUTE_NO_SLOT`.
    slot: u16,
    /// Whether it only reads, so that a replica may answer it.
    read_only: bool,
    /// How to make one reply of several: one of the `SHARDROUTE_MERGE_` constants.
    merge: i32,
    /// How many arguments are keys.
    key_count: usize,
    /// Which they are. The command's name is argument 0.
    keys: *const usize,
    /// How many arguments are hashed without being keys, as the channels of sharded pub/sub are.
    channel_count: usize,
    /// Which they are.
    channels: *const usize,
    /// How many parts it has, which is 0 unless it is split.
    part_count: usize,
    /// The commands to send in its place, in the order of their first keys.
    parts: *const Part,
    storage: Box<RouteStorage>,
}

/// Private.
pub struct RouteStorage {
    /// Of the keys, and then of the channels.
    positions: Vec<usize>,
    parts: Vec<Part>,
    /// What each of `parts` points into.
    arrays: Vec<PartArrays>,
}

struct PartArrays {
    argv: Vec<*const u8>,
    lens: Vec<usize>,
    positions: Vec<usize>,
    /// Arguments that the original does not have, such as a new count of keys.
    rewritten: Vec<Vec<u8>>,
}

impl Route {
    #[inline]
    pub(crate) fn fill(&mut self, found: command::Route<'_>) {
        self.kind = kind(found.kind);
        self.merge = merge(found.merge);
        self.read_only = found.read_only;
        self.node = found.node.map_or(SHARDROUTE_NO_OWNER, |node| node as i32);
        self.slot = found.slot.unwrap_or(SHARDROUTE_NO_SLOT);

        let storage = &mut *self.storage;
        storage.positions.clear();
        storage.positions.extend(found.keys.iter().chain(found.channels.iter()));
        let (keys, channels) = storage.positions.split_at(found.keys.len());
        self.key_count = keys.len();
        self.keys = keys.as_ptr();
        self.channel_count = channels.len();
        self.channels = channels.as_ptr();

        storage.parts.clear();
        storage.arrays.clear();
        found.parts.into_iter().for_each(|part| storage.add(part));
        self.part_count = storage.parts.len();
        self.parts = storage.parts.as_ptr();
    }
}

impl RouteStorage {
    fn add(&mut self, command::Part { node, slot, args, positions, .. }: command::Part<'_>) {
        let (argv, lens) = args.iter().map(|arg| (arg.as_ptr(), arg.len())).unzip();
        let mut arrays = PartArrays { argv, lens, positions, rewritten: Vec::new() };
        for arg in args {
            if let Cow::Owned(arg) = arg {
                arrays.rewritten.push(arg);
            }
        }
        self.parts.push(Part {
            node: node as i32,
            slot: slot.unwrap_or(SHARDROUTE_NO_SLOT),
            command: Command { argv: arrays.argv.as_ptr(), lens: arrays.lens.as_ptr(), argc: arrays.argv.len() },
            key_count: arrays.positions.len(),
            positions: arrays.positions.as_ptr(),
        });
        self.arrays.push(arrays);
    }
}

fn kind(kind: RouteKind) -> i32 {
    match kind {
        RouteKind::Node => SHARDROUTE_ROUTE_NODE,
        RouteKind::AnyNode => SHARDROUTE_ROUTE_ANY_NODE,
        RouteKind::AllMasters => SHARDROUTE_ROUTE_ALL_MASTERS,
        RouteKind::AllNodes => SHARDROUTE_ROUTE_ALL_NODES,
        RouteKind::Split => SHARDROUTE_ROUTE_SPLIT,
        RouteKind::Cursor => SHARDROUTE_ROUTE_CURSOR,
    }
}

fn merge(merge: Merge) -> i32 {
    match merge {
        Merge::None => SHARDROUTE_MERGE_NONE,
        Merge::KeyOrder => SHARDROUTE_MERGE_KEY_ORDER,
        Merge::Concatenate => SHARDROUTE_MERGE_CONCATENATE,
        Merge::AllSucceeded => SHARDROUTE_MERGE_ALL_SUCCEEDED,
        Merge::OneSucceeded => SHARDROUTE_MERGE_ONE_SUCCEEDED,
        Merge::Sum => SHARDROUTE_MERGE_SUM,
        Merge::Min => SHARDROUTE_MERGE_MIN,
        Merge::Max => SHARDROUTE_MERGE_MAX,
        Merge::LogicalAnd => SHARDROUTE_MERGE_LOGICAL_AND,
        Merge::LogicalOr => SHARDROUTE_MERGE_LOGICAL_OR,
        Merge::Special => SHARDROUTE_MERGE_SPECIAL,
    }
}

/// A route to be filled. The caller owns it, and frees it with `shardroute_route_free`.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_route_new() -> Box<Route> {
    let storage = RouteStorage { positions: Vec::with_capacity(USUAL_KEYS), parts: Vec::new(), arrays: Vec::new() };
    Box::new(Route {
        kind: SHARDROUTE_ROUTE_ANY_NODE,
        node: SHARDROUTE_NO_OWNER,
        slot: SHARDROUTE_NO_SLOT,
        read_only: false,
        merge: SHARDROUTE_MERGE_NONE,
        key_count: 0,
        keys: ptr::null(),
        channel_count: 0,
        channels: ptr::null(),
        part_count: 0,
        parts: ptr::null(),
        storage: Box::new(storage),
    })
}

/// Frees a route and its arrays. NULL does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_route_free(route: Option<Box<Route>>) {
    guard::free(route);
}
