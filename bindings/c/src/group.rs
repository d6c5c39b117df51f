//! Keys sorted by owner, for scatter and gather.

use std::{mem::MaybeUninit, ptr};

use crate::{
    error::{ErrorHandle, Status},
    guard,
    pointer::{self, Keys},
    router::RouterHandle,
};

/// The keys that one node owns.
#[repr(C)]
pub struct Group {
    /// The node's index.
    node: i32,
    /// How many keys it owns.
    count: usize,
    /// Where each is in the original list, ascending.
    positions: *const usize,
    /// The slot of each, or NULL if the scheme has no slots.
    slots: *const u16,
}

/// Some keys' positions, by owner. Its arrays live as long as it does.
#[repr(C)]
pub struct Groups {
    /// How many nodes own any of the keys.
    count: usize,
    /// A group for each of them, in order of index.
    groups: *const Group,
    /// How many keys have no owner.
    unowned_count: usize,
    /// Where those are in the original list, ascending.
    unowned: *const usize,
    storage: Box<GroupsStorage>,
}

/// Private.
pub struct GroupsStorage {
    groups: Vec<Group>,
    /// Those of each group in turn, and then the unowned.
    positions: Vec<usize>,
    slots: Vec<u16>,
}

impl Groups {
    fn new(found: &shardroute::Groups<'_>) -> Self {
        let positions = found.iter().flat_map(|group| group.positions).chain(found.unowned()).copied().collect();
        let slots = found.iter().filter_map(|group| group.slots).flatten().copied().collect();
        let mut storage = Box::new(GroupsStorage { groups: Vec::new(), positions, slots });
        let mut start = 0;
        for group in found.iter() {
            storage.groups.push(Group {
                node: group.node.index as i32,
                count: group.positions.len(),
                positions: storage.positions[start..].as_ptr(),
                slots: group.slots.map_or(ptr::null(), |_| storage.slots[start..].as_ptr()),
            });
            start += group.positions.len();
        }
        let count = storage.groups.len();
        let groups = storage.groups.as_ptr();
        let unowned = &storage.positions[start..];
        Self { count, groups, unowned_count: unowned.len(), unowned: unowned.as_ptr(), storage }
    }
}

/// Sorts `count` keys by owner, keeping where each came from so that replies can be put back in order.
///
/// The caller owns `*out`, and frees it with `shardroute_groups_free`. It needs neither the router nor the keys.
///
/// # Safety
///
/// Key `i` is `lens[i]` bytes at `keys[i]`. All are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_group(
    router: Option<&RouterHandle>,
    keys: *const *const u8,
    lens: *const usize,
    count: usize,
    out: Option<&mut MaybeUninit<*mut Groups>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        let out = pointer::required(out, "out", "the address of a `shardroute_groups *`")?;
        // SAFETY: the caller promises both arrays and each key.
        let keys = unsafe { Keys::scattered(keys, lens, count) }?;
        let mut marks = vec![0; count];
        keys.answer(&mut marks, |keys, marks| router.mark_into(keys, marks));
        out.write(Box::into_raw(Box::new(Groups::new(&router.group_marks(&marks)))));
        Ok(())
    })
}

/// Frees some groups and their arrays. NULL does nothing. No other thread may still be using them.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_groups_free(groups: Option<Box<Groups>>) {
    guard::free(groups);
}
