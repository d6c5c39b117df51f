//! Sets of slots, as bitmaps that the caller holds by value.

use std::{array, ffi::c_char, mem::MaybeUninit};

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

impl SlotBitmap {
    const EMPTY: Self = Self { bits: [0; Slot::COUNT / 8] };

    fn of(slots: impl Iterator<Item = u16>) -> Self {
        let mut set = Self::EMPTY;
        slots.for_each(|slot| set.put(slot, true));
        set
    }

    fn put(&mut self, slot: u16, held: bool) {
        let byte = &mut self.bits[usize::from(slot / 8)];
        *byte = *byte & !(1 << (slot % 8)) | u8::from(held) << (slot % 8);
    }

    fn contains(&self, slot: u16) -> bool {
        self.bits.get(usize::from(slot / 8)).is_some_and(|byte| byte >> (slot % 8) & 1 == 1)
    }

    fn to_core(&self) -> SlotSet {
        (0..Slot::COUNT as u16).filter(|&slot| self.contains(slot)).filter_map(Slot::new).collect()
    }
}

fn combine(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>, with: impl Fn(u8, u8) -> u8) -> SlotBitmap {
    let [set, other] = [set, other].map(|set| &set.unwrap_or(&SlotBitmap::EMPTY).bits);
    SlotBitmap { bits: array::from_fn(|byte| with(set[byte], other[byte])) }
}

fn put_range(set: Option<&mut SlotBitmap>, range: [u16; 2], held: bool) -> shardroute::Result<()> {
    let set = pointer::required(set, "set", "a slot set")?;
    SlotSet::from_ranges(&[range])?.iter().for_each(|slot| set.put(slot, held));
    Ok(())
}

/// The slots that a node owns, or, for `SHARDROUTE_NO_OWNER`, those that no node does.
///
/// It is empty if there is no such node, or the scheme has no slots.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_node_slots(router: Option<&RouterHandle>, index: i32) -> SlotBitmap {
    guard::value(SlotBitmap::EMPTY, || {
        let owners = (0..).zip(router?.router.slot_owners()?);
        Some(SlotBitmap::of(owners.filter_map(|(slot, &owner)| (owner == index).then_some(slot))))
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
        pointer::required(out, "out", "the address of a slot set")?.write(SlotBitmap::of(set.iter()));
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
    guard::status(error, || put_range(set, [first, last], true))
}

/// Takes out the slots from `first` to `last`, both included.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_remove(
    set: Option<&mut SlotBitmap>,
    first: u16,
    last: u16,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || put_range(set, [first, last], false))
}

/// Whether a set holds a slot.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_contains(set: Option<&SlotBitmap>, slot: u16) -> bool {
    guard::value(false, || Some(set?.contains(slot)))
}

/// How many slots a set holds.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_count(set: Option<&SlotBitmap>) -> usize {
    guard::value(0, || Some(set?.bits.iter().map(|byte| byte.count_ones() as usize).sum()))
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
        let found = set?.to_core().ranges();
        // SAFETY: the caller promises NULL or room for `room` pairs.
        let ranges = unsafe { pointer::array_mut(ranges, room.min(found.len()), "ranges") }.unwrap_or_default();
        ranges.copy_from_slice(&found[..ranges.len()]);
        Some(found.len())
    })
}

/// The slots in either set.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_union(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, other, |a, b| a | b)
}

/// The slots in both sets. The sets are disjoint if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_intersection(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, other, |a, b| a & b)
}

/// The slots in `set` that are not in `other`. It is a subset of `other` if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_difference(set: Option<&SlotBitmap>, other: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, other, |a, b| a & !b)
}

/// The slots in just one of the sets.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_symmetric_difference(
    set: Option<&SlotBitmap>,
    other: Option<&SlotBitmap>,
) -> SlotBitmap {
    combine(set, other, |a, b| a ^ b)
}

/// The slots, of all 16384, that a set does not hold.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_slot_set_complement(set: Option<&SlotBitmap>) -> SlotBitmap {
    combine(set, None, |a, _| !a)
}
