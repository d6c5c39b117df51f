//! Routes the keys of a real nutcracker.yml with no std and no operating system.
//!
//! Checking it on any target proves that nothing in the core, the formats, the reports or the bridge links std: if it
//! did, this panic handler would clash with std's. `tests/parts/release/bare-metal` also runs it.

#![no_std]
#![no_main]

extern crate shardroute_bridge;

use core::{
    alloc::{GlobalAlloc, Layout},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use shardroute_formats::{ParseOptions, parse};

const POOLS: &[u8] = include_bytes!("../../samples/twemproxy/web-shop.yml");
const OWNERS: &str = include_str!("../../samples/twemproxy/web-shop.carts.tsv");

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    let router = parse(POOLS, &ParseOptions { pool: Some("carts"), host: None }).unwrap();
    for line in OWNERS.lines() {
        let (key, addr) = line.split_once('\t').unwrap();
        assert_eq!(router.route(key).unwrap().addr, addr);
    }
    exit(0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(1)
}

#[cfg(target_arch = "arm")]
fn exit(status: u8) -> ! {
    // SAFETY: qemu-arm takes this for Linux's `exit`, which does not return.
    unsafe { core::arch::asm!("movs r7, #1", "svc 0", in("r0") u32::from(status), options(noreturn)) }
}

/// Other targets are only type-checked. With no operating system to return to, a program ends by halting.
#[cfg(not(target_arch = "arm"))]
fn exit(_: u8) -> ! {
    loop {
        core::hint::spin_loop();
    }
}

const HEAP_BYTES: usize = 256 << 10;
static mut HEAP: [u8; HEAP_BYTES] = [0; HEAP_BYTES];

/// Hands out `HEAP` in order, and takes nothing back.
struct Bump {
    used: AtomicUsize,
}

// SAFETY: each block is aligned, inside `HEAP`, and in a span that no other call was given.
unsafe impl GlobalAlloc for Bump {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let span = layout.size() + layout.align();
        let start = self.used.fetch_add(span, Relaxed);
        if start + span > HEAP_BYTES {
            return core::ptr::null_mut();
        }
        (&raw mut HEAP).cast::<u8>().map_addr(|heap| (heap + start).next_multiple_of(layout.align()))
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: Bump = Bump { used: AtomicUsize::new(0) };
