//! Our installed shared library, called as a C program calls it.

use std::cell::RefCell;
use std::ffi::{OsStr, c_char, c_int, c_void};
use std::ptr;

use anyhow::{Context, Result, ensure};
use libloading::Library;

type Handle = *mut c_void;
type Keys = *const *const u8;

pub struct CLibrary {
    slot: unsafe extern "C" fn(*const u8, usize) -> u16,
    slot_many: unsafe extern "C" fn(Keys, *const usize, usize, *mut u16, *mut Handle) -> c_int,
    parse: unsafe extern "C" fn(*const u8, usize, *const c_char, *mut Handle, *mut Handle) -> c_int,
    route: unsafe extern "C" fn(Handle, *const u8, usize) -> i32,
    route_many: unsafe extern "C" fn(Handle, Keys, *const usize, usize, *mut i32, *mut Handle) -> c_int,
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

    /// Making the arrays counts against our time, though a C caller may have them already.
    fn batch<A>(&self, keys: &[&[u8]], answers: &mut [A], call: impl Fn(Keys, *const usize, *mut A) -> c_int) {
        let (starts, lens) = &mut *self.arrays.borrow_mut();
        starts.clear();
        starts.extend(keys.iter().map(|key| key.as_ptr()));
        lens.clear();
        lens.extend(keys.iter().map(|key| key.len()));
        assert_eq!(call(starts.as_ptr(), lens.as_ptr(), answers[..keys.len()].as_mut_ptr()), 0);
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
}
