//! Who is connected to a server, and who is writing to it.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use redis::{Value, cmd};
use shardroute::{Result, command::CommandTable};
use shardroute_formats::workload::MonitorLine;

use super::Session;
use crate::{Connection, migrate::engine::Store};

/// `MONITOR` slows a busy server down, so it is kept this short.
const MONITOR_TIME: Duration = Duration::from_millis(500);
const MAX_NAMED_CLIENTS: usize = 100;

/// A line of `CLIENT LIST`.
pub(super) struct Client(String);

impl Client {
    pub fn field(&self, name: &str) -> &str {
        self.0.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> u64 {
        self.field(name).parse().unwrap_or(0)
    }

    /// Whether it is waiting, for the end of a pause or in a command such as `BLPOP`.
    pub fn is_blocked(&self) -> bool {
        self.field("flags").contains('b')
    }
}

/// `None` if the server refuses.
pub(super) fn list_clients(server: &mut Connection, filter: &[&str]) -> Result<Option<Vec<Client>>> {
    let Value::BulkString(clients) = server.call(cmd("CLIENT").arg("LIST").arg(filter))? else { return Ok(None) };
    Ok(Some(String::from_utf8_lossy(&clients).lines().map(|line| Client(line.into())).collect()))
}

impl Session {
    /// The addresses of the clients that use such keys in the next moment. Client tracking does not say who wrote.
    pub fn find_clients(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Result<BTreeSet<String>> {
        let mut monitor = self.access.connect(self.addr())?;
        monitor.query::<()>(&cmd("MONITOR"))?;
        let commands = CommandTable::default();
        let started = Instant::now();
        let mut clients = BTreeSet::new();
        while let Some(left) = MONITOR_TIME.checked_sub(started.elapsed())
            && clients.len() < MAX_NAMED_CLIENTS
        {
            monitor.set_timeout(left);
            // The wait times out once the server has nothing more to show.
            let Ok(Value::SimpleString(line)) = monitor.receive() else { break };
            let Some(MonitorLine { database, client, args }) = MonitorLine::parse(line.as_bytes()) else { continue };
            let uses_one =
                commands.keys(&args).is_ok_and(|keys| keys.iter().any(|position| is_wanted(&args[position])));
            if uses_one && database == self.database() && client != "lua" {
                clients.insert(client);
            }
        }
        Ok(clients)
    }
}
