//! A workload from running servers: some of their keys with their sizes, scaled up to all. It only reads.

use std::{collections::BTreeSet, num::NonZeroU64};

use redis::{Cmd, FromRedisValue, Pipeline, cmd};
use shardroute::{
    Error, ErrorKind, Result,
    workload::{Entry, Measures},
};
use shardroute_core::ServerFault;

use crate::{
    Access, Connection, Url,
    cluster::read_router,
    pace::{PAGE, Pace},
};

/// What a sample has.
pub const MEASURES: Measures = Measures::SIZES;

/// How much to ask of the servers.
#[derive(Clone, Copy, Debug)]
pub struct SampleOptions {
    /// About how many keys to measure, over all servers. Where there are no more than this, all are measured.
    pub keys: NonZeroU64,
    /// The most commands a second.
    pub rate: NonZeroU64,
}

/// What a sample was taken from.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The addresses of the servers, those with no keys included.
    pub addrs: Vec<String>,
    /// The `run_id` of each that tells it, which is the same under any address.
    pub run_ids: Vec<String>,
    /// Whether they are all the masters of a cluster, and not one standalone server.
    pub is_cluster: bool,
    /// What was estimated, for the user to see.
    pub note: Option<String>,
}

/// Samples every master of the cluster that the URL is part of, or else that one server.
///
/// `progress` is told how many more keys have been measured.
pub fn sample<E: From<Error>>(
    access: &Access,
    url: &Url,
    options: SampleOptions,
    mut progress: impl FnMut(u64),
    mut each: impl FnMut(&[Entry<'_>]) -> Result<(), E>,
) -> Result<Sample, E> {
    let servers = servers(access, url)?;
    let stored: u64 = servers.iter().fold(0, |sum, server| sum.saturating_add(server.keys));
    let fraction = options.keys.get() as f64 / stored as f64;
    let mut measured = 0;
    let mut stood_for = 0u64;
    for server in servers.iter().filter(|server| server.keys > 0) {
        let connection = access.connect(&server.addr)?;
        let mut sampler = Sampler { connection, pace: Pace::new(options.rate), progress: &mut progress };
        let groups = match &server.slots {
            Some(slots) if fraction < 1.0 => sampler.pick_by_slot(slots, fraction)?,
            _ => vec![sampler.scan(server.keys, fraction)?],
        };
        let mut sizes = sampler.measure(&groups)?.into_iter();
        let entries: Vec<_> = groups.iter().flat_map(|group| group.entries(&mut sizes)).collect();
        measured += entries.len() as u64;
        stood_for = entries.iter().fold(stood_for, |sum, entry| sum.saturating_add(entry.keys));
        entries.chunks(4096).try_for_each(&mut each)?;
    }
    let is_cluster = servers.iter().all(|server| server.slots.is_some());
    let note = (measured < stood_for).then(|| {
        let counts = if is_cluster { "each slot's" } else { "the server's" };
        format!(
            "This is a sample of {measured} of {stood_for} keys, scaled up to {counts} key count. Sizes and tags are \
             estimates, and a rare big key may be unseen."
        )
    });
    let run_ids = servers.iter().filter_map(|server| server.run_id.clone()).collect();
    Ok(Sample { run_ids, addrs: servers.into_iter().map(|server| server.addr).collect(), is_cluster, note })
}

struct Server {
    addr: String,
    keys: u64,
    run_id: Option<String>,
    /// Those that it owns, if it is in a cluster.
    slots: Option<Vec<u16>>,
}

fn servers(access: &Access, url: &Url) -> Result<Vec<Server>> {
    let server = |addr: &str, slots| {
        let mut connection = access.connect(addr)?;
        let keys = connection.query(&cmd("DBSIZE"))?;
        // A user who may not run INFO can still sample.
        let info: String = connection.query(cmd("INFO").arg("server")).unwrap_or_default();
        let run_id = info.lines().find_map(|line| line.strip_prefix("run_id:")).map(String::from);
        Ok(Server { addr: addr.into(), keys, run_id, slots })
    };
    let cluster = match read_router(access, url) {
        Err(standalone) if standalone.kind() == ErrorKind::Unsupported => return Ok(vec![server(url.addr(), None)?]),
        // twemproxy hangs up on a command that it does not know.
        Err(error) if error.fault() == Some(ServerFault::Closed) => {
            let advice = "a proxy such as twemproxy cannot be sampled, so if this is one, give the URL of each server";
            return Err(ErrorKind::Io.error(format!("{error}; {advice}")));
        }
        cluster => cluster?,
    };
    let masters = cluster.nodes().iter().filter_map(|node| {
        let slots: Vec<u16> = node.slots.iter().flatten().flat_map(|&[first, last]| first..=last).collect();
        (!slots.is_empty()).then(|| server(&node.addr, Some(slots)))
    });
    masters.collect()
}

/// Some keys, picked to stand for more.
struct Group {
    keys: Vec<Vec<u8>>,
    /// How many they stand for, unless they are all that there are.
    of: Option<u64>,
}

impl Group {
    /// Takes a size for each key, and shares the count out among the keys that still exist.
    fn entries(&self, sizes: &mut impl Iterator<Item = u64>) -> Vec<Entry<'_>> {
        let found: Vec<_> = self.keys.iter().zip(sizes).filter(|&(_, size)| size > 0).collect();
        let count = found.len() as u64;
        let total = self.of.unwrap_or(count).max(count);
        let entries = (0..).zip(found).map(|(nth, (key, size))| {
            let keys = total / count + u64::from(nth < total % count);
            Entry { keys, bytes: size.saturating_mul(keys), ..Entry::key(key) }
        });
        entries.collect()
    }
}

struct Sampler<'a> {
    connection: Connection,
    pace: Pace,
    progress: &'a mut dyn FnMut(u64),
}

impl Sampler<'_> {
    /// Outside a cluster `SCAN` follows the hash table, so its first keys are a fair sample.
    fn scan(&mut self, stored: u64, fraction: f64) -> Result<Group> {
        let wanted = if fraction < 1.0 { (stored as f64 * fraction).round() as usize } else { usize::MAX };
        // It may give a key twice.
        let mut keys = BTreeSet::new();
        let mut cursor = 0u64;
        loop {
            let count = self.pace.page().min((wanted - keys.len()).max(1));
            self.pace.wait_turn(1);
            let (next, page): (u64, Vec<Vec<u8>>) =
                self.connection.query(cmd("SCAN").arg(cursor).arg("COUNT").arg(count))?;
            keys.extend(page);
            cursor = next;
            if cursor == 0 || keys.len() >= wanted {
                return Ok(Group { keys: keys.into_iter().collect(), of: (cursor != 0).then_some(stored) });
            }
        }
    }

    /// In a cluster, newer servers scan one slot after another, so stopping early would miss most slots.
    fn pick_by_slot(&mut self, slots: &[u16], fraction: f64) -> Result<Vec<Group>> {
        let about = |subcommand, slot: u16| cmd("CLUSTER").arg(subcommand).arg(slot).clone();
        let counts: Vec<u64> = self.query_all(slots.iter().map(|&slot| about("COUNTKEYSINSLOT", slot)))?;
        let used: Vec<_> = slots.iter().zip(counts).filter(|&(_, count)| count > 0).collect();
        let picks = used.iter().map(|&(&slot, count)| {
            about("GETKEYSINSLOT", slot).arg(((count as f64 * fraction).round() as u64).clamp(1, 2 * PAGE)).clone()
        });
        let keys: Vec<Vec<Vec<u8>>> = self.query_all(picks)?;
        Ok(keys.into_iter().zip(used).map(|(keys, (_, count))| Group { keys, of: Some(count) }).collect())
    }

    /// Each key's size, or 0 if it has expired or moved since it was listed.
    fn measure(&mut self, groups: &[Group]) -> Result<Vec<u64>> {
        let (keys, mut sizes): (Vec<_>, _) = (groups.iter().flat_map(|group| &group.keys).collect(), Vec::new());
        for page in keys.chunks(self.pace.page()) {
            self.pace.wait_turn(page.len());
            sizes.extend(self.connection.sizes(page)?);
            (self.progress)(page.len() as u64);
        }
        Ok(sizes)
    }

    /// Runs commands a page at a time, within the rate.
    fn query_all<T: FromRedisValue>(&mut self, mut commands: impl Iterator<Item = Cmd>) -> Result<Vec<T>> {
        let mut answers = Vec::new();
        loop {
            let mut page = Pipeline::new();
            commands.by_ref().take(self.pace.page()).for_each(|command| _ = page.add_command(command));
            if page.is_empty() {
                return Ok(answers);
            }
            self.pace.wait_turn(page.len());
            for (command, reply) in page.cmd_iter().zip(self.connection.pipeline(&page)?) {
                answers.push(self.connection.convert(command, reply)?);
            }
        }
    }
}
