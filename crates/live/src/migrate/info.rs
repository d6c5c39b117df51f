//! What `INFO` says of a server, and what that means for a migration.

use std::collections::HashMap;

use redis::cmd;
use shardroute::{ErrorKind, Result, units};

use crate::Connection;

/// A target is not filled past this share of its `maxmemory`, where it would soon refuse writes or evict keys.
const FULL: f64 = 0.9;
const FRAGMENTED: f64 = 1.5;
/// Below this, the process's own overhead outweighs the data, and any ratio is normal.
const LARGE_ENOUGH: u64 = 100 << 20;

#[derive(Clone, Debug, Default)]
pub(super) struct Info {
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

    /// Refuses a target that this many more bytes would bring near its `maxmemory`.
    pub fn require_room(&self, bytes: u64) -> Result<()> {
        let (used, most) = (self.number("used_memory"), self.number("maxmemory"));
        if most == 0 || (used + bytes) as f64 <= most as f64 * FULL {
            return Ok(());
        }
        let [used, bytes, most] = [used, bytes, most].map(units::bytes);
        let message = format!(
            "it uses {used} of memory, and about {bytes} more would pass {}% of its maxmemory of {most}; raise that",
            FULL * 100.0
        );
        Err(ErrorKind::Unsafe.error(message).at(&self.addr))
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
    fn a_target_has_room_up_to_nine_tenths_of_maxmemory() {
        let limited = Info::parse("a", "used_memory:800\r\nmaxmemory:1000\r\n");
        assert!(limited.require_room(100).is_ok() && limited.require_room(101).is_err());
        assert!(Info::parse("a", "used_memory:800\r\nmaxmemory:0\r\n").require_room(1 << 40).is_ok());
    }

    #[test]
    fn fragmentation_counts_only_in_a_large_instance() {
        let warns = |used: u64, ratio| {
            Info::parse("a", &format!("used_memory:{used}\nmem_fragmentation_ratio:{ratio}")).fragmentation().is_some()
        };
        assert_eq!([warns(1 << 30, 1.6), warns(1 << 30, 1.5), warns(1 << 20, 9.0)], [true, false, false]);
    }
}
