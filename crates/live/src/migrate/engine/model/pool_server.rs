//! The servers of a modulo pool that grows from two to three.

use std::{cell::RefCell, rc::Rc, sync::LazyLock};

use shardroute::{Result, Router};

use super::{Link, STREAM, World};
use crate::migrate::engine::{
    Batch, Contents, Digest, Entry, Key,
    pool::{Pool, PoolServer, Record, Side},
};

static ROUTERS: LazyLock<[Router; 2]> = LazyLock::new(|| {
    [r#""a:1", "b:1""#, r#""a:1", "b:1", "c:1""#]
        .map(|nodes| Router::from_json(&format!(r#"{{"scheme": "modulo", "nodes": [{nodes}]}}"#)).unwrap())
});

pub fn keys() -> Vec<Key> {
    (0..10).map(|number| format!("{}{number}", if number < 3 { "stream" } else { "key" }).into()).collect()
}

pub fn owner(key: &[u8], is_new: bool) -> usize {
    ROUTERS[usize::from(is_new)].route_index(key).unwrap()
}

pub trait PoolWorld: World {
    fn watch(&mut self);

    fn unlink_watched(&mut self, shard: usize, keys: &[Key]) -> bool;
}

fn contents_of(key: &[u8], value: u64) -> Contents {
    let kind = if key.starts_with(STREAM) { "stream" } else { "string" };
    Contents { kind: kind.into(), value: Digest(value), ..Contents::default() }
}

impl<W: PoolWorld> PoolServer for Link<W> {
    fn each<J: Send, T: Send>(
        jobs: Vec<(&mut Self, J)>,
        work: impl Fn(&mut Self, J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let results: Vec<_> = jobs.into_iter().map(|(server, job)| work(server, job)).collect();
        results.into_iter().collect()
    }

    fn contents_in(entry: &Entry) -> Option<Contents> {
        let value = u64::from_le_bytes(entry.payload[..].try_into().unwrap());
        entry.is_tracked.then(|| contents_of(&entry.key, value))
    }

    fn evicts_by_usage(&self) -> bool {
        false
    }

    fn now(&self) -> i64 {
        0
    }

    /// The cursor counts the pages, each of which has the keys that end in some of the digits.
    fn scan(&mut self, cursor: u64, only_streams: bool) -> Result<(u64, Vec<Key>)> {
        let is_listed =
            |key: &&Key| u64::from(key[key.len() - 1] % 2) == cursor && (!only_streams || key.starts_with(STREAM));
        self.on_shard(|shard| ((cursor + 1) % 2, shard.data.keys.keys().filter(is_listed).cloned().collect()))
    }

    fn contents(&mut self, batch: Batch) -> Result<Vec<Option<Contents>>> {
        self.on_shard(|shard| batch.keys.iter().map(|key| Some(contents_of(key, *shard.data.keys.get(key)?))).collect())
    }

    fn is_tracked(&self) -> bool {
        true
    }

    fn tracks_every_change(&self, contents: &Contents) -> bool {
        !contents.is_stream()
    }

    fn keep_alive(&mut self) -> Result<()> {
        Ok(())
    }

    fn find_written(&mut self, changed: &[Key]) -> Result<Vec<Key>> {
        if changed.is_empty() {
            return Ok(Vec::new());
        }
        self.on_shard(|shard| changed.iter().filter(|key| shard.data.keys.contains_key(*key)).cloned().collect())
    }

    fn record(&mut self) -> Result<Option<Record>> {
        self.on_shard(|shard| shard.data.record.clone())
    }

    fn set_record(&mut self, record: Option<&Record>) -> Result<()> {
        self.on_shard(|shard| shard.data.record = record.cloned())
    }

    fn replace_record(&mut self, record: &Record) -> Result<()> {
        self.on_shard(|shard| shard.data.record.iter_mut().for_each(|stored| *stored = record.clone()))
    }

    fn watch(&mut self, _: &[Key]) -> Result<()> {
        self.change(W::watch)
    }

    fn unlink_watched(&mut self, keys: &[Key]) -> Result<bool> {
        self.change(|world| world.unlink_watched(self.shard, keys))
    }
}

pub fn connect<W: PoolWorld>(world: &Rc<RefCell<W>>) -> Result<Pool<Link<W>>> {
    let servers = (0..3).map(|shard| Link::open(world, shard)).collect();
    let sides = ROUTERS.clone().map(|router| Side { servers: (0..router.nodes().len()).map(Some).collect(), router });
    Pool::new(servers, sides, fastrand::u64(..).to_string())
}
