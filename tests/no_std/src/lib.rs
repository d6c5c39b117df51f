//! Proves that nothing in the core, the formats, the reports or the bridge links std: if it did, this panic handler would clash with std's.

#![no_std]

extern crate shardroute;
extern crate shardroute_bridge;

use core::alloc::{GlobalAlloc, Layout};

struct NoMemory;

// SAFETY: it hands out nothing.
unsafe impl GlobalAlloc for NoMemory {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NoMemory = NoMemory;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
