//! Waiting for servers to get somewhere.

use std::{
    thread,
    time::{Duration, Instant},
};

use shardroute::Result;

use super::Observer;

/// How long gossip may take. A node pings each other one at least every 7.5 seconds, by default.
pub(super) const GOSSIP: Duration = Duration::from_secs(30);
/// How long a contradiction may be put down to having asked the nodes at different moments.
pub(super) const MOMENT: Duration = Duration::from_secs(3);

/// Sleeps between polls, for longer as the wait goes on.
pub(super) fn pause(since: Instant) {
    thread::sleep((since.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)));
}

/// Tries until it works, or else gives the last error.
pub(super) fn patiently<T>(limit: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(_) if started.elapsed() < limit => pause(started),
            result => return result,
        }
    }
}

/// The same, for a wait that Ctrl-C may end.
pub(super) fn interruptibly<T>(
    limit: Duration,
    observer: &dyn Observer,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    patiently(limit, || match attempt() {
        Err(_) if observer.is_interrupted() => Ok(observer.check_interrupt().and_then(|()| attempt())),
        result => result.map(Ok),
    })?
}
