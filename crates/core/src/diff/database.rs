//! What a cold change does to the database behind the cache.

use alloc::format;

use serde::Serialize;

use super::Diff;
use crate::{ErrorKind, Result};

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
    /// In how many equal steps the change fits, if the cache warms up after each. Null if in none, or with no capacity.
    pub steps: Option<u64>,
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
        let steps = capacity.and_then(|capacity| {
            let room = tidy(capacity - reads_before - lasting_reads);
            let steps = || libm::ceil((extra_reads - lasting_reads) / room - 1e-9).max(2.0) as u64;
            if reads_after <= capacity { Some(1) } else { (room > 0.0).then(steps) }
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
            steps,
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
