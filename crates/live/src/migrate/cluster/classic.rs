//! Finishing slots that the classic protocol has left open, as `redis-cli` does when it is stopped.
//!
//! Such a slot has keys on both ends, and clients use both. So it cannot be copied and switched like any other: each of
//! the source's keys has to arrive and be deleted in one step, which only `MIGRATE` does.

use std::{
    thread,
    time::{Duration, Instant},
};

use redis::{Cmd, Value, cmd, pipe};
use shardroute::{ErrorKind, Result};
use shardroute_core::{address, text::quote_bytes};
use shardroute_report::words::counted;

use super::{nodes::Nodes, survey::Seen, workers::Workers};
use crate::connection::says;
use crate::migrate::{
    engine::{
        Key, Store, Weight,
        hand_over::{Ends, Master},
        portion,
    },
    server::{Session, slots::list_keys},
};

/// One `MIGRATE` blocks the source, for about a millisecond at these sizes.
const MIGRATE_KEYS: usize = 250;
const MIGRATE_BYTES: u64 = 1 << 20;
/// How long a source's writes are held, one short pause after another, for a target that has stalled in a `MIGRATE`.
const MAX_HOLD: Duration = Duration::from_secs(60);
/// Time for a target that has woken to carry out what it had been sent.
const CATCH_UP: Duration = Duration::from_millis(200);

pub(super) fn finish(
    workers: &Workers,
    [source, target]: [&Seen; 2],
    ends: Ends<Session>,
    slots: &[u16],
) -> Result<()> {
    if slots.is_empty() {
        return Ok(());
    }
    let link = Link::new(&workers.job.nodes, source, target, workers.job.options.max_pause)?;
    ends.target.import(slots, &source.me.id)?;
    ends.source.mark_migrating(slots, &target.me.id)?;
    for &slot in slots {
        for database in ends.source.databases()? {
            ends.source.select(database)?;
            // No client can add a key to the source while the slot is marked.
            loop {
                let keys = list_keys(&mut ends.source.connection, &[slot], MIGRATE_KEYS)?.concat();
                if keys.is_empty() {
                    break;
                }
                let sizes = ends.source.sizes(&keys)?;
                let sizes = portion(&sizes, MIGRATE_KEYS, MIGRATE_BYTES, |&size| size);
                let weight = Weight { keys: sizes.len() as u64, bytes: sizes.iter().sum() };
                ends.target.memory()?.require_room(weight.bytes)?;
                link.migrate(ends.source, database, &keys[..sizes.len()])?;
                ends.target.wait_until_replicated(slot)?;
                ends.target.memory()?.require_no_eviction()?;
                workers.count(0, weight);
                // After Ctrl-C this does not wait, so the slot is finished at full speed.
                workers.job.throttle.pay(weight.bytes, workers.observer);
            }
        }
        ends.source.select(0)?;
    }
    // The source goes first, as in a hand-over. It refuses if it has a key left, or has been failed over.
    ends.source.assign(slots, &target.me.id)?;
    ends.target.assign(slots, &target.me.id)
}

/// How a source reaches a target.
struct Link<'a> {
    nodes: &'a Nodes,
    target: &'a str,
    host: String,
    port: u16,
    login: Vec<&'a [u8]>,
    timeout_ms: u64,
    pause: Cmd,
}

impl<'a> Link<'a> {
    fn new(nodes: &'a Nodes, source: &Seen, target: &'a Seen, max_pause: Duration) -> Result<Self> {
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
        // The source is blocked for this long if the target hangs, and has to be able to say so before we give up.
        let timeout_ms = (nodes.access.timeout().as_millis() as u64 / 2).max(1);
        let pause = cmd("CLIENT").arg("PAUSE").arg(max_pause.as_millis() as u64).arg("WRITE").take();
        Ok(Self { nodes, target: &target.addr, host, port, login: login(nodes, target)?, timeout_ms, pause })
    }

    /// Keys of a `MIGRATE` that timed out may still arrive, and a client's `DEL` on the source would then uncover them. So
    /// the source's writes are paused in the same transaction, and stay so until the keys have been sent again.
    fn migrate(&self, source: &mut Session, database: u32, keys: &[Key]) -> Result<()> {
        let mut command = cmd("MIGRATE");
        command.arg(&self.host).arg(self.port).arg("").arg(database).arg(self.timeout_ms);
        // Clients use the source's copy for as long as there is one, so any on the target is older.
        command.arg("REPLACE").arg(&self.login).arg("KEYS").arg(keys);
        let mut attempt = pipe();
        attempt.cmd("MULTI").add_command(command).add_command(self.pause.clone()).cmd("EXEC");
        let unpause = cmd("CLIENT").arg("UNPAUSE").take();
        // In one write, so that the second attempt comes before the writes that were held.
        let mut retry = pipe();
        attempt
            .cmd_iter()
            .fold(retry.add_command(unpause.clone()), |retry, command| retry.add_command(command.clone()));

        let started = Instant::now();
        let mut replies = source.connection.pipeline(&attempt)?;
        loop {
            let executed: Vec<Value> = match replies.pop() {
                Some(Value::Array(executed)) => executed,
                reply => source.connection.convert(&cmd("MIGRATE"), reply.unwrap_or_default())?,
            };
            let error = match executed.into_iter().next() {
                Some(Value::ServerError(error)) => error,
                _ => return source.connection.query(&unpause),
            };
            let has_timed_out = error.code() == "IOERR" && says(&error, "target instance");
            if has_timed_out && self.hold_until_target_answers(source, started)? {
                replies = source.connection.pipeline(&retry)?;
                continue;
            }
            source.connection.query::<()>(&unpause)?;
            let batch = format!("MIGRATE of {} to {}", counted(keys.len() as u64, "key"), self.target);
            let refusal =
                source.connection.refusal(&format!("{batch}, starting with {},", quote_bytes(&keys[0])), &error);
            let risk = "Those keys may still arrive, and one that a client deletes before the next run would then come \
                        back. A large key may need a longer --timeout";
            return Err(if has_timed_out { ErrorKind::Unsafe.error(format!("{refusal}. {risk}")) } else { refusal });
        }
    }

    /// Returns `false` if the target has died, or has not answered in time.
    fn hold_until_target_answers(&self, source: &mut Session, started: Instant) -> Result<bool> {
        thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                let mut target = self.nodes.access.clone().with_timeout(MAX_HOLD).connect(self.target)?;
                target.query::<()>(&cmd("PING")).inspect(|()| thread::sleep(CATCH_UP))
            });
            while !waiter.is_finished() {
                source.connection.query::<()>(&self.pause)?;
                thread::sleep(CATCH_UP / 10);
            }
            Ok(waiter.join().expect("waiting does not panic").is_ok() && started.elapsed() < MAX_HOLD)
        })
    }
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
