//! The load on every master over the same few seconds. It changes no setting.

mod monitor;
mod slot_stats;

use std::time::Duration;

use shardroute::{
    Error, ErrorKind, Result,
    workload::{Entry, LoadSummary, Measures},
};
use shardroute_core::scheme::Protocol;

use crate::servers::Server;

/// What to measure.
#[derive(Clone, Copy, Debug)]
pub struct TrafficOptions {
    /// For how long.
    pub duration: Duration,
    /// Whether the load has to be known by key. Otherwise the load on each slot will do.
    pub needs_keys: bool,
    /// Whether the stored keys come from elsewhere. Otherwise the rows have what a cluster counts of them.
    pub has_sizes: bool,
}

/// Measures by `CLUSTER SLOT-STATS` if that will do and every master has it enabled, and otherwise by `MONITOR`.
///
/// `announce` is told which, and what it costs, before the measuring starts.
pub fn measure<E: From<Error>>(
    servers: &[Server],
    options: TrafficOptions,
    announce: impl FnOnce(&str),
    each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
) -> Result<LoadSummary, E> {
    for server in servers {
        let problem = match (server.protocol, server.field("role")) {
            (Protocol::Memcached, _) => "it is memcached, expected Redis or Valkey, whose traffic can be measured",
            (_, Some("slave")) => "it is a replica, expected a master, which serves the reads",
            _ => continue,
        };
        return Err(ErrorKind::Unsupported.error(problem).at(&server.endpoint).into());
    }
    let could_count = !options.needs_keys && servers.iter().all(Server::is_in_cluster);
    if could_count && let Some(counting) = slot_stats::start(servers)? {
        announce(&format!("reading CLUSTER SLOT-STATS now and in {}", seconds(options.duration)));
        return counting.finish(options, each);
    }
    let instead = if could_count { ". With cluster-slot-stats-enabled, newer servers need no MONITOR" } else { "" };
    announce(&format!(
        "running MONITOR on every master for up to {}, which can halve the throughput of a busy server{instead}",
        seconds(options.duration)
    ));
    monitor::record(servers, options.duration, each)
}

fn seconds(duration: Duration) -> String {
    shardroute::units::duration(duration.as_secs_f64())
}

fn no_traffic(duration: Duration) -> Error {
    let message = format!("saw no command with a key in {}; measure again while there is traffic", seconds(duration));
    ErrorKind::InvalidWorkload.error(message)
}
