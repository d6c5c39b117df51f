//! Atomic slot migration, in which the servers copy the slots between themselves, and then switch owner.
//!
//! A job runs on without us, and marks no slot. One that fails or is cancelled leaves everything with the source.

use std::time::{Duration, Instant};

use redis::{Value, cmd};
use shardroute::{Result, cluster::SlotSet};

use super::{
    crew::Crew,
    nodes::{Nodes, pause, read_own_view},
    state::slot_set,
    survey::Seen,
};
use crate::{
    Connection,
    migrate::{Observer, throttle::portion},
    transfers::{Dialect, Transfer},
};

/// A job cannot be slowed or paused, so none is made larger than this, unless one slot is.
const JOB_BYTES: u64 = 256 << 20;
/// How long a job may go on after Ctrl-C, before it is cancelled.
const GRACE: Duration = Duration::from_secs(5);

impl Dialect {
    /// Waits until a server has no job for any of these slots. Gives what went wrong with the newest, if anything.
    pub(super) fn wait(
        self,
        server: &mut Connection,
        slots: &SlotSet,
        observer: &dyn Observer,
    ) -> Result<Option<String>> {
        let (started, mut interrupted) = (Instant::now(), None);
        loop {
            let mut jobs = self.transfers(server)?;
            jobs.retain(|job| !job.slots.is_disjoint(slots));
            let is_late = observer.is_interrupted() && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE;
            let mut is_busy = false;
            for job in &jobs {
                // Redis would try a failed job again for ever, at moments that we could not foresee.
                let is_unwanted = if job.is_running() { is_late } else { self == Self::Redis && job.state == "failed" };
                is_busy |= (is_unwanted && self.cancel(server, job)?) || job.is_running();
            }
            if !is_busy {
                return Ok(jobs.into_iter().next().map(|job| job.problem).filter(|problem| !problem.is_empty()));
            }
            pause(started);
        }
    }

    /// Whether there was anything to cancel.
    fn cancel(self, server: &mut Connection, job: &Transfer) -> Result<bool> {
        Ok(match self {
            Self::Redis => server.call(cmd("CLUSTER").arg(&["MIGRATION", "CANCEL", "ID", &job.id]))? == Value::Int(1),
            Self::Valkey => server.call(cmd("CLUSTER").arg("CANCELSLOTMIGRATIONS"))? == Value::Okay,
        })
    }

    /// Moves slots in jobs that are small enough to keep to the bandwidth. Gives the reason, if it cannot be done.
    pub(super) fn move_slots(
        self,
        crew: &Crew,
        source: &Seen,
        target: &Seen,
        mut slots: &[u16],
    ) -> Result<Option<String>> {
        while !slots.is_empty() {
            let most = crew.throttle.burst().min(JOB_BYTES);
            let part = portion(slots, usize::MAX, most, |&slot| crew.weights.of([slot]).bytes);
            let weight = crew.weights.of(part.iter().copied());
            crew.throttle.pay(weight.bytes, crew.observer);
            let _turn = (self == Self::Redis).then(|| crew.turn_at(target));
            if crew.should_stop() {
                break;
            }
            crew.require_room(target, part)?;
            if let Some(problem) =
                self.run_job(crew.nodes, source, target, &slot_set(part.iter().copied()), crew.observer)?
            {
                return Ok(Some(problem));
            }
            crew.count(part.len(), weight);
            slots = &slots[part.len()..];
        }
        Ok(None)
    }

    fn run_job(
        self,
        nodes: &Nodes,
        source: &Seen,
        target: &Seen,
        slots: &SlotSet,
        observer: &dyn Observer,
    ) -> Result<Option<String>> {
        let (mut start, ranges) = (cmd("CLUSTER"), slots.ranges().concat());
        let (leader, follower, _) = match self {
            Self::Redis => (target, source, start.arg("MIGRATION").arg("IMPORT").arg(ranges)),
            Self::Valkey => {
                (source, target, start.arg(&["MIGRATESLOTS", "SLOTSRANGE"]).arg(ranges).arg("NODE").arg(&target.me.id))
            }
        };
        let refusal = nodes.with(&leader.addr, |leader| match leader.call(&start)? {
            Value::ServerError(error) => Ok(Some(leader.refusal("the job", &error).message().to_owned())),
            _ => Ok(None),
        })?;
        if refusal.is_some() {
            return Ok(refusal);
        }
        // The owner decides. A source that has just been drained may not answer, being busy as a new replica.
        let [led, followed] =
            [leader, follower].map(|end| nodes.with(&end.addr, |end| self.wait(end, slots, observer)));
        if slots.is_subset(&nodes.with(&target.addr, read_own_view)?.1.slot_set()) {
            return Ok(None);
        }
        observer.check_interrupt()?;
        Ok(Some(led?.or(followed?).unwrap_or_else(|| "the job was cancelled".into())))
    }
}
