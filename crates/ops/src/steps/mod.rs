//! Making a change in steps that the database behind the cache can bear.

mod native;
mod ramp;
mod sample;

use alloc::vec::Vec;

pub(crate) use ramp::Crossings;
pub(crate) use sample::Sample;
use shardroute_core::{DatabaseEffect, Diff, ErrorKind, Result, Router, Traffic, document::limits};

/// The options that describe the traffic, as a diff and a plan both have them.
pub(crate) fn traffic(
    qps: Option<f64>,
    hit_rate: Option<f64>,
    reads_per_request: Option<f64>,
    db_capacity: Option<f64>,
) -> Result<Option<Traffic>> {
    let missing = |option, message| Err(ErrorKind::InvalidArgument.error(message).at_option(option));
    match (qps, hit_rate) {
        (Some(qps), Some(hit_rate)) => {
            Ok(Some(Traffic { qps, reads_per_request: reads_per_request.unwrap_or(1.0), hit_rate, db_capacity }))
        }
        (None, None) if reads_per_request.is_none() && db_capacity.is_none() => Ok(None),
        (None, _) => missing("qps", "missing, expected requests a second, to estimate the database's load"),
        (_, None) => missing("hit_rate", "missing, expected today's hit rate, such as 0.99"),
    }
}

/// Corrects a diff's number of steps for a workload, whose hot keys and tags each change over at once.
pub(crate) fn count_steps(diff: &mut Diff, crossings: &Crossings) {
    let Some(database) = diff.database.as_mut() else { return };
    let Some((fewest, capacity)) = database.steps.filter(|&steps| steps > 1).zip(database.capacity) else { return };
    let fits = |part: f64| database.reads_in_step(part) <= capacity;
    let heaviest = crossings.heaviest_part();
    let mut counts = (fewest..=limits::RAMP_STEPS.max as u64).take_while(|_| fits(heaviest));
    let steps = counts.find(|&steps| crossings.parts(steps).into_iter().all(fits));
    if steps.is_none() {
        database.obstacle = Some(match fits(heaviest) {
            true => DatabaseEffect::too_many_steps(),
            false => "No number of steps would do, since one key or tag alone has too many reads to go cold.".into(),
        });
    }
    database.steps = steps;
}

/// Says how a change that does not fit at once could be made: by a ramp, and by changes to the system's own settings.
pub(crate) fn advise(diff: &mut Diff, routers: [&Router; 2], sample: &Sample, traffic: Traffic, keep_data: bool) {
    if diff.database.as_ref().is_none_or(|database| database.fits != Some(false)) {
        return;
    }
    count_steps(diff, &Crossings::new(routers, sample));
    let method = diff.method;
    let Some(database) = diff.database.as_mut() else { return };
    let search = || native::search(routers, method, sample, traffic, keep_data);
    database.native_steps = Some(if database.steps.is_some() { search() } else { Vec::new() });
}
