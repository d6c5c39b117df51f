//! Times the Rust crate and the C library beside their peers. `benches/native/run` builds and starts it.

mod c_library;
mod contest;
mod peers;

use std::hint::black_box;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use shardroute::Router;

use c_library::{CLibrary, CRouter};
use contest::{Contender, Contest, ROUND};
use peers::Libmemcached;

const WORKLOADS: [&str; 6] = ["short", "medium", "tagged", "long", "mix", "unicode"];
const NODES: usize = 100;
const PORT: u16 = 11211;
const CALL: &str = "call";
const FRESH: &str = "call, key just written";
const BATCH: &str = "batch 1000";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [keys_folder, library] = &arguments[..] else { bail!("usage: shardroute-bench KEYS_DIR SHARED_LIBRARY") };

    // Addresses kept for documentation. They only label the nodes.
    let hosts: Vec<_> = (1..=NODES).map(|number| format!("192.0.2.{number}")).collect();
    let nodes: Vec<_> = hosts.iter().map(|host| format!("{host}:{PORT}")).collect();
    let topology = json!({"scheme": "libmemcached", "ketama_weighted": true, "nodes": nodes}).to_string();
    let router = Router::from_json(&topology)?;
    let library = CLibrary::load(library)?;
    let c_router = library.router(&topology)?;
    let libmemcached = Libmemcached::new(&hosts, PORT)?;

    for workload in WORKLOADS {
        let path = Path::new(keys_folder).join(workload).with_extension("txt");
        let text = fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
        let keys: Vec<&[u8]> = text.lines().map(str::as_bytes).collect();
        ensure!(keys.len() >= ROUND, "{}: got {} keys, expected {ROUND} or more", path.display(), keys.len());
        let contest = |interface, case| Contest { interface, case, workload, keys: &keys };

        rust_slot(&contest("Rust", "slot"))?;
        rust_ketama(&contest("Rust", "ketama"), &router, &libmemcached)?;
        c_slot(&contest("C", "slot"), &library)?;
        c_ketama(&contest("C", "ketama"), &c_router, &libmemcached)?;
    }
    Ok(())
}

fn rust_slot(contest: &Contest) -> Result<()> {
    let slot = |key: &[u8]| shardroute::slot(key).get();
    contest.run(
        vec![Contender::call(CALL, slot), Contender::batch(BATCH, |keys, slots| shardroute::slots_into(keys, slots))],
        vec![
            Contender::call(peers::CRC16, peers::slot_by_crc16),
            Contender::call(peers::CRC, peers::slot_by_crc),
            Contender::call(peers::CRC_FAST, peers::slot_by_crc_fast),
        ],
    )?;
    contest.run(
        vec![Contender::call_on_fresh_key(FRESH, slot)],
        vec![
            Contender::call_on_fresh_key(peers::CRC16, peers::slot_by_crc16),
            Contender::call_on_fresh_key(peers::CRC, peers::slot_by_crc),
            Contender::call_on_fresh_key(peers::CRC_FAST, peers::slot_by_crc_fast),
        ],
    )
}

fn rust_ketama(contest: &Contest, router: &Router, libmemcached: &Libmemcached) -> Result<()> {
    let route = |key: &[u8]| router.route_index(key).map_or(-1, |index| index as i32);
    contest.run(
        vec![Contender::call(CALL, route), Contender::batch(BATCH, |keys, indexes| router.route_into(keys, indexes))],
        vec![Contender::call(&libmemcached.name, |key| libmemcached.route(key))],
    )?;
    contest.run(
        vec![Contender::call_on_fresh_key(FRESH, route)],
        vec![Contender::call_on_fresh_key(&libmemcached.name, |key| libmemcached.route(key))],
    )
}

/// The peers are called through a pointer, as they would be from a shared library.
fn c_slot(contest: &Contest, library: &CLibrary) -> Result<()> {
    let behind_pointer = |name, slot: fn(&[u8]) -> u16| Contender::call(name, black_box(slot));
    contest.run(
        vec![
            Contender::call(CALL, |key| library.slot(key)),
            Contender::batch(BATCH, |keys, slots| library.slot_many(keys, slots)),
        ],
        vec![
            behind_pointer(peers::CRC16, peers::slot_by_crc16),
            behind_pointer(peers::CRC, peers::slot_by_crc),
            behind_pointer(peers::CRC_FAST, peers::slot_by_crc_fast),
        ],
    )
}

fn c_ketama(contest: &Contest, router: &CRouter, libmemcached: &Libmemcached) -> Result<()> {
    contest.run(
        vec![
            Contender::call(CALL, |key| router.route(key)),
            Contender::batch(BATCH, |keys, indexes| router.route_many(keys, indexes)),
        ],
        vec![Contender::call(&libmemcached.name, |key| libmemcached.route(key))],
    )
}
