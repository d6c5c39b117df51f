//! The classic protocol, with each step pipelined over a window of slots.
//!
//! 1. The target marks the slots as importing, and 2. the source as migrating.
//! 3. The source sends their keys with `MIGRATE`.
//! 4. The target, and then the source, record the new owner. **The target checks nothing, and the source drops whatever
//!    keys it still has.**
//!
//! A slot is never put back with `SETSLOT STABLE`, which would hide the keys that have moved.

use std::time::Duration;

use redis::{Cmd, ServerError, Value, cmd, pipe};
use shardroute::{ErrorKind, Result, address, cluster::SlotSet};

use super::{
    crew::Crew,
    keys::{self, Weight},
    nodes::{GOSSIP, Nodes, patiently, read_own_view},
    state::{name, slot_set},
    survey::Seen,
};
use crate::{
    Connection,
    connection::says,
    migrate::{info::Info, throttle::portion},
};

/// A `MIGRATE` that times out may still arrive, and could then bring a deleted key back, so this is long.
const MIGRATE_TIMEOUT: Duration = Duration::from_secs(60);
/// One `MIGRATE` blocks the source, for about a millisecond at these sizes.
const MIGRATE_KEYS: usize = 250;
const MIGRATE_BYTES: u64 = 1 << 20;
/// The most keys that are listed at once, over all of a window's slots.
const LISTED: usize = 8192;
/// A window has fewer slots where they are large, so that Ctrl-C has little to wait for.
const WINDOW_BYTES: u64 = 32 << 20;

/// A source, and how it reaches a target.
pub(super) struct Link<'a> {
    crew: &'a Crew<'a>,
    source: &'a Seen,
    target: &'a Seen,
    host: String,
    port: u16,
    login: Vec<&'a [u8]>,
}

impl<'a> Link<'a> {
    pub fn new(crew: &'a Crew<'a>, source: &'a Seen, target: &'a Seen) -> Result<Self> {
        let nodes = crew.nodes;
        // Our own address for the target may mean something else to the source.
        let line = source.view.member(&target.me.id).unwrap_or(&target.me);
        let host = line.ip.clone().unwrap_or_else(|| address::host(&target.addr).into());
        // MIGRATE speaks TLS if the cluster bus does, while a node lists the ports that suit whoever is asking.
        let port = match nodes.setting(&source.addr, "tls-cluster")?.map(|value| value == "yes") {
            Some(tls) if tls != nodes.access.is_tls() => {
                nodes.setting(&target.addr, if tls { "tls-port" } else { "port" })?
            }
            _ => None,
        };
        let port = port.and_then(|port| port.parse().ok()).unwrap_or(line.port);
        Ok(Self { crew, source, target, host, port, login: login(nodes, target)? })
    }

    /// Moves slots, a window at a time. Those that are `already_open` are finished whatever happens elsewhere.
    pub fn move_slots(&self, mut slots: &[u16], already_open: bool) -> Result<()> {
        let crew = self.crew;
        while !slots.is_empty() && (already_open || !crew.should_stop()) {
            let bytes = if already_open { u64::MAX } else { crew.throttle.burst().min(WINDOW_BYTES) };
            let most = if already_open { LISTED } else { crew.window };
            let window = portion(slots, most, bytes, |&slot| crew.weights.of([slot]).bytes);
            if !already_open {
                crew.require_room(self.target, window)?;
            }
            crew.nodes.with(&self.target.addr, |target| set_slots(target, window, "IMPORTING", &self.source.me.id))?;
            let owned = crew.nodes.with(&self.source.addr, |source| {
                set_slots(source, window, "MIGRATING", &self.target.me.id)?;
                keys::in_each_database(source, |source, database| self.empty(source, database, window))?;
                require_still_migrating(source, window)
            })?;
            hand_over(crew.nodes, Some((self.source, &owned)), self.target, window)?;
            crew.count(window.len(), Weight::default());
            slots = &slots[window.len()..];
        }
        Ok(())
    }

    /// Returns only once the source has listed no key in any of the slots. No client can add one while they are marked.
    fn empty(&self, source: &mut Connection, database: u32, window: &[u16]) -> Result<()> {
        let mut slots = window.to_vec();
        while !slots.is_empty() {
            let listed = keys::list(source, &slots, (LISTED / slots.len()).clamp(1, 4 * MIGRATE_KEYS))?;
            let listed: Vec<_> = slots.iter().copied().zip(listed).filter(|(_, keys)| !keys.is_empty()).collect();
            for (slot, keys) in &listed {
                let sizes = self.sizes(source, *slot, keys)?;
                let sized: Vec<_> = keys.iter().zip(sizes).collect();
                let mut rest = &sized[..];
                while !rest.is_empty() {
                    let part = portion(rest, MIGRATE_KEYS, self.crew.throttle.burst().min(MIGRATE_BYTES), |key| key.1);
                    self.migrate(source, database, part)?;
                    rest = &rest[part.len()..];
                }
            }
            slots = listed.into_iter().map(|(slot, _)| slot).collect();
        }
        Ok(())
    }

    /// Weighing every key is worth its cost only to keep to a bandwidth.
    fn sizes(&self, source: &mut Connection, slot: u16, keys: &[Vec<u8>]) -> Result<Vec<u64>> {
        let weight = self.crew.weights.of([slot]);
        match weight.bytes.checked_div(weight.keys).filter(|_| self.crew.throttle.burst() == u64::MAX) {
            Some(mean) => Ok(vec![mean; keys.len()]),
            None => source.sizes(keys),
        }
    }

    /// These are not pipelined: each would block the source for its whole timeout, if the target hung.
    fn migrate(&self, source: &mut Connection, database: u32, keys: &[(&Vec<u8>, u64)]) -> Result<()> {
        let timeout = MIGRATE_TIMEOUT.max(self.crew.nodes.access.timeout());
        let mut command = cmd("MIGRATE");
        command.arg(&self.host).arg(self.port).arg("").arg(database).arg(timeout.as_millis() as u64);
        // Clients use the source's copy for as long as there is one, so any on the target is older.
        command.arg("REPLACE").arg(&self.login).arg("KEYS");
        keys.iter().for_each(|(key, _)| _ = command.arg(key));
        source.set_timeout(timeout * 2);
        let reply = source.call(&command)?;
        source.set_timeout(self.crew.nodes.access.timeout());
        match reply {
            Value::ServerError(error) => Err(source.refusal(&format!("MIGRATE to {}", self.target.addr), &error)),
            Value::Okay => {
                let bytes = keys.iter().map(|(_, size)| size).sum();
                self.crew.count(0, Weight { keys: keys.len() as u64, bytes });
                self.crew.throttle.pay(bytes, self.crew.observer);
                Ok(())
            }
            // NOKEY: they have expired, or been deleted.
            _ => Ok(()),
        }
    }
}

/// Finishes slots for which one end has already recorded the new owner.
pub(super) fn close(nodes: &Nodes, source: Option<&Seen>, target: &Seen, slots: &[u16]) -> Result<()> {
    let unclaimed: Vec<_> = (&slot_set(slots.iter().copied()) - &target.me.slot_set()).iter().collect();
    if let Some(source) = source.filter(|_| !unclaimed.is_empty()) {
        let require_empty = |source: &mut Connection, _| match keys::list(source, &unclaimed, 1)?.concat().len() {
            0 => Ok(()),
            _ => Err(ErrorKind::Unsafe
                .error(format!("it has keys in {}, which no node owns", name(&slot_set(unclaimed.iter().copied()))))
                .at(source.addr())),
        };
        nodes.with(&source.addr, |source| keys::in_each_database(source, require_empty))?;
        // Only a target that was importing raises its epoch, and a failover loses the mark.
        nodes.with(&target.addr, |target| set_slots(target, &unclaimed, "IMPORTING", &source.me.id))?;
    }
    let owned = source.map(|source| source.me.slot_set());
    hand_over(nodes, source.zip(owned.as_ref()), target, slots)
}

/// Step 4, given the source and the slots that it owned just before.
fn hand_over(nodes: &Nodes, source: Option<(&Seen, &SlotSet)>, target: &Seen, slots: &[u16]) -> Result<()> {
    let replicates_marks = replicates_marks(&nodes.info(&target.addr, "server")?);
    let taken = nodes.with(&target.addr, |connection| set_slots(connection, slots, "NODE", &target.me.id));
    let Some((source, owned)) = source else { return taken };
    if taken.is_err() && replicates_marks {
        _ = nodes.with(&source.addr, |source| give_up(source, slots, target));
    }
    taken?;
    let told = nodes.with(&source.addr, |source| set_slots(source, slots, "NODE", &target.me.id));
    // With its last slot gone it turns into a replica, and refuses or hangs up. The next survey sees if it has not.
    if owned.is_subset(&slot_set(slots.iter().copied())) { Ok(()) } else { told }
}

/// From Valkey 8, a master's replicas carry out `SETSLOT` before it does.
fn replicates_marks(server: &Info) -> bool {
    !matches!(server.text("valkey_version").split('.').next(), Some("" | "7"))
}

/// Ends an empty source's claim, after a Valkey target failed in the middle of taking the slots.
///
/// The target's replica may have taken a slot already, and dropped its mark. The source's next heartbeat would win that
/// slot back, and the replica would delete its keys on promotion. Slots that are still marked, a master takes by itself.
fn give_up(source: &mut Connection, slots: &[u16], target: &Seen) -> Result<()> {
    let claimed = read_own_view(source)?.1.slot_set();
    // It keeps one, so as not to turn into a replica of a master that may be dead.
    let most = claimed.len().saturating_sub(1);
    let claimed: Vec<_> = slots.iter().copied().filter(|&slot| claimed.contains(slot)).take(most).collect();
    set_slots(source, &claimed, "NODE", &target.me.id)
}

/// A source that has been failed over may list no keys while its successor has some. Gives the slots that it owns.
fn require_still_migrating(source: &mut Connection, window: &[u16]) -> Result<SlotSet> {
    let (_, me) = read_own_view(source)?;
    let marked = slot_set(me.open_slots.iter().map(|open| open.slot));
    if me.is_master && window.iter().all(|&slot| marked.contains(slot)) {
        return Ok(me.slot_set());
    }
    Err(ErrorKind::Io.error("it stopped migrating its slots, as after a failover").at(source.addr()))
}

pub(super) fn set_slots(server: &mut Connection, slots: &[u16], state: &str, id: &str) -> Result<()> {
    let mut left = slots.to_vec();
    patiently(GOSSIP, || {
        let mut commands = pipe();
        left.iter().for_each(|slot| _ = commands.cmd("CLUSTER").arg("SETSLOT").arg(slot).arg(state).arg(id));
        let replies = match server.pipeline(&commands) {
            Ok(replies) => replies,
            Err(error) => return Ok(Err(error)),
        };
        let refused = left.iter().zip(replies).filter_map(|(&slot, reply)| match reply {
            Value::ServerError(error) => Some((slot, error)),
            _ => None,
        });
        let (again, errors): (Vec<_>, Vec<_>) = refused.unzip();
        left = again;
        let refusal = |error| server.refusal(&format!("CLUSTER SETSLOT {state}"), error);
        match (errors.iter().find(|error| !will_pass(error)), errors.first()) {
            (Some(error), _) => Ok(Err(refusal(error))),
            (None, Some(error)) => Err(refusal(error)),
            (None, None) => Ok(Ok(())),
        }
    })?
}

/// Valkey's replicas are slow to acknowledge, or a server is clearing up after an atomic migration.
fn will_pass(error: &ServerError) -> bool {
    error.code() == "NOREPLICAS" || ["in progress", "trim job", "atomic slot migration"].iter().any(|w| says(error, w))
}

/// The words with which `MIGRATE` logs in. A password that the target has no use for would fail it.
fn login<'a>(nodes: &'a Nodes, target: &Seen) -> Result<Vec<&'a [u8]>> {
    let password = nodes.access.password().map(|password| password.expose());
    let (keyword, words): (&[u8], _) = match (nodes.access.user(), password) {
        (Some(user), password) => (b"AUTH2", vec![user, password.unwrap_or_default()]),
        (None, Some(password)) => (b"AUTH", vec![password]),
        (None, None) => return Ok(Vec::new()),
    };
    let reply = nodes.with(&target.addr, |target| target.call(Cmd::new().arg("AUTH").arg(&words)))?;
    Ok(if reply == Value::Okay { [vec![keyword], words].concat() } else { Vec::new() })
}
