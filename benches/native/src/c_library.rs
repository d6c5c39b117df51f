//! Our installed shared library, called as a C program calls it.

use std::cell::RefCell;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::{ptr, slice};

use anyhow::{Context, Result, ensure};
use libloading::Library;

type Handle = *mut c_void;
type Keys = *const *const u8;
type Text = *const c_char;

/// The start of `shardroute_groups`.
#[repr(C)]
struct Groups {
    count: usize,
    groups: *const Group,
}

#[repr(C)]
struct Group {
    node: i32,
    count: usize,
    positions: *const usize,
    slots: *const u16,
}

pub struct CLibrary {
    slot: unsafe extern "C" fn(*const u8, usize) -> u16,
    slot_many: unsafe extern "C" fn(Keys, *const usize, usize, *mut u16, *mut Handle) -> c_int,
    parse: unsafe extern "C" fn(*const u8, usize, *const c_char, *mut Handle, *mut Handle) -> c_int,
    route: unsafe extern "C" fn(Handle, *const u8, usize) -> i32,
    route_many: unsafe extern "C" fn(Handle, Keys, *const usize, usize, *mut i32, *mut Handle) -> c_int,
    group: unsafe extern "C" fn(Handle, Keys, *const usize, usize, *mut *mut Groups, *mut Handle) -> c_int,
    groups_free: unsafe extern "C" fn(*mut Groups),
    call: unsafe extern "C" fn(Text, Text, *const Handle, usize, *mut *mut c_char, *mut Handle) -> c_int,
    string_free: unsafe extern "C" fn(*mut c_char),
    /// Where each key of a batch starts, and its length.
    arrays: RefCell<(Vec<*const u8>, Vec<usize>)>,
    _library: Library,
}

impl CLibrary {
    pub fn load(path: &OsStr) -> Result<Self> {
        // SAFETY: the types are those of shardroute.h, and the library outlives the pointers.
        unsafe {
            let library = Library::new(path).with_context(|| format!("loading {}", path.display()))?;
            Ok(Self {
                slot: *library.get(b"shardroute_slot")?,
                slot_many: *library.get(b"shardroute_slot_many")?,
                parse: *library.get(b"shardroute_router_parse")?,
                route: *library.get(b"shardroute_router_route")?,
                route_many: *library.get(b"shardroute_router_route_many")?,
                group: *library.get(b"shardroute_router_group")?,
                groups_free: *library.get(b"shardroute_groups_free")?,
                call: *library.get(b"shardroute_call")?,
                string_free: *library.get(b"shardroute_string_free")?,
                arrays: RefCell::default(),
                _library: library,
            })
        }
    }

    #[inline]
    pub fn slot(&self, key: &[u8]) -> u16 {
        // SAFETY: the pointer and length are a slice's.
        unsafe { (self.slot)(key.as_ptr(), key.len()) }
    }

    pub fn slot_many(&self, keys: &[&[u8]], slots: &mut [u16]) {
        self.batch(keys, slots, |starts, lens, slots| {
            // SAFETY: each array has an entry for each key, and the keys are slices.
            unsafe { (self.slot_many)(starts, lens, keys.len(), slots, ptr::null_mut()) }
        });
    }

    fn batch<A>(&self, keys: &[&[u8]], answers: &mut [A], call: impl Fn(Keys, *const usize, *mut A) -> c_int) {
        self.with_arrays(keys, |starts, lens| call(starts, lens, answers[..keys.len()].as_mut_ptr()));
    }

    /// Making the arrays counts against our time, though a C caller may have them already.
    fn with_arrays(&self, keys: &[&[u8]], call: impl FnOnce(Keys, *const usize) -> c_int) {
        let (starts, lens) = &mut *self.arrays.borrow_mut();
        starts.clear();
        starts.extend(keys.iter().map(|key| key.as_ptr()));
        lens.clear();
        lens.extend(keys.iter().map(|key| key.len()));
        assert_eq!(call(starts.as_ptr(), lens.as_ptr()), 0);
    }

    /// The JSON reply to a request, which refers to the routers by their indexes.
    pub fn call(&self, name: &CStr, request: &CStr, routers: &[CRouter]) -> Result<Vec<u8>> {
        let handles: Vec<_> = routers.iter().map(|router| router.handle).collect();
        let mut reply = ptr::null_mut();
        // SAFETY: the strings end in NUL, the handles are live, and the reply is read before it is freed.
        unsafe {
            let status = (self.call)(
                name.as_ptr(),
                request.as_ptr(),
                handles.as_ptr(),
                handles.len(),
                &mut reply,
                ptr::null_mut(),
            );
            ensure!(status == 0, "the C library refused {name:?} with status {status}");
            let json = CStr::from_ptr(reply).to_bytes().to_vec();
            (self.string_free)(reply);
            Ok(json)
        }
    }

    pub fn router(&self, topology: &str) -> Result<CRouter<'_>> {
        let mut handle = ptr::null_mut();
        // SAFETY: the text is a slice, and the pool and the error may be NULL.
        let status =
            unsafe { (self.parse)(topology.as_ptr(), topology.len(), ptr::null(), &mut handle, ptr::null_mut()) };
        ensure!(status == 0, "the C library refused the topology with status {status}");
        Ok(CRouter { library: self, handle })
    }
}

/// A router that is never freed.
pub struct CRouter<'a> {
    library: &'a CLibrary,
    handle: Handle,
}

impl CRouter<'_> {
    #[inline]
    pub fn route(&self, key: &[u8]) -> i32 {
        // SAFETY: the handle is live, and the pointer and length are a slice's.
        unsafe { (self.library.route)(self.handle, key.as_ptr(), key.len()) }
    }

    pub fn route_many(&self, keys: &[&[u8]], indexes: &mut [i32]) {
        self.library.batch(keys, indexes, |starts, lens, indexes| {
            // SAFETY: the handle is live, each array has an entry for each key, and the keys are slices.
            unsafe { (self.library.route_many)(self.handle, starts, lens, keys.len(), indexes, ptr::null_mut()) }
        });
    }

    /// Sorts the keys by owner, and then walks each group as a client would.
    pub fn group(&self, keys: &[&[u8]], owners: &mut [usize]) {
        let mut groups = ptr::null_mut();
        self.library.with_arrays(keys, |starts, lens| {
            // SAFETY: the handle is live, each array has an entry for each key, and the keys are slices.
            unsafe { (self.library.group)(self.handle, starts, lens, keys.len(), &mut groups, ptr::null_mut()) }
        });
        // SAFETY: the call succeeded, so each array has its count of entries until the groups are freed.
        unsafe {
            for group in slice::from_raw_parts((*groups).groups, (*groups).count) {
                let positions = slice::from_raw_parts(group.positions, group.count);
                positions.iter().for_each(|&position| owners[position] = group.node as usize);
            }
            (self.library.groups_free)(groups);
        }
    }
}
