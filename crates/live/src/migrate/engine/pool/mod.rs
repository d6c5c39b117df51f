//! Copying, comparing and deleting the keys of a client-sharded pool.
//!
//! A key *moves* if its owner in the new topology differs from that in the old. It then has an *old copy* on the one,
//! and a *new copy* on the other. Every server keeps a [`Record`] of how far the plan has come.

mod backlog;
mod cache;
mod census;
mod cleanup;
mod compare;
mod copy;
mod follow;
mod inventory;
mod mirror;
mod new_clients;
mod record;
mod restore;
mod rounds;
mod seal;
mod switch;
mod values;
mod watch;
mod writers;

use std::collections::{BTreeMap, BTreeSet};

use shardroute::{Result, Router};

pub use self::{
    backlog::{LargeKeys, cannot_catch_up},
    census::Census,
    copy::{OnConflict, Resolution},
    follow::Follower,
    inventory::Inventory,
    record::{Commands, Phase, Record},
    switch::{LiveServer, UntrackedCommands},
    watch::Writes,
};
use super::{Batch, Contents, Entry, Key, Store};

/// An index into a pool's servers. Addresses that reach the same server have the same one.
pub type ServerId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    Old,
    New,
}

pub trait PoolServer: Store + Sized {
    /// Does a job on each of these servers, at the same time if it can. It fails only once all have ended.
    fn each<J: Send, T: Send>(
        jobs: Vec<(&mut Self, J)>,
        work: impl Fn(&mut Self, J) -> Result<T> + Sync,
    ) -> Result<Vec<T>>;

    /// The contents of a dumped key, if its payload shows them.
    fn contents_in(entry: &Entry) -> Option<Contents>;

    /// Whether its eviction policy goes by when, or how often, keys are used.
    fn evicts_by_usage(&self) -> bool;

    /// The time on its clock, in Unix milliseconds.
    fn now(&self) -> i64;

    /// The next page of keys, without the record, and the cursor to go on from, which is 0 at the end.
    fn scan(&mut self, cursor: u64, only_streams: bool) -> Result<(u64, Vec<Key>)>;

    fn contents(&mut self, batch: Batch) -> Result<Vec<Option<Contents>>>;

    fn existing_contents<'a>(&mut self, batch: Batch<'a>) -> Result<Vec<(&'a Key, Contents)>> {
        let contents = batch.keys.iter().zip(self.contents(batch)?);
        Ok(contents.filter_map(|(key, contents)| Some((key, contents?))).collect())
    }

    /// Whether [`Store::changes`] reports anything.
    fn is_tracked(&self) -> bool;

    /// Whether any write to such a key would be reported, and then found by [`find_written`](Self::find_written).
    fn tracks_every_change(&self, contents: &Contents) -> bool;

    /// Keeps the server from closing our connection as idle.
    fn keep_alive(&mut self) -> Result<()>;

    /// Those of these changed keys that a client has certainly written, in this database.
    fn find_written(&mut self, changed: &[Key]) -> Result<Vec<Key>>;

    fn record(&mut self) -> Result<Option<Record>>;

    fn set_record(&mut self, record: Option<&Record>) -> Result<()>;

    /// Does nothing if the server has no record.
    fn replace_record(&mut self, record: &Record) -> Result<()>;

    fn watch(&mut self, keys: &[Key]) -> Result<()>;

    /// Deletes the keys, unless any has changed since it was watched.
    fn unlink_watched(&mut self, keys: &[Key]) -> Result<bool>;
}

/// A topology, and the server behind each of its nodes that is up.
#[derive(Clone)]
pub struct Side {
    pub router: Router,
    pub servers: Vec<Option<ServerId>>,
}

impl Side {
    fn owners<K: AsRef<[u8]>>(&self, keys: &[K]) -> impl Iterator<Item = Option<ServerId>> + use<'_, K> {
        self.router.route_indexes(keys).into_iter().map(|index| *self.servers.get(index as usize)?)
    }

    pub fn owner(&self, key: &[u8]) -> Option<ServerId> {
        self.servers[self.router.route_index(key)?]
    }

    pub fn is_cluster(&self) -> bool {
        self.router.slot_count().is_some()
    }

    pub fn has(&self, server: ServerId) -> bool {
        self.servers.contains(&Some(server))
    }
}

pub struct Pool<S> {
    pub servers: Vec<S>,
    pub before: Side,
    pub after: Side,
    /// What the records call the plan from `before` to `after`, and the one in the other direction.
    plans: [String; 2],
    /// Whether `before` is the plan's new topology, and `after` its old one.
    is_going_back: bool,
    /// Whether the records were written for the other direction, and are being read the other way round.
    has_turned: bool,
    /// Names this run in the records that it writes.
    run: String,
    /// Each server's record, as we last read or wrote it.
    records: Vec<Option<Record>>,
    /// The seal that each server's old copies were found to match.
    matched_seals: BTreeMap<ServerId, seal::Matched>,
    /// The old copies that have changed during a plain copy, perhaps only by expiring. `None` if there are too many.
    doubtful: Option<BTreeSet<Key>>,
    /// Counts the batches, so that the servers that are not in them are looked at now and then.
    batches: usize,
}

/// Keys of one server, by what they are to it.
#[derive(Debug, Default)]
struct Page {
    /// How many there are in all.
    len: u64,
    /// Old copies, by their new owner.
    leaving: BTreeMap<ServerId, Vec<Key>>,
    /// New copies, by their old owner.
    arriving: BTreeMap<ServerId, Vec<Key>>,
    /// It owns these in neither topology. No client reads them here, so they may be stale.
    strays: Vec<Key>,
    /// It owned these, and the new topology gives them to no node.
    unowned: Vec<Key>,
}

impl Page {
    fn sort([before, after]: [&Side; 2], found_on: ServerId, mut keys: Vec<Key>) -> Self {
        // SCAN and tracking may both give a key twice.
        keys.sort_unstable();
        keys.dedup();
        let owners = before.owners(&keys).zip(after.owners(&keys));
        let mut page = Self { len: keys.len() as u64, ..Self::default() };
        for (key, (old, new)) in keys.into_iter().zip(owners) {
            match (old == Some(found_on), new == Some(found_on), old, new) {
                (true, true, ..) | (false, true, None, _) => {}
                (false, true, Some(old), _) => page.arriving.entry(old).or_default().push(key),
                (true, false, _, Some(new)) => page.leaving.entry(new).or_default().push(key),
                (true, false, _, None) => page.unowned.push(key),
                (false, false, ..) => page.strays.push(key),
            }
        }
        page
    }

    /// Those copies, by the server that has the other one.
    fn into_copies(self, copies: Copies) -> BTreeMap<ServerId, Vec<Key>> {
        if copies == Copies::Old { self.leaving } else { self.arriving }
    }
}

impl<S: PoolServer> Pool<S> {
    pub fn new(mut servers: Vec<S>, [before, after]: [Side; 2], run: String) -> Result<Self> {
        let records = servers.iter_mut().map(S::record).collect::<Result<_>>()?;
        let plans = [[&before, &after], [&after, &before]]
            .map(|sides| sides.map(|side| side.router.fingerprint().to_string()).join(" to "));
        Ok(Self {
            servers,
            before,
            after,
            plans,
            is_going_back: false,
            has_turned: false,
            run,
            records,
            matched_seals: BTreeMap::new(),
            doubtful: Some(BTreeSet::new()),
            batches: 0,
        })
    }

    pub fn ids(&self) -> std::ops::Range<ServerId> {
        0..self.servers.len()
    }

    pub fn keep_alive(&mut self) -> Result<()> {
        self.servers.iter_mut().try_for_each(S::keep_alive)
    }

    fn sources(&self) -> Vec<ServerId> {
        self.ids().filter(|&id| self.before.has(id)).collect()
    }

    pub fn ends(&mut self, source: ServerId, target: ServerId) -> [&mut S; 2] {
        self.servers.get_disjoint_mut([source, target]).expect("a key moves to another server")
    }

    /// Those of the keys that a server has.
    fn keep_existing(&mut self, server: ServerId, keys: Vec<Key>) -> Result<Vec<Key>> {
        let sizes = self.servers[server].sizes(&keys)?;
        Ok(keys.into_iter().zip(sizes).filter(|(_, size)| *size > 0).map(|(key, _)| key).collect())
    }

    fn sort(&self, found_on: ServerId, keys: Vec<Key>) -> Page {
        Page::sort([&self.before, &self.after], found_on, keys)
    }

    /// Does the same on each of these servers, at the same time. They must be in order.
    fn on_servers(
        &mut self,
        ids: impl IntoIterator<Item = ServerId>,
        work: impl Fn(&mut S) -> Result<()> + Sync,
    ) -> Result<()> {
        in_parallel(&mut self.servers, ids.into_iter().map(|id| (id, ())), |_, server, ()| work(server)).map(drop)
    }

    pub fn wait_for_replicas(&mut self) -> Result<()> {
        self.on_servers(self.ids(), S::wait_for_replicas)
    }

    fn for_each_page(&mut self, server: ServerId, work: impl FnMut(&mut Self, Page) -> Result<()>) -> Result<()> {
        self.scan(server, false, work)
    }

    fn scan(
        &mut self,
        server: ServerId,
        only_streams: bool,
        mut work: impl FnMut(&mut Self, Page) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = 0;
        loop {
            let (next, keys) = self.servers[server].scan(cursor, only_streams)?;
            let page = self.sort(server, keys);
            work(self, page)?;
            self.keep_alive()?;
            if next == 0 {
                return Ok(());
            }
            cursor = next;
        }
    }
}

/// Does each job on its server, all at the same time. Jobs come in order of server.
fn in_parallel<S: PoolServer, J: Send, T: Send>(
    servers: &mut [S],
    jobs: impl IntoIterator<Item = (ServerId, J)>,
    work: impl Fn(ServerId, &mut S, J) -> Result<T> + Sync,
) -> Result<Vec<(ServerId, T)>> {
    let mut servers = servers.iter_mut().enumerate();
    let with_server = |(id, job)| {
        let (_, server) = servers.find(|&(other, _)| other == id).expect("jobs come in order of server");
        (server, (id, job))
    };
    let jobs = jobs.into_iter().map(with_server).collect();
    S::each(jobs, |server, (id, job)| Ok((id, work(id, server, job)?)))
}
