//! Whole numbers as spreadsheets write them, and sizes as RDB tools do.

use alloc::{format, string::String, vec::Vec};

use shardroute::{Result, units};
use shardroute_core::text::quote_bytes;

use super::invalid;

/// Above this, a float no longer holds every whole number.
const EXACT: f64 = (1u64 << 53) as f64;

/// A cell's number. An empty cell is 0.
#[inline]
pub(super) fn whole(cell: &[u8]) -> Result<u64> {
    if cell.len() < 19 && cell.iter().all(u8::is_ascii_digit) {
        return Ok(cell.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0')));
    }
    formatted(cell)
}

pub(super) struct Size {
    pub bytes: u64,
    /// Whether it had a unit larger than a byte.
    pub is_rounded: bool,
}

/// A cell's size: a whole number, `900 B` or `92.4kB`.
#[inline]
pub(super) fn size(cell: &[u8]) -> Result<Size> {
    if cell.trim_ascii_end().last().is_some_and(u8::is_ascii_alphabetic) {
        return with_unit(cell);
    }
    Ok(Size { bytes: whole(cell)?, is_rounded: false })
}

fn with_unit(cell: &[u8]) -> Result<Size> {
    let text = str::from_utf8(cell).unwrap_or("?").trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    if !number.is_empty() && ["b", "byte", "bytes"].iter().any(|name| unit.eq_ignore_ascii_case(name)) {
        return Ok(Size { bytes: whole(number.as_bytes())?, is_rounded: false });
    }
    let refuse = |_| invalid(format!("got {}, expected a size such as 1500, 900 B or 1.5 kB", quote_bytes(cell)));
    Ok(Size { bytes: units::parse_bytes(text).map_err(refuse)?, is_rounded: true })
}

#[cold]
fn formatted(cell: &[u8]) -> Result<u64> {
    let found = quote_bytes(cell);
    let text = str::from_utf8(cell).unwrap_or("?").trim();
    if text.len() <= 7 && ungroup(text, ['.', ',']).is_some() {
        return Err(invalid(format!(
            "got {found}, in which the mark could group thousands or start a fraction; \
             save whole numbers with no separator, such as {}",
            text.replace(['.', ','], "")
        )));
    }
    let number = if text.is_empty() { Some(0) } else { unambiguous(text) };
    number.ok_or_else(|| invalid(format!("got {found}, expected a whole number of 0 or more")))
}

/// `1 234`, `1,234,567`, `1234.0`, `1.234,00` or `1e+05`.
fn unambiguous(text: &str) -> Option<u64> {
    if text.contains(['e', 'E']) {
        let number = text.replace(',', ".").parse().ok().filter(|number| (0.0..=EXACT).contains(number))?;
        return (number as u64 as f64 == number).then_some(number as u64);
    }
    let digits = match text.rsplit_once(['.', ',']) {
        Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => {
            let mark_groups = whole.contains(&text[whole.len()..=whole.len()]);
            if mark_groups { text } else { whole }
        }
        _ => text,
    };
    let marks = [',', '.', ' ', '\u{A0}', '\u{202F}', '\'', '’'];
    ungroup(digits, marks).as_deref().unwrap_or(digits).parse().ok()
}

/// The digits, if one of the marks groups them in threes.
fn ungroup<const N: usize>(text: &str, marks: [char; N]) -> Option<String> {
    let groups: Vec<_> = text.splitn(8, marks.into_iter().find(|&mark| text.contains(mark))?).collect();
    let in_threes = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    (in_threes && !digits.starts_with('0') && digits.bytes().all(|digit| digit.is_ascii_digit())).then_some(digits)
}
