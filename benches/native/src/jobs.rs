//! Whole jobs, each at its usual size and at ten times that.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use shardroute::analyze::Analyzer;
use shardroute::workload::{Entry, Measures};
use shardroute::{Node, Router, cluster::parse_redirect};
use shardroute_formats::{ParseOptions, parse};

use crate::by_hand::{Ring, xxh64};
use crate::contest::processor_time;
use crate::peers::{self, PINGORA, addrs};
use crate::schemes::router;

const NODES: usize = 1000;

pub type Job<'a> = Box<dyn Fn() -> Result<()> + 'a>;

pub fn job<'a, T>(work: impl Fn() -> shardroute::Result<T> + 'a) -> Result<Job<'a>> {
    Ok(Box::new(move || Ok(black_box(work()).map(drop)?)))
}

fn print(interface: &str, job: &str, unit: &str, figures: &[f64], peer: Option<&str>) {
    let cost = json!({
        "interface": interface, "job": job, "unit": unit, "ours": figures[0], "ours_10x": figures[1],
        "peer": peer, "theirs": figures.get(2),
    });
    println!("{cost}");
}

fn time<'a>(
    name: &str,
    size: usize,
    prepare: impl Fn(usize) -> Result<Job<'a>>,
    peer: Option<(&str, Job)>,
) -> Result<()> {
    time_through("Rust", name, size, prepare, peer)
}

/// `prepare` makes the job for a size.
pub fn time_through<'a>(
    interface: &str,
    name: &str,
    size: usize,
    prepare: impl Fn(usize) -> Result<Job<'a>>,
    peer: Option<(&str, Job)>,
) -> Result<()> {
    let (peer, theirs) = peer.unzip();
    let jobs: Vec<_> = [prepare(size)?, prepare(10 * size)?].into_iter().chain(theirs).collect();
    let (mut fastest, begun) = (vec![f64::MAX; jobs.len()], Instant::now());
    for _ in (0..).take_while(|&round| round < 2 || begun.elapsed() < Duration::from_millis(500)) {
        // The small ones run again once the large one has left the cache.
        for index in [1].into_iter().chain([0, 2].repeat(3)).filter(|&index| index < jobs.len()) {
            let start = processor_time();
            jobs[index]().context(name.to_owned())?;
            fastest[index] = fastest[index].min((processor_time() - start).as_nanos() as f64);
        }
    }
    print(interface, name, "ns", &fastest, peer);
    Ok(())
}

pub fn run(keys: &[&[u8]]) -> Result<()> {
    let (ketama, cluster) = (json!({"scheme": "libketama"}), json!({"scheme": "redis-cluster"}));
    let nginx = json!({"scheme": "nginx", "consistent": true});
    let rebuild = |options: &Value, nodes| {
        let topology = router(options.clone(), nodes)?.topology().clone();
        job(move || Router::new(topology.clone()))
    };
    let labels = addrs(NODES);
    let by_hand = ("by hand: md-5, a sort", job(|| Ok(Ring::ketama(&labels, 40, false)))?);
    time("build a ketama ring, 1,000 nodes", NODES, |nodes| rebuild(&ketama, nodes), Some(by_hand))?;
    let pingora = (PINGORA, job(|| Ok(peers::continuum(NODES)))?);
    time("build a CRC-32 ring, 1,000 nodes", NODES, |nodes| rebuild(&nginx, nodes), Some(pingora))?;
    time("build a cluster, 1,000 masters", NODES, |nodes| rebuild(&cluster, nodes), None)?;

    let parsing = |text: String| job(move || parse(text.as_bytes(), &ParseOptions::default()));
    time("read CLUSTER NODES, 1,000 masters", NODES, |n| parsing(cluster_nodes(&router(cluster.clone(), n)?)), None)?;
    time("read a JSON topology, 1,000 masters", NODES, |n| parsing(router(cluster.clone(), n)?.to_json()), None)?;
    time("read nutcracker.yml, 1,000 servers", NODES, |nodes| parsing(nutcracker(nodes)), None)?;

    let following = |nodes| {
        let before = router(cluster.clone(), nodes)?;
        let redirect = parse_redirect(format!("MOVED 0 {}", addrs(2)[1]), None).context("it is a redirect")?;
        job(move || before.moved(&redirect))
    };
    time("follow a MOVED, 100 masters", 100, following, None)?;
    time("analyze 100,000 keys", keys.len(), |rows| analysis(router(cluster.clone(), 100)?, keys, rows), None)?;

    let pingora = (PINGORA, held_by(|| Ok(peers::continuum(NODES)))?);
    memory("memory of a ring, 1,000 nodes", &nginx, Some(pingora))?;
    memory("memory of a cluster, 1,000 masters", &cluster, None)
}

/// Every key is new, which is the analyzer's hardest case.
fn analysis(router: Router, keys: &[&[u8]], rows: usize) -> Result<Job<'static>> {
    let keys: Vec<_> =
        (0..rows).map(|row| [keys[row % keys.len()], &[b'0' + (row / keys.len()) as u8]].concat()).collect();
    job(move || {
        let mut analyzer = Analyzer::new(&router);
        for keys in keys.chunks(1000) {
            let entries = keys.iter().map(|key| Entry { bytes: 50 + xxh64(key) % 5000, ..Entry::key(key) });
            analyzer.add(&entries.collect::<Vec<_>>(), Measures { bytes: true, ..Measures::KEYS })?;
        }
        analyzer.finish(10)
    })
}

fn cluster_nodes(cluster: &Router) -> String {
    let line = |node: &Node| {
        let slots: String = node.slots.iter().flatten().map(|[first, last]| format!(" {first}-{last}")).collect();
        format!("{:040x} {}@21211 master - 0 0 {} connected{slots}\n", node.index + 1, node.addr, node.index + 1)
    };
    cluster.nodes().iter().map(line).collect()
}

fn nutcracker(nodes: usize) -> String {
    let servers: String = addrs(nodes).iter().map(|addr| format!("    - {addr}:1\n")).collect();
    format!("pool:\n  listen: 127.0.0.1:22121\n  hash: fnv1a_64\n  distribution: ketama\n  servers:\n{servers}")
}

fn memory(name: &str, options: &Value, peer: Option<(&str, f64)>) -> Result<()> {
    let (peer, theirs) = peer.unzip();
    let ours = |nodes| held_by(|| router(options.clone(), nodes));
    print(
        "Rust",
        name,
        "bytes",
        &[ours(NODES)?, ours(10 * NODES)?].into_iter().chain(theirs).collect::<Vec<_>>(),
        peer,
    );
    Ok(())
}

fn held_by<T>(build: impl FnOnce() -> Result<T>) -> Result<f64> {
    let before = ALLOCATOR.0.load(Relaxed);
    let _built = black_box(build()?);
    Ok(ALLOCATOR.0.load(Relaxed).wrapping_sub(before) as f64)
}

/// Counts the bytes in use. There is one thread, so it can do without the cost of an atomic addition.
struct Counting(AtomicUsize);

#[global_allocator]
static ALLOCATOR: Counting = Counting(AtomicUsize::new(0));

impl Counting {
    fn count(&self, gained: usize, lost: usize) {
        self.0.store(self.0.load(Relaxed).wrapping_add(gained).wrapping_sub(lost), Relaxed);
    }
}

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.count(layout.size(), 0);
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.count(size, layout.size());
        // SAFETY: the caller's duties are the same.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.count(0, layout.size());
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
