//! Keeping users' text from acting on a terminal, or on the layout of a line.

use alloc::{borrow::Cow, string::String};
use core::fmt::Write;

/// Control characters, and those that break a line or reorder the text around them.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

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
pub fn key(text: &Option<String>, hex: &Option<String>) -> String {
    value(&key_bytes(text, hex)).into()
}

pub(crate) fn key_bytes<'a>(text: &'a Option<String>, hex: &Option<String>) -> Cow<'a, [u8]> {
    let decoded = || hex.as_ref().and_then(|hex| hex::decode(hex).ok()).unwrap_or_default().into();
    text.as_ref().map_or_else(decoded, |text| text.as_bytes().into())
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
