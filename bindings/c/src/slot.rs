//! Slots.

use std::mem::MaybeUninit;

use shardroute::{Result, slots_into};

use crate::{
    error::{ErrorHandle, Status},
    guard,
    pointer::{self, Keys},
};

/// Stands in for a slot where there is none, as when the arguments of `shardroute_slot` are no key.
pub const SHARDROUTE_NO_SLOT: u16 = 65535;

/// The Redis Cluster slot of a key, 0 to 16383, as `CLUSTER KEYSLOT` gives it: 12182 for "foo".
///
/// NULL with a length other than 0 gives `SHARDROUTE_NO_SLOT`. Allocates nothing; any thread may call it.
///
/// # Safety
///
/// `key` is `len` bytes, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_slot(key: *const u8, len: usize) -> u16 {
    // SAFETY: the caller promises `len` bytes.
    guard::value(SHARDROUTE_NO_SLOT, || Some(shardroute::slot(unsafe { pointer::try_array(key, len) }?).get()))
}

/// Writes the slot of each of `count` keys. Allocates nothing; any thread may call it.
///
/// # Safety
///
/// Key `i` is `lens[i]` bytes at `keys[i]`. `slots` has room for `count` results, and overlaps no input. All are
/// borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_slot_many(
    keys: *const *const u8,
    lens: *const usize,
    count: usize,
    slots: *mut u16,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    // SAFETY: the caller promises the three arrays and each key.
    guard::status(error, || unsafe {
        write_slots(&Keys::scattered(keys, lens, count)?, pointer::array_mut(slots, count, "slots")?)
    })
}

/// `shardroute_slot_many` for keys that lie end to end in one buffer.
///
/// # Safety
///
/// `bytes` is `len` bytes, and `offsets` has `count + 1` items: key `i` runs from `offsets[i]` up to `offsets[i + 1]`.
/// `slots` has room for `count` results, and overlaps no input. All are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_slot_many_packed(
    bytes: *const u8,
    len: usize,
    offsets: *const usize,
    count: usize,
    slots: *mut u16,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    // SAFETY: the caller promises the three arrays.
    guard::status(error, || unsafe {
        write_slots(&Keys::packed(bytes, len, offsets, count)?, pointer::array_mut(slots, count, "slots")?)
    })
}

fn write_slots(keys: &Keys<'_>, slots: &mut [MaybeUninit<u16>]) -> Result<()> {
    keys.answer(pointer::zeroed(slots), |keys, slots| slots_into(keys, slots));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_for_results_need_not_be_initialised() {
        let offsets = [0, 3, 6];
        let mut slots = MaybeUninit::<[u16; 2]>::uninit();
        // SAFETY: there are six bytes, three offsets and room for two slots.
        let status = unsafe {
            shardroute_slot_many_packed(b"foobar".as_ptr(), 6, offsets.as_ptr(), 2, slots.as_mut_ptr().cast(), None)
        };
        assert_eq!(status, 0);
        // SAFETY: a call that succeeds fills its results.
        assert_eq!(unsafe { slots.assume_init() }, [12182, 5061]);
    }
}
