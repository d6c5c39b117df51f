//! Finding a redirect in a server's reply, or in a client's message about it.

use super::RedirectKind;
use crate::{Slot, cpu::words::as_short_graphic_ascii};

/// Each kind, with its word on the wire and the class of redis-py's exception, which drops that word.
const KINDS: [(RedirectKind, &str, &str); 5] = [
    (RedirectKind::Moved, "MOVED", "MovedError"),
    (RedirectKind::Ask, "ASK", "AskError"),
    (RedirectKind::TryAgain, "TRYAGAIN", "TryAgainError"),
    (RedirectKind::CrossSlot, "CROSSSLOT", "ClusterCrossSlotError"),
    (RedirectKind::ClusterDown, "CLUSTERDOWN", "ClusterDownError"),
];

/// The kind and the rest of a `MOVED` or `ASK` as a server sends it, which is nearly every reply.
#[inline(always)]
pub(super) fn as_sent(reply: &[u8]) -> Option<(RedirectKind, &[u8])> {
    let reply = reply.strip_prefix(b"-").unwrap_or(reply).trim_ascii_end();
    let moved = reply.strip_prefix(b"MOVED ").map(|detail| (RedirectKind::Moved, detail));
    let found = moved.or_else(|| reply.strip_prefix(b"ASK ").map(|detail| (RedirectKind::Ask, detail)));
    // Anything after the port, such as the URL that Ruby's clients add, is for `as_printed`.
    found.filter(|_| reply.last().is_some_and(u8::is_ascii_digit))
}

/// The kind and the rest of any redirect, as sent or as a client prints it.
pub(super) fn as_printed(reply: &[u8]) -> Option<(RedirectKind, &[u8])> {
    let reply = core::str::from_utf8(reply).ok()?.trim();
    let (word, rest) = first_word(reply.strip_prefix('-').unwrap_or(reply));
    let (kind, detail) = match kind_of_code(word) {
        // Ruby's clients add the server's URL or the exception's class.
        Some(kind) if rest.ends_with(')') => (kind, first_words(rest)),
        Some(kind) => (kind, rest),
        None => in_message(reply).map(|(kind, detail)| (kind, first_words(detail)))?,
    };
    Some((kind, detail.as_bytes()))
}

fn kind_of_code(word: &str) -> Option<RedirectKind> {
    KINDS.iter().find(|known| known.1 == word).map(|known| known.0)
}

/// The kind that a label names: redis-py's `MovedError:`, or redis-rs's `Moved:`.
fn kind_of_label(label: &str) -> Option<RedirectKind> {
    let class = label.strip_suffix(':')?.rsplit('.').next()?;
    KINDS.iter().find(|known| known.2 == class || known.1.eq_ignore_ascii_case(class)).map(|known| known.0)
}

/// Finds the reply in a client's own message, where it follows a label.
#[cold]
fn in_message(message: &str) -> Option<(RedirectKind, &str)> {
    let mut named = None;
    let mut follows_label = true;
    let mut rest = message;
    while !rest.is_empty() {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "-\"'({".contains(c));
        if let Some(reply) = after_pipeline_remark(rest) {
            rest = reply;
            follows_label = true;
        }
        let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        if let Some(kind) = kind_of_code(word).filter(|_| follows_label) {
            return Some((kind, after));
        }
        if let Some(kind) = named {
            return Some((kind, rest));
        }
        // Another error may repeat a key or an argument, which could spell a redirect.
        if (follows_label && is_other_code(word)) || rest.starts_with("unknown command") {
            return None;
        }
        // JSON has no blank after a field's name.
        let (word, after) = word.find(":\"").map_or((word, after), |colon| rest.split_at(colon + 1));
        named = kind_of_label(word);
        follows_label = word.ends_with(':') || word == "error)" || (word.ends_with("Error") && after.starts_with('('));
        rest = after;
    }
    named.map(|kind| (kind, ""))
}

/// The reply in redis-py's `Command # 1 (GET foo) of pipeline caused error: ...`. Some versions print it as a tuple.
fn after_pipeline_remark(text: &str) -> Option<&str> {
    let (_, reply) = text.strip_prefix("Command # ")?.rsplit_once(" of pipeline caused error: ").unwrap_or(("", ""));
    Some(reply.trim_start_matches(['(', '\'']))
}

/// Whether a word is an error's code, and not a log's level.
fn is_other_code(word: &str) -> bool {
    let is_level = ["ERROR", "WARN", "WARNING", "FATAL", "INFO", "DEBUG"].contains(&word);
    word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_uppercase()) && !is_level
}

/// The slot and the address, without what a client has put after them.
fn first_words(detail: &str) -> &str {
    let (slot, rest) = first_word(detail);
    let addr = rest.split(|c: char| c.is_whitespace() || c == '"').next().unwrap_or_default();
    let end = (slot.len() + 1 + addr.len()).min(detail.len());
    detail[..end].trim_end_matches(['.', ',', ';', ')', ']', '"', '\''])
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// Reads `SLOT HOST:PORT`. It works on bytes, so that only an unusual host is checked as UTF-8.
#[inline(always)]
pub(super) fn target(detail: &[u8]) -> Option<(Slot, &str, u16)> {
    let (slot, [b' ', addr @ ..]) = leading_number(detail)? else { return None };
    let colon = addr.iter().rposition(|&byte| byte == b':')?;
    let (port, []) = leading_number(&addr[colon + 1..])? else { return None };
    let ([b'[', host @ .., b']'] | host) = &addr[..colon];
    Some((Slot::new(slot)?, as_short_graphic_ascii(host).or_else(|| as_word(host))?, port))
}

/// The number that the digits at the start spell, and what follows them.
#[inline(always)]
fn leading_number(text: &[u8]) -> Option<(u16, &[u8])> {
    let mut number: u16 = 0;
    let mut rest = text;
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        number = (10 * u32::from(number) + u32::from(digit - b'0')).try_into().ok()?;
        rest = after;
    }
    (rest.len() < text.len()).then_some((number, rest))
}

fn as_word(bytes: &[u8]) -> Option<&str> {
    core::str::from_utf8(bytes).ok().filter(|text| !text.contains(|c: char| c.is_whitespace() || c.is_control()))
}
