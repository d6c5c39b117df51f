//! Times the Rust crate and the C library beside their peers. `benches/native/run` builds and starts it.

mod by_hand;
mod c_library;
mod calls;
mod contest;
mod jobs;
mod operations;
mod peers;
mod schemes;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use c_library::CLibrary;
use contest::{Answer, Contender, Contest, Peer, ROUND};

const WORKLOADS: [&str; 6] = ["short", "medium", "tagged", "long", "mix", "unicode"];
const HEADLINES: [&str; 3] = ["slot", "ketama", "CRC-32 ring"];
const USUAL_NODES: usize = 100;
const CALL: &str = "call";
const BATCH: &str = "batch 1000";

type Batch<'a, A> = &'a dyn Fn(&[&[u8]], &mut [A]);

struct Matrix {
    /// Each workload's name, and its keys one to a line.
    workloads: Vec<(&'static str, String)>,
    /// Left out to time the crate alone.
    library: Option<CLibrary>,
    full: bool,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [keys_folder, library @ ..] = &arguments[..] else {
        bail!("usage: shardroute-bench KEYS_DIR [SHARED_LIBRARY]")
    };
    let read = |workload| {
        let path = Path::new(keys_folder).join(workload).with_extension("txt");
        let text = fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
        ensure!(text.lines().count() == 100 * ROUND, "{}: expected 100,000 keys", path.display());
        Ok((workload, text))
    };
    let matrix = Matrix {
        workloads: WORKLOADS.map(read).into_iter().collect::<Result<_>>()?,
        library: library.first().map(|path| CLibrary::load(path)).transpose()?,
        full: env::var_os("BENCH_FULL").is_some_and(|value| value == "1"),
    };
    matrix.slots()?;
    for nodes in [USUAL_NODES, 3, 1000].into_iter().take(if matrix.full { 3 } else { 1 }) {
        matrix.routers(nodes)?;
    }
    matrix.for_each_workload("jobs", 0, None, |contest| {
        jobs::run(contest.keys)?;
        operations::run(contest.keys, matrix.library.as_ref())
    })
}

impl Matrix {
    fn slots(&self) -> Result<()> {
        let peers = peers::slots();
        self.for_each_workload("slot", USUAL_NODES, None, |contest| {
            let call = |key: &[u8]| shardroute::slot(key).get();
            self.modes(contest, call, &|keys, slots| shardroute::slots_into(keys, slots), &peers)?;
            let Some(c) = &self.library else { return Ok(()) };
            self.modes(Contest { interface: "C", ..contest }, |key| c.slot(key), &|k, s| c.slot_many(k, s), &peers)
        })
    }

    fn routers(&self, nodes: usize) -> Result<()> {
        for case in schemes::all(nodes)? {
            let (router, peers) = (&case.router, std::slice::from_ref(&case.peer));
            let is_headline = HEADLINES.contains(&&*case.name);
            let library = self.library.as_ref().filter(|_| is_headline || (self.full && nodes == USUAL_NODES));
            let c_router = library.map(|library| library.router(&router.to_json())).transpose()?;
            self.for_each_workload(&case.name, nodes, case.reshape, |contest| {
                let unstable_ties = case.peer.name == peers::PINGORA;
                let contest = Contest { nodes: router.nodes().len(), unstable_ties, ..contest };
                let call = |key: &[u8]| router.route_index(key).map_or(-1, |index| index as i32);
                self.modes(contest, call, &|keys, indexes| router.route_into(keys, indexes), peers)?;
                let groups = ["ketama", "redis-cluster"].contains(&&*case.name) && contest.workload == "mix";
                if groups {
                    calls::group(contest, &case, |keys, owners| calls::walk_groups(router, keys, owners))?;
                }
                let Some(c) = &c_router else { return Ok(()) };
                let contest = Contest { interface: "C", ..contest };
                if groups {
                    calls::group(contest, &case, |keys, owners| c.group(keys, owners))?;
                }
                self.modes(contest, |key| c.route(key), &|k, i| c.route_many(k, i), peers)
            })?;
        }
        self.for_each_workload("calls", nodes, None, |contest| {
            [calls::candidates, calls::commands, calls::redirects].iter().try_for_each(|call| call(contest))
        })
    }

    fn for_each_workload(
        &self,
        case: &str,
        nodes: usize,
        reshape: Option<fn(&[u8]) -> String>,
        run: impl Fn(Contest) -> Result<()>,
    ) -> Result<()> {
        let on_every_shape = nodes == USUAL_NODES && (self.full || HEADLINES.contains(&case));
        for (workload, text) in self.workloads.iter().filter(|(name, _)| on_every_shape || *name == "mix") {
            let reshaped = reshape.map(|reshape| text.lines().map(|key| reshape(key.as_bytes()) + "\n").collect());
            let keys: Vec<_> = reshaped.as_ref().unwrap_or(text).lines().map(str::as_bytes).collect();
            run(Contest { interface: "Rust", case, nodes, workload, keys: &keys, round: ROUND, unstable_ties: false })?;
        }
        Ok(())
    }

    fn modes<A: Answer>(
        &self,
        contest: Contest,
        call: impl Fn(&[u8]) -> A,
        batch: Batch<A>,
        peers: &[Peer<A>],
    ) -> Result<()> {
        let theirs = || peers.iter().map(if contest.interface == "C" { Peer::behind_pointer } else { Peer::inlined });
        let mut ours = vec![Contender::call(CALL, &call)];
        ours.extend(self.full.then(|| {
            Contender::batch("batch 8", |keys, all| {
                keys.chunks(8).zip(all.chunks_mut(8)).for_each(|(k, a)| batch(k, a))
            })
        }));
        ours.push(Contender::batch(BATCH, batch));
        contest.run(ours, theirs())?;
        if !self.full {
            return Ok(());
        }
        let on_fresh_keys = peers.iter().map(|peer| Contender::call_on_fresh_key(&peer.name, &*peer.call));
        contest.run(vec![Contender::call_on_fresh_key("call, key just written", &call)], on_fresh_keys)?;
        if contest.nodes == USUAL_NODES && (contest.workload == "mix" || HEADLINES.contains(&contest.case)) {
            let text = contest.keys.repeat(10).join(&b'\n');
            let keys: Vec<_> = text.split(|&byte| byte == b'\n').collect();
            let million = Contest { keys: &keys, round: keys.len(), ..contest };
            million.run(vec![Contender::batch("batch 1000000", batch)], theirs())?;
        }
        Ok(())
    }
}
