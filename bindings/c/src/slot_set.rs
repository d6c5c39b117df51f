//! Sets of slots, as bitmaps that the caller holds by value.

use std::{ffi::c_char, mem::MaybeUninit};

use shardroute::{Slot, cluster::SlotSet};

use crate::{
    error::{ErrorHandle, Status},
    guard, pointer,
    router::RouterHandle,
};

/// A set of slots. It is a plain value with nothing to free: all zeros is the empty set, and `memcmp` compares two.
///
/// Functions that only read a set take NULL for the empty one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SlotBitmap {
    /// Slot `n` is bit `n % 8` of byte `n / 8`.
    bits: [u8; 2048],
}

type Combine = fn(&SlotSet, &SlotSet) -> SlotSet;

const EMPTY: SlotBitmap = SlotBitmap { bits: [0; Slot::COUNT / 8] };

fn read(set: Option<&SlotBitmap>) -> SlotSet {
    SlotSet::from_bitmap(&set.unwrap_or(&EMPTY).bits)
}

fn written(set: &SlotSet) -> SlotBitmap {
    SlotBitmap { bits: set.to_bitmap() }
}

fn combine(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>, with: Combine) -> SlotBitmap {
    guard::value(EMPTY, || Some(written(&with(&read(set), &read(other)))))
}

fn change(set: Option<&mut SlotBitmap>, range: [u16; 2], with: Combine) -> shardroute::Result<()> {
    let set = pointer::required(set, "set", "a slot set")?;
    *set = written(&with(&read(Some(set)), &SlotSet::from_ranges(&[range])?));
    Ok(())
}

/// The slots that a node owns, or, for `SHARDROUTE_NO_OWNER`, those that no node does.
///
/// It is empty if there is no such node, or the scheme has no slots.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_slots(router: Option<&RouterHandle>, index: i32) -> SlotBitmap {
    guard::value(EMPTY, || {
        let owners = (0..).zip(router?.router.slot_owners()?);
        Some(written(&owners.filter(|&(_, &owner)| owner == index).filter_map(|(slot, _)| Slot::new(slot)).collect()))
    })
}

/// Reads slots and ranges with spaces or commas between them, such as "0-5460 7000".
///
/// # Safety
///
/// `text` is a string, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_slot_set_parse(
    text: *const c_char,
    out: Option<&mut MaybeUninit<SlotBitmap>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        // SAFETY: the caller promises a string.
        let set: SlotSet = unsafe { pointer::text(text, "text") }?.parse()?;
        pointer::required(out, "out", "the address of a slot set")?.write(written(&set));
        Ok(())
    })
}

/// Adds the slots from `first` to `last`, both included.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_add(
    set: Option<&mut SlotBitmap>,
    first: u16,
    last: u16,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || change(set, [first, last], SlotSet::union))
}

/// Takes out the slots from `first` to `last`, both included.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_remove(
    set: Option<&mut SlotBitmap>,
    first: u16,
    last: u16,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || change(set, [first, last], SlotSet::difference))
}

/// Whether a set holds a slot.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_contains(set: Option<&SlotBitmap>, slot: u16) -> bool {
    // In place, since a client may ask this of every key.
    guard::value(false, || Some(set?.bits.get(usize::from(slot / 8))? >> (slot % 8) & 1 == 1))
}

/// How many slots a set holds.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_count(set: Option<&SlotBitmap>) -> usize {
    guard::value(0, || Some(read(set).len()))
}

/// How many runs of slots a set has, which is at most 8192. Writes the first and last slot of up to `room` of them.
///
/// # Safety
///
/// `ranges` is NULL, or has room for `room` pairs and does not overlap the set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_slot_set_ranges(
    set: Option<&SlotBitmap>,
    ranges: *mut [u16; 2],
    room: usize,
) -> usize {
    guard::value(0, || {
        let found = read(set).ranges();
        // SAFETY: the caller promises NULL or room for `room` pairs.
        let ranges = unsafe { pointer::array_mut(ranges, room.min(found.len()), "ranges") }.unwrap_or_default();
        ranges.write_copy_of_slice(&found[..ranges.len()]);
        Some(found.len())
    })
}

/// The slots in either set.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_union(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, other, SlotSet::union)
}

/// The slots in both sets. The sets are disjoint if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_intersection(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, other, SlotSet::intersection)
}

/// The slots in `set` that are not in `other`. It is a subset of `other` if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_difference(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, other, SlotSet::difference)
}

/// The slots in just one of the sets.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_symmetric_difference(
    set: Option<&SlotBitmap>,
    other: Option<&SlotBitmap>,
) -> SlotBitmap {
    combine(set, other, SlotSet::symmetric_difference)
}

/// The slots, of all 16384, that a set does not hold.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_complement(set: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, None, |set, _| set.complement())
}
