//! Numbers and phrases that several views and messages use.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use shardroute::{Diff, units, workload::Measure};
use shardroute_core::text::{list, percent, slot_range};

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// `1 key` or `1,234 keys`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// How amounts of a measure are written.
pub(crate) fn writer(measure: Measure) -> fn(u64) -> String {
    if measure == Measure::Bytes { units::bytes } else { grouped }
}

/// Reads a second, to the nearest one.
pub fn rate(reads: f64) -> String {
    grouped((reads + 0.5) as u64)
}

/// A sample's margin in percentage points, rounded up.
pub(crate) fn margin(margin: f64) -> String {
    format!("±{:.2}%", margin * 100.0 + 0.004_999)
}

/// `+1.50%` or `-1.50%`, and nothing for no change.
pub(crate) fn change(before: f64, after: f64) -> String {
    if before == after {
        return String::new();
    }
    format!("{}{}", if after > before { '+' } else { '-' }, percent((after - before).abs()))
}

/// What a change does to `subject`, such as `keys`. An outage or a failover is not a move, and is not called one.
pub fn headline(diff: &Diff, subject: &str) -> String {
    match &diff.outage {
        Some(outage) => fates([outage.unreachable, outage.remapped, outage.failed_over], subject),
        None if diff.moved == 0.0 && diff.failed_over > 0.0 => fates([0.0, 0.0, diff.failed_over], subject),
        None => format!("{} of {subject} move", percent(diff.moved)),
    }
}

/// From the shares that are unreachable, are remapped and fail over.
pub(crate) fn fates(shares: [f64; 3], subject: &str) -> String {
    let fates = shares.into_iter().zip(["are unreachable", "are remapped to other nodes", "fail over to a replica"]);
    let fates: Vec<_> = fates.filter(|&(share, _)| share > 0.0).collect();
    let Some(((share, fate), rest)) = fates.split_first() else { return format!("No {subject} are affected") };
    let rest = rest.iter().map(|(share, fate)| format!("{} {fate}", percent(*share)));
    list([format!("{} of {subject} {fate}", percent(*share))].into_iter().chain(rest), "and")
}

/// What goes cold, as a share, where that is more than what moves.
pub fn colder(diff: &Diff) -> Option<String> {
    let affected = diff.outage.as_ref().map_or(diff.moved, |outage| outage.unreachable + outage.remapped);
    Some(percent(diff.cold)).filter(|cold| diff.cold > affected && *cold != percent(affected))
}

/// A short list for one cell: `a, b, c +4 more`.
pub(crate) fn few(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    const MAX: usize = 3;
    let hidden = items.len().saturating_sub(MAX);
    let shown = items.take(MAX).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if hidden == 0 { shown } else { format!("{shown} +{} more", grouped(hidden as u64)) }
}

pub(crate) fn slot_ranges(ranges: &[[u16; 2]]) -> String {
    few(ranges.iter().copied().map(slot_range))
}

/// The last line of a list that is cut.
pub(crate) fn left_out(count: usize) -> String {
    format!("… and {} more; --json lists them all", grouped(count as u64))
}

pub(crate) fn measure_heading(measure: Measure) -> &'static str {
    ["Keys", "Bytes", "Requests"][measure as usize]
}
