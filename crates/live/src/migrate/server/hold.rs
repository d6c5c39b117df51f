//! Holding a server's writes with `CLIENT PAUSE`, and writing to it all the same.

use std::{
    sync::{Arc, Mutex, Weak},
    thread,
    time::{Duration, Instant},
};

use redis::{Cmd, Value, cmd, pipe};
use shardroute::{ErrorKind, Result};

use super::{Info, Need, Packed, Session, clients::list_clients};
use crate::{
    Connection,
    migrate::{
        engine::{
            Store,
            pool::{LiveServer, UntrackedCommands},
        },
        lock,
    },
};

pub const TO_HOLD: &[Need] = &[
    ("CLIENT PAUSE", "0 WRITE"),
    ("CLIENT UNPAUSE", ""),
    ("CLIENT UNBLOCK", "0"),
    ("CLIENT KILL", "ID 0"),
    ("CLIENT LIST", ""),
    ("CLIENT ID", ""),
];

/// Each pause is this short and is renewed, so that writes go on soon after we are killed.
const LEASE: Duration = Duration::from_secs(3);
const RENEW_EVERY: Duration = Duration::from_millis(250);
/// Added to a hold's limit, for a switch that ends at the last moment to close the held connections in.
const GRACE: Duration = Duration::from_millis(250);
/// More than a server can have, so that `WAIT` blocks until it is told not to.
const UNREACHABLE_REPLICAS: u32 = 1_000_000;
/// The commands on streams that only read, or whose writes client tracking reports. Any other counts as untracked.
const TRACKED_STREAM_COMMANDS: &[&str] = &["add", "del", "trim", "len", "range", "revrange", "read", "pending", "info"];

/// Writes are held until this is released, dropped or past its limit.
pub(super) struct Hold(Arc<Mutex<Pauser>>);

struct Pauser {
    connection: Connection,
    limit: Instant,
    /// The ID of the session's own connection.
    writer: u64,
}

impl Pauser {
    fn pause_command(&self) -> Cmd {
        let lease = self.limit.saturating_duration_since(Instant::now()).min(LEASE);
        cmd("CLIENT").arg("PAUSE").arg(lease.as_millis() as u64).arg("WRITE").take()
    }

    fn renew(&mut self) -> Result<()> {
        self.connection.query(&self.pause_command())
    }

    /// Unblocks the writer, once the server has stopped reading more of the `bytes` that wait behind its `WAIT`.
    fn unblock_writer(&mut self, bytes: usize, timeout: Duration) -> Result<()> {
        let started = Instant::now();
        let mut previous = None;
        while started.elapsed() < timeout {
            let clients = list_clients(&mut self.connection, &["ID", &self.writer.to_string()])?.unwrap_or_default();
            let received = clients.first().filter(|writer| writer.is_blocked()).map(|writer| writer.number("qbuf"));
            // Some versions parse commands ahead, and then leave them out of that figure.
            if received.is_some_and(|received| received >= bytes as u64 || Some(received) == previous) {
                return self.connection.query(cmd("CLIENT").arg("UNBLOCK").arg(self.writer));
            }
            previous = received;
            thread::sleep(Duration::from_micros(200));
        }
        Err(ErrorKind::Io.error("it did not receive our writes in time").at(self.connection.addr()))
    }
}

fn renew_while_held(pauser: &Weak<Mutex<Pauser>>) {
    loop {
        thread::sleep(RENEW_EVERY);
        let Some(pauser) = pauser.upgrade() else { return };
        let mut pauser = lock(&pauser);
        // If the pause lapses, client tracking reports what is written.
        if pauser.limit <= Instant::now() || pauser.renew().is_err() {
            return;
        }
    }
}

impl Session {
    /// Runs commands that write, even if the server is holding writes.
    ///
    /// It then has to be unpaused and paused again with no other client in between. A server runs all that it has
    /// received from one connection before it turns to the next, so a `WAIT` keeps ours back until all have arrived.
    pub(super) fn write(&mut self, commands: &Packed, bytes: u64) -> Result<Vec<Value>> {
        let Some(Hold(pauser)) = self.hold.as_ref().filter(|_| commands.count > 0) else {
            return self.slowly(commands, bytes);
        };
        let pauser = pauser.clone();
        let mut lifted = cmd("WAIT").arg(UNREACHABLE_REPLICAS).arg(0).get_packed_command();
        let blocking_bytes = lifted.len();
        cmd("CLIENT").arg("UNPAUSE").write_packed_command(&mut lifted);
        lifted.extend_from_slice(&commands.bytes);
        lock(&pauser).pause_command().write_packed_command(&mut lifted);
        self.connection.send(&lifted)?;
        lock(&pauser).unblock_writer(lifted.len() - blocking_bytes, self.access.timeout())?;

        let mut replies = self.receive_slowly(commands.count + 3, bytes)?;
        let paused = replies.pop().unwrap_or(Value::Nil);
        self.connection.convert::<()>(&cmd("CLIENT PAUSE"), paused)?;
        Ok(replies.split_off(2))
    }
}

impl LiveServer for Session {
    fn hold_writes(&mut self, limit: Duration) -> Result<()> {
        let connection = self.access.connect(self.addr())?;
        let writer = self.connection.query(cmd("CLIENT").arg("ID"))?;
        let limit = Instant::now() + limit + GRACE;
        let pauser = Arc::new(Mutex::new(Pauser { connection, limit, writer }));
        self.hold = Some(Hold(pauser.clone()));
        lock(&pauser).renew()?;
        let pauser = Arc::downgrade(&pauser);
        thread::spawn(move || renew_while_held(&pauser));
        Ok(())
    }

    fn drop_held_clients(&mut self) -> Result<()> {
        // The renewals have kept this connection open, however long the switch took.
        let Some(Hold(pauser)) = &self.hold else { return Ok(()) };
        let connection = &mut lock(pauser).connection;
        let refused = || ErrorKind::Io.error("it refused CLIENT LIST").at(self.addr());
        let clients = list_clients(connection, &["TYPE", "normal"])?.ok_or_else(refused)?;
        let mut commands = pipe();
        for client in clients.iter().filter(|client| client.is_blocked()) {
            commands.cmd("CLIENT").arg("KILL").arg("ID").arg(client.number("id"));
        }
        connection.query_each::<()>("CLIENT KILL", &commands).map(drop)
    }

    fn release_writes(&mut self) -> Result<()> {
        let Some(Hold(pauser)) = self.hold.take() else { return Ok(()) };
        let mut pauser = lock(&pauser);
        pauser.limit = Instant::now();
        let unpause = cmd("CLIENT").arg("UNPAUSE").take();
        pauser.connection.query(&unpause).or_else(|_| self.connection.query(&unpause))
    }

    fn untracked_commands(&mut self) -> Result<UntrackedCommands> {
        let info = Info::read(&mut self.connection, "commandstats")?;
        let is_untracked = |name: &str| !TRACKED_STREAM_COMMANDS.contains(&name.split('|').next().unwrap_or(name));
        let on_streams = info.counts("cmdstat_x").filter(|(name, _)| is_untracked(name)).map(|(_, calls)| calls).sum();
        Ok(UntrackedCommands {
            on_streams: info.counts("cmdstat_").next().map(|_| on_streams),
            swaps: info.counts("cmdstat_swapdb").map(|(_, calls)| calls).sum(),
        })
    }
}
