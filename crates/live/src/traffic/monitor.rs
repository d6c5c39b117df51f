//! `MONITOR` on every master at once, until the time is up or the logs reach their bound.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use redis::cmd;
use shardroute::{
    Error, ErrorKind, Result, units,
    workload::{Covers, Entry, LoadSummary, Measures},
};
use shardroute_core::text::quote_bytes;
use shardroute_formats::workload::{CHUNK, Format, Options, Reader};

use super::{no_traffic, seconds};
use crate::{Connection, parallel::all_at_once, servers::Server};

/// The bytes of all logs together. They are parsed afterwards, so that no server has to buffer them for us.
const MAX_BYTES: usize = 128_000_000;
/// How soon a quiet server's reader sees that it is time to stop.
const POLL: Duration = Duration::from_millis(10);

pub(super) fn record<E: From<Error>>(
    servers: &[Server],
    duration: Duration,
    mut each: impl FnMut(&[Entry<'_>], Measures) -> Result<(), E>,
) -> Result<LoadSummary, E> {
    // A log has every database of its server.
    let mut seen = HashSet::new();
    let servers = servers.iter().filter(|server| seen.insert(server.identity()));
    let connections = all_at_once(servers, |server| Ok((server.connect()?, server.access.timeout())))?;
    let recording = Recording { started: Instant::now(), duration, bytes: AtomicUsize::new(0) };
    let logs = all_at_once(connections, |(connection, timeout)| recording.read(connection, timeout))?;
    let lasted = logs.iter().map(|&(_, lasted)| lasted).min().unwrap_or(duration).min(duration);

    let mut any_rows = false;
    let mut each = |entries: &[Entry<'_>], measures| {
        any_rows = true;
        each(entries, measures)
    };
    let mut reader = Reader::new(Options { format: Some(Format::Monitor), ..Options::default() });
    logs.into_iter().try_for_each(|(log, _)| reader.push(&log, &mut each))?;
    let mut notes = reader.finish(each)?.notes;
    if !any_rows {
        return Err(no_traffic(lasted).into());
    }
    let bound = format!(", when the logs had reached {}", units::bytes(MAX_BYTES as u64));
    let stopped = if lasted < duration { &bound } else { "" };
    notes.insert(0, format!("Requests were recorded with MONITOR, which stopped after {}{stopped}.", seconds(lasted)));
    Ok(LoadSummary { notes, covers: Covers::EveryNode, duration: Some(lasted), ..LoadSummary::default() })
}

struct Recording {
    started: Instant,
    duration: Duration,
    bytes: AtomicUsize,
}

impl Recording {
    /// One server's log, and when it was stopped.
    fn read(&self, mut connection: Connection, timeout: Duration) -> Result<(Vec<u8>, Duration)> {
        let addr = connection.addr().to_owned();
        let failed = |message: &str| Err(ErrorKind::Io.error(message).at(&addr));
        let mut log = Vec::new();
        let mut buffer = vec![0; CHUNK];
        let mut stopped = None;
        connection.send(&cmd("MONITOR").get_packed_command())?;
        loop {
            let is_over = self.started.elapsed() >= self.duration || self.bytes.load(Relaxed) >= MAX_BYTES;
            if is_over && stopped.is_none() {
                stopped = Some(self.started.elapsed());
                // The server then sends what it still holds, so a busy one's log covers the same time as the others.
                connection.send(&cmd("QUIT").get_packed_command())?;
            }
            match (connection.read_raw(&mut buffer, stopped.map_or(POLL, |_| timeout))?, stopped) {
                (Some(0), Some(stopped)) => return Ok((log, stopped)),
                (Some(0), None) => return failed("the server closed the connection during MONITOR"),
                (None, Some(_)) => return failed("the server did not end MONITOR (see --timeout)"),
                (None, None) => {}
                (Some(count), _) => {
                    log.extend_from_slice(&buffer[..count]);
                    if self.bytes.fetch_add(count, Relaxed) > 4 * MAX_BYTES {
                        return failed("its MONITOR log grows faster than it can be read; measure for less time");
                    }
                }
            }
            if let Some(refusal) = log.strip_prefix(b"-") {
                return failed(&format!("MONITOR was refused: {}", quote_bytes(refusal.trim_ascii())));
            }
        }
    }
}
