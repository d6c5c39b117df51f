//! mcrouter's JSON, which may have comments and trailing commas.

use alloc::string::String;

/// The text with spaces in place of those, so that an error still names the right line.
pub(super) fn blank_out(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut last_comma = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let comment = match rest.as_bytes() {
            [b'/', b'/', ..] => Some(rest.find(['\n', '\r']).unwrap_or(rest.len())),
            [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4).or(Some(rest.len())),
            _ => None,
        };
        let (token, later) =
            rest.split_at(comment.unwrap_or_else(|| if first == '"' { string_length(rest) } else { first.len_utf8() }));
        rest = later;
        if comment.is_some() || first.is_whitespace() {
            plain.extend(token.chars().map(|letter| if letter.is_whitespace() { letter } else { ' ' }));
            continue;
        }
        if let (Some(comma), '}' | ']') = (last_comma, first) {
            plain.replace_range(comma..=comma, " ");
        }
        last_comma = (first == ',').then_some(plain.len());
        plain += token;
    }
    plain
}

/// With both its quotes, or up to the end if it is not closed.
fn string_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' => return offset + 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    text.len()
}
