//! The servers behind a pool's addresses, each connected to once.

use std::sync::Arc;

use redis::cmd;
use shardroute::{Error, ErrorKind, Node, Result, Router};
use shardroute_core::ServerFault;
use shardroute_core::scheme::Protocol;
use shardroute_core::text::quote;
use shardroute_report::words::counted;

use super::checks::GOING_BACK;
use crate::{
    Access,
    cluster::read_own_view,
    migrate::{
        Observer, Options,
        engine::{
            Store, Weight,
            pool::{Pool, ServerId, Side},
        },
        server::{Info, Need, RECORD, RunLock, Session, TO_HOLD, require_allowed, slots::key_in_slot},
    },
};

const TO_READ: &[Need] =
    &[("SCAN", "0"), ("TYPE", RECORD), ("MEMORY USAGE", RECORD), ("GET", RECORD), ("DUMP", RECORD)];
const TO_WRITE: &[Need] =
    &[("SET", "shardroute:migration 0"), ("RESTORE", "shardroute:migration 0 0"), ("UNLINK", RECORD), ("WAIT", "0 0")];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    Copy,
    Follow,
    MoveCache,
    Delete,
}

/// How many keys the servers had when we connected.
pub(super) fn all_keys(pool: &Pool<Session>) -> Weight {
    let keys = pool.servers.iter().filter_map(|server| server.info.databases().remove(&server.database()));
    Weight { keys: keys.sum(), bytes: 0 }
}

/// Connects to both sides. Unless it is only to read, it also shuts other runs out, and starts tracking writes.
pub(super) fn connect(
    routers: [Router; 2],
    access: &Access,
    options: &Options,
    purpose: Purpose,
    observer: &dyn Observer,
) -> Result<Pool<Session>> {
    let (mut servers, sides) = connect_sides(routers, access, options, purpose, observer)?;
    for server in &servers {
        server.info.memory(options.allow_eviction).require_working_room()?;
    }
    let lock = RunLock::new();
    if purpose != Purpose::Read {
        for server in &mut servers {
            require_allowed(&mut server.connection, &[TO_READ, TO_WRITE].concat())?;
            server.lock(&lock)?;
        }
    }
    let mut pool = Pool::new(servers, sides, lock.run)?;
    if purpose == Purpose::Read {
        return Ok(pool);
    }
    if options.pool.back {
        pool.go_back();
        observer.note(GOING_BACK);
    }
    match purpose {
        Purpose::Follow => prepare_to_follow(&mut pool)?,
        _ if options.pool.skip_tracking => {}
        Purpose::Copy => track(&mut pool, [true, true]).map_err(without_tracking)?,
        Purpose::Delete => track(&mut pool, [!options.pool.abandon, options.pool.abandon]).map_err(without_tracking)?,
        Purpose::Read | Purpose::MoveCache => {}
    }
    for (node, id) in pool.after.router.nodes().iter().zip(&pool.after.servers) {
        id.filter(|_| purpose != Purpose::Delete).map(|id| require_replicas(&pool.servers[id], node)).transpose()?;
    }
    let servers = counted(pool.servers.len() as u64, "server");
    observer.note(&format!("all {servers} are masters that allow the commands we need"));
    Ok(pool)
}

/// From here on, the servers report changes to the old copies, to the new ones, or to both.
pub(super) fn track(pool: &mut Pool<Session>, [tracks_old, tracks_new]: [bool; 2]) -> Result<()> {
    let sides = Arc::new([pool.before.clone(), pool.after.clone()]);
    for (id, server) in pool.servers.iter_mut().enumerate() {
        if (tracks_old && sides[0].has(id)) || (tracks_new && sides[1].has(id)) {
            let sides = sides.clone();
            let is_guarded = move |key: &[u8]| match [0, 1].map(|side| sides[side].owner(key) == Some(id)) {
                [true, false] => tracks_old,
                [false, true] => tracks_new,
                _ => false,
            };
            server.start_tracking(Box::new(is_guarded))?;
        }
    }
    Ok(())
}

fn prepare_to_follow(pool: &mut Pool<Session>) -> Result<()> {
    let needs = [TO_HOLD, &[("HELLO", "3"), ("CLIENT TRACKING", "ON BCAST")]].concat();
    for id in pool.ids().filter(|&id| pool.before.has(id)) {
        require_allowed(&mut pool.servers[id].connection, &needs).map_err(|error| {
            let message = format!("{}. Without --live, a copy needs none of those", error.message());
            error.kind().error(message).at(pool.servers[id].addr())
        })?;
    }
    track(pool, [false, true])
}

fn without_tracking(error: Error) -> Error {
    let message = format!(
        "we cannot see who writes to it, since client tracking is not available ({}). It needs Redis 6.2 and the \
         commands HELLO and CLIENT TRACKING, and Google's Memorystore blocks CLIENT. Allow them, or pass \
         --skip-tracking to find writers by reading every key a second time",
        error.message()
    );
    ErrorKind::Unsafe.error(message).at(error.location().unwrap_or_default())
}

fn require_replicas(server: &Session, node: &Node) -> Result<()> {
    if server.replicas >= node.replicas.len() {
        return Ok(());
    }
    let message = format!(
        "the topology gives it {}, and it has {} online, so a failover could lose the copies; check that each replica \
         shows master_link_status:up",
        counted(node.replicas.len() as u64, "replica"),
        server.replicas
    );
    Err(ErrorKind::Unsafe.error(message).at(server.addr()))
}

fn connect_sides(
    routers: [Router; 2],
    access: &Access,
    options: &Options,
    purpose: Purpose,
    observer: &dyn Observer,
) -> Result<(Vec<Session>, [Side; 2])> {
    let may_evict = options.allow_eviction;
    let options = &options.pool;
    if routers.iter().any(|router| router.topology().option("redis").is_some_and(|redis| redis == false)) {
        return Err(memcached("this is a memcached pool (twemproxy's default, without `redis: true`)"));
    }
    let old_database = database(&routers[0], "--db", options.database)?.unwrap_or(access.database());
    // A URL with no path has database 0, and has chosen none.
    let in_url = options.target_access.as_ref().map(Access::database).filter(|&database| database != 0);
    let new_database = database(&routers[1], "--target", in_url)?.unwrap_or(old_database);
    let mut servers: Vec<Session> = Vec::new();
    let mut side = |router: Router, is_source: bool| {
        let database = if is_source { old_database } else { new_database };
        let is_cluster = router.slot_count().is_some();
        // Only `verify` looks at a cluster's master that has no slots, since it should have no keys.
        let skips_empty_masters = is_cluster && !(is_source && purpose == Purpose::Read);
        let mut ids = Vec::new();
        for node in router.nodes() {
            let known = servers.iter().position(|server| server.info.addr == node.addr);
            let id = match known {
                _ if !node.is_up() || (skips_empty_masters && !node.holds_slots()) => None,
                Some(id) => Some(id),
                None => {
                    let access = options.target_access.as_ref().filter(|_| !is_source).unwrap_or(access);
                    match open(access, &node.addr, database, may_evict) {
                        Ok(server) => Some(add(&mut servers, server, observer)),
                        // Losing a new server for good is one reason to abandon a plan.
                        Err(error) if options.abandon && !is_source && error.kind() == ErrorKind::Io => {
                            observer.warn(&format!("{error}; it is passed over, so empty it if it ever comes back"));
                            None
                        }
                        Err(error) => return Err(explain(error, &router)),
                    }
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
        None => (router.only_database()?, "the pool's `redis_db` or `db`, which is 0 if its file does not say, is"),
    };
    match (own.map(|own| own as u32), chosen) {
        (Some(own), Some(chosen)) if own != chosen => Err(ErrorKind::InvalidArgument
            .error(format!("got database {chosen}, and {whose} {own}; leave it out"))
            .at(flag)),
        (own, chosen) => Ok(own.or(chosen)),
    }
}

fn open(access: &Access, addr: &str, database: u32, may_evict: bool) -> Result<Session> {
    let mut connection = access.clone().with_database(0).connect(addr)?;
    if Info::read(&mut connection, "server")?.text("run_id").is_empty() {
        let message =
            "it gives no run_id, so it cannot be told from another; expected a Redis server itself, not a proxy";
        return Err(ErrorKind::Unsafe.error(message).at(addr));
    }
    if database != 0 && connection.query::<()>(cmd("SELECT").arg(database)).is_err() {
        return Err(ErrorKind::Unsafe
            .error(format!("it does not let us select database {database}; check its `databases`"))
            .at(addr));
    }
    let mut server = Session::new(connection, &access.clone().with_database(database), may_evict)?;
    if server.is_in_cluster() {
        let slot = read_own_view(&mut server.connection)?.1.slots.first().map(|&[first, _]| first);
        server.record_key = slot.map(|slot| key_in_slot(RECORD, slot));
    }
    Ok(server)
}

/// Moving a key between two addresses of one server would find it on both sides, and delete the only copy.
fn add(servers: &mut Vec<Session>, server: Session, observer: &dyn Observer) -> ServerId {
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

fn check_kind(server: &Session, database: u32, in_cluster: bool) -> Result<()> {
    let problem = match (server.is_in_cluster(), in_cluster) {
        (true, false) => "it is a node of a Redis Cluster, expected a server of a client-sharded pool".into(),
        (false, true) => "it is not a node of a Redis Cluster; create the cluster first".into(),
        _ if server.database() != database => {
            format!("it is in both pools, with databases {} and {database}; use one, or new servers", server.database())
        }
        _ => return Ok(()),
    };
    Err(ErrorKind::Unsafe.error(problem).at(&server.info.addr))
}

/// A scheme does not say what its servers are, so that is only concluded once one has failed to answer as Redis.
fn explain(error: Error, router: &Router) -> Error {
    let scheme = &router.topology().scheme;
    match error.kind() {
        ErrorKind::Io if router.protocol() == Some(Protocol::Memcached) => {
            memcached(&format!("{error}; {} is a memcached client's scheme", quote(scheme)))
        }
        ErrorKind::Io if error.fault() == Some(ServerFault::NotResp) => {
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
