//! Hearing of every change to a server's keys, by client tracking.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, Weak},
    thread,
    time::Duration,
};

use redis::{PushKind, Value, cmd};
use shardroute::{Error, ErrorKind, Result};

use crate::{
    Connection,
    migrate::{
        engine::{Changes, Key},
        lock,
    },
};

/// Messages are read this often, however busy we are, since they take the server's memory until then.
const DRAIN_EVERY: Duration = Duration::from_millis(50);
const MAX_CHANGED_KEYS: usize = 1_000_000;

/// Says which keys' changes are of interest.
pub type Filter = Box<dyn Fn(&[u8]) -> bool + Send>;

pub(super) struct Tracker(Arc<Mutex<Listener>>);

struct Listener {
    connection: Connection,
    filter: Filter,
    changed: HashSet<Key>,
    flushed: bool,
    failure: Option<Error>,
}

impl Tracker {
    pub fn start(mut connection: Connection, filter: Filter) -> Result<Self> {
        connection.query::<Value>(cmd("HELLO").arg(3))?;
        // A subscriber's output buffer is limited, so messages cannot fill the server's memory while we are suspended.
        // A user who may not subscribe goes without that.
        connection.call(cmd("SUBSCRIBE").arg("shardroute:tracking"))?;
        connection.query::<()>(cmd("CLIENT").arg("TRACKING").arg("ON").arg("BCAST"))?;
        let listener = Listener { connection, filter, changed: HashSet::new(), flushed: false, failure: None };
        let listener = Arc::new(Mutex::new(listener));
        let weak = Arc::downgrade(&listener);
        thread::spawn(move || drain_while_alive(&weak));
        Ok(Self(listener))
    }

    /// Every change that the server had made before this call, and that no earlier call has returned.
    pub fn changes(&mut self) -> Result<Changes> {
        let mut listener = lock(&self.0);
        // A server sends these messages at the end of a turn of its event loop, so one PING can overtake them.
        listener.drain();
        listener.drain();
        if let Some(failure) = &listener.failure {
            let message = format!("we lost track of its writes: {}", failure.message());
            return Err(ErrorKind::Io.error(message).at(listener.connection.addr()).with_fault(failure.fault()));
        }
        Ok(Changes { keys: listener.changed.drain().collect(), flushed: std::mem::take(&mut listener.flushed) })
    }
}

fn drain_while_alive(listener: &Weak<Mutex<Listener>>) {
    loop {
        thread::sleep(DRAIN_EVERY);
        let Some(listener) = listener.upgrade() else { return };
        lock(&listener).drain();
    }
}

impl Listener {
    fn drain(&mut self) {
        if self.failure.is_none() {
            self.failure = self.read_until_pong().err();
        }
    }

    fn read_until_pong(&mut self) -> Result<()> {
        let ping = cmd("PING");
        self.connection.send(&ping.get_packed_command())?;
        while self.changed.len() <= MAX_CHANGED_KEYS {
            match self.connection.receive()? {
                Value::Push { kind: PushKind::Invalidate, mut data } => match data.pop() {
                    Some(keys @ Value::Array(_)) => {
                        let keys: Vec<Key> = self.connection.convert(&ping, keys)?;
                        self.changed.extend(keys.into_iter().filter(|key| (self.filter)(key)));
                    }
                    _ => self.flushed = true,
                },
                Value::Push { .. } => {}
                reply => return self.connection.convert(&ping, reply),
            }
        }
        Err(ErrorKind::Limit.error("more than a million moving keys changed or expired at once"))
    }
}
