//! What a cold change does to the database behind the cache.

use alloc::{format, string::String, vec::Vec};

use serde::Serialize;

use super::Diff;
use crate::{ErrorKind, Result, Topology, document::limits};

/// The traffic that a cache serves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traffic {
    /// Requests a second.
    pub qps: f64,
    /// Cache reads for each request.
    pub reads_per_request: f64,
    /// The share of those reads that hit today, from 0 to 1. Each miss is one database read.
    pub hit_rate: f64,
    /// The most reads a second that the database can serve, today's misses included.
    pub db_capacity: Option<f64>,
}

/// The database's load just after a change in which no data is copied. Rates are reads a second.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DatabaseEffect {
    /// The reads that the cache gets.
    pub cache_reads: f64,
    /// The hit rate today.
    pub hit_rate_before: f64,
    /// The hit rate just after the change.
    pub hit_rate_after: f64,
    /// The reads that the database gets today.
    pub reads_before: f64,
    /// The reads that it gets just after the change.
    pub reads_after: f64,
    /// The difference.
    pub extra_reads: f64,
    /// The part of that for keys with no owner, which miss for as long as they have none.
    pub lasting_reads: f64,
    /// The most that the database can serve, if that was given.
    pub capacity: Option<f64>,
    /// Whether `reads_after` is within the capacity.
    pub fits: Option<bool>,
    /// In how many steps of a ramp the change fits, if the cache warms up after each. Null if in none, or with no capacity.
    pub steps: Option<u64>,
    /// Why it fits in no number of steps.
    pub obstacle: Option<String>,
    /// If it does not fit at once, the best sequence of changes to the system's own settings that was found, for clients
    /// that cannot follow a ramp. Empty if none that was tried fits.
    pub native_steps: Option<Vec<NativeStep>>,
    /// The traffic that these figures assume.
    #[serde(skip)]
    pub traffic: Traffic,
}

/// One of a sequence of changes to a system's own settings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NativeStep {
    /// What to change, in words.
    pub change: String,
    /// The share of reads that it makes cold.
    pub cold: f64,
    /// The reads a second that the database gets just after it.
    pub reads: f64,
    /// The topology after it.
    pub topology: Topology,
}

impl DatabaseEffect {
    /// The reads that the database gets just after a step that makes this part of the change.
    pub fn reads_in_step(&self, part: f64) -> f64 {
        tidy(self.reads_before + self.lasting_reads + part * (self.extra_reads - self.lasting_reads))
    }

    /// The `obstacle` of a change that needs a longer ramp than there can be.
    #[doc(hidden)]
    pub fn too_many_steps() -> String {
        format!("It would take more than {} steps.", limits::RAMP_STEPS.max)
    }
}

impl Diff {
    /// Sets `database` for this traffic.
    ///
    /// ```
    /// use shardroute::{Router, Traffic, diff};
    ///
    /// let one = Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1"]}"#)?;
    /// let mut change = diff(&one, &Router::from_json(r#"{"scheme": "modulo", "nodes": ["a:1", "b:1"]}"#)?);
    /// change.estimate_database(Traffic { qps: 1000.0, reads_per_request: 1.0, hit_rate: 0.9, db_capacity: Some(300.0) })?;
    /// let database = change.database.unwrap();
    /// assert_eq!((database.extra_reads, database.fits, database.steps), (450.0, Some(false), Some(3)));
    /// # Ok::<(), shardroute::Error>(())
    /// ```
    pub fn estimate_database(&mut self, traffic: Traffic) -> Result<()> {
        traffic.check()?;
        self.require_coverage()?;
        let Traffic { qps, reads_per_request, hit_rate, db_capacity: capacity } = traffic;
        let cache_reads = qps * reads_per_request;
        let reads_before = tidy(cache_reads * (1.0 - hit_rate));
        let [extra_reads, lasting_reads] = [self.cold, self.stays_cold].map(|cold| tidy(cache_reads * hit_rate * cold));
        let reads_after = tidy(reads_before + extra_reads);
        let steps = capacity.map(|capacity| {
            let room = tidy(capacity - reads_before - lasting_reads);
            let steps = libm::ceil((extra_reads - lasting_reads) / room - 1e-9).max(2.0) as u64;
            match self.ramp_obstacle {
                _ if reads_after <= capacity => Ok(1),
                _ if reads_before >= capacity => Err("It has no room today, so no number of steps would do.".into()),
                _ if room <= 0.0 => Err("No number of steps would do, since keys with no owner do not warm up.".into()),
                Some(obstacle) => Err(format!("It cannot be made in cold steps, since {obstacle}.")),
                None if steps > limits::RAMP_STEPS.max as u64 => Err(DatabaseEffect::too_many_steps()),
                None => Ok(steps),
            }
        });
        self.database = Some(DatabaseEffect {
            cache_reads,
            hit_rate_before: hit_rate,
            hit_rate_after: hit_rate * (1.0 - self.cold),
            reads_before,
            reads_after,
            extra_reads,
            lasting_reads,
            capacity,
            fits: capacity.map(|capacity| reads_after <= capacity),
            steps: steps.clone().and_then(Result::ok),
            obstacle: steps.and_then(Result::err),
            native_steps: None,
            traffic,
        });
        Ok(())
    }
}

impl Traffic {
    fn check(&self) -> Result<()> {
        const MAX: f64 = 1e12;
        let figures = [
            ("qps", self.qps, MAX),
            ("reads_per_request", self.reads_per_request, MAX),
            ("hit_rate", self.hit_rate, 1.0),
            ("db_capacity", self.db_capacity.unwrap_or(0.0), MAX),
        ];
        for (name, figure, max) in figures {
            if !(0.0..=max).contains(&figure) {
                let message = format!("got {figure}, expected a number from 0 to {max}");
                return Err(ErrorKind::InvalidArgument.error(message).at_option(name));
            }
        }
        Ok(())
    }
}

/// Drops rounding noise, which would otherwise decide whether a load that is exactly at the capacity fits.
fn tidy(figure: f64) -> f64 {
    libm::round(figure * 1e3) / 1e3 + 0.0
}
