//! `SCAN`, and then `MEMORY USAGE`, `TYPE` and `PTTL`, none of which counts as a use of the key.

use std::{collections::HashSet, num::NonZeroU64};

use redis::{Value, cmd, pipe};
use shardroute::{
    ErrorKind, Result,
    workload::{Detail, Entry, Ttl, ValueType},
};
use shardroute_formats::workload::Rows;

use crate::{
    Connection,
    pace::Pace,
    servers::{self, Server},
};

const QUESTIONS: [&[&str]; 3] = [&["MEMORY", "USAGE"], &["TYPE"], &["PTTL"]];
/// How many of the latest keys are remembered, at least. `SCAN` repeats some of those when a table shrinks.
const REMEMBERED: usize = 4096;

/// Which server of a shard was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Master,
    Replica,
    /// It has replicas, and none could be read.
    MasterAfterAll,
}

pub(super) fn scan(server: &Server, rate: NonZeroU64, send: &mut dyn FnMut(Rows) -> Result<()>) -> Result<Origin> {
    let (mut scan, origin) = Scan::start(server, rate)?;
    while let Some(keys) = scan.next_page()? {
        for keys in keys.chunks(scan.pace.page().div_ceil(QUESTIONS.len())) {
            send(scan.measure(keys)?)?;
        }
    }
    if scan.has_redirected && !scan.has_measured {
        let message = "it redirects every key that it holds, as a cluster's replica does, expected a master; \
                       give the redis:// URL of a node in place of the topology";
        return Err(ErrorKind::InvalidTopology.error(message).at(scan.connection.addr()));
    }
    Ok(origin)
}

/// Sends about `wanted` keys, without figures, and says how many there are in all.
pub(super) fn sample(
    server: &Server,
    rate: NonZeroU64,
    mut wanted: usize,
    send: &mut dyn FnMut(Rows) -> Result<()>,
) -> Result<u64> {
    let (mut scan, _) = Scan::start(server, rate)?;
    while wanted > 0
        && let Some(keys) = scan.next_page()?
    {
        let mut rows = Rows::default();
        keys.iter().for_each(|key| rows.push(Entry::key(key)));
        wanted = wanted.saturating_sub(keys.len());
        send(rows)?;
    }
    scan.connection.query(&cmd("DBSIZE"))
}

struct Scan {
    connection: Connection,
    pace: Pace,
    /// `None` after the last page.
    cursor: Option<u64>,
    /// The latest keys, and those before them.
    recent: [HashSet<Vec<u8>>; 2],
    has_measured: bool,
    /// Whether it has answered `MOVED`.
    has_redirected: bool,
}

impl Scan {
    fn start(server: &Server, rate: NonZeroU64) -> Result<(Self, Origin)> {
        let (connection, origin) = match server.replicas.iter().find_map(|addr| open_replica(server, addr)) {
            Some(replica) => (replica, Origin::Replica),
            None if server.replicas.is_empty() => (server.connect()?, Origin::Master),
            None => (server.connect()?, Origin::MasterAfterAll),
        };
        let scan = Self {
            connection,
            pace: Pace::new(rate),
            cursor: Some(0),
            recent: Default::default(),
            has_measured: false,
            has_redirected: false,
        };
        Ok((scan, origin))
    }

    fn next_page(&mut self) -> Result<Option<Vec<Vec<u8>>>> {
        let Some(cursor) = self.cursor else { return Ok(None) };
        self.pace.wait_turn(1);
        let (next, mut keys): (u64, Vec<Vec<u8>>) =
            self.connection.query(cmd("SCAN").arg(cursor).arg("COUNT").arg(self.pace.page()))?;
        self.cursor = Some(next).filter(|&next| next != 0);
        let [latest, earlier] = &mut self.recent;
        keys.retain(|key| !earlier.contains(key) && latest.insert(key.clone()));
        if latest.len() >= REMEMBERED {
            *earlier = std::mem::take(latest);
        }
        Ok(Some(keys))
    }

    /// Leaves out the keys that have expired or moved since they were listed.
    fn measure(&mut self, keys: &[Vec<u8>]) -> Result<Rows> {
        let mut commands = pipe();
        for key in keys {
            QUESTIONS.iter().for_each(|words| _ = commands.cmd(words[0]).arg(&words[1..]).arg(key));
        }
        self.pace.wait_turn(commands.len());
        let replies = self.connection.pipeline(&commands)?;
        let mut rows = Rows::default();
        for (key, replies) in keys.iter().zip(replies.as_chunks::<3>().0) {
            if let [Value::Int(bytes), Value::SimpleString(name), Value::Int(left @ -1..)] = replies {
                let value_type = ValueType::ALL.into_iter().find(|each| each.name() == name);
                let ttl = u64::try_from(*left).map_or(Ttl::Never, Ttl::from_millis);
                let detail = Detail::Stored(value_type.unwrap_or(ValueType::Module), ttl);
                rows.push(Entry { bytes: bytes.unsigned_abs(), detail, ..Entry::key(key) });
                self.has_measured = true;
            }
            for (words, reply) in QUESTIONS.iter().zip(replies) {
                let Value::ServerError(error) = reply else { continue };
                match error.code() {
                    "ASK" => {}
                    "MOVED" => self.has_redirected = true,
                    _ => return Err(self.connection.refusal(&words.join(" "), error)),
                }
            }
        }
        Ok(rows)
    }
}

/// `None` unless it answers, and has this master's data.
fn open_replica(master: &Server, addr: &str) -> Option<Connection> {
    let mut replica = master.access.connect(addr).ok()?;
    let info = servers::read_info(&mut replica).ok()?;
    let is_in_step = servers::field(&info, "master_link_status")? == "up"
        && servers::field(&info, "master_replid")? == master.field("master_replid")?;
    let serves_reads = !master.is_in_cluster() || replica.query::<()>(&cmd("READONLY")).is_ok();
    (is_in_step && serves_reads).then_some(replica)
}
