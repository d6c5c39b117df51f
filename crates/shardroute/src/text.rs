//! Wording shared by messages and results.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::Display;

pub use crate::cpu::places::places_of;

/// A user's text as a message shows it: in quotes, with control characters escaped, and cut if long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// `a, b or c`, with `and` or `or` as the conjunction. A long list is cut, and says how many are left out.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(24).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// What to say after a wrong word: the nearest right one if any is close, and all that would work.
pub fn expected<'a>(found: &str, choices: impl IntoIterator<Item = &'a str> + Clone) -> String {
    let all = list(choices.clone(), "or");
    match nearest(found, choices) {
        Some(choice) => format!("did you mean {}? Expected {all}", quote(choice)),
        None => format!("expected {all}"),
    }
}

/// The choice that `found` is most likely a misspelling of.
pub fn nearest<'a>(found: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let found: Vec<u8> = found.bytes().take(64).map(|byte| byte.to_ascii_lowercase()).collect();
    let close = choices.into_iter().filter(|choice| choice.len() <= 64).filter_map(|choice| {
        let edits = edit_distance(&found, choice.as_bytes());
        let extends = found.len().min(choice.len()) >= 3 && found.iter().zip(choice.bytes()).all(|(a, b)| *a == b);
        (edits <= choice.len().div_ceil(3) || extends).then_some((edits, choice))
    });
    close.min_by_key(|&(edits, _)| edits).map(|(_, choice)| choice)
}

fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, x) in a.iter().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.iter().enumerate() {
            let best = (diagonal + usize::from(x != y)).min(row[j].min(row[j + 1]) + 1);
            diagonal = core::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}

/// A share as a percentage that never rounds a little to nothing, or nearly all to all.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        100.0.. => "100%".into(),
        ..0.005 => "<0.01%".into(),
        99.995.. => ">99.99%".into(),
        percent => format!("{percent:.2}%"),
    }
}

/// A run of slots as Redis writes it: `7` or `0-5460`.
pub fn slot_range([first, last]: [u16; 2]) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

/// Bytes as results hold them: as text if they are UTF-8, or else as hex. Exactly one of the two is present.
pub fn text_or_hex(bytes: &[u8]) -> (Option<String>, Option<String>) {
    match core::str::from_utf8(bytes) {
        Ok(text) => (Some(text.into()), None),
        Err(_) => (None, Some(hex::encode(bytes))),
    }
}

/// Bytes as a message shows them: like [`quote`], with `\xNN` for what is not UTF-8.
pub fn quote_bytes(bytes: &[u8]) -> String {
    match core::str::from_utf8(bytes) {
        Ok(text) => quote(text),
        Err(_) if bytes.len() > 80 => format!("\"{}\"...", bytes[..80].escape_ascii()),
        Err(_) => format!("\"{}\"", bytes.escape_ascii()),
    }
}
