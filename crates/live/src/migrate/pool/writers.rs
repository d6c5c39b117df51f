//! Noticing a client that writes, from the servers' own counts of commands.

use std::collections::HashSet;

use redis::cmd;
use shardroute::{ErrorKind, Result};

use super::servers::Server;
use crate::migrate::info::Info;

pub(super) struct Writers {
    /// The name of every command that writes, but `RESTORE`, which only we are likely to send.
    commands: HashSet<String>,
    /// For each server that is watched, how many of those others had sent when we last looked.
    counts: Vec<Option<i128>>,
}

impl Writers {
    /// Watches the servers of pools. A cluster may be serving other applications already.
    pub fn watch(servers: &mut [Server]) -> Result<Self> {
        let mut writers = Self { commands: HashSet::new(), counts: Vec::new() };
        for server in servers.iter_mut() {
            writers.commands.extend(server.connection.query::<Vec<String>>(cmd("ACL").arg("CAT").arg("write"))?);
        }
        writers.commands.remove("restore");
        for server in servers {
            let is_watched = server.info.number("cluster_enabled") == 0;
            writers.counts.push(is_watched.then(|| writers.count(server)).transpose()?);
        }
        Ok(writers)
    }

    fn count(&self, server: &mut Server) -> Result<i128> {
        let info = Info::read(&mut server.connection, "commandstats")?;
        let all: u64 =
            info.counts("cmdstat_").filter(|(name, _)| self.commands.contains(*name)).map(|(_, calls)| calls).sum();
        Ok(i128::from(all) - i128::from(server.own_writes))
    }

    /// Refuses to go on if a client has written since the last look.
    pub fn require_none(&mut self, servers: &mut [Server]) -> Result<()> {
        for (id, server) in servers.iter_mut().enumerate() {
            let Some(earlier) = self.counts[id] else { continue };
            let now = self.count(server)?;
            self.counts[id] = Some(now);
            if now > earlier && !only_other_databases_are_in_use(server)? {
                let message = "a client is writing to it, and its writes could be lost; stop all writes first, \
                               or use --cache if every client has switched and can bear misses";
                return Err(ErrorKind::Unsafe.error(message).at(&server.info.addr));
            }
        }
        Ok(())
    }
}

/// The counts cover every database, so writes are put down to another only if the server's clients are all there.
fn only_other_databases_are_in_use(server: &mut Server) -> Result<bool> {
    let own: u64 = server.connection.query(cmd("CLIENT").arg("ID"))?;
    let clients: Vec<u8> = server.connection.query(cmd("CLIENT").arg("LIST").arg("TYPE").arg("normal"))?;
    let (clients, own, ours) =
        (String::from_utf8_lossy(&clients), format!("id={own} "), format!(" db={} ", server.database));
    let mut others = clients.lines().filter(|client| !client.starts_with(&own)).peekable();
    let keyspace = Info::read(&mut server.connection, "keyspace")?;
    let other_data = keyspace.counts("db").any(|(database, _)| database != server.database.to_string());
    Ok(other_data && others.peek().is_some() && others.all(|client| !client.contains(&ours)))
}
