//! Large input is handled, or refused, with little memory and work. An allocator measures both, in place of a clock.
#![allow(unsafe_code, reason = "a counting allocator")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use serde_json::{Value, json};
use shardroute::{Edit, Error, ErrorKind, Router, diff, limits};
use shardroute_formats::{
    ParseOptions, parse,
    workload::{CHUNK, KeyList, Options, Reader},
};

const MIB: usize = 1 << 20;

/// Bytes, for one thread: held now, held at most, and asked for in all.
#[derive(Clone, Copy, Debug, Default)]
struct Usage {
    held: usize,
    peak: usize,
    total: usize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { held: 0, peak: 0, total: 0 }) };
}

fn count(freed: usize, taken: usize) {
    let Usage { held, peak, total } = USAGE.get();
    let held = held.saturating_sub(freed) + taken;
    USAGE.set(Usage { held, peak: peak.max(held), total: total + taken });
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size(), size);
        // SAFETY: the caller's promises are the same.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn measure<T>(work: impl FnOnce() -> T) -> (T, Usage) {
    USAGE.take();
    (work(), USAGE.take())
}

/// A piece is text, or text and how often to repeat it, with `@` for the number of each copy.
fn expand(piece: &Value) -> String {
    match (piece.as_str().or(piece[0].as_str()).unwrap(), piece[1].as_u64().unwrap_or(1)) {
        (text, times) if text.contains('@') => (0..times).map(|n| text.replace('@', &format!("{n:06}"))).collect(),
        (text, times) => text.repeat(times as usize),
    }
}

#[test]
fn a_topology_past_a_limit_is_refused_within_its_budget() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../../tests/limits.json")).unwrap();
    let faults = cases.iter().filter_map(|case| {
        let text: String = case["text"].as_array().unwrap().iter().map(expand).collect();
        let (outcome, usage) = measure(|| parse(text.as_bytes(), &ParseOptions::default()).map(drop));
        let budget = case["mib"].as_u64().unwrap() as usize * MIB;
        let is_refusal = |error: &Error| {
            error.kind() == ErrorKind::Limit && error.message().contains(case["says"].as_str().unwrap())
        };
        let holds = outcome.as_ref().is_err_and(is_refusal) && usage.peak <= budget && usage.total <= 4 * budget;
        (!holds).then(|| format!("{}: {outcome:?}, {usage:?}\n", case["name"]))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
}

/// As the command line reads it.
fn read(text: &str) -> Router {
    parse(text.as_bytes(), &ParseOptions::default()).unwrap().hide_credentials()
}

#[test]
fn a_diff_of_many_tables_holds_none_of_them_as_values() {
    const TABLES: usize = 2000;
    let [old, new] = ["a:1", "b:1"].map(|node| {
        let table = |number| json!({"prefix": format!("t{number}:"), "ranges": [{"last": 9, "node": node}]});
        json!({"scheme": "range", "nodes": ["a:1", "b:1"], "tables": Vec::from_iter((0..TABLES).map(table))})
            .to_string()
    });
    let edit = Edit { replace: vec![("a:1".into(), "c:1".into())], ..Edit::default() };
    let changes: [&dyn Fn(&Router) -> Router; 3] =
        [&|_| read(&new), &|before| before.edit(&edit).unwrap(), &|before| before.without(&["a:1"]).unwrap()];
    for change in changes {
        let (cold, usage) = measure(|| {
            let before = read(&old);
            diff(&before, &change(&before)).cold
        });
        assert_eq!(cold, 1.0);
        // The two objects of one table would take more than this, on one side alone.
        assert!(usage.peak < 1200 * TABLES, "{usage:?}");
    }
}

#[test]
fn a_ring_is_measured_and_compared_without_a_copy_of_it() {
    let nodes: Vec<_> = (0..100).map(|number| json!({"addr": format!("n{number}:1"), "weight": 10})).collect();
    let [before, after] = [100, 99].map(|count| read(&json!({"scheme": "jedis", "nodes": nodes[..count]}).to_string()));
    let points = 100 * 10 * 160;
    let (_, usage) = measure(|| (before.shares(), before.fingerprint(), diff(&before, &after)));
    assert!(usage.peak < 4 * points, "{usage:?}");
}

#[test]
fn an_endless_key_is_refused_once_it_has_passed_the_limit() {
    let mut limit = limits::KEY;
    limit.max = 4 * MIB;
    let (mut list, chunk) = (KeyList::new(false, limit), vec![b'k'; CHUNK]);
    let (error, usage) = measure(|| (0..).find_map(|_| list.push(&chunk, |_| Ok::<_, Error>(())).err()).unwrap());
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!((limit.max..limit.max + 2 * CHUNK).contains(&usage.peak) && usage.total < 4 * limit.max, "{usage:?}");
}

#[test]
fn a_workload_of_any_length_is_read_in_the_same_memory() {
    for (header, row) in
        [("", "user:1\n"), ("key,bytes\n", "user:1,100\n"), ("OK\n", "1.5 [0 a:1] \"get\" \"user:1\"\n")]
    {
        let chunk = row.repeat(1000);
        let peak = |chunks| {
            let mut reader = Reader::new(Options::default());
            let mut file = [header].into_iter().chain(std::iter::repeat_n(&*chunk, chunks));
            let read = || file.try_for_each(|chunk| reader.push(chunk.as_bytes(), |_, _| Ok::<_, Error>(()))).unwrap();
            measure(read).1.peak
        };
        assert_eq!(peak(5), peak(50), "{row}");
    }
}
