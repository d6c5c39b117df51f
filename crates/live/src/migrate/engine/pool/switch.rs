//! Switching clients to the new topology while the old servers' writes are held.
//!
//! 1. The sources hold their clients' writes, and the last changes are copied.
//! 2. Every server records a finished copy. From here on the servers are as a copy with writes stopped leaves them.
//! 3. The clients are switched.
//! 4. The connections whose writes are held are closed, since those writes would land on the old copies.
//!
//! Correctness never rests on a hold having lasted: a write that slips through is reported by client tracking. Before
//! step 3 it is copied, and afterwards it is reported as a straggler's.

use std::time::Duration;

use shardroute::Result;

use super::{
    Follower, Phase, Pool, PoolServer,
    backlog::{Backlog, LargeKeys},
    in_parallel,
    record::Switched,
};
use crate::migrate::engine::{Pace, Weight};

/// What a live migration asks of a server.
pub trait LiveServer: PoolServer {
    /// Holds its clients' writes for this long from now, or for a few seconds if we die. Our own writes still work.
    fn hold_writes(&mut self, limit: Duration) -> Result<()>;

    /// Closes the connections that are waiting, so that their commands never run.
    fn drop_held_clients(&mut self) -> Result<()>;

    /// Does nothing unless writes are held.
    fn release_writes(&mut self) -> Result<()>;

    fn untracked_commands(&mut self) -> Result<UntrackedCommands>;
}

/// How often a server has run the commands whose writes client tracking does not report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UntrackedCommands {
    /// Those that change a stream's groups or last ID. `None` if the server does not count its commands.
    pub on_streams: Option<u64>,
    pub swaps: u64,
}

impl UntrackedCommands {
    pub(super) fn may_have_changed_streams(self, earlier: Self) -> bool {
        self.on_streams.is_none() || self.on_streams != earlier.on_streams
    }
}

impl<S: LiveServer> Pool<S> {
    /// Does all the slow work that can be done before writes are held.
    pub fn prepare_switch(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<()> {
        // A read that is still blocked has created its consumer, and may not have been counted.
        follower.backlogs.iter_mut().for_each(|backlog| backlog.commands.on_streams = None);
        self.look_for_untracked_changes(follower)?;
        self.catch_up(follower, LargeKeys::Copy, pace)?;
        self.wait_for_replicas()
    }

    pub fn hold_writes(&mut self, limit: Duration) -> Result<()> {
        self.on_servers(self.sources(), |source| source.hold_writes(limit))
    }

    /// Copies the last changes, and records a finished copy. Returns `false` if a server has been flushed.
    pub fn drain(&mut self, follower: &mut Follower, pace: &dyn Pace) -> Result<bool> {
        let mut is_recorded = false;
        loop {
            self.look_for_untracked_changes(follower)?;
            self.look_for_changes(follower)?;
            pace.advance(Weight::default())?;
            if follower.needs_full_copy {
                return Ok(false);
            }
            if !follower.backlogs.iter().all(Backlog::is_empty) {
                self.catch_up(follower, LargeKeys::Copy, pace)?;
                is_recorded = false;
            } else if is_recorded {
                return Ok(true);
            } else {
                self.require_no_unexplained_changes(follower)?;
                self.record_finished_copy(follower)?;
                is_recorded = true;
            }
        }
    }

    fn record_finished_copy(&mut self, follower: &Follower) -> Result<()> {
        self.on_servers(self.ids(), |server| server.memory()?.require_no_eviction())?;
        self.update_records(|server, record| {
            record.phase = Phase::Copied;
            record.switched = Some(Switched::Unconfirmed);
            follower.seals.write_into(server, record);
        })?;
        // A server that holds writes does not ask its replicas to confirm, so those are waited for after the release.
        let targets: Vec<_> = self.ids().filter(|&server| !self.before.has(server)).collect();
        self.on_servers(targets, S::wait_for_replicas)
    }

    fn look_for_untracked_changes(&mut self, follower: &mut Follower) -> Result<()> {
        let jobs = follower.backlogs.iter_mut().enumerate();
        let swapped = in_parallel(&mut self.servers, jobs, |_, server, backlog| {
            let earlier = backlog.commands;
            backlog.commands = server.untracked_commands()?;
            if backlog.commands.may_have_changed_streams(earlier) {
                backlog.extend(backlog.find_untracked_changes(server)?);
            }
            Ok(earlier.swaps != backlog.commands.swaps)
        })?;
        follower.needs_full_copy |= swapped.iter().any(|&(_, has_swapped)| has_swapped);
        Ok(())
    }

    /// Lets every source go on, even if some fail. After a switch, the writes that were held never run.
    pub fn release_writes(&mut self, has_switched: bool) -> Result<()> {
        self.on_servers(self.sources(), |source| {
            let dropped = if has_switched { source.drop_held_clients() } else { Ok(()) };
            let released = source.release_writes();
            dropped.and(released)
        })
    }

    /// Records that the switch has succeeded, and waits for the replicas that could not be asked during the hold.
    pub fn confirm_switch(&mut self) -> Result<()> {
        self.update_records(|_, record| record.switched = Some(Switched::Confirmed))?;
        self.wait_for_replicas()
    }
}
