//! What `INFO` says of a server, and what that means for a migration.

use std::collections::{BTreeMap, HashMap};

use redis::cmd;
use shardroute::{ErrorKind, Result};

use crate::{Connection, migrate::engine::Memory};

const FRAGMENTED: f64 = 1.5;
/// Below this, the process's own overhead outweighs the data, and any ratio is normal.
const LARGE_ENOUGH: u64 = 100 << 20;

#[derive(Clone, Debug, Default)]
pub struct Info {
    pub addr: String,
    fields: HashMap<String, String>,
}

impl Info {
    /// Reads one section; `default` has all but the command counts.
    pub fn read(connection: &mut Connection, section: &str) -> Result<Self> {
        let text: Vec<u8> = connection.query(cmd("INFO").arg(section))?;
        Ok(Self::parse(connection.addr(), &String::from_utf8_lossy(&text)))
    }

    pub fn parse(addr: &str, text: &str) -> Self {
        let fields =
            text.lines().filter_map(|line| line.split_once(':')).map(|(name, value)| (name.into(), value.into()));
        Self { addr: addr.into(), fields: fields.collect() }
    }

    pub fn text(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> u64 {
        self.text(name).parse().unwrap_or(0)
    }

    /// For each field that starts with `prefix`, the rest of its name and the first number in its `a=1,b=2` value.
    pub fn counts<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, u64)> {
        self.fields.iter().filter_map(move |(name, value)| {
            Some((name.strip_prefix(prefix)?, value.split(['=', ',']).nth(1)?.parse().ok()?))
        })
    }

    /// Refuses a server that is not a master, or is not ready.
    pub fn require_ready_master(&self) -> Result<()> {
        let problem = match (self.text("role"), self.number("loading")) {
            ("master", 0) => return Ok(()),
            ("master", _) => "it is still loading its data; wait for that to finish",
            _ => "it is a replica, expected a master",
        };
        Err(ErrorKind::Unsafe.error(problem).at(&self.addr))
    }

    /// This is an error of the connection's kind, since the cluster may well be fine under another master.
    pub fn require_still_master(&self) -> Result<()> {
        if self.text("role") == "master" {
            return Ok(());
        }
        Err(ErrorKind::Io.error("it is no longer a master, as after a failover").at(&self.addr))
    }

    /// With `may_evict`, a server that evicts at its limit counts as having none.
    pub fn memory(&self, may_evict: bool) -> Memory {
        let evicts = !["", "noeviction"].contains(&self.text("maxmemory_policy"));
        Memory {
            addr: self.addr.clone(),
            used: self.number("used_memory").saturating_sub(self.number("mem_not_counted_for_evict")),
            max: Some(self.number("maxmemory")).filter(|&max| max > 0 && !(evicts && may_evict)),
            evicts,
            evicted: 0,
        }
    }

    /// The databases that hold keys, and how many each holds.
    pub fn databases(&self) -> BTreeMap<u32, u64> {
        self.counts("db").filter_map(|(number, keys)| Some((number.parse().ok()?, keys))).collect()
    }

    /// How many replicas have finished their first copy, and are connected.
    pub fn online_replicas(&self) -> usize {
        let replicas = (0..self.number("connected_slaves")).map(|index| self.text(&format!("slave{index}")));
        replicas.filter(|replica| replica.contains("state=online")).count()
    }

    /// How many hash fields have expired, on a server that gives fields their own deadlines.
    pub fn expired_fields(&self) -> Option<u64> {
        ["expired_subkeys", "expired_fields"].iter().find_map(|name| self.text(name).parse().ok())
    }

    /// Whether any key of this database has a TTL. It needs the section `keyspace`.
    pub fn has_expiring_keys(&self, database: u32) -> bool {
        !self.text(&format!("db{database}")).split(',').any(|field| field == "expires=0")
    }

    /// From Valkey 8, a master's replicas carry out `CLUSTER SETSLOT` before it does.
    pub fn replicates_slot_marks(&self) -> bool {
        !matches!(self.text("valkey_version").split('.').next(), Some("" | "7"))
    }

    /// A warning, if moving keys out has left a source's memory fragmented.
    pub fn fragmentation(&self) -> Option<String> {
        let ratio: f64 = self.text("mem_fragmentation_ratio").parse().ok()?;
        (ratio > FRAGMENTED && self.number("used_memory") >= LARGE_ENOUGH).then(|| {
            format!("{} has a memory fragmentation ratio of {ratio}; consider activedefrag or MEMORY PURGE", self.addr)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fragmentation_counts_only_in_a_large_instance() {
        let warns = |used: u64, ratio| {
            Info::parse("a", &format!("used_memory:{used}\nmem_fragmentation_ratio:{ratio}")).fragmentation().is_some()
        };
        assert_eq!([warns(1 << 30, 1.6), warns(1 << 30, 1.5), warns(1 << 20, 9.0)], [true, false, false]);
    }
}
