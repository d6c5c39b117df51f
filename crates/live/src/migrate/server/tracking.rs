//! Hearing of every change to a server's keys, by client tracking.

use redis::{PushKind, Value, cmd};
use shardroute::{ErrorKind, Result};

use crate::{Connection, migrate::engine::Changes};

pub(super) struct Tracker(Connection);

impl Tracker {
    pub fn start(mut connection: Connection) -> Result<Self> {
        connection.query::<Value>(cmd("HELLO").arg(3))?;
        // A subscriber's output buffer is limited, so messages cannot fill the server's memory while we are suspended.
        // A user who may not subscribe goes without that.
        connection.call(cmd("SUBSCRIBE").arg("shardroute:tracking"))?;
        connection.query::<()>(cmd("CLIENT").arg("TRACKING").arg("ON").arg("BCAST"))?;
        Ok(Self(connection))
    }

    /// Every change that the server had made before this call, and that no earlier call has returned.
    pub fn changes(&mut self) -> Result<Changes> {
        let mut changes = Changes::default();
        // A server sends these messages at the end of a turn of its event loop, so one PING can overtake them.
        for _ in 0..2 {
            self.read_until_pong(&mut changes).map_err(|error| {
                ErrorKind::Io.error(format!("we lost track of its writes: {}", error.message())).at(self.0.addr())
            })?;
        }
        Ok(changes)
    }

    fn read_until_pong(&mut self, changes: &mut Changes) -> Result<()> {
        let ping = cmd("PING");
        self.0.send(&ping.get_packed_command())?;
        loop {
            match self.0.receive()? {
                Value::Push { kind: PushKind::Invalidate, mut data } => match data.pop() {
                    Some(keys @ Value::Array(_)) => changes.keys.extend(self.0.convert::<Vec<Vec<u8>>>(&ping, keys)?),
                    _ => changes.flushed = true,
                },
                Value::Push { .. } => {}
                reply => return self.0.convert(&ping, reply),
            }
        }
    }
}
