//! Failures, as JavaScript sees them.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./errors.js")]
extern "C" {
    /// The package's error class.
    pub type ShardrouteError;

    #[wasm_bindgen(constructor)]
    fn new(code: &str, message: &str) -> ShardrouteError;
}

pub type Result<T> = std::result::Result<T, ShardrouteError>;

impl From<shardroute::Error> for ShardrouteError {
    fn from(error: shardroute::Error) -> Self {
        Self::new(error.kind().code(), &error.to_string())
    }
}

/// A module has 4 GiB at most, and a loop that never yields to the collector can use them up. Rust's own answer
/// is a bare trap, so this allocator ends the call with an error that names the cause.
#[cfg(target_family = "wasm")]
mod allocator {
    use std::alloc::{GlobalAlloc, Layout, System};

    use wasm_bindgen::prelude::*;

    #[wasm_bindgen(raw_module = "./errors.js")]
    extern "C" {
        #[wasm_bindgen(js_name = throwOutOfMemory)]
        fn throw_out_of_memory();
    }

    struct Reporting;

    #[global_allocator]
    static ALLOCATOR: Reporting = Reporting;

    fn checked(block: *mut u8) -> *mut u8 {
        if block.is_null() {
            throw_out_of_memory();
        }
        block
    }

    // SAFETY: every request goes to `System`. The throw comes after `System` has returned, and like a trap it
    // abandons the Rust frames without running any of their code.
    unsafe impl GlobalAlloc for Reporting {
        #[inline(never)]
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: the caller's duties are those of `System.alloc`.
            checked(unsafe { System.alloc(layout) })
        }

        #[inline(never)]
        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            // SAFETY: the caller's duties are those of `System.realloc`.
            checked(unsafe { System.realloc(block, layout, size) })
        }

        #[inline(never)]
        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: the caller's duties are those of `System.dealloc`.
            unsafe { System.dealloc(block, layout) }
        }
    }
}
