//! Wording that the pages share with the terminal.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use shardroute::{
    DatabaseEffect, Diff, Method, OutageEffect,
    plan::{Plan, Sampling},
    units,
    workload::Measure,
};
use shardroute_core::text::{list, percent};

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// `1 key` or `1,234 keys`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// How amounts of a measure are written.
pub fn writer(measure: Measure) -> fn(u64) -> String {
    if measure == Measure::Bytes { units::bytes } else { grouped }
}

/// Reads a second, to the nearest one.
pub fn rate(reads: f64) -> String {
    grouped((reads + 0.5) as u64)
}

/// A sample's margin in percentage points, rounded up.
pub fn margin(margin: f64) -> String {
    format!("±{:.2}%", margin * 100.0 + 0.004_999)
}

/// `+1.50%` or `-1.50%`, and nothing for no change.
pub fn change(before: f64, after: f64) -> String {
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
fn fates(shares: [f64; 3], subject: &str) -> String {
    let fates = shares.into_iter().zip(["are unreachable", "are remapped to other nodes", "fail over to a replica"]);
    let fates: Vec<_> = fates.filter(|&(share, _)| share > 0.0).collect();
    let Some(((share, fate), rest)) = fates.split_first() else { return format!("No {subject} are affected") };
    let rest = rest.iter().map(|(share, fate)| format!("{} {fate}", percent(*share)));
    list([format!("{} of {subject} {fate}", percent(*share))].into_iter().chain(rest), "and")
}

/// What follows an outage's headline: whether the cluster stops, and what a promotion would do.
pub fn aftermath(outage: &OutageEffect, subject: &str) -> Vec<String> {
    let stops = (outage.cluster_down && outage.unreachable < 1.0)
        .then(|| "With its default settings, the cluster then refuses every key.".into());
    let promotion = outage.after_promotion.as_ref().map(|after| {
        let verb = if after.replicas.len() == 1 { "is" } else { "are" };
        let fates = fates([after.unreachable, after.remapped, after.failed_over], subject);
        format!("Once {} {verb} promoted, as under Sentinel: {fates}.", list(&after.replicas, "and"))
    });
    stops.into_iter().chain(promotion).collect()
}

/// What goes cold, as a share, where that is more than what moves.
pub fn colder(diff: &Diff) -> Option<String> {
    let affected = diff.outage.as_ref().map_or(diff.moved, |outage| outage.unreachable + outage.remapped);
    Some(percent(diff.cold)).filter(|cold| diff.cold > affected && *cold != percent(affected))
}

/// How a diff's figures were found.
pub fn basis(diff: &Diff) -> String {
    let keys = counted(diff.keys.unwrap_or(0), "key");
    match (diff.method, diff.moved_keys) {
        (Method::Exact, _) if !diff.spans.is_empty() => "exact, over the ids in the ranges".into(),
        (Method::Exact, _) => "exact, over every position of the hash".into(),
        (Method::Sampled, _) => {
            format!("sampled from {keys}, {} at 95% confidence", margin(diff.margin.unwrap_or(0.0)))
        }
        (Method::Counted, _) if !diff.uncovered.is_empty() => "counted, from only some of the nodes".into(),
        (Method::Counted, Some(_)) if diff.outage.is_some() => format!("counted from {keys}"),
        (Method::Counted, Some(moved)) => format!("counted: {} of {keys}", grouped(moved)),
        (Method::Counted, None) => "counted".into(),
    }
}

/// What a plan's prediction rests on.
pub fn sampling(sample: &Sampling) -> String {
    let requests = counted(sample.requests, "request");
    let basis = format!("That predicts new traffic from a sample of {requests}, to {}", margin(sample.margin));
    match sample.needed {
        Some(needed) => format!("{basis}. The sample is too thin: about {} are needed.", grouped(needed)),
        None => format!("{basis}."),
    }
}

/// The headline of an empty plan, if it is empty for want of evidence.
pub fn no_moves(plan: &Plan) -> Option<&'static str> {
    plan.balance.as_ref()?.sample.as_ref()?.needed.map(|_| "The sample is too thin to support any move")
}

/// What keys with no owner cost, if there are any.
pub fn lasting(database: &DatabaseEffect) -> Option<String> {
    let reads = (database.lasting_reads > 0.0).then(|| rate(database.lasting_reads))?;
    Some(format!("{reads} of the extra reads are for keys with no owner, which miss for as long as the outage lasts."))
}

/// Whether the database can take a change and, if not, what would do. `None` without its capacity.
pub fn verdict(database: &DatabaseEffect) -> Option<String> {
    let capacity = database.capacity?;
    let remedy = match database.steps {
        Some(1) => return Some(format!("That fits its capacity of {}.", rate(capacity))),
        Some(steps) => format!("It would in {} steps, if the cache warms up after each.", grouped(steps)),
        None if database.reads_before >= capacity => "It has no room today, so no number of steps would do.".into(),
        None => "No number of steps would do, since keys with no owner do not warm up.".into(),
    };
    Some(format!("That does not fit its capacity of {}. {remedy}", rate(capacity)))
}

/// Control characters, and those that break a line or reorder the text around them.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
