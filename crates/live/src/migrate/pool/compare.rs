//! Whether a key has the same value on two servers.
//!
//! Equal values can have different payloads: a hash table's order differs from one process to the next, and an encoding
//! from one version to the next. So values are read a piece at a time, whatever their size.

use redis::{Cmd, Value, cmd};
use shardroute::Result;

use crate::Connection;

const PIECE: usize = 500;

/// A key's payload, and its time to live in milliseconds, which is 0 if it has none.
#[derive(Clone, Debug)]
pub(super) struct Dump {
    pub payload: Vec<u8>,
    pub ttl: u64,
}

impl Dump {
    /// A deadline is set again from the time that was left, so two copies' deadlines drift apart by the time in transit.
    pub fn expires_like(&self, other: &Self) -> bool {
        (self.ttl == 0) == (other.ttl == 0) && self.ttl.abs_diff(other.ttl) <= 60_000
    }

    /// The last ten bytes are a version and a checksum.
    pub fn encodes_like(&self, other: &Self) -> bool {
        self.payload[..self.payload.len().saturating_sub(10)] == other.payload[..other.payload.len().saturating_sub(10)]
    }
}

pub(super) struct Pair<'a> {
    pub source: &'a mut Connection,
    pub target: &'a mut Connection,
}

impl Pair<'_> {
    /// A module's type has no way to be read, and counts as different.
    pub fn same_value(&mut self, key: &[u8]) -> Result<bool> {
        let on_key = |name| cmd(name).arg(key).take();
        let Some(Value::SimpleString(kind)) = self.agreed(&on_key("TYPE"))? else { return Ok(false) };
        let length = match kind.as_str() {
            "string" => "STRLEN",
            "list" => "LLEN",
            "zset" => "ZCARD",
            "hash" => "HLEN",
            "set" => "SCARD",
            "stream" => "XLEN",
            _ => return Ok(false),
        };
        let Some(Value::Int(length)) = self.agreed(&on_key(length))? else { return Ok(false) };
        match kind.as_str() {
            "string" => self.same_pieces(length, 1 << 20, |first, last| on_key("GETRANGE").arg(first).arg(last).take()),
            "list" => self.same_pieces(length, PIECE, |first, last| on_key("LRANGE").arg(first).arg(last).take()),
            "zset" => self.same_scores(key),
            "hash" => self.same_members("HSCAN", 2, key, |fields| on_key("HMGET").arg(fields).take()),
            "set" => self.same_members("SSCAN", 1, key, |members| on_key("SMISMEMBER").arg(members).take()),
            _ => self.same_stream(key),
        }
    }

    /// The reply to a command, if both servers give the same one.
    fn agreed(&mut self, command: &Cmd) -> Result<Option<Value>> {
        let (ours, theirs): (Value, Value) = (self.source.query(command)?, self.target.query(command)?);
        Ok((ours == theirs).then_some(ours))
    }

    fn same_pieces(&mut self, length: i64, piece: usize, read: impl Fn(i64, i64) -> Cmd) -> Result<bool> {
        for first in (0..length).step_by(piece) {
            if self.agreed(&read(first, first + piece as i64 - 1))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Scans the source, whose replies have `width` items for each member, and has `same` check each page's members.
    fn every_page(
        &mut self,
        scan: &str,
        width: usize,
        key: &[u8],
        same: impl Fn(&mut Self, &[Vec<u8>]) -> Result<bool>,
    ) -> Result<bool> {
        let mut cursor = 0;
        loop {
            let (next, items): (u64, Vec<Vec<u8>>) =
                self.source.query(cmd(scan).arg(key).arg(cursor).arg("COUNT").arg(PIECE))?;
            let members: Vec<_> = items.into_iter().step_by(width).collect();
            if !members.is_empty() && !same(self, &members)? {
                return Ok(false);
            }
            if next == 0 {
                return Ok(true);
            }
            cursor = next;
        }
    }

    fn same_members(
        &mut self,
        scan: &str,
        width: usize,
        key: &[u8],
        look_up: impl Fn(&[Vec<u8>]) -> Cmd,
    ) -> Result<bool> {
        self.every_page(scan, width, key, |pair, members| Ok(pair.agreed(&look_up(members))?.is_some()))
    }

    /// As numbers, since versions print the same score differently.
    fn same_scores(&mut self, key: &[u8]) -> Result<bool> {
        self.every_page("ZSCAN", 2, key, |pair, members| {
            let scores =
                |server: &mut Connection| server.query::<Vec<Option<f64>>>(cmd("ZMSCORE").arg(key).arg(members));
            Ok(scores(pair.source)? == scores(pair.target)?)
        })
    }

    fn same_stream(&mut self, key: &[u8]) -> Result<bool> {
        let mut from = b"-".to_vec();
        loop {
            let Some(entries) = self.agreed(cmd("XRANGE").arg(key).arg(&from).arg("+").arg("COUNT").arg(PIECE))? else {
                return Ok(false);
            };
            match entries.as_sequence().and_then(|entries| entries.last()?.as_sequence()?.first()) {
                Some(Value::BulkString(id)) => from = [b"(", &id[..]].concat(),
                _ => break,
            }
        }
        // Each group's name, consumers, pending entries and last ID. Later fields vary between versions.
        let groups = |server: &mut Connection| {
            let groups: Vec<Value> = server.query(cmd("XINFO").arg("GROUPS").arg(key))?;
            Ok(groups
                .iter()
                .map(|group| group.as_sequence().and_then(|fields| fields.get(..8)).map(Vec::from))
                .collect::<Vec<_>>())
        };
        Ok::<_, shardroute::Error>(groups(self.source)? == groups(self.target)?)
    }
}
