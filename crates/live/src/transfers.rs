//! The jobs of atomic slot migration, which mark no slot, and so have to be asked about.

use std::collections::HashMap;

use redis::{Value, cmd};
use shardroute::{Result, cluster::SlotSet};

use crate::Connection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `CLUSTER MIGRATION`, sent to the target. A node has one job at a time.
    Redis,
    /// `CLUSTER MIGRATESLOTS`, sent to the source.
    Valkey,
}

/// A job, as either of its ends lists it.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub id: String,
    pub slots: SlotSet,
    /// The source's node ID.
    pub source: String,
    /// The target's node ID.
    pub target: String,
    pub state: String,
    pub problem: String,
}

impl Transfer {
    pub fn is_running(&self) -> bool {
        !self.has_failed() && !["success", "completed"].contains(&self.state.as_str())
    }

    /// Whether its source has told the target to take the slots, and holds its writes until that has happened.
    pub fn is_switching(&self) -> bool {
        ["stream-eof", "failover-granted"].contains(&self.state.as_str())
    }

    pub fn has_failed(&self) -> bool {
        ["failed", "cancelled", "canceled"].contains(&self.state.as_str())
    }
}

impl Dialect {
    /// By the commands that a server has, since Valkey's `redis_version` says nothing of them.
    pub fn of(server: &mut Connection) -> Result<Option<Self>> {
        let reply = server.call(cmd("COMMAND").arg("INFO").arg("cluster|migration").arg("cluster|migrateslots"))?;
        let found = reply.as_sequence().unwrap_or_default().iter().zip([Self::Redis, Self::Valkey]);
        Ok(found.into_iter().find(|(command, _)| **command != Value::Nil).map(|(_, dialect)| dialect))
    }

    /// Says whether there was anything to cancel. Valkey cancels every job of which the server is the source.
    pub fn cancel(self, server: &mut Connection, job: &Transfer) -> Result<bool> {
        let words: &[&str] = match self {
            Self::Redis => &["MIGRATION", "CANCEL", "ID", &job.id],
            Self::Valkey => &["CANCELSLOTMIGRATIONS"],
        };
        Ok(matches!(server.call(cmd("CLUSTER").arg(words))?, Value::Int(1) | Value::Okay))
    }

    /// A server's jobs, newest first.
    pub fn transfers(self, server: &mut Connection) -> Result<Vec<Transfer>> {
        let (words, [id, slots, source, target, problem]): (&[&str], _) = match self {
            Self::Redis => (&["MIGRATION", "STATUS", "ALL"], ["id", "slots", "source", "dest", "last_error"]),
            Self::Valkey => (&["GETSLOTMIGRATIONS"], ["name", "slot_ranges", "source_node", "target_node", "message"]),
        };
        let jobs: Vec<HashMap<String, Value>> = server.query(cmd("CLUSTER").arg(words))?;
        let read = |job: HashMap<String, Value>| {
            let text = |name| job.get(name).and_then(|value| redis::from_redis_value_ref(value).ok());
            let [id, slots, source, target, state, problem]: [String; 6] =
                [id, slots, source, target, "state", problem].map(|name| text(name).unwrap_or_default());
            Ok(Transfer { id, slots: slots.parse()?, source, target, state, problem })
        };
        jobs.into_iter().map(read).collect()
    }
}
