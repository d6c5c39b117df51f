//! Real servers, behind the engine's traits.

mod clients;
mod contents;
mod hold;
mod info;
mod intake;
mod lock;
mod packed;
mod permissions;
mod pool;
pub(super) mod probe;
pub(super) mod slots;
mod store;
mod tracking;

use std::{
    collections::HashSet,
    time::{Duration, SystemTime},
};

use redis::{Cmd, FromRedisValue, Pipeline, Value, cmd};
use shardroute::Result;

use self::{
    hold::Hold,
    packed::Packed,
    tracking::{Filter, Tracker},
};
pub(super) use self::{
    hold::TO_HOLD,
    info::Info,
    intake::Intake,
    lock::RunLock,
    permissions::{Need, require_allowed},
    pool::RECORD,
};
use super::engine::Key;
use crate::{Access, Connection};

/// A server gets this much more time for each byte of a batch, since a key of a million fields takes it a second.
const TIME_PER_BYTE: Duration = Duration::from_nanos(500);
/// Sets one of our own keys on a server that is at its limit, as one that needs more shards often is.
const SET_WHEN_FULL: &str = "#!lua flags=allow-oom\nreturn redis.call('SET', KEYS[1], unpack(ARGV))";

/// Our connection to one master, for one job.
pub(super) struct Session {
    pub connection: Connection,
    /// As it was when we connected.
    pub info: Info,
    /// How many replicas have to confirm what we write.
    pub replicas: usize,
    /// What we have written since they last did.
    unconfirmed_bytes: u64,
    /// Whether commands are for slots that it is importing, and so have to follow `ASKING`.
    asking: bool,
    access: Access,
    may_evict: bool,
    has_other_databases: bool,
    clock_offset: i64,
    round_trip: Duration,
    tracker: Option<Tracker>,
    /// Held open only to shut other runs out.
    lock_subscription: Option<Connection>,
    /// What we have written since we last asked the tracker, which reports our writes like any other.
    own_writes: HashSet<Key>,
    /// Its count of expired hash fields, at the last two times that we asked who had written.
    expired_fields: [Option<u64>; 2],
    hold: Option<Hold>,
    /// The key that holds a pool's record. A cluster's master with no slots has nowhere to keep one.
    pub record_key: Option<String>,
    cluster: slots::ClusterState,
}

impl Session {
    /// `access` is how the connection was opened.
    pub fn new(mut connection: Connection, access: &Access, may_evict: bool) -> Result<Self> {
        let info = Info::read(&mut connection, "default")?;
        info.require_ready_master()?;
        // Our reads are not to make keys look hot. Servers before Redis 7.2 refuse this.
        connection.call(cmd("CLIENT").arg("NO-TOUCH").arg("ON"))?;
        // The engine bounds each batch, and one value may be as large as the server allows.
        connection.set_reply_limit(usize::MAX);
        let (round_trip, clock_offset) = measure_clock(&mut connection)?;
        Ok(Self {
            clock_offset,
            round_trip,
            connection,
            replicas: info.online_replicas(),
            unconfirmed_bytes: 0,
            asking: false,
            access: access.clone(),
            may_evict,
            has_other_databases: info.databases().keys().any(|&database| database != access.database()),
            tracker: None,
            lock_subscription: None,
            own_writes: HashSet::new(),
            expired_fields: [info.expired_fields(); 2],
            hold: None,
            info,
            record_key: Some(RECORD.into()),
            cluster: slots::ClusterState::default(),
        })
    }

    pub fn database(&self) -> u32 {
        self.access.database()
    }

    /// Shuts other runs out of a pool's server. If it allows no way to, the run's name in the records is the last guard.
    pub fn lock(&mut self, lock: &RunLock) -> Result<()> {
        let database = self.database();
        lock.take(&mut self.connection, database)?;
        let subscriber = self.access.connect(self.connection.addr())?;
        self.lock_subscription = RunLock::subscribe(&mut self.connection, subscriber, database)?;
        Ok(())
    }

    /// From here on, changes to the keys that pass the filter are reported.
    pub fn start_tracking(&mut self, filter: Filter) -> Result<()> {
        self.tracker = Some(Tracker::start(self.access.connect(self.connection.addr())?, filter)?);
        Ok(())
    }

    /// Runs commands that each name a key, with time to spare for `bytes` of data, and returns their replies.
    fn on_keys(&mut self, commands: impl IntoIterator<Item = Cmd>, bytes: u64) -> Result<Vec<Value>> {
        let commands = self.pack(commands, |packed, command| packed.add_command(&command));
        self.run(&commands, bytes)
    }

    /// The same, for one command that is run on each key, with `options` after the key.
    fn call_each(&mut self, name: &str, keys: &[impl AsRef<[u8]>], options: &[&str], bytes: u64) -> Result<Vec<Value>> {
        self.run(&self.pack_each(name, keys, options), bytes)
    }

    /// Runs one command on each key, and converts the replies.
    fn on_each_key<T: FromRedisValue>(&mut self, name: &str, keys: &[impl AsRef<[u8]>]) -> Result<Vec<T>> {
        let replies = self.call_each(name, keys, &[], 0)?;
        self.convert_all(name, replies)
    }

    fn pack_each(&self, name: &str, keys: &[impl AsRef<[u8]>], options: &[&str]) -> Packed {
        self.pack(keys, |packed, key| packed.add(name, |command| command.arg(key.as_ref()).arg(options)))
    }

    fn pack<T>(&self, items: impl IntoIterator<Item = T>, add_command: impl Fn(&mut Packed, T)) -> Packed {
        let mut packed = Packed::default();
        for item in items {
            if self.asking {
                packed.add("ASKING", |command| command);
            }
            add_command(&mut packed, item);
        }
        packed
    }

    /// Runs what [`pack`](Self::pack) has made.
    fn run(&mut self, commands: &Packed, bytes: u64) -> Result<Vec<Value>> {
        self.slowly(commands, bytes).map(|replies| self.without_asking(replies))
    }

    /// The same, for commands that write.
    fn run_writes(&mut self, commands: &Packed) -> Result<Vec<Value>> {
        self.write(commands, 0).map(|replies| self.without_asking(replies))
    }

    fn without_asking(&self, replies: Vec<Value>) -> Vec<Value> {
        if self.asking { replies.into_iter().skip(1).step_by(2).collect() } else { replies }
    }

    fn convert_all<T: FromRedisValue>(&self, name: &str, replies: Vec<Value>) -> Result<Vec<T>> {
        let name = cmd(name);
        replies.into_iter().map(|reply| self.connection.convert(&name, reply)).collect()
    }

    fn slowly(&mut self, commands: &Packed, bytes: u64) -> Result<Vec<Value>> {
        if commands.count == 0 {
            return Ok(Vec::new());
        }
        self.connection.set_timeout(self.patience(bytes));
        self.connection.send(&commands.bytes)?;
        self.receive_slowly(commands.count, bytes)
    }

    fn receive_slowly(&mut self, count: usize, bytes: u64) -> Result<Vec<Value>> {
        self.connection.set_timeout(self.patience(bytes));
        let replies = (0..count).map(|_| self.connection.receive()).collect();
        self.connection.set_timeout(self.access.timeout());
        replies
    }

    fn patience(&self, bytes: u64) -> Duration {
        self.access.timeout() + TIME_PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX)
    }

    /// Sets our own small keys, each to the value and options in `arguments`.
    pub fn set_own(&mut self, keys: &[impl AsRef<[u8]>], arguments: &[&str]) -> Result<()> {
        let mut replies = self.run_writes(&self.pack_each("SET", keys, arguments))?;
        if replies.iter().any(|reply| matches!(reply, Value::ServerError(error) if error.code() == "OOM")) {
            let script =
                |key: &_| cmd("EVAL").arg(SET_WHEN_FULL).arg(1).arg(AsRef::<[u8]>::as_ref(key)).arg(arguments).take();
            replies = self.run_writes(&self.pack(keys, |packed, key| packed.add_command(&script(key))))?;
        }
        self.convert_all::<()>("SET", replies).map(drop)
    }

    /// Each key's deadline on the server's clock, in Unix milliseconds.
    fn deadlines(&mut self, keys: &[Key]) -> Result<Vec<Option<i64>>> {
        // Before Redis 7 there is only the time that is left.
        let is_relative = self.info.text("redis_version").starts_with("6.");
        let start = if is_relative { self.server_time() } else { 0 };
        let times: Vec<i64> = self.on_each_key(if is_relative { "PTTL" } else { "PEXPIRETIME" }, keys)?;
        // -1 is for a key that never expires, and -2 for one that has gone.
        Ok(times.into_iter().map(|time| (time != -1).then(|| (start + time).max(1))).collect())
    }

    fn server_time(&self) -> i64 {
        unix_milliseconds() + self.clock_offset
    }

    /// Runs a transaction. Returns `None`, with nothing done, if a watched key has changed.
    fn transaction(&mut self, name: &str, commands: &mut Pipeline) -> Result<Option<Vec<Value>>> {
        if self.asking {
            self.connection.query::<()>(&cmd("ASKING"))?;
        }
        let replies = self.connection.pipeline(commands.atomic())?;
        match self.convert_all(name, replies)?.pop() {
            Some(Value::Array(replies)) => self.convert_all(name, replies).map(Some),
            _ => Ok(None),
        }
    }
}

/// Whether a key is one of ours, and so no part of the data.
fn is_own_key(key: &[u8]) -> bool {
    [RECORD, slots::LABEL, slots::LEASE].iter().any(|prefix| key.starts_with(prefix.as_bytes()))
}

fn on_key(name: &str, key: &[u8]) -> Cmd {
    let mut command = Cmd::with_capacity(6, name.len() + key.len() + 16);
    name.split(' ').for_each(|word| _ = command.arg(word));
    command.arg(key);
    command
}

fn unix_milliseconds() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64)
}

/// The time that an exchange takes, and how far ahead the server's clock is. The quickest of a few says most about both.
fn measure_clock(connection: &mut Connection) -> Result<(Duration, i64)> {
    let mut best = (i64::MAX, 0);
    for _ in 0..3 {
        let sent = unix_milliseconds();
        let (seconds, microseconds): (i64, i64) = connection.query(&cmd("TIME"))?;
        let round_trip = unix_milliseconds() - sent;
        best = best.min((round_trip, seconds * 1000 + microseconds / 1000 - sent - round_trip / 2));
    }
    Ok((Duration::from_millis(best.0.max(0) as u64), best.1))
}
