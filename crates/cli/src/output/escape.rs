//! Keeping users' text from acting on a terminal, or on the layout of a line.

use std::{borrow::Cow, fmt::Write};

pub use shardroute_report::words::is_unsafe;

/// A sentence, with its unsafe characters escaped.
pub fn prose(text: &str) -> String {
    let mut escaped = String::new();
    push_escaped(&mut escaped, text, is_unsafe);
    escaped
}

/// A key, name or address: as it is, or else in quotes with escapes. No two values are written alike.
pub fn value(bytes: &[u8]) -> Cow<'_, str> {
    if let Some(plain) = str::from_utf8(bytes).ok().filter(|text| !text.starts_with('"') && !text.contains(is_unsafe)) {
        return plain.into();
    }
    let mut quoted = String::from('"');
    for chunk in bytes.utf8_chunks() {
        push_escaped(&mut quoted, chunk.valid(), |character| is_unsafe(character) || matches!(character, '"' | '\\'));
        _ = write!(quoted, "{}", chunk.invalid().escape_ascii());
    }
    (quoted + "\"").into()
}

/// A key that a result holds either as text or as hex, written as [`value`] does.
pub fn text_or_hex(text: &Option<String>, hex: &Option<String>) -> String {
    let decoded = hex.as_ref().and_then(|hex| hex::decode(hex).ok()).unwrap_or_default();
    value(text.as_ref().map_or(&decoded, |text| text.as_bytes())).into()
}

/// An address, or `-` for no owner.
pub fn owner(addr: Option<&str>) -> Cow<'_, str> {
    match addr {
        None => "-".into(),
        Some("-") => "\"-\"".into(),
        Some(addr) => value(addr.as_bytes()),
    }
}

fn push_escaped(escaped: &mut String, text: &str, needs_escape: impl Fn(char) -> bool) {
    for character in text.chars() {
        if needs_escape(character) { escaped.extend(character.escape_default()) } else { escaped.push(character) }
    }
}
