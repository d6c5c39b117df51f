//! Whether several `MONITOR` logs ran for the same time. Their counts can be added only if they did.

use shardroute::{ErrorKind, Result, units};
use shardroute_formats::workload::LogSpan;

use super::source::Source;

/// How much longer than another one log may run.
const TOLERANCE: f64 = 1.25;
/// Recordings that are started together still differ by about this many seconds.
const JITTER: f64 = 0.5;
/// How seldom steady traffic may be taken for a shorter recording.
const SIGNIFICANCE: f64 = 0.001;

/// Refuses logs that clearly differ in time. With `--whole-load`, which says that a node was idle, they get a note.
pub fn compare(logs: &[(&Source, LogSpan)], whole_load: bool) -> Result<Option<String>> {
    let by_time = |a: &&(&Source, LogSpan), b: &&(&Source, LogSpan)| a.1.seconds().total_cmp(&b.1.seconds());
    let Some((long_source, long)) = logs.iter().max_by(by_time) else { return Ok(None) };
    let shorter = logs.iter().filter(|(_, span)| is_shorter(span, long));
    let Some((short_source, short)) = shorter.min_by(by_time) else { return Ok(None) };
    let [short_time, long_time] = [short, long].map(|span| units::duration(span.seconds()));
    let times = format!("{short_source} spans {short_time} and {long_source} spans {long_time}");
    // Logs that were cut to one length, as by `head`, make every node look equally busy.
    let is_cut = short.commands.abs_diff(long.commands) <= 1;
    if whole_load || (!is_cut && long.seconds() - short.seconds() < JITTER) {
        return Ok(Some(format!(
            "The logs differ in length: {times}. The nodes can be compared only if every log \
             was recorded for the same time."
        )));
    }
    Err(ErrorKind::InvalidWorkload.error(format!(
        "{times}, so they do not show which node is busier; record every server for the same time, as with \
         `timeout 10 redis-cli monitor`. If you did that, and a server was idle, give --whole-load"
    )))
}

/// A few commands span less than their recording did, so the gap has to be beyond chance.
fn is_shorter(span: &LogSpan, longest: &LogSpan) -> bool {
    let part = span.seconds() / longest.seconds();
    let commands = span.commands as f64;
    // The chance that this many random moments all fall within such a part of the time.
    let chance = part.powf(commands - 1.0) * (commands - (commands - 1.0) * part);
    part * TOLERANCE < 1.0 && chance < SIGNIFICANCE
}
