//! Wording shared by messages and results.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt::Display;

pub use crate::cpu::offsets::offsets_of;

/// A user's text as a message shows it: in quotes, with control characters escaped, and cut if long.
/// Credentials in an address are hidden.
pub fn quote(text: &str) -> String {
    quote_verbatim(&crate::address::credentials::hide(text))
}

fn quote_verbatim(text: &str) -> String {
    let (shown, more) = text.char_indices().nth(80).map_or((text, ""), |(cut, _)| (&text[..cut], "..."));
    format!("{shown:?}{more}")
}

/// `a, b or c`, with `and` or `or` as the conjunction. A long list is cut, and says how many are left out.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(24).map(|item| item.to_string()).collect();
    joined(shown, items.count(), conjunction)
}

fn joined(mut shown: Vec<String>, left_out: usize, conjunction: &str) -> String {
    if left_out > 0 {
        shown.push(format!("{left_out} more"));
    }
    let last = shown.pop().unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} {conjunction} {last}", shown.join(", ")) }
}

/// A [`list`] of a user's words, each as [`quote`] shows it.
pub(crate) fn quoted_list(words: &[&str], conjunction: &str) -> String {
    list(words.iter().map(|word| quote(word)), conjunction)
}

/// What to say after a wrong word: the nearest right one if any is close, and all that would work.
pub fn expected<'a>(found: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    expected_among(found, &Vec::from_iter(choices))
}

pub(crate) fn expected_among(found: &str, choices: &[&str]) -> String {
    let all = list(choices, "or");
    match nearest(found, choices.iter().copied()) {
        Some(choice) => format!("did you mean {}? Expected {all}", quote(choice)),
        None => format!("expected {all}"),
    }
}

/// The choice that `found` is most likely a misspelling of.
pub fn nearest<'a>(found: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let found = found.as_bytes()[..found.len().min(64)].to_ascii_lowercase();
    let mut best = (usize::MAX, None);
    for choice in choices.into_iter().filter(|choice| choice.len() <= 64) {
        let edits = edit_distance(&found, choice.as_bytes());
        let extends = found.len().min(choice.len()) >= 3 && found.iter().zip(choice.bytes()).all(|(a, b)| *a == b);
        if edits < best.0 && (edits <= choice.len().div_ceil(3) || extends) {
            best = (edits, Some(choice));
        }
    }
    best.1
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

/// A key as a message shows it: like [`quote`], with nothing hidden, and `\xNN` for what is not UTF-8.
pub fn quote_bytes(bytes: &[u8]) -> String {
    match core::str::from_utf8(bytes) {
        Ok(text) => quote_verbatim(text),
        Err(_) if bytes.len() > 80 => format!("\"{}\"...", bytes[..80].escape_ascii()),
        Err(_) => format!("\"{}\"", bytes.escape_ascii()),
    }
}
