//! What is looked at between batches.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use shardroute::{ErrorKind, Result, units};

use super::{Resharding, schedule::Round, state::State, survey::Survey};
use crate::migrate::Observer;

const NOTE_EVERY: Duration = Duration::from_secs(10);

pub(super) struct Watch {
    masters: Vec<Option<String>>,
    /// The nodes that had failed before we began.
    failed: BTreeSet<String>,
    fragmented: BTreeSet<String>,
    /// When each target was last noted or first seen, and the bytes and commands that it had had by then.
    readings: BTreeMap<String, (Instant, u64, u64)>,
    noted: Option<Instant>,
}

impl Watch {
    pub fn new(survey: &Survey, state: &State) -> Self {
        let failed = survey.failed().chain(survey.absent()).map(|member| member.id.clone()).collect();
        Self {
            masters: state.masters.clone(),
            failed,
            fragmented: <_>::default(),
            readings: <_>::default(),
            noted: None,
        }
    }

    /// Stops at a failure or a failover, and before a round that a target has no room for.
    pub fn before(&mut self, round: &Round, job: &Resharding, survey: &Survey, state: &State) -> Result<()> {
        for (old, new) in
            self.masters.iter().zip(&state.masters).filter_map(|(old, new)| old.as_ref().zip(new.as_ref()))
        {
            if old != new {
                let message = format!("it has been failed over to {}", survey.addr_of(new));
                return Err(ErrorKind::Unsafe.error(message).at(survey.addr_of(old)));
            }
        }
        if let Some(member) = survey.failed().find(|member| !self.failed.contains(&member.id)) {
            return Err(ErrorKind::Unsafe.error("it has failed").at(survey.addr_of(&member.id)));
        }
        let mut arriving: BTreeMap<_, u64> = BTreeMap::new();
        for (&(_, to), slots) in &round.routes {
            *arriving.entry(to).or_default() += job.weights.of(slots.iter().copied()).bytes;
        }
        for (target, bytes) in arriving {
            let info = job.nodes.info(&state.master(&job.goal, survey, target)?.addr, "default")?;
            job.nodes.require_room(&info.addr, bytes)?;
            let reading =
                (Instant::now(), info.number("total_net_input_bytes"), info.number("total_commands_processed"));
            self.readings.entry(info.addr).or_insert(reading);
        }
        Ok(())
    }

    /// Warns of fragmentation, and notes the figures now and then. A node that does not answer is the next survey's job.
    pub fn after(&mut self, round: &Round, job: &Resharding, survey: &Survey, state: &State, observer: &dyn Observer) {
        let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = round.routes.keys().copied().unzip();
        let read = |shard, section| job.nodes.info(&state.master(&job.goal, survey, shard).ok()?.addr, section).ok();
        let sources: Vec<_> = sources.into_iter().filter_map(|shard| read(shard, "memory")).collect();
        for info in &sources {
            if let Some(warning) = info.fragmentation().filter(|_| self.fragmented.insert(info.addr.clone())) {
                observer.warn(&warning);
            }
        }
        if self.noted.is_some_and(|noted| noted.elapsed() < NOTE_EVERY) {
            return;
        }
        self.noted = Some(Instant::now());
        let mut figures = Vec::new();
        for info in targets.into_iter().filter_map(|shard| read(shard, "stats")) {
            let Some((then, bytes, commands)) = self.readings.remove(&info.addr) else { continue };
            let rate = |name, old| (info.number(name).saturating_sub(old) as f64 / then.elapsed().as_secs_f64()) as u64;
            let traffic = rate("total_net_input_bytes", bytes);
            let ops = rate("total_commands_processed", commands);
            figures.push(format!("{} takes {}/s of traffic and {ops} ops/s", info.addr, units::bytes(traffic)));
        }
        self.readings.clear();
        observer.note(&format!("batch {} of {}: {}", round.batch + 1, job.goal.batches, figures.join("; ")));
    }
}
