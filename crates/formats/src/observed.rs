//! Where keys were seen: a `KEY<TAB>ADDR` line for each.

use alloc::{format, vec::Vec};

use shardroute::{ErrorKind, Identifier, Result, limits, text::quote_bytes};

use crate::workload::decode_hex;

/// Gives each observation to an identifier. The keys may be written as hex.
///
/// A line splits at its last tab. Blank lines, `#` lines with no tab, a header, and the `-` of no owner are passed over.
pub fn read_observed(bytes: &[u8], hex: bool, identifier: &mut Identifier) -> Result<()> {
    limits::TEXT.check(bytes.len())?;
    let lines = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).split(|&byte| byte == b'\n');
    (1..).zip(lines).try_for_each(|(number, line)| {
        observe(line, number == 1, hex, identifier).map_err(|error| error.at_line(number))
    })
}

fn observe(line: &[u8], is_first: bool, hex: bool, identifier: &mut Identifier) -> Result<()> {
    let refuse = |why: &str| Err(ErrorKind::InvalidWorkload.error(format!("got {}, {why}", quote_bytes(line))));
    let line = line.trim_ascii_end();
    if line.trim_ascii().contains(&b'\r') && !line.contains(&0) {
        return refuse("which has a CR inside it; expected lines that end in LF or CRLF");
    }
    let Some(tab) = line.iter().rposition(|&byte| byte == b'\t') else {
        return if line.is_empty() || line[0] == b'#' {
            Ok(())
        } else {
            refuse("expected a key, a tab and an address")
        };
    };
    let (key, addr) = (&line[..tab], crate::decode(&line[tab + 1..])?.trim());
    if addr == "-" || (is_first && key.trim_ascii().eq_ignore_ascii_case(b"key") && !addr.contains([':', '.', '/'])) {
        return Ok(());
    }
    let mut decoded = Vec::new();
    if hex {
        decode_hex(key.trim_ascii(), &mut decoded)?;
    }
    identifier.observe(if hex { &decoded } else { key }, addr)
}
