//! From keys to node indexes.

use std::mem::MaybeUninit;

use shardroute::{Result, Router};

use crate::{
    error::{ErrorHandle, Status},
    guard,
    pointer::{self, FEW, Keys},
    router::RouterHandle,
};

/// Stands in for a node's index where no node owns the key.
pub const SHARDROUTE_NO_OWNER: i32 = -1;
const _: () = assert!(SHARDROUTE_NO_OWNER == shardroute::NO_OWNER);

/// The index of the node that owns a key, or `SHARDROUTE_NO_OWNER`.
///
/// A NULL router, or a NULL key with a length other than 0, has no owner either. Allocates nothing; threads may share
/// the router.
///
/// # Safety
///
/// `key` is `len` bytes, borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route(router: Option<&RouterHandle>, key: *const u8, len: usize) -> i32 {
    guard::value(SHARDROUTE_NO_OWNER, || {
        // SAFETY: the caller promises `len` bytes.
        let key = unsafe { pointer::try_array(key, len) }?;
        Some(router?.router.route_index(key)? as i32)
    })
}

/// Writes the index of the owner of each of `count` keys, or `SHARDROUTE_NO_OWNER`, which is no failure.
///
/// Much faster than a loop where the hash is MD5. Allocates nothing; threads may share the router.
///
/// # Safety
///
/// Key `i` is `lens[i]` bytes at `keys[i]`. `indexes` has room for `count` results, and overlaps no input. All are
/// borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route_many(
    router: Option<&RouterHandle>,
    keys: *const *const u8,
    lens: *const usize,
    count: usize,
    indexes: *mut i32,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        // SAFETY: the caller promises the three arrays and each key.
        unsafe {
            write_owners(router, &Keys::scattered(keys, lens, count)?, pointer::array_mut(indexes, count, "indexes")?)
        }
    })
}

/// `shardroute_router_route_many` for keys that lie end to end in one buffer.
///
/// # Safety
///
/// `bytes` is `len` bytes, and `offsets` has `count + 1` items: key `i` runs from `offsets[i]` up to `offsets[i + 1]`.
/// `indexes` has room for `count` results, and overlaps no input. All are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route_many_packed(
    router: Option<&RouterHandle>,
    bytes: *const u8,
    len: usize,
    offsets: *const usize,
    count: usize,
    indexes: *mut i32,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        // SAFETY: the caller promises the three arrays.
        unsafe {
            write_owners(
                router,
                &Keys::packed(bytes, len, offsets, count)?,
                pointer::array_mut(indexes, count, "indexes")?,
            )
        }
    })
}

/// Writes the indexes of up to `count` distinct nodes for a key, in fallback order, and returns how many it wrote.
///
/// The first is the key's owner, if that is up. Nodes that are out are skipped. NULL for the router, for `indexes`, or
/// for a key with a length other than 0, gives 0.
///
/// # Safety
///
/// `key` is `len` bytes. `indexes` has room for `count` results, and overlaps no input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_candidates(
    router: Option<&RouterHandle>,
    key: *const u8,
    len: usize,
    count: usize,
    indexes: *mut i32,
) -> usize {
    guard::value(0, || {
        let router = &router?.router;
        // SAFETY: the caller promises `len` bytes.
        let key = unsafe { pointer::try_array(key, len) }?;
        // SAFETY: the caller promises room for `count`.
        let indexes = unsafe { pointer::array_mut(indexes, count.min(router.nodes().len()), "indexes") }.ok()?;
        // The places past the last candidate are the caller's, and stay as they are.
        let mut few = [0; FEW];
        let mut many = vec![0; if indexes.len() <= FEW { 0 } else { indexes.len() }];
        let found = few.get_mut(..indexes.len()).unwrap_or(&mut many);
        let count = router.candidates_into(key, found);
        indexes[..count].write_copy_of_slice(&found[..count]);
        Some(count)
    })
}

/// Writes the index of the owner, or `SHARDROUTE_NO_OWNER`, of a key whose fields are given apart.
///
/// The scheme must be `layered`. The fields are in its order, and any of them may hold its separator.
///
/// # Safety
///
/// Field `i` is `lens[i]` bytes at `fields[i]`, and there are `count` of them. All are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_route_fields(
    router: Option<&RouterHandle>,
    fields: *const *const u8,
    lens: *const usize,
    count: usize,
    index: Option<&mut MaybeUninit<i32>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        let index = pointer::required(index, "index", "the address of an `int32_t`")?;
        // SAFETY: the caller promises both arrays and each field.
        let fields = unsafe { Keys::named("fields", fields, lens, count) }?;
        let owner = fields.with_all(|fields| router.route_fields(fields))?;
        index.write(owner.map_or(SHARDROUTE_NO_OWNER, |node| node.index as i32));
        Ok(())
    })
}

fn write_owners(router: &Router, keys: &Keys<'_>, indexes: &mut [MaybeUninit<i32>]) -> Result<()> {
    keys.answer(pointer::zeroed(indexes), |keys, indexes| router.route_into(keys, indexes));
    Ok(())
}
