//! Whether `MONITOR` logs can be added up. They can if each is from another master, and all ran for the same time.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use core::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use shardroute_core::{
    ErrorKind, Result, Router,
    address::{credentials::endpoint, split_port},
};

use crate::units;

/// How much longer than another one log may run.
const TOLERANCE: f64 = 1.25;
/// Recordings that are started together still differ by about this many seconds.
const JITTER: f64 = 0.5;
/// How seldom steady traffic may be taken for a shorter recording.
const SIGNIFICANCE: f64 = 0.001;
/// Logs with fewer commands than this may well have the same number by chance.
const MANY_COMMANDS: u64 = 50;

/// One run of `MONITOR` on one server. A file holds several if they were concatenated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    /// The name of its file, if that is known.
    pub source: Option<String>,
    /// The line of the `OK` that opens it. Without one, it may be a later piece of another log.
    pub line: Option<usize>,
    /// The earliest Unix time.
    pub first: Duration,
    /// The latest Unix time.
    pub last: Duration,
    /// How many commands there are, with keys or without.
    pub commands: u64,
    /// A hash of the first command that has a key, with its time and client. An idle server's log has none.
    pub signature: Option<u64>,
    /// The lowest port of any client. A replica shows its master as a client at the master's own port.
    pub lowest_port: Option<u16>,
}

impl Recording {
    fn seconds(&self) -> f64 {
        self.last.saturating_sub(self.first).as_secs_f64()
    }

    fn spans(&self) -> String {
        match self.seconds() {
            seconds @ ..1.0 => format!("{self} spans {:.1} ms", seconds * 1000.0),
            seconds => format!("{self} spans {}", units::duration(seconds)),
        }
    }

    /// A few commands span less than their recording did, so the gap has to be beyond chance.
    fn is_shorter_than(&self, longest: &Self) -> bool {
        let part = self.seconds() / longest.seconds();
        let commands = self.commands as f64;
        // The chance that this many random moments all fall within such a part of the time.
        let chance = libm::pow(part, commands - 1.0) * (commands - (commands - 1.0) * part);
        part * TOLERANCE < 1.0 && chance < SIGNIFICANCE
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source.as_deref().unwrap_or("a log"))?;
        self.line.filter(|&line| line > 1).map_or(Ok(()), |line| write!(f, " from line {line}"))
    }
}

/// Refuses logs that would give a false picture. With `whole_load` most get a note instead.
pub(crate) fn check(logs: &[Recording], router: &Router, whole_load: bool) -> Result<Vec<String>> {
    let refuse = |message: String| Err(ErrorKind::InvalidWorkload.error(message).mentioning(&["whole_load"]));
    let mut seen = BTreeMap::new();
    for log in logs {
        if let Some(earlier) = log.signature.and_then(|signature| seen.insert(signature, log)) {
            return refuse(format!("{log} repeats {earlier}, which would count that server's load twice"));
        }
    }
    if let Some(idle) = logs.iter().find(|log| log.signature.is_none()) {
        let problem = format!("got no keys in {idle}, a MONITOR log; record it again while there is traffic");
        if seen.is_empty() {
            return refuse(problem);
        } else if !whole_load {
            return refuse(format!("{problem}. If its server is idle, give `whole_load`"));
        }
    }
    let mut notes = Vec::new();
    if let Some((log, port)) = logs.iter().find_map(|log| Some((log, server_port(log, router)?))) {
        let problem = format!(
            "{log} has commands from port {port}, where a node listens, so it is from a replica, and lacks the reads \
             that its master serves"
        );
        if !whole_load {
            return refuse(format!("{problem}; record the master. If this is the load you mean, give `whole_load`"));
        }
        notes.push(format!("The log {problem}."));
    }

    let logs = join_pieces(logs);
    let by_time = |a: &&Recording, b: &&Recording| a.seconds().total_cmp(&b.seconds());
    let Some(long) = logs.iter().max_by(by_time) else { return Ok(notes) };
    if let Some(short) = logs.iter().filter(|log| log.is_shorter_than(long)).min_by(by_time) {
        let times = format!("{} and {}", short.spans(), long.spans());
        let is_cut = short.commands.abs_diff(long.commands) <= 1;
        if !whole_load && (is_cut || long.seconds() - short.seconds() >= JITTER) {
            return refuse(format!(
                "{times}, so they do not show which node is busier; record every server for the same time, as with \
                 `timeout 10 redis-cli monitor`. If you did that, and a server was idle, give `whole_load`"
            ));
        }
        notes.push(format!(
            "The logs differ in length: {times}. The nodes can be compared only if every log was recorded for the \
             same time."
        ));
    }
    let commands = long.commands;
    if !whole_load && logs.len() > 1 && commands >= MANY_COMMANDS && logs.iter().all(|log| log.commands == commands) {
        return refuse(format!(
            "every log has {commands} commands, as after `head`, so every node would look equally busy; record every \
             server for the same time. If the logs were not cut, give `whole_load`"
        ));
    }
    Ok(notes)
}

/// Ports are compared, since a log has IP addresses where the topology may have hostnames.
fn server_port(log: &Recording, router: &Router) -> Option<u16> {
    let mut ports = router.nodes().iter().filter_map(|node| split_port(endpoint(&node.addr))?.1.parse::<u16>().ok());
    log.lowest_port.filter(|&lowest| ports.any(|port| port == lowest))
}

/// The logs that have keys, with one that was split into consecutive pieces made whole again.
fn join_pieces(logs: &[Recording]) -> Vec<Recording> {
    let mut pieces: Vec<_> = logs.iter().filter(|log| log.signature.is_some()).collect();
    pieces.sort_by_key(|piece| piece.first);
    let mut joined: Vec<Recording> = Vec::new();
    for piece in pieces {
        let earlier = joined.iter_mut().filter(|log| piece.line.is_none() && log.last <= piece.first);
        match earlier.max_by_key(|log| log.last) {
            Some(log) if (piece.first - log.last).as_secs_f64() < JITTER => {
                log.last = piece.last;
                log.commands = log.commands.saturating_add(piece.commands);
            }
            _ => joined.push(piece.clone()),
        }
    }
    joined
}
