//! The allocator and the panic handler. The standard library's would format a message that nothing can print.

use core::alloc::{GlobalAlloc, Layout};

use dlmalloc::GlobalDlmalloc;
use wasm_bindgen::prelude::*;

/// It reads nothing, which lets the compiler drop every panic's message and location.
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

#[wasm_bindgen(raw_module = "./errors.js")]
extern "C" {
    #[wasm_bindgen(js_name = throwOutOfMemory)]
    fn throw_out_of_memory();
}

/// A module has 4 GiB at most, and a loop that never yields to the collector can use them up. Rust's own answer
/// is a bare trap, so this allocator ends the call with an error that names the cause.
struct ReportingAllocator;

#[global_allocator]
static ALLOCATOR: ReportingAllocator = ReportingAllocator;

fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        throw_out_of_memory();
    }
    block
}

// SAFETY: every request goes to dlmalloc. The throw comes after that has returned, and like a trap it abandons the
// Rust frames without running any of their code.
unsafe impl GlobalAlloc for ReportingAllocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        checked(unsafe { GlobalDlmalloc.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        checked(unsafe { GlobalDlmalloc.realloc(block, layout, size) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's duties are the same.
        unsafe { GlobalDlmalloc.dealloc(block, layout) }
    }
}
