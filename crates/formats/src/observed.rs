//! Where keys were seen: a `KEY<TAB>ADDR` line for each.

use alloc::{format, vec::Vec};

use shardroute::{ErrorKind, Identifier, Result, limits, text::quote_bytes};

use crate::workload::{BYTE_ORDER_MARK, decode_hex, refuse_utf16};

/// Gives each observation to an identifier. The keys may be written as hex.
///
/// A line splits at its last tab. Blank lines, `#` lines with no tab, a header, and the `-` of no owner are passed over.
pub fn read_observed(bytes: &[u8], hex: bool, identifier: &mut Identifier) -> Result<()> {
    limits::TEXT.check(bytes.len())?;
    let (mut rows, mut wide_rows, mut decoded) = (0, 0, Vec::new());
    for (number, line) in (1..).zip(bytes.split(|&byte| byte == b'\n')) {
        let mut observe = || {
            let Some((key, addr)) = columns(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))? else { return Ok(()) };
            let name = key.strip_prefix(b"#").unwrap_or(key).trim_ascii();
            let is_header = rows == 0 && name.eq_ignore_ascii_case(b"key") && !addr.contains([':', '.', '/']);
            (rows, wide_rows) = (rows + 1, wide_rows + usize::from(key.contains(&b'\t')));
            if is_header || addr == "-" {
                return Ok(());
            }
            if hex {
                decoded.clear();
                decode_hex(key.trim_ascii(), &mut decoded)?;
            }
            identifier.observe(if hex { &decoded } else { key }, addr)
        };
        observe().map_err(|error| error.at_line(number))?;
    }
    if rows > 1 && wide_rows == rows {
        let message = "got three or more columns, expected a key and an address; if every key holds a tab, use --hex";
        return Err(ErrorKind::InvalidWorkload.error(message));
    }
    Ok(())
}

/// A line's key and address, unless it is blank or a comment.
fn columns(line: &[u8]) -> Result<Option<(&[u8], &str)>> {
    let refuse = |why: &str| Err(ErrorKind::InvalidWorkload.error(format!("got {}, {why}", quote_bytes(line))));
    refuse_utf16(line)?;
    let line = line.trim_ascii_end();
    if line.trim_ascii().contains(&b'\r') {
        return refuse("which has a CR inside it; expected lines that end in LF or CRLF");
    }
    match line.iter().rposition(|&byte| byte == b'\t') {
        None if matches!(line.trim_ascii_start(), [] | [b'#', ..]) => Ok(None),
        None => refuse("expected a key, a tab and an address"),
        Some(_) if line.ends_with(b"\"") => refuse("whose quotes would count as text; save it with none"),
        Some(tab) => Ok(Some((&line[..tab], crate::decode(&line[tab + 1..])?.trim()))),
    }
}
