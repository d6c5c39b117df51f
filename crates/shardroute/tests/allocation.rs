//! Lookups allocate nothing.
#![allow(unsafe_code, reason = "a counting allocator")]

mod common;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    hint::black_box,
};

use serde_json::json;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated<T>(work: impl FnOnce() -> T) -> usize {
    let before = ALLOCATED.get();
    black_box(work());
    ALLOCATED.get() - before
}

#[test]
fn lookups_allocate_nothing_in_any_scheme() {
    assert!(bytes_allocated(|| vec![1u8]) > 0);
    let mut keys = common::mixed_keys();
    keys.extend([vec![], vec![0xFF; 3_000], "é".repeat(1_000).into()]);
    let (mut indexes, mut slots) = (vec![0; keys.len()], vec![0; keys.len()]);
    for topology in common::topologies() {
        let router = common::build(&topology).unwrap();
        let allocated = bytes_allocated(|| {
            keys.iter().for_each(|key| _ = black_box((router.route(key), shardroute::slot(key))));
            router.route_into(&keys, &mut indexes);
            shardroute::slots_into(&keys, &mut slots);
        });
        assert_eq!(allocated, 0, "{topology}");
    }
}

#[test]
fn a_huge_weight_is_refused_before_memory_is_reserved() {
    let topology = json!({"scheme": "jedis", "nodes": [{"addr": "a:1", "weight": 2_000_000_000}]});
    assert!(bytes_allocated(|| common::build(&topology).unwrap_err()) < 10_000);
}

#[test]
fn routing_a_command_to_one_node_allocates_nothing() {
    let cluster = json!({"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 16383]]}]});
    let router = common::build(&cluster).unwrap();
    for line in ["SET a 1", "OBJECT ENCODING a", "MSET {a}1 x {a}2 y", "RENAME {a}1 {a}2", "EVAL s 1 a"] {
        let args: Vec<_> = line.split(' ').collect();
        assert_eq!(bytes_allocated(|| router.route_command(&args).unwrap()), 0, "{line}");
    }
}

#[test]
fn reading_a_borrowed_redirect_allocates_nothing() {
    for reply in ["-MOVED 42 10.0.0.5:7001\r\n", "MovedError: 42 10.0.0.5:7001"] {
        let read = || shardroute::cluster::RedirectRef::parse(reply.as_bytes(), None).unwrap();
        assert_eq!(bytes_allocated(|| assert_eq!(read().host, Some("10.0.0.5"))), 0, "{reply}");
    }
}
