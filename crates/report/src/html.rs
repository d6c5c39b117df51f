//! Escaping, and the small pieces of markup that pages and drawings share.

use alloc::{format, string::String};
use core::fmt::{self, Display, Write};

use shardroute_core::address::credentials::hide;

use crate::escape::is_unsafe;

/// Text that is safe in an element or a quoted attribute. Every word from outside this crate goes through it.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ if is_unsafe(character) => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}

/// A key, name or address, which is cut so that one long value cannot swell the page.
pub fn value(text: &str) -> String {
    const MAX: usize = 120;
    // Half of a password could not be found in the finished page.
    let text = &*if text.chars().count() > MAX { hide(text) } else { text.into() };
    match text.char_indices().nth(MAX) {
        Some((cut, _)) => format!("{}…", Text(&text[..cut])),
        None => format!("{}", Text(text)),
    }
}

/// The same, in the face for code.
pub fn code(text: &str) -> String {
    format!("<code>{}</code>", value(text))
}

/// The same, for a key that may not be text, and that may be only the start of a longer one.
pub fn key(bytes: &[u8], truncated: bool) -> String {
    let ellipsis = if truncated { "…" } else { "" };
    match str::from_utf8(bytes) {
        Ok(text) => format!("<code>{}</code>", with_edges_marked(&value(&format!("{text}{ellipsis}")))),
        Err(_) => format!("<small>hex</small> {}", code(&(hex::encode(bytes) + ellipsis))),
    }
}

/// Spaces at either end of a key are part of it, and could not be seen.
fn with_edges_marked(markup: &str) -> String {
    let (start, rest) = markup.split_at(markup.len() - markup.trim_start().len());
    let (middle, end) = rest.split_at(rest.trim_end().len());
    let marks = |spaces: &str| wrap("<span class=space title=space>", spaces.chars().map(|_| "␣".into()), "</span>");
    marks(start) + middle + &marks(end)
}

pub fn caption(text: &str) -> String {
    wrap("<p class=\"faint\">", [format!("{}", Text(text))], "</p>")
}

/// The items between two tags, or nothing if there are none.
pub fn wrap(open: &str, items: impl IntoIterator<Item = String>, close: &str) -> String {
    let inside: String = items.into_iter().collect();
    if inside.is_empty() { inside } else { format!("{open}{inside}{close}") }
}

/// A bar that is full at `largest`, in a colour of the palette.
pub fn bar(amount: f64, largest: f64, colour: &str) -> String {
    if amount > 0.0 {
        format!("<i class=\"bar {colour}\" style=\"width:{:.1}%\"></i>", amount / largest * 100.0)
    } else {
        "<i class=\"bar none\"></i>".into()
    }
}
