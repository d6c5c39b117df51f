//! How long each of several `MONITOR` logs ran. Their counts can be added only if that is the same.

use shardroute::{ErrorKind, Result, units};

use super::source::Source;

/// With fewer lines, the first and the last say little about when the recording started and stopped.
const ENOUGH_LINES: usize = 100;
/// How much longer than another one log may run.
const TOLERANCE: f64 = 1.25;

#[derive(Default)]
pub struct LogSpan {
    first: Option<f64>,
    last: Option<f64>,
    lines: usize,
}

impl LogSpan {
    pub fn push(&mut self, chunk: &[u8]) {
        // A chunk may start in the middle of a line, and so of its time.
        let rest = &chunk[memchr::memchr(b'\n', chunk).unwrap_or(chunk.len())..];
        let mut times = rest.split(|&byte| byte == b'\n').filter_map(time);
        self.last = times.clone().next_back().or(self.last);
        self.first = self.first.or_else(|| times.next());
        self.lines += memchr::memchr_iter(b'\n', chunk).count();
    }

    fn seconds(&self) -> Option<f64> {
        Some(self.last? - self.first?).filter(|_| self.lines >= ENOUGH_LINES)
    }
}

fn time(line: &[u8]) -> Option<f64> {
    let (time, _) = line.split_at(memchr::memchr(b' ', line)?);
    str::from_utf8(time).ok()?.parse().ok()
}

/// Refuses logs that were cut to one length, as by `head`: that makes every node look equally busy. Any others that
/// differ in time get a note, since a node may just have been idle.
pub fn compare(logs: &[(&Source, LogSpan)]) -> Result<Option<String>> {
    let timed = logs.iter().filter_map(|(source, span)| Some((span.seconds()?, span.lines, source)));
    let shortest = timed.clone().min_by(|a, b| a.0.total_cmp(&b.0));
    let longest = timed.max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((short, long)) = shortest.zip(longest).filter(|(short, long)| long.0 > short.0 * TOLERANCE) else {
        return Ok(None);
    };
    let times =
        format!("{} spans {} and {} spans {}", short.2, units::duration(short.0), long.2, units::duration(long.0));
    if short.1.abs_diff(long.1) <= 1 {
        return Err(ErrorKind::InvalidWorkload.error(format!(
            "{times}, with as many lines in each, so they do not show which node is busier; \
             record every server for the same time, as with `timeout 10 redis-cli monitor`"
        )));
    }
    Ok(Some(format!(
        "The logs differ in length: {times}. The nodes compare fairly only if all were recorded for as long."
    )))
}
