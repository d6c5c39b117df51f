//! Shutting a second run out.
//!
//! Every connection that can write carries its run's name, and is opened only while the server has none with another
//! run's. So the lock lasts exactly as long as a run could still do anything: it outlives a suspension, and it ends with
//! a kill once the server has carried out what was already sent.
//!
//! A pool's servers may block `CLIENT`. There, a run also keeps a connection subscribed to a channel, which others can count.

use std::{
    hash::{BuildHasher, RandomState},
    thread,
    time::{Duration, Instant},
};

use redis::{Value, cmd};
use shardroute::{ErrorKind, Result};

use super::clients::{Client, list_clients};
use crate::{Connection, migrate::waiting::patiently};

const ANOTHER_RUN: &str = "another run of shardroute is at work on it";
/// How long a server may take to notice that a connection has closed.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct RunLock {
    pub run: String,
}

impl RunLock {
    pub fn new() -> Self {
        Self { run: format!("{:016x}", RandomState::new().hash_one(std::process::id())) }
    }

    /// Does nothing on a server that does not let us name or list its clients.
    pub fn take(&self, connection: &mut Connection, database: u32) -> Result<()> {
        let prefix = format!("shardroute:db{database}:");
        let name = format!("{prefix}{}", self.run);
        // Looking first keeps a run that is refused from getting in the way of the one that has the lock.
        self.wait_for_others(connection, &prefix)?;
        connection.call(cmd("CLIENT").arg("SETNAME").arg(name))?;
        self.wait_for_others(connection, &prefix)
    }

    /// Returns the connection to keep open, unless the server does not allow this.
    pub fn subscribe(server: &mut Connection, mut subscriber: Connection, database: u32) -> Result<Option<Connection>> {
        let channel = format!("shardroute:db{database}");
        if matches!(subscriber.call(cmd("SUBSCRIBE").arg(&channel))?, Value::ServerError(_)) {
            return Ok(None);
        }
        patiently(GRACE, || match server.call(cmd("PUBSUB").arg("NUMSUB").arg(&channel))?.as_sequence() {
            Some([_, Value::Int(2..)]) => {
                Err(ErrorKind::Unsafe.error(format!("{ANOTHER_RUN}. Wait for that run, or end it")).at(server.addr()))
            }
            _ => Ok(()),
        })?;
        Ok(Some(subscriber))
    }

    fn wait_for_others(&self, connection: &mut Connection, prefix: &str) -> Result<()> {
        let started = Instant::now();
        loop {
            let clients = list_clients(connection, &[])?.unwrap_or_default();
            let is_other =
                |client: &&Client| client.field("name").strip_prefix(prefix).is_some_and(|run| run != self.run);
            let Some(other) = clients.iter().find(is_other) else { return Ok(()) };
            if started.elapsed() > GRACE {
                let message = format!(
                    "{ANOTHER_RUN}, from {}. Wait for that run, or end it. If its \
                     machine is gone, end its connections with CLIENT KILL ID {}",
                    other.field("addr"),
                    other.field("id"),
                );
                return Err(ErrorKind::Unsafe.error(message).at(connection.addr()));
            }
            thread::sleep(GRACE / 50);
        }
    }
}
