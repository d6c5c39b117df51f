//! Atomic slot migration, in which the servers copy the slots between themselves, and then switch owner.
//!
//! A job runs on without us, and marks no slot. One that fails before its switch leaves everything with the source. The
//! slots are labelled as for a hand-over, since a replica of the source can be promoted before it has deleted their keys.
//!
//! Three things can lose data, and the servers give no way to rule them out. A source resumes its writes if the target
//! stalls in the switch for too long, and the target takes the slots all the same when it wakes. A source that has just
//! been failed over by hand may still grant the switch. And a source deletes its keys without waiting for the target's
//! replicas. Each is kept to one job, and is reported if a server shows it.

use std::time::{Duration, Instant};

use redis::{Value, cmd};
use shardroute::{Error, ErrorKind, Result, cluster::SlotSet};
use shardroute_core::ServerFault;

use super::{
    nodes::Nodes,
    state::{name, slot_set},
    survey::{Seen, Survey},
    workers::Workers,
};
use crate::{
    Connection,
    cluster::read_own_view,
    migrate::{
        Observer,
        engine::{Store, hand_over::Master, portion},
        lock,
        waiting::pause,
    },
    transfers::{Dialect, Transfer},
};

/// A job cannot be slowed or paused, so none is made larger than this, unless one slot is.
const JOB_BYTES: u64 = 256 << 20;
/// How long a job is waited for after Ctrl-C. Cancelling it in its switch could lose writes.
const GRACE: Duration = Duration::from_secs(5);
/// How often the target of a job that is stuck in its switch is asked about. A target that has taken the slots has
/// announced that by the next time.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);

impl Dialect {
    /// Waits until a server has no job running for any of these slots, and returns the newest.
    pub(super) fn wait(
        self,
        server: &mut Connection,
        slots: &SlotSet,
        (nodes, survey): (&Nodes, &Survey),
        observer: &dyn Observer,
    ) -> Result<Option<Transfer>> {
        let started = Instant::now();
        let mut interrupted = None;
        let mut probed = started;
        let mut was_abandoned = false;
        loop {
            let mut jobs = self.transfers(server)?;
            jobs.retain(|job| !job.slots.is_disjoint(slots));
            let mut is_busy = jobs.iter().any(Transfer::is_running);
            // Redis would try a failed job again for ever, at moments that we could not foresee.
            for job in jobs.iter().filter(|job| self == Self::Redis && job.state == "failed") {
                is_busy |= self.cancel(server, job)?;
            }
            // A source does not notice that its target has gone, and would hold its writes for the whole long pause.
            if let Some(job) = jobs.iter().find(|job| job.is_switching() && probed.elapsed() > PROBE_INTERVAL) {
                let is_abandoned = self.is_abandoned(job, nodes, survey);
                if was_abandoned && is_abandoned {
                    self.cancel(server, job)?;
                }
                was_abandoned = is_abandoned;
                probed = Instant::now();
            }
            if !is_busy {
                return Ok(jobs.into_iter().next());
            }
            if observer.is_interrupted() && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
                return Err(ErrorKind::Unsafe.error("interrupted, and its atomic job goes on").at(server.addr()));
            }
            pause(started);
        }
    }

    /// Whether a job's target can no longer take its slots. One that is only stalled still can.
    fn is_abandoned(self, job: &Transfer, nodes: &Nodes, survey: &Survey) -> bool {
        let has_dropped_it = nodes.with(&survey.addr_of(&job.target), |target| {
            let is_running = self.transfers(target)?.iter().any(|other| other.id == job.id && other.is_running());
            Ok(!is_running && read_own_view(target)?.1.slot_set().is_disjoint(&job.slots))
        });
        has_dropped_it
            .unwrap_or_else(|error| matches!(error.fault(), Some(ServerFault::Refused | ServerFault::Loading)))
    }

    /// Moves slots in jobs that are small enough to keep to the bandwidth. Returns the reason, if it cannot be done.
    pub(super) fn move_slots(
        self,
        workers: &Workers,
        source: &Seen,
        target: &Seen,
        mut slots: &[u16],
    ) -> Result<Option<String>> {
        let job = workers.job;
        while !slots.is_empty() {
            let max_bytes = job.throttle.burst().min(JOB_BYTES);
            let part = portion(slots, usize::MAX, max_bytes, |&slot| job.weights.of([slot]).bytes);
            let weight = job.weights.of(part.iter().copied());
            job.throttle.pay(weight.bytes, workers.observer);
            // Redis has one job at a time. With Valkey, taking turns keeps what is unconfirmed to one job.
            let has_replicas = workers.survey.replicas_of(&target.me.id).next().is_some();
            let _turn = (self == Self::Redis || has_replicas).then(|| workers.turn_at(target));
            if workers.should_stop() {
                break;
            }
            let mut session = job.nodes.session(target)?;
            session.replicas = job.require_linked_replicas(workers.survey, target, workers.observer)?;
            session.memory()?.require_room(weight.bytes)?;

            let mut source_session = job.nodes.session(source)?;
            source_session.label(part)?;
            source_session.wait_for_replicas()?;

            let moving = slot_set(part.iter().copied());
            if let Some(problem) = self.run_job(workers, source, target, &moving)? {
                return Ok(Some(problem));
            }
            lock(&job.leftovers).remove(&moving);
            workers.count(part.len(), weight);
            let confirmed = session.unlabel(part).and_then(|()| session.wait_for_replicas());
            confirmed.map_err(|error| unconfirmed(&error, &moving))?;
            session.memory()?.require_no_eviction()?;
            slots = &slots[part.len()..];
        }
        Ok(None)
    }

    fn run_job(self, workers: &Workers, source: &Seen, target: &Seen, slots: &SlotSet) -> Result<Option<String>> {
        let nodes = &workers.job.nodes;
        let mut start = cmd("CLUSTER");
        let ranges = slots.ranges().concat();
        let leader = match self {
            Self::Redis => {
                start.arg("MIGRATION").arg("IMPORT").arg(ranges);
                target
            }
            Self::Valkey => {
                start.arg(&["MIGRATESLOTS", "SLOTSRANGE"]).arg(ranges).arg("NODE").arg(&target.me.id);
                source
            }
        };
        let refusal = nodes.with(&leader.addr, |leader| match leader.call(&start)? {
            Value::ServerError(error) => Ok(Some(leader.refusal("the job", &error).message().to_owned())),
            _ => Ok(None),
        })?;
        if refusal.is_some() {
            return Ok(refusal);
        }

        let wait =
            |end: &Seen| nodes.with(&end.addr, |end| self.wait(end, slots, (nodes, workers.survey), workers.observer));
        let owns = |end: &Seen| Ok::<_, Error>(slots.is_subset(&nodes.with(&end.addr, read_own_view)?.1.slot_set()));
        let at_leader = wait(leader);
        if self == Self::Redis && at_leader.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io) {
            workers
                .observer
                .warn(&format!("{} does not answer; waiting for its job to end on the source", target.addr));
        }
        let at_source = if self == Self::Valkey { at_leader.clone() } else { wait(source) };
        let at_target = wait(target);
        let gave_up = at_source.as_ref().is_ok_and(|job| job.as_ref().is_some_and(Transfer::has_failed));
        match (owns(target), owns(source)) {
            (Ok(true), _) if gave_up => Err(ErrorKind::Unsafe.error(format!(
                "{} gave up on its job, and {} took {} all the same. That happens if the target stalls, or the source \
                 is failed over by hand. What clients wrote to those slots in between may be lost",
                source.addr,
                target.addr,
                name(slots)
            ))),
            (Ok(true), _) => Ok(None),
            (Ok(false), Ok(true)) => {
                workers.observer.check_interrupt()?;
                let problem =
                    [at_leader?, at_source?, at_target?].into_iter().flatten().find(|job| !job.problem.is_empty());
                Ok(Some(problem.map_or_else(|| "the job was cancelled".into(), |job| job.problem)))
            }
            (Err(error), Ok(true)) if gave_up && is_stalled(&error) => Err(ErrorKind::Unsafe.error(format!(
                "{error}. The source has given up on their job, and serves {} again. If the target had reached the \
                 switch, it will take them when it wakes, and what clients write to them until then may be lost. To \
                 prevent that, end its process and start it again",
                name(slots)
            ))),
            (Err(error), Ok(true)) if gave_up => Err(ErrorKind::Io.error(format!(
                "{error}. Its job has ended, and the source serves {} again. If the target died in the switch, remove \
                 those from the `myself` line of its nodes.conf before you start it, or it could take them back",
                name(slots)
            ))),
            (Err(error), Ok(true)) | (Ok(false), Err(error)) => Err(error),
            (Err(error), _) => Err(unconfirmed(&error, slots)),
            (Ok(false), Ok(false)) => {
                Err(unconfirmed(&ErrorKind::Io.error("it does not own the slots of its job").at(&target.addr), slots))
            }
        }
    }
}

fn is_stalled(error: &Error) -> bool {
    error.fault() == Some(ServerFault::TimedOut)
}

fn unconfirmed(error: &Error, slots: &SlotSet) -> Error {
    ErrorKind::Unsafe.error(format!(
        "{error}. An atomic job has moved {} to it, and its replicas have not confirmed that. If one of them takes \
         over without them, the keys of those slots may be lost",
        name(slots)
    ))
}
