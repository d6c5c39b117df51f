//! Finding the keys that a target could not take, before any is sent.

use std::collections::{BTreeSet, HashMap};

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result, units};
use shardroute_core::text::{self, quote_bytes};

use super::{Session, contents::CORE_TYPES};
use crate::{
    Connection,
    migrate::engine::{Batch, Key, Store},
};

/// The settings that limit one argument of a command, and their defaults.
const LIMITS: [(&str, u64); 2] = [("proto-max-bulk-len", 512 << 20), ("client-query-buffer-limit", 1 << 30)];

/// What a target cannot take from a source.
pub struct Intake {
    target: String,
    /// The longest payload, and the setting that says so.
    limit: (u64, &'static str),
    missing_modules: BTreeSet<String>,
}

impl Intake {
    pub fn between(source: &mut Connection, target: &mut Connection) -> Result<Self> {
        let mut limit = (u64::MAX, "");
        for (name, default) in LIMITS {
            limit = limit.min((target.setting(name)?.and_then(|value| value.parse().ok()).unwrap_or(default), name));
        }
        let missing_modules = match (modules(source)?, modules(target)?) {
            (Some(needed), Some(loaded)) => &needed - &loaded,
            _ => BTreeSet::new(),
        };
        Ok(Self { target: target.addr().into(), limit, missing_modules })
    }

    pub fn lift_size_limit(&mut self) {
        self.limit.0 = u64::MAX;
    }

    /// Whether a source that uses this much memory could have a key that [`check`](Self::check) would refuse.
    pub fn could_refuse(&self, used_memory: u64) -> bool {
        used_memory > self.limit.0 || !self.missing_modules.is_empty()
    }

    pub fn check(&self, source: &mut Session, keys: &[Key], sizes: &[u64]) -> Result<()> {
        let (limit, setting) = self.limit;
        // A payload is smaller than the key in memory, often by far, so only a large key is worth measuring.
        for (key, &bytes) in keys.iter().zip(sizes).filter(|(_, size)| **size > limit) {
            source.memory()?.require_readable(key, bytes)?;
            let entries = source.dump(Batch { keys: std::slice::from_ref(key), bytes })?;
            if let Some(entry) = entries.iter().find(|entry| entry.payload.len() as u64 > limit) {
                let size = units::bytes(entry.payload.len() as u64);
                let limit = units::bytes(limit);
                return self.refuse(key, format!("it takes {size} to send, and {setting} is {limit}; raise that"));
            }
        }
        if self.missing_modules.is_empty() {
            return Ok(());
        }
        let kinds: Vec<String> = source.on_each_key("TYPE", keys)?;
        let Some((key, kind)) = keys.iter().zip(kinds).find(|(_, kind)| !CORE_TYPES.contains(&kind.as_str())) else {
            return Ok(());
        };
        let modules = text::list(&self.missing_modules, "and");
        self.refuse(
            key,
            format!("its type is {kind}, and {} has modules that this server lacks: {modules}", source.addr()),
        )
    }

    fn refuse(&self, key: &[u8], reason: String) -> Result<()> {
        Err(ErrorKind::Unsafe.error(format!("it cannot take the key {}: {reason}", quote_bytes(key))).at(&self.target))
    }
}

/// `None` if the server will not say.
fn modules(server: &mut Connection) -> Result<Option<BTreeSet<String>>> {
    let reply = server.call(cmd("MODULE").arg("LIST"))?;
    let modules = redis::from_redis_value::<Vec<HashMap<String, Value>>>(reply).ok();
    let name = |mut module: HashMap<String, Value>| redis::from_redis_value(module.remove("name")?).ok();
    Ok(modules.map(|modules| modules.into_iter().filter_map(name).collect()))
}
