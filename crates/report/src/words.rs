//! Wording that the pages share with the terminal.

use alloc::{
    format,
    string::{String, ToString},
};

use shardroute::{DatabaseEffect, Diff, Method, text::percent, units, workload::Measure};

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

/// How a diff's figures were found.
pub fn basis(diff: &Diff) -> String {
    let keys = counted(diff.keys.unwrap_or(0), "key");
    match (diff.method, diff.moved_keys) {
        (Method::Exact, _) if !diff.spans.is_empty() => "exact, over the ids in the ranges".into(),
        (Method::Exact, _) => "exact, over every position of the hash".into(),
        (Method::Sampled, _) => {
            format!("sampled from {keys}, {} at 95% confidence", margin(diff.margin.unwrap_or(0.0)))
        }
        (Method::Counted, Some(moved)) => format!("counted: {} of {keys}", grouped(moved)),
        (Method::Counted, None) => "counted".into(),
    }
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
