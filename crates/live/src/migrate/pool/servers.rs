//! The servers behind a pool's addresses, each connected to once.

use std::time::Duration;

use redis::{Value, cmd, pipe};
use shardroute::{Error, ErrorKind, Result, Router, text::quote};

use super::{PoolOptions, decide::ServerId};
use crate::{
    Access, Connection,
    migrate::{Observer, info::Info},
};

/// Dumping or restoring a key of millions of fields takes seconds.
const SLOW_COMMAND: Duration = Duration::from_secs(120);
const MEMCACHED_CLIENTS: &[&str] =
    &["libketama", "libmemcached", "spymemcached", "node-hashring", "pymemcache", "dalli"];

pub(super) struct Server {
    pub connection: Connection,
    /// As it was when we connected.
    pub info: Info,
    pub database: u32,
    pub is_source: bool,
    /// How many `UNLINK`s we have had it run.
    pub own_writes: u64,
}

impl Server {
    /// Deletes keys. With `if_unchanged`, gives `false` and deletes none if any watched key has changed.
    pub fn unlink(&mut self, keys: &[&[u8]], if_unchanged: bool) -> Result<bool> {
        let unlink = cmd("UNLINK").arg(keys).take();
        let reply = match (keys.is_empty(), if_unchanged) {
            (true, _) => return self.connection.query::<()>(&cmd("UNWATCH")).map(|()| true),
            (false, true) => {
                self.connection.pipeline(pipe().atomic().add_command(unlink.clone()))?.pop().unwrap_or(Value::Nil)
            }
            (false, false) => self.connection.call(&unlink)?,
        };
        let ran = self.connection.convert::<Option<Value>>(&unlink, reply)?.is_some();
        self.own_writes += u64::from(ran);
        Ok(ran)
    }

    /// The next page of keys, and the cursor to go on from, which is 0 at the end.
    pub fn scan(&mut self, cursor: u64) -> Result<(u64, Vec<Vec<u8>>)> {
        self.connection.query(cmd("SCAN").arg(cursor).arg("COUNT").arg(1000))
    }
}

/// A topology, and the server behind each of its nodes that is up.
pub(super) struct Side {
    pub router: Router,
    servers: Vec<Option<ServerId>>,
}

impl Side {
    pub fn owners(&self, keys: &[Vec<u8>]) -> impl Iterator<Item = Option<ServerId>> {
        self.router.route_indexes(keys).into_iter().map(|index| *self.servers.get(index as usize)?)
    }

    pub fn is_cluster(&self) -> bool {
        self.router.slot_count().is_some()
    }
}

/// Connects to both sides. The sources come first among the servers.
pub(super) fn connect(
    routers: [Router; 2],
    access: &Access,
    options: &PoolOptions,
    observer: &dyn Observer,
) -> Result<(Vec<Server>, [Side; 2])> {
    if routers.iter().any(|router| router.topology().option("redis").is_some_and(|redis| redis == false)) {
        return Err(memcached("this is a memcached pool (twemproxy's default, without `redis: true`)"));
    }
    let old_database = database(&routers[0], "--db", options.database)?.unwrap_or(access.database());
    // A URL with no path has database 0, and has chosen none.
    let in_url = options.target_access.as_ref().map(Access::database).filter(|&database| database != 0);
    let new_database = database(&routers[1], "--target", in_url)?.unwrap_or(old_database);
    let mut servers: Vec<Server> = Vec::new();
    let mut side = |router: Router, is_source: bool| {
        let (database, is_cluster) =
            (if is_source { old_database } else { new_database }, router.slot_count().is_some());
        let mut ids = Vec::new();
        for node in router.nodes() {
            let known = servers.iter().position(|server| server.info.addr == node.addr);
            let id = match known {
                _ if !node.is_up() => None,
                Some(id) => Some(id),
                None => {
                    let access = options.target_access.as_ref().filter(|_| !is_source).unwrap_or(access);
                    let server =
                        open(access, &node.addr, database, is_source).map_err(|error| explain(error, &router))?;
                    Some(add(&mut servers, server, observer))
                }
            };
            id.map(|id| check_kind(&servers[id], database, is_cluster)).transpose()?;
            ids.push(id);
        }
        Ok(Side { router, servers: ids })
    };
    let [before, after] = routers;
    let sides: Result<_> = side(before, true).and_then(|before| Ok([before, side(after, false)?]));
    Ok((servers, sides?))
}

/// The database that a topology has, or else the one that was chosen by `flag`.
fn database(router: &Router, flag: &str, chosen: Option<u32>) -> Result<Option<u32>> {
    let (own, whose) = match router.slot_count() {
        Some(_) => (Some(0), "a cluster's is"),
        None => (router.topology().option("redis_db").and_then(|number| number.as_u64()), "the pool's `redis_db` is"),
    };
    match (own.map(|own| own as u32), chosen) {
        (Some(own), Some(chosen)) if own != chosen => Err(ErrorKind::InvalidArgument
            .error(format!("got database {chosen}, and {whose} {own}; leave it out"))
            .at(flag)),
        (own, chosen) => Ok(own.or(chosen)),
    }
}

fn open(access: &Access, addr: &str, database: u32, is_source: bool) -> Result<Server> {
    let mut connection = access.clone().with_database(0).connect(addr)?;
    let info = Info::read(&mut connection, "default")?;
    info.require_ready_master()?;
    if database != 0 && connection.query::<()>(cmd("SELECT").arg(database)).is_err() {
        return Err(ErrorKind::Unsafe
            .error(format!("it does not let us select database {database}; check its `databases`"))
            .at(addr));
    }
    connection.set_timeout(access.timeout().max(SLOW_COMMAND));
    Ok(Server { connection, info, database, is_source, own_writes: 0 })
}

/// Moving a key between two addresses of one server would find it on both sides, and delete the only copy.
fn add(servers: &mut Vec<Server>, server: Server, observer: &dyn Observer) -> ServerId {
    match servers.iter().position(|known| known.info.text("run_id") == server.info.text("run_id")) {
        Some(id) => {
            observer.warn(&format!(
                "{} and {} are the same server, so no key moves between them",
                servers[id].info.addr, server.info.addr
            ));
            id
        }
        None => {
            servers.push(server);
            servers.len() - 1
        }
    }
}

fn check_kind(server: &Server, database: u32, in_cluster: bool) -> Result<()> {
    let problem = match (server.info.number("cluster_enabled") == 1, in_cluster) {
        _ if server.info.text("run_id").is_empty() => {
            "it gives no run_id, so it cannot be told from another; expected a Redis server itself, not a proxy".into()
        }
        (true, false) => "it is a node of a Redis Cluster, expected a server of a client-sharded pool".into(),
        (false, true) => "it is not a node of a Redis Cluster; create the cluster first".into(),
        _ if server.database != database => {
            format!("it is in both pools, with databases {} and {database}; use one, or new servers", server.database)
        }
        _ => return Ok(()),
    };
    Err(ErrorKind::Unsafe.error(problem).at(&server.info.addr))
}

/// A scheme does not say what its servers are, so that is only concluded once one has failed to answer as Redis.
fn explain(error: Error, router: &Router) -> Error {
    let scheme = &router.topology().scheme;
    match error.kind() {
        ErrorKind::Io if MEMCACHED_CLIENTS.contains(&scheme.as_str()) => {
            memcached(&format!("{error}; {} is a memcached client's scheme", quote(scheme)))
        }
        ErrorKind::Io if error.message().contains("not RESP") => {
            memcached(&format!("{error}; this may be a memcached pool"))
        }
        _ => error,
    }
}

fn memcached(reason: &str) -> Error {
    ErrorKind::Unsupported.error(format!(
        "{reason}, and memcached's keys cannot be migrated. Change it cold: `shardroute diff --qps ...` shows what that costs"
    ))
}
